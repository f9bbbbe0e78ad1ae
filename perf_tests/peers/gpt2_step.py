"""Prints names and numbers for transformers' GPT-2: the seconds of a call, and then a value to compare.

Usage: gpt2_step.py FOLDER RANK RANKS forward|ddp|fsdp, once for each rank, on one machine. FOLDER has
model.safetensors and text.npy, and the ranks meet through a file there.
"""

import datetime
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy
import torch
import torch.distributed as dist
import transformers
from torch.distributed.fsdp import fully_shard

WARMUPS, REPETITIONS = 1, 3


def report(name: str, call: Callable[[], Any]) -> None:
    """The value is the first call's, averaged over the ranks."""
    seconds, values = torch.zeros(2, WARMUPS + REPETITIONS, dtype=torch.float64)
    for step in range(len(seconds)):
        dist.barrier()
        start = time.perf_counter()
        values[step] = call()
        seconds[step] = time.perf_counter() - start
    dist.all_reduce(seconds, dist.ReduceOp.MAX)
    dist.all_reduce(values)
    print(name, statistics.median(seconds[WARMUPS:].tolist()), "value", values[0].item() / dist.get_world_size())


def main(folder: str, rank: int, ranks: int, job: str) -> None:
    torch.set_num_threads(1)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    store = dist.FileStore(os.path.join(folder, "store"), ranks)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=ranks, timeout=datetime.timedelta(seconds=120))
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = transformers.GPT2Config(n_layer=6, attn_pdrop=0, embd_pdrop=0, resid_pdrop=0, use_cache=False)
    model = transformers.GPT2LMHeadModel.from_pretrained(folder, config=config,
                                                         generation_config=transformers.GenerationConfig())
    text = torch.tensor(numpy.load(os.path.join(folder, "text.npy"))).chunk(ranks)[rank]
    if job == "forward":
        with torch.inference_mode():
            report("transformers", lambda: model(text).logits[0, -1].max())
    else:
        if job == "ddp":
            model = torch.nn.parallel.DistributedDataParallel(model.train(), gradient_as_bucket_view=True)
        else:
            mesh = dist.init_device_mesh("cpu", (ranks,))
            for module in *model.transformer.h, model.train():
                fully_shard(module, mesh=mesh)
        optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)

        def step() -> float:
            optimizer.zero_grad()
            loss = torch.nn.functional.cross_entropy(model(text[:, :-1]).logits.flatten(0, 1), text[:, 1:].flatten())
            loss.backward()
            optimizer.step()
            return loss.item()

        report(f"torch-{job}", step)
    dist.destroy_process_group()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4])
