"""Writes seeded inputs, and NumPy's transforms of them, into the folder that is named."""

import pathlib
import sys

import numpy as np

folder = pathlib.Path(sys.argv[1])
folder.mkdir(exist_ok=True)
random = np.random.default_rng(15)
lines = []
for number in range(24):
    shape = random.choice([1, 2, 3, 5, 7, 8, 12, 13, 37], random.integers(1, 5))
    dims = random.permutation(len(shape))[:random.integers(1, len(shape) + 1)].tolist()
    call, n = number % 4, int(shape[dims[-1]])
    sizes = shape[dims].tolist()
    if call == 3:
        shape[dims[-1]] = n // 2 + 1
    x = random.normal(size=shape) + (0 if call == 2 else 1j * random.normal(size=shape))
    transform = [np.fft.fftn, np.fft.ifftn, np.fft.rfftn, np.fft.irfftn][call]
    np.save(folder / f"{number}.in.npy", x)
    np.save(folder / f"{number}.out.npy", transform(x, sizes, dims))
    lines.append(" ".join(map(str, [call, n, *dims])))
(folder / "calls.txt").write_text("\n".join(lines) + "\n")
