"""Prints the seconds that DTensor's least-cost planner takes for one row, uncached."""

import math
import statistics
import sys
import timeit

import torch
import torch.distributed as dist
from torch.distributed.tensor import Shard, init_device_mesh
from torch.distributed.tensor._dtensor_spec import DTensorSpec, TensorMeta
from torch.distributed.tensor._redistribute import _gen_transform_infos_non_cached
from torch.testing._internal.distributed.fake_pg import FakeStore

# The mesh, and the dim that each of its axes cuts before and after. Every extent is 4096.
ROWS: dict[str, tuple[tuple[int, ...], ...]] = {
    "plan-8x8": ((8, 8), (0, 1), (1, 0)),
    "plan-16x16x16": ((16, 16, 16), (0, 1, 2), (1, 2, 0)),
}
CALLS, WARMUPS, REPETITIONS = 3, 2, 9


def planner_seconds(row: str) -> float:
    sizes, *cuts = ROWS[row]
    dist.init_process_group("fake", store=FakeStore(), rank=0, world_size=math.prod(sizes))
    mesh = init_device_mesh("cpu", sizes)
    tensor = torch.empty([4096] * len(sizes), dtype=torch.float64, device="meta")
    meta = TensorMeta(tensor.shape, tensor.stride(), tensor.dtype)
    source, target = (DTensorSpec(mesh, tuple(map(Shard, dims)), meta) for dims in cuts)

    def plan() -> object:
        return _gen_transform_infos_non_cached(source, target, True)

    if not plan():
        raise RuntimeError(f"DTensor made no plan for {row}")
    samples = timeit.repeat(plan, number=CALLS, repeat=WARMUPS + REPETITIONS)
    dist.destroy_process_group()
    return statistics.median(samples[WARMUPS:]) / CALLS


if __name__ == "__main__":
    print(planner_seconds(sys.argv[1]))
