"""Prints a name and the seconds of one thread for each way to run an einsum in PyTorch and NumPy.

Usage: python_einsum.py RULE DTYPE CALLS LABEL=EXTENT...
"""

import statistics
import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

WARMUPS, REPETITIONS = 2, 7


def contenders(rule: str, dtype: str, extents: dict[str, int]) -> dict[str, Callable[[], Any]]:
    """Each gives a row-major result, as Ostraka does."""
    random = np.random.default_rng(1)
    shapes = [[extents[label] for label in term] for term in rule.split("->")[0].split(",")]
    # Small integers keep every sum exact.
    arrays = [random.integers(-3, 4, shape, dtype=np.int8).astype(dtype) for shape in shapes]
    tensors = [torch.from_numpy(array) for array in arrays]
    out = np.ascontiguousarray(np.einsum(rule, *arrays, optimize=True))
    if not np.array_equal(torch.einsum(rule, *tensors).numpy(), out):
        raise RuntimeError(f"PyTorch and NumPy disagree on {rule}")
    return {
        "torch": lambda: torch.einsum(rule, *tensors).contiguous(),
        "numpy": lambda: np.ascontiguousarray(np.einsum(rule, *arrays, optimize=True)),
        "numpy-out": lambda: np.einsum(rule, *arrays, optimize=True, out=out),
    }


def main(rule: str, dtype: str, calls: str, *sizes: str) -> None:
    torch.set_num_threads(1)
    extents = {size[0]: int(size[2:]) for size in sizes}
    for name, call in contenders(rule, dtype, extents).items():
        samples = timeit.repeat(call, number=int(calls), repeat=WARMUPS + REPETITIONS)
        print(name, statistics.median(samples[WARMUPS:]) / int(calls))


if __name__ == "__main__":
    main(*sys.argv[1:])
