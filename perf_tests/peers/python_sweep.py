"""Prints NumPy's seconds for each case of the sweep, or 0 if it has no such operation.

Usage: python_sweep.py SECONDS OPERATION,DIM,TYPE,LEFT,RESULT_LEFT,STOP,STEP,EXTENT,EXTENT... ...
Each case is repeated for that long at least.
"""

import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

# NumPy has no bfloat16, so its other 16-bit float stands in.
TYPES = {"f16": "f2", "bf16": "f2", "f32": "f4", "f64": "f8", "i32": "i4", "i64": "i8", "c64": "c8", "c128": "c16"}


def softmax(a: Any, dim: int, logarithm: bool) -> Any:
    shifted = a - a.max(dim, keepdims=True)
    weights = np.exp(shifted)
    total = weights.sum(dim, keepdims=True)
    return shifted - np.log(total) if logarithm else weights / total


def seconds(case: str, least_total: float) -> float:
    name, dim_text, dtype, *numbers = case.split(",")
    left, result_left, stop, step, *shape = map(int, numbers)
    dim = int(dim_text)
    random = np.random.default_rng(1)

    def operand(extents: Any, own: str = TYPES[dtype]) -> Any:
        values = random.integers(0, 2, extents) if own == "?" else random.uniform(1, 1.0001, extents)
        return np.asarray(values, own, order="F" if left else "C")

    a, b, flags = (operand(shape, own)[:, :stop:step] for own in (TYPES[dtype], TYPES[dtype], "?"))
    row, column = operand(a.shape[-1:]), operand(a.shape[:-1] + (1,))
    result_type = {"eq": "?", "cast": "f8", "abs": a.real.dtype}.get(name, a.dtype)
    out = np.ones(a.shape, result_type, order="F" if result_left else "C")
    calls: dict[str, Callable[[], Any]] = {
        "add": lambda: np.add(a, b, out),
        "add-row": lambda: np.add(a, row, out),
        "mul-column": lambda: np.multiply(a, column, out),
        "mul-number": lambda: np.multiply(a, 2, out),
        "maximum": lambda: np.maximum(a, b, out=out),
        "eq": lambda: np.equal(a, b, out),
        "where": lambda: np.where(flags, a, b),
        "relu": lambda: np.maximum(a, 0, out=out),
        "cube": lambda: np.power(a, 3, out),
        "cast": lambda: np.copyto(out, a),
        "div": lambda: (np.floor_divide if dtype[0] == "i" else np.divide)(a, b, out),
        "pow": lambda: np.power(a, b, out),
        "tril": lambda: np.tril(a),
        "dropout": lambda: np.multiply(a, (random.random(a.shape, np.float32) >= 0.1) / np.float32(0.9), out),
        "layer_norm": lambda: (a - a.mean(-1, keepdims=True)) / np.sqrt(a.var(-1, keepdims=True) + 1e-5) * row + row,
        "cumsum": lambda: np.cumsum(a, dim, a.dtype, out),
        "roll": lambda: np.concatenate(np.split(a, [-1], dim)[::-1], dim, out),
        "topk": lambda: np.take_along_axis(a, np.argpartition(a, -1, dim).take([-1], dim), dim),
        "sum-all": a.sum,
        "max-all": a.max,
        "dot": lambda: np.einsum(a, range(a.ndim), b, range(a.ndim), [], optimize=True),
        "norm": lambda: np.linalg.norm(a, axis=dim),
        "softmax": lambda: softmax(a, dim, False),
        "log_softmax": lambda: softmax(a, dim, True),
    }
    if name in ("abs", "sqrt", "exp", "log", "tanh"):
        calls[name] = lambda: getattr(np, name)(a, out)
    if name in ("sum", "mean", "max", "prod", "var", "argmax"):
        calls[name] = lambda: getattr(a, name)(dim)
    if name not in calls:
        return 0
    times = timeit.repeat(calls[name], number=1, repeat=2)
    while len(times) < (4 if min(times) < 5e-3 else 2) or sum(times) < least_total:
        times.append(timeit.timeit(calls[name], number=1))
    return min(times)


if __name__ == "__main__":
    np.seterr(all="ignore")
    for argument in sys.argv[2:]:
        print("numpy", seconds(argument, float(sys.argv[1])))
