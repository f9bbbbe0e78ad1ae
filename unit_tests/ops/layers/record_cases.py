"""Records PyTorch's values and gradients of seeded calls, for torch_test.cpp.

    python record_cases.py > cases.jsonl

It needs PyTorch. The tests need only its output.
"""

import json
import random
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


def reals(*shape: int, low: int = -12, high: int = 12) -> Tensor:
    """Quarters, which every floating-point type holds."""
    return (torch.randint(low, high + 1, shape) / 4).double()


def complexes(*shape: int) -> Tensor:
    return torch.complex(reals(*shape, low=1), reals(*shape))


def any_shape(least_dims: int = 1) -> list[int]:
    return [random.randint(1, 6) for _ in range(random.randint(least_dims, 3))]


def spell(tensor: Tensor) -> dict[str, Any]:
    parts = torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor
    kind = "complex" if tensor.is_complex() else "real" if tensor.is_floating_point() else "index"
    return {"kind": kind, "shape": tensor.shape, "values": " ".join(f"{x:.12g}" for x in parts.flatten().tolist())}


def record(name: str, function: Callable[..., Tensor], inputs: Sequence[Tensor], *numbers: Any) -> None:
    varied = [x.requires_grad_() for x in inputs if x.is_floating_point() or x.is_complex()]
    result = function(*inputs)
    case = {"name": name, "numbers": numbers, "inputs": [spell(x) for x in inputs], "result": spell(result)}
    if result.requires_grad:
        seed = (torch.arange(result.numel()) % 5 - 1.5).reshape(result.shape).to(result.dtype)
        case["gradients"] = [spell(x) for x in torch.autograd.grad(result, varied, seed)]
    print(json.dumps(case, separators=(",", ":")))


def record_indexing() -> None:
    shape = any_shape()
    dim = random.randrange(-len(shape), len(shape))
    extent = shape[dim]

    def along(size: int) -> list[int]:
        return shape[:dim % len(shape)] + [size] + shape[dim % len(shape) + 1:]

    index = torch.randint(extent, (random.randint(0, 9),))
    record("index_select", lambda x, i: x.index_select(dim, i), [reals(*shape), index], dim)
    record("index_add", lambda x, i, s: x.index_add(dim, i, s), [reals(*shape), index, reals(*along(len(index)))], dim)
    picks = torch.randint(-extent, extent, [n if random.random() < 0.8 else 1 for n in along(random.randint(1, 7))])
    table = reals(*[n if d == dim % len(shape) or random.random() < 0.8 else 1 for d, n in enumerate(shape)])
    record("take_along_dim", lambda x, i: x.take_along_dim(i, dim), [table, picks], dim)
    distinct = (torch.randperm(reals(*shape).numel()).reshape(shape) - 40).double()
    k, largest = random.randint(0, extent), random.random() < 0.7
    record("topk", lambda x: x.topk(k, dim, largest).values, [distinct.clone()], k, dim, int(largest))
    record("topk_indices", lambda x: x.topk(k, dim, largest).indices, [distinct], k, dim, int(largest))
    record("cumsum", lambda x: x.cumsum(dim), [reals(*shape)], dim)
    shift = random.randint(-9, 9)
    record("roll", lambda x: x.roll(shift, dim), [reals(*shape)], shift, dim)
    size = random.randint(1, extent)
    record("split", lambda x: x.split(size, dim)[-1], [reals(*shape)], size, dim)
    small = shape[:2]
    new_dim = random.randint(-len(small) - 1, len(small))
    record("stack", lambda *parts: torch.stack(parts, new_dim), [reals(*small) for _ in range(3)], new_dim)
    diagonal = random.randint(-2, 2)
    record("tril", lambda x: x.tril(diagonal), [reals(*any_shape(2))], diagonal)
    pads = [width for _ in range(random.randint(1, len(small))) for width in (random.randint(-1, 2), random.randint(0, 2))]
    record("pad", lambda x: F.pad(x, pads, value=1.5), [reals(*small)], pads, "constant", 1.5)
    mode, widths = random.choice(["reflect", "replicate", "circular"]), [random.randint(0, 2) for _ in range(4)]
    record("pad", lambda x: F.pad(x, widths, mode), [reals(2, 3, 4)], widths, mode, 0)


def record_layers() -> None:
    shape = any_shape()
    row = shape[-random.randint(1, len(shape)):]
    record("layer_norm", lambda x, w, b: F.layer_norm(x, row, w, b, 0.01), [reals(*shape), reals(*row), reals(*row)], 0.01)
    record("rms_norm", lambda x, w: F.rms_norm(x, row, w, 0.01), [reals(*shape), reals(*row)], 0.01)
    labels = torch.randint(shape[min(1, len(shape) - 1)], shape[:1] + shape[2:] if len(shape) > 1 else ())
    labels.view(-1)[1::3] = -100
    record("cross_entropy", F.cross_entropy, [reals(*shape) - 20, labels])
    wide = [n + 2 for n in shape[:2]]
    dims, keep, correction = random.sample(range(len(wide)), random.randint(1, len(wide))), random.random() < 0.5, random.randint(0, 2)
    for x in reals(*wide), complexes(*wide):
        record("var", lambda x: x.var(dims, correction=correction, keepdim=keep), [x], dims, int(keep), correction)


def record_elementwise() -> None:
    for name in "sin", "cos", "sigmoid", "erf", "clone":
        record(name, getattr(torch, name), [reals(5, 7)])
    for name in "sin", "cos", "rsqrt":
        record(name, getattr(torch, name), [complexes(3, 4)])
    record("rsqrt", torch.rsqrt, [reals(5, 7, low=1)])
    record("silu", F.silu, [reals(5, 7)])
    record("gelu", lambda x: F.gelu(x, approximate="tanh"), [reals(5, 7)], "tanh")
    record("clamp_numbers", lambda x: x.clamp(-1, 1.5), [reals(5, 7)], -1, 1.5)
    # Odd eighths never tie with the elements.
    record("clamp", torch.clamp, [reals(5, 7), reals(7) + 0.125, reals(5, 1) + 0.0625])
    for name in "add", "sub", "mul", "div":
        record(name, getattr(torch, name), [complexes(4, 5), reals(5, low=1)])
        record(name, getattr(torch, name), [reals(4, 1), complexes(4, 5)])


def three_steps_of_adamw(start: Tensor, slopes: Tensor) -> Tensor:
    weight = start.detach().clone().requires_grad_()
    optimizer = torch.optim.AdamW([weight], lr=0.1, betas=(0.8, 0.9), eps=0.01, weight_decay=0.3)
    for slope in slopes.detach():
        weight.grad = slope.clone()
        optimizer.step()
    return weight.detach()


def main() -> None:
    random.seed(14)
    torch.manual_seed(14)
    for _ in range(12):
        record_indexing()
        record_layers()
    record_elementwise()
    record("adamw", three_steps_of_adamw, [reals(5, 7), reals(3, 5, 7)], 0.1, 0.8, 0.9, 0.01, 0.3)


main()
