"""Records what DeepSpeed's own gating functions give, on the CPU, for gating_test.cpp.

    python record_gating.py > deepspeed_gating.jsonl

It needs PyTorch and DeepSpeed. The tests need only its output.
"""

import contextlib
import json
import sys
from dataclasses import asdict, dataclass
from typing import Any

with contextlib.redirect_stdout(sys.stderr):
    import deepspeed
    import torch
    from deepspeed.moe import sharded_moe

BALANCE_COEFFICIENT = 0.5


@dataclass
class Case:
    tokens: int
    experts: int
    k: int
    capacity_factor: float | None
    min_capacity: int = 0
    skew: float = 0.0  # Added to the logits of expert 0.


CASES = [
    Case(12, 4, 1, 1.0),
    Case(13, 3, 1, 0.5, skew=1.5),
    Case(10, 1, 1, 1.1),  # Its capacity is 11 in float, and 12 in double.
    Case(11, 5, 1, 0.25, min_capacity=2),
    Case(9, 4, 1, None, skew=1.0),
    Case(12, 4, 2, 1.0),
    Case(14, 5, 2, 0.5, skew=1.5),
    Case(9, 2, 2, 0.4),
    Case(11, 6, 2, 0.1, min_capacity=3, skew=2.0),
    Case(10, 3, 2, None),
    Case(12, 6, 3, 1.0),
    Case(13, 5, 3, 0.4, skew=1.5),
    Case(10, 7, 4, 0.1, min_capacity=4),
    Case(7, 4, 4, 0.75),
    Case(8, 5, 3, None, skew=1.0),
]


def earliest_first(shape: Any) -> Any:
    """Stands for top-1's random draws. With none, its ties are left to torch.topk."""
    return torch.linspace(1.0, 0.5, shape[0]).unsqueeze(1).expand(shape)


def gate(case: Case, logits: Any) -> Any:
    drop = case.capacity_factor is not None
    limits = (case.capacity_factor or 1.0, case.min_capacity)
    if case.k == 1:
        sharded_moe.exp_selection_uniform_map[logits.device] = earliest_first
        return sharded_moe.top1gating(logits, *limits, drop_tokens=drop)
    if case.k == 2:
        return sharded_moe.top2gating(
            logits, *limits, drop_tokens=drop, top2_2nd_expert_sampling=False
        )
    return sharded_moe.topkgating(logits, case.k, *limits, drop_tokens=drop)


def rounded(tensor: Any) -> list[float]:
    return [round(number, 6) for number in tensor.flatten().tolist()]


def record(case: Case) -> dict[str, Any]:
    shape = (case.tokens, case.experts)
    logits = torch.randn(shape)
    logits[:, 0] += case.skew
    logits = logits.round(decimals=3).requires_grad_()
    d_gates = torch.randint(-3, 4, shape)
    balance_loss, combine_weights, dispatch_mask, counts = gate(case, logits)
    loss = (combine_weights.sum(dim=2) * d_gates).sum() + BALANCE_COEFFICIENT * balance_loss
    loss.backward()
    return asdict(case) | {
        "deepspeed": deepspeed.__version__,
        "torch": torch.__version__,
        "logits": rounded(logits),
        "d_gates": d_gates.flatten().tolist(),
        "d_balance_loss": BALANCE_COEFFICIENT,
        "capacity": dispatch_mask.shape[2],
        "counts": counts.tolist(),
        "balance_loss": rounded(balance_loss)[0],
        "seats": dispatch_mask.nonzero().tolist(),
        "weights": rounded(combine_weights[dispatch_mask]),
        "d_logits": rounded(logits.grad),
    }


if __name__ == "__main__":
    torch.manual_seed(0)
    for each in CASES:
        print(json.dumps(record(each), separators=(",", ":")))
