"""Runs a module on a simulated cluster."""

import dataclasses
import os
import pathlib
import subprocess
import tempfile
from collections.abc import Sequence

OVERHEAD = 0.3e-6  # of each send and each receive
POLL = 0.1e-6
LATENCY_BETWEEN_NODES = 1.5e-6
LATENCY_WITHIN_NODE = 0.2e-6
BANDWIDTH_BETWEEN_NODES = 25e9
BANDWIDTH_WITHIN_NODE = 400e9

# The platform's own figures. Arithmetic and copies take no simulated time.
OSTRAKA_SETTINGS = {
    "OSTRAKA_SHARED_MEMORY": 0,
    "OSTRAKA_MESSAGE_OVERHEAD": OVERHEAD,
    "OSTRAKA_LATENCY_BETWEEN_NODES": LATENCY_BETWEEN_NODES,
    "OSTRAKA_LATENCY_WITHIN_NODE": LATENCY_WITHIN_NODE,
    "OSTRAKA_BANDWIDTH_BETWEEN_NODES": BANDWIDTH_BETWEEN_NODES,
    "OSTRAKA_NETWORK_BANDWIDTH": BANDWIDTH_BETWEEN_NODES,
    "OSTRAKA_BANDWIDTH_WITHIN_NODE": BANDWIDTH_WITHIN_NODE,
    "OSTRAKA_COPY_BANDWIDTH": 1e18,
}

SIMGRID_SETTINGS = {
    "network/model": "CM02",
    "network/crosstraffic": 0,
    "smpi/simulate-computation": "no",
    "smpi/async-small-thresh": 16384,
    **{f"smpi/{cost}": f"0:{OVERHEAD}:0" for cost in ("os", "ois", "or")},
    **{f"smpi/{cost}": POLL for cost in ("test", "iprobe")},
    "smpi/grow-injected-times": "no",
    "smpi/wtime": 0,
    "contexts/stack-size": 512,
}


@dataclasses.dataclass(frozen=True)
class Cluster:
    ranks: int
    ranks_per_node: int  # the last node has the rest

    @classmethod
    def parse(cls, text: str) -> "Cluster":
        """8x16 is 8 nodes of 16 ranks; 100/16 is 100 ranks, 16 to a node."""
        first, second = map(int, text.replace("/", "x").split("x"))
        return cls(first if "/" in text else first * second, second)

    def __str__(self) -> str:
        nodes, rest = divmod(self.ranks, self.ranks_per_node)
        return f"{self.ranks}/{self.ranks_per_node}" if rest else f"{nodes}x{self.ranks_per_node}"

    def platform(self) -> str:
        return f"""<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="nodes" prefix="node" suffix="" radical="0-{(self.ranks - 1) // self.ranks_per_node}"
           core="{self.ranks_per_node}" speed="1Gf" sharing_policy="SPLITDUPLEX"
           bw="{BANDWIDTH_BETWEEN_NODES}Bps" lat="{LATENCY_BETWEEN_NODES / 2}s"
           loopback_bw="{BANDWIDTH_WITHIN_NODE}Bps" loopback_lat="{LATENCY_WITHIN_NODE}s"/>
</platform>
"""

    def run(self, module: pathlib.Path, arguments: Sequence[str], selector: str = "ompi") -> str:
        """What rank 0 prints. `selector` is the MPI whose collective algorithms are used."""
        settings: dict[str, object] = {**SIMGRID_SETTINGS, "smpi/coll-selector": selector}
        environment = {name: str(value) for name, value in OSTRAKA_SETTINGS.items()}
        with tempfile.TemporaryDirectory() as folder:
            pathlib.Path(folder, "platform.xml").write_text(self.platform())
            hosts = (f"node{rank // self.ranks_per_node}\n" for rank in range(self.ranks))
            pathlib.Path(folder, "hosts").write_text("".join(hosts))
            command = ["smpirun", "-np", str(self.ranks), "-platform", "platform.xml", "-hostfile", "hosts",
                       "--log=root.thres:critical", *(f"--cfg={name}:{value}" for name, value in settings.items()),
                       str(module.resolve()), *arguments]
            return subprocess.run(command, cwd=folder, env={**environment, **os.environ, "TMPDIR": folder},
                                  check=True, stdout=subprocess.PIPE, text=True).stdout
