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
SKIPPED = 77
RANDOM = np.random.default_rng(1)


def command(arguments, ranks=None):
    launcher = os.environ["OSTRAKA_LAUNCHER"].format(ranks=ranks).split() if ranks else []
    return [*launcher, PROGRAM, *map(str, arguments)]


def run(*arguments, ranks=None, **options):
    return subprocess.run(command(arguments, ranks), capture_output=True, text=True,
                          errors="replace", timeout=600, check=False, **options)


BUILT_WITH = json.loads(run("info", "--json").stdout)


def interrupt(by, folder, arguments, ranks=None, victim=0, step=0, **variables):
    """Runs the program with interrupt.cpp preloaded into one rank."""
    script = (f'[ "${{OMPI_COMM_WORLD_RANK:-${{PMI_RANK:-${{SLURM_PROCID:-0}}}}}}" = {victim} ] && '
              'export LD_PRELOAD="$OSTRAKA_INTERRUPTER"; exec "$0" "$@"')
    words = command(arguments, ranks)
    at = words.index(PROGRAM)
    # Open MPI then neither looks for a network card nor waits for the ranks to die.
    environment = dict(os.environ, OMPI_MCA_pml="ob1", OMPI_MCA_odls_base_sigkill_timeout="0",
                       OMPI_MCA_ess_singleton_isolated="1",
                       ASAN_OPTIONS=os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
                       INTERRUPT_BY=by, INTERRUPT_FOLDER=str(folder), INTERRUPT_AT=str(step), **variables)
    # Jobs that start at once would race to make Open MPI's folder.
    with tempfile.TemporaryDirectory() as session:
        return subprocess.run([*words[:at], "sh", "-c", script, *words[at:]], capture_output=True, text=True,
                              env=dict(environment, OMPI_MCA_orte_tmpdir_base=session,
                                       OMPI_MCA_btl_vader_backing_directory=session),
                              timeout=600, check=False)


def bytes_counted(done):
    """What a run that was interrupted by "counting" has read. Kokkos may have printed warnings too."""
    return int(re.findall(r"^read (\d+) bytes$", done.stderr, re.M)[0])


def bytes_read(path, placements, victim=0, **variables):
    """What one of two ranks reads in the file's folder, to copy it to `copy` beside that folder."""
    arguments = "reshard", path, path.parent.parent / "copy", "--mesh", 2, "--rule", f"*={placements}"
    done = interrupt("counting", path.parent.resolve(), arguments, 2, victim, **variables)
    assert done.returncode == 0, done.stderr
    count = bytes_counted(done)
    assert count > path.stat().st_size / 4
    return count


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

    def reshard(self, source, target, mesh=1, *flags, **options):
        return self.json("reshard", source, target, "--mesh", mesh, *flags, cwd=self.folder, **options)

    def assert_same(self, found, expected):
        """The same names, types, shapes and bits, whatever the byte order and the memory order."""
        self.assertEqual(set(found), set(expected))
        for name, array in expected.items():
            native = array.astype(array.dtype.newbyteorder("="))
            self.assertEqual((found[name].dtype, found[name].shape), (native.dtype, native.shape), name)
            self.assertTrue(found[name].tobytes() == native.tobytes(), name)

    def assert_pieces(self, folder, stem, whole, mesh, placements):
        for rank in range(int(np.prod(mesh))):
            piece = np.load(folder / f"{stem}.{rank}.npy")
            expected = piece_of(whole, mesh, placements, rank)
            self.assertEqual((piece.dtype, piece.shape), (expected.dtype, expected.shape), stem)
            self.assertEqual(piece.tobytes(), expected.tobytes(), f"{stem} on rank {rank}")


def noise(dtype, shape=(5, 7)):
    """Random bits, so the floats include NaNs and subnormals."""
    if dtype == "?":
        return RANDOM.random(shape) < 0.5
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(RANDOM.bytes(size), dtype).reshape(shape)


def part(positions, parts, index):
    size = -(-len(positions) // parts)
    return positions[index * size:(index + 1) * size]


def piece_of(array, mesh, placements, rank, sizes=None):
    """A rank's piece under R, S(d), S(d,balanced), SS(d,f) and BC(d,b,first=k), if it has dim d.

    `sizes` has the list of each axis whose S has one."""
    cuts = re.findall(r"(R|SS|S|BC)(?:\((-?\d+)(?:,(\d+|balanced))?(?:,first=(\d+))?\))?", placements)
    earlier_parts: dict = {}
    for axis, ((kind, dim, number, first), size, at) in enumerate(zip(cuts, mesh, np.unravel_index(rank, mesh or [1]))):
        if kind == "R" or not -array.ndim <= int(dim) < array.ndim:
            continue
        positions = np.arange(array.shape[int(dim)])
        parts_before = earlier_parts.get(dim, 0) * size
        earlier_parts[dim] = parts_before + at
        if axis in (sizes or {}):
            kept = np.split(positions, np.cumsum(sizes[axis][parts_before:parts_before + size]))[at]
        elif kind == "BC":
            kept = positions[(positions // int(number) + int(first or 0)) % size == at]
        elif number == "balanced":
            kept = np.array_split(positions, size)[at]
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


def read_safetensors(path):
    """The arrays and the metadata. Floats that NumPy lacks come as their bits."""
    with open(path, "rb") as file:
        (length,) = struct.unpack("<Q", file.read(8))
        header = json.loads(file.read(length))
    metadata = header.pop("__metadata__", {})
    data = np.memmap(path, "u1", "r")[8 + length:]
    tensors = {}
    for name, entry in header.items():
        code = entry["dtype"]
        dtype = ({"BOOL": "?", "BF16": "u2", "F8_E4M3": "u1"}.get(code)
                 or f"{code[0].lower()}{int(code[1:]) // 8}")
        tensors[name] = data[slice(*entry["data_offsets"])].view(dtype).reshape(entry["shape"])
    assert sum(array.nbytes for array in tensors.values()) == len(data)
    return tensors, metadata


def read_indexed(index):
    weights = json.loads(index.read_text())["weight_map"]
    return {name: read_safetensors(index.parent / file)[0][name] for name, file in weights.items()}
