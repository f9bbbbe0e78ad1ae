"""Times DeepSpeed's mixture-of-experts layer, forward and backward, for rows/moe_layer.cpp.

    deepspeed_layer.py STORE_FILE RANK RANKS TOKENS WIDTH HIDDEN EXPERTS

One process runs for each rank. For even and then skewed routing it prints the median of the slowest
rank's seconds, and the sum of the squares of its own results.
"""

import contextlib
import datetime
import io
import os
import statistics
import sys
import time
from typing import Any

os.environ.update(DS_ACCELERATOR="cpu", GLOO_SOCKET_IFNAME="lo")
with contextlib.redirect_stdout(sys.stderr):
    import deepspeed
    import torch
    from deepspeed.moe.layer import MoE

RANK, RANKS, TOKENS, WIDTH, HIDDEN, EXPERTS = map(int, sys.argv[2:8])


def pattern(first: Any, rows: int, columns: int) -> Any:
    """`pattern` of moe_layer.cpp, for one value of its first index."""
    i, j = torch.arange(rows).unsqueeze(1), torch.arange(columns)
    return ((first * 5 + i * 37 + j * 11 + i * j) % 23 - 11) / 256


def make_tokens(skewed: bool) -> Any:
    token = torch.arange(TOKENS)
    first, second = token % EXPERTS, (token + 1 + token // EXPERTS % (EXPERTS - 1)) % EXPERTS
    if skewed:
        crowds = token // EXPERTS % 2 == 0
        first = torch.where(crowds, 0, first)
        second = torch.where(crowds, 1 + token % (EXPERTS - 1), second)
    x = pattern(RANK, TOKENS, WIDTH)
    x[token, first] = 2
    x[token, second] = 1
    return x.requires_grad_()


def make_layer() -> Any:
    expert = torch.nn.Sequential(
        torch.nn.Linear(WIDTH, HIDDEN), torch.nn.ReLU(), torch.nn.Linear(HIDDEN, WIDTH)
    )
    layer = MoE(
        WIDTH, expert, EXPERTS, RANKS, k=2, drop_tokens=False, top2_2nd_expert_sampling=False
    )
    layer.set_deepspeed_parallelism()
    with torch.no_grad():
        layer.deepspeed_moe.gate.wg.weight.copy_(torch.eye(EXPERTS, WIDTH))
        own = layer.deepspeed_moe.experts.deepspeed_experts
        for number, network in enumerate(own, RANK * len(own)):
            for linear in network[::2]:
                linear.weight.copy_(pattern(number, linear.in_features, linear.out_features).T)
                linear.bias.copy_(pattern(number, 1, linear.out_features)[0])
    return layer


def measure(layer: Any, x: Any) -> tuple[float, float]:
    d_y = pattern(RANK, TOKENS, WIDTH)
    samples = []
    for _ in range(6):
        layer.zero_grad()
        x.grad = None
        torch.distributed.barrier()
        start = time.perf_counter()
        y, balance_loss, _ = layer(x)
        torch.autograd.backward([y, balance_loss], [d_y, torch.tensor(0.01)])
        torch.distributed.all_reduce(layer.deepspeed_moe.gate.wg.weight.grad)
        seconds = torch.tensor(time.perf_counter() - start)
        torch.distributed.all_reduce(seconds, torch.distributed.ReduceOp.MAX)
        samples.append(seconds.item())
    return statistics.median(samples[1:]), y.double().square().sum().item()


def main() -> None:
    torch.set_num_threads(1)
    with contextlib.redirect_stdout(io.StringIO()):
        torch.distributed.init_process_group(
            "gloo", f"file://{sys.argv[1]}", datetime.timedelta(minutes=2), RANKS, RANK
        )
        # It would compile this operation, which only inference uses.
        deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
        deepspeed.init_distributed("gloo", auto_mpi_discovery=False)
        layer = make_layer()
        results = [measure(layer, make_tokens(skewed)) for skewed in (False, True)]
        torch.distributed.destroy_process_group()
    for seconds, squares in results:
        print("deepspeed", seconds, "squares", squares)


if __name__ == "__main__":
    main()
