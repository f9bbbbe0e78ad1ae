"""Prints a name and the seconds of one training step of PyTorch's DistributedDataParallel over gloo.

Usage: ddp_step.py FOLDER RANK RANKS BATCH WIDTH HIDDEN, once for each rank, on one machine.
The ranks meet through a file in FOLDER.
"""

import datetime
import os
import statistics
import sys
import time

import torch
import torch.distributed as dist

WARMUPS, REPETITIONS = 3, 11


def main(folder: str, rank: int, ranks: int, batch: int, width: int, hidden: int) -> None:
    torch.set_num_threads(1)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    store = dist.FileStore(os.path.join(folder, "store"), ranks)
    timeout = datetime.timedelta(seconds=60)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=ranks, timeout=timeout)
    layers = torch.nn.Sequential(
        torch.nn.Linear(width, hidden), torch.nn.ReLU(inplace=True), torch.nn.Linear(hidden, width)
    )
    model = torch.nn.parallel.DistributedDataParallel(layers, gradient_as_bucket_view=True)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    x, target = torch.randn(2, batch // ranks, width)

    seconds = torch.zeros(WARMUPS + REPETITIONS, dtype=torch.float64)
    for step in range(len(seconds)):
        dist.barrier()
        start = time.perf_counter()
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(model(x), target).backward()
        optimizer.step()
        seconds[step] = time.perf_counter() - start
    dist.all_reduce(seconds, dist.ReduceOp.MAX)
    print("torch-ddp", statistics.median(seconds[WARMUPS:].tolist()))
    dist.destroy_process_group()


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
