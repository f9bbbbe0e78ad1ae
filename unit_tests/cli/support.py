"""Runs the program, writes tensor files, and cuts arrays as the notation says."""

import json
import os
import pathlib
import re
import struct
import subprocess
import tempfile
import unittest

import numpy as np

PROGRAM = os.environ["OSTRAKA_PROGRAM"]


def command(arguments, ranks=None):
    launcher = os.environ["OSTRAKA_LAUNCHER"].format(ranks=ranks).split() if ranks else []
    return [*launcher, PROGRAM, *map(str, arguments)]


def run(*arguments, ranks=None, **options):
    return subprocess.run(command(arguments, ranks), capture_output=True, text=True,
                          errors="replace", timeout=600, check=False, **options)


def move(mesh, source, target):
    return "--mesh", mesh, "--from", source, "--to", target


class ProgramTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = pathlib.Path(scratch.name)

    def json(self, *arguments, **options):
        done = run(*arguments, "--json", **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def refused(self, message, *arguments, status=2, **options):
        done = run(*arguments, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertEqual(done.stdout, "")
        self.assertEqual(done.stderr.count("ostraka: "), 1, done.stderr)
        self.assertIn(message, done.stderr)

    def assert_pieces(self, folder, stem, whole, mesh, placements):
        for rank in range(int(np.prod(mesh))):
            piece = np.load(folder / f"{stem}.{rank}.npy")
            expected = piece_of(whole, mesh, placements, rank)
            self.assertEqual((piece.dtype, piece.shape), (expected.dtype, expected.shape), stem)
            self.assertEqual(piece.tobytes(), expected.tobytes(), f"{stem} on rank {rank}")


def part(positions, parts, index):
    size = -(-len(positions) // parts)
    return positions[index * size:(index + 1) * size]


def piece_of(array, mesh, placements, rank):
    """A rank's piece under R, S(d), SS(d,f) and BC(d,b). A dim that the array lacks is not cut."""
    cuts = re.findall(r"(R|SS|S|BC)(?:\((-?\d+)(?:,(\d+))?\))?", placements)
    for (kind, dim, number), size, at in zip(cuts, mesh, np.unravel_index(rank, mesh)):
        if kind == "R" or not -array.ndim <= int(dim) < array.ndim:
            continue
        positions = np.arange(array.shape[int(dim)])
        if kind == "BC":
            kept = positions[positions // int(number) % size == at]
        else:
            groups = int(number or 1)
            kept = np.concatenate([part(part(positions, groups, g), size, at) for g in range(groups)])
        array = array.take(kept, axis=int(dim))
    return array


def framed(header, data=b""):
    """A safetensors file with this header, which is bytes or a JSON value."""
    text = header if isinstance(header, bytes) else json.dumps(header, ensure_ascii=False).encode()
    return struct.pack("<Q", len(text)) + text + data


def safetensors(tensors):
    """A safetensors file from {name: (dtype, array)}."""
    header: dict = {"__metadata__": {"format": "pt"}}
    data = b""
    for name, (dtype, array) in tensors.items():
        offsets = [len(data), len(data) + array.nbytes]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets}
        data += array.tobytes()
    return framed(header, data)
