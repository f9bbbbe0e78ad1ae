"""Prints a name and the seconds of one thread for each way to run an operation in PyTorch.

Usage: python_operations.py gelu|softmax|eager-add ROWS COLUMNS
The sizes are those of one rank's piece, of two.
"""

import statistics
import sys
import timeit
from collections.abc import Callable
from typing import Any

import torch
import torch.distributed as dist
from torch.distributed.tensor import DTensor, Shard, init_device_mesh
from torch.testing._internal.distributed.fake_pg import FakeStore

WARMUPS, REPETITIONS = 3, 15


def contenders(operation: str, x: torch.Tensor) -> dict[str, Callable[[], Any]]:
    out = torch.zeros_like(x)
    if operation == "gelu":
        return {
            "torch": lambda: torch.nn.functional.gelu(x),
            "torch-out": lambda: torch.ops.aten.gelu.out(x, out=out),
        }
    if operation == "softmax":
        return {
            "torch": lambda: torch.softmax(x, 1),
            "torch-out": lambda: torch.ops.aten._softmax.out(x, 1, False, out=out),
        }
    # The addition sends nothing, so the other rank need not exist.
    dist.init_process_group("fake", store=FakeStore(), rank=0, world_size=2)
    mesh = init_device_mesh("cpu", (2,))
    a, b = (DTensor.from_local(piece, mesh, [Shard(0)]) for piece in (x, out))
    return {"dtensor": lambda: a + b}


def main(operation: str, rows: str, columns: str) -> None:
    torch.set_num_threads(1)
    x = torch.rand(int(rows), int(columns)) * 8 - 4
    calls = 1000 if operation == "eager-add" else 1
    for name, call in contenders(operation, x).items():
        samples = timeit.repeat(call, number=calls, repeat=WARMUPS + REPETITIONS)
        print(name, statistics.median(samples[WARMUPS:]) / calls)


if __name__ == "__main__":
    main(*sys.argv[1:])
