"""Records PyTorch's values and gradients at zeros, infinities and NaN, for special_values_test.cpp.

    python record_special_values.py > special_values.jsonl

It needs PyTorch. The tests need only its output. Numbers are text, since JSON has no NaN.
"""

import itertools
import json
import math
from collections.abc import Callable
from typing import Any

import torch

# Without 0.5: PyTorch takes that power by sqrt if it is a number, and by pow if it is a tensor.
POINTS = [-math.inf, -2.0, -1.0, -0.0, 0.0, 0.25, 1.0, 2.0, math.inf, math.nan]
ROW_POINTS = [-math.inf, -1.0, 0.0, 2.0, math.inf, math.nan]
UNARY = ["neg", "abs", "exp", "log", "sqrt", "tanh", "relu"]
BINARY = ["add", "sub", "mul", "div", "pow", "maximum", "minimum"]
ALONG_ROWS = ["sum", "mean", "prod", "amax", "amin", "norm", "softmax", "log_softmax"]


def spell(tensor: Any) -> str:
    return " ".join(f"{x:.12g}" for x in tensor.flatten().tolist())


def record(name: str, function: Callable[..., Any], *operands: Any, **facts: Any) -> None:
    inputs = [torch.tensor(x, dtype=torch.float64, requires_grad=True) for x in operands]
    result = function(*inputs)
    seed = torch.arange(1, result.numel() + 1, dtype=torch.float64).reshape(result.shape) % 2 + 1
    slopes = torch.autograd.grad(result, inputs, seed)
    case = {"name": name, **facts, "shape": inputs[0].shape, "inputs": [spell(x) for x in inputs]}
    case |= {"result": spell(result), "seed": spell(seed), "gradients": [spell(x) for x in slopes]}
    print(json.dumps(case, separators=(",", ":")))


def main() -> None:
    for name in UNARY:
        record(name, getattr(torch, name), POINTS)
    for name in BINARY:
        record(name, getattr(torch, name), *zip(*itertools.product(POINTS, POINTS)))
    for number in POINTS:
        record("pow", lambda x: torch.pow(x, number), POINTS, exponent=str(number))
        record("pow", lambda x: torch.pow(number, x), POINTS, base=str(number))
    rows = list(itertools.combinations_with_replacement(ROW_POINTS, 3))
    for name in ALONG_ROWS:
        # Row by row, since a zero in one row changes how the gradient of prod is taken in all.
        record(name, lambda x: torch.stack([getattr(torch, name)(row, dim=0) for row in x]), rows)


main()
