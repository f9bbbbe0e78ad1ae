"""A save whose process is killed, or finds the disk full, at each call that changes a file in turn.

unit_tests/io/interrupted_test.cpp does the same with delays, failures and timeouts, within one job.
"""

import concurrent.futures
import itertools
import shutil
import unittest

import numpy as np
from checkpoint_format import read_checkpoint
from support import BUILT_WITH, ProgramTest, interrupt, move, noise, read_indexed, read_safetensors, safetensors

try:
    import h5py
except ImportError:
    h5py = None


def read_hdf5(path):
    with h5py.File(path) as file:
        return {name: file[name][()] for name in file}


class Interrupted(ProgramTest):
    def steps(self, victim, arguments, check, by="kill"):
        """Runs `arguments(out)` on a copy of the folder `before` for each step, and then `check`."""
        def attempt(step):
            out = self.folder.resolve() / f"out-{victim}-{step}"
            shutil.copytree(self.folder / "before", out)
            done = interrupt(by, out, arguments(out), ranks=2, victim=victim, step=step)
            return ("interrupted" in done.stderr, check(out, done))

        results = []
        with concurrent.futures.ThreadPoolExecutor(3) as pool:
            for first in itertools.count(1, 3):
                self.assertLess(first, 100)
                for interrupted, result in pool.map(attempt, range(first, first + 3)):
                    results.append(result)
                    if not interrupted:
                        return results

    def sweep(self, name, read, keys=("u", "v"), by="kill"):
        versions = {version: {key: noise("f4", (300, 500) if key != "v" else (4, 5)) for key in keys}
                    for version in ("old", "new")}
        for version, tensors in versions.items():
            (self.folder / version).write_bytes(safetensors({k: ("F32", v) for k, v in tensors.items()}))

        def saving(version, out):
            return ("reshard", self.folder / version, out / name, "--mesh", 2, "--rule", "*=S(0)",
                    "--max-file-size", 8000)

        def check(out, done):
            found = read(out / name)
            held = "new" if found[keys[0]].tobytes() == versions["new"][keys[0]].tobytes() else "old"
            self.assert_same(found, versions[held])
            self.assertTrue(held == "new" or done.returncode != 0)
            if by == "full" and done.returncode != 0:
                self.assertEqual((done.returncode, done.stderr.count("No space left")), (1, 1), done.stderr)
            return held, out

        (self.folder / "before").mkdir()
        self.json(*saving("old", self.folder / "before"), ranks=2)
        tidy = len(list((self.folder / "before").rglob("*")))
        for victim in 0, 1:
            held, folders = zip(*self.steps(victim, lambda out: saving("new", out), check, by))
            self.assertEqual(held[-1], "new")
            self.assertGreaterEqual(held.count("old"), 2 if victim else 8)
            if by == "kill":
                self.assertEqual(list(held), sorted(held, reverse=True))
            # Most is left behind on either side of the commit.
            for out in folders[held.index("new") - 1:][:2]:
                self.json(*saving("old", out), ranks=2)
                self.assertEqual(len(list(out.rglob("*"))), tidy)

    def test_checkpoint(self):
        self.sweep("checkpoint", read_checkpoint)

    def test_checkpoint_on_a_full_disk(self):
        self.sweep("checkpoint", read_checkpoint, by="full")

    def test_npy(self):
        self.sweep("a.npy", lambda path: {"tensor": np.load(path)}, ["tensor"])

    def test_safetensors(self):
        self.sweep("a.safetensors", lambda path: read_safetensors(path)[0])

    def test_index(self):
        self.sweep("a.safetensors.index.json", read_indexed)

    @unittest.skipUnless(BUILT_WITH["hdf5"] and h5py, "needs HDF5 and h5py")
    def test_hdf5(self):
        self.sweep("a.h5", read_hdf5)

    def test_pieces_of_two_runs_never_lie_together(self):
        def splitting(dtype, out):
            return "redistribute", "--shape", 6, "--dtype", dtype, *move(2, "R", "S(0)"), "--pieces", out

        def check(out, _):
            visible = [np.load(path).dtype.name for path in out.glob("*.npy")]
            aside = [np.load(path).dtype.name for path in out.glob("*.ostraka-old")]
            self.assertLessEqual(len(set(visible)), 1)
            self.assertTrue(visible == ["int32"] * 2 or (visible + aside).count("float32") == 2)

        self.json(*splitting("f32", self.folder / "before"), ranks=2)
        self.assertGreater(len(self.steps(1, lambda out: splitting("i32", out), check)), 4)

    def test_a_first_save_that_was_killed_is_no_checkpoint(self):
        (self.folder / "in").write_bytes(safetensors({"u": ("F32", noise("f4"))}))
        out = self.folder.resolve() / "out"
        arguments = ("reshard", self.folder / "in", out, "--mesh", 1)
        self.assertNotEqual(interrupt("kill", out, arguments, step=10).returncode, 0)
        self.assertEqual(len(list(out.glob("*.bin"))), 1)
        self.refused("no save to it has finished", "reshard", out, "x", "--mesh", 1)
        self.json(*arguments)
        self.assertEqual(sorted(path.suffix for path in out.iterdir()), [".bin", ".json"])


if __name__ == "__main__":
    unittest.main()
