"""A save that is killed, or finds the disk full, at each of its steps in turn."""

import itertools
import os
import shutil
import subprocess
import unittest

from checkpoint_format import read_checkpoint
from support import PROGRAM, ProgramTest, command, noise, read_indexed, read_safetensors, safetensors


class Interrupted(ProgramTest):
    def sweep(self, name, read, ranks=None, victim=0, full=False):
        """Returns which save the output held after each interruption."""
        versions = {version: {key: noise("f4", (40, 50)) for key in "uv"} for version in ("old", "new")}
        for version, tensors in versions.items():
            (self.folder / version).write_bytes(safetensors({k: ("F32", v) for k, v in tensors.items()}))
        folder = self.folder.resolve() / "out"
        arguments = (folder / name, "--mesh", ranks or 1, "--rule", "*=S(1)", "--max-file-size", 8000)
        folder.mkdir()
        self.json("reshard", self.folder / "old", *arguments, ranks=ranks)
        shutil.copytree(folder, self.folder / "before")

        held = []
        for step in itertools.count(1):
            # What interrupted saves leave behind is tested below; here it would only add steps.
            shutil.rmtree(folder)
            shutil.copytree(self.folder / "before", folder)
            done = self.interrupt(("reshard", self.folder / "new", *arguments), ranks, victim, step, full)
            found = read(folder / name)
            held.append("new" if found["u"].tobytes() == versions["new"]["u"].tobytes() else "old")
            self.assert_same(found, versions[held[-1]])
            if done.returncode == 0:
                self.assertEqual(held[-1], "new")
                return held
            self.assertLess(step, 50, done.stderr)
            if full:
                self.assertEqual((done.returncode, done.stderr.count("No space left")), (1, 1), done.stderr)
                self.assertEqual(list(folder.rglob("*.tmp")), [])

    def interrupt(self, arguments, ranks, victim, step, full=False):
        script = (f'[ "${{OMPI_COMM_WORLD_RANK:-${{PMI_RANK:-${{SLURM_PROCID:-0}}}}}}" = {victim} ] && '
                  'export LD_PRELOAD="$OSTRAKA_INTERRUPTER"; exec "$0" "$@"')
        words = command(arguments, ranks)
        at = words.index(PROGRAM)
        environment = dict(os.environ, INTERRUPT_FOLDER=str(self.folder.resolve() / "out"),
                           INTERRUPT_AT=str(step), OMPI_MCA_odls_base_sigkill_timeout="0",
                           OMPI_MCA_ess_singleton_isolated="1",
                           ASAN_OPTIONS=os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
                           **({"INTERRUPT_FULL": "1"} if full else {}))
        return subprocess.run([*words[:at], "sh", "-c", script, *words[at:]], env=environment,
                              capture_output=True, text=True, timeout=600, check=False)

    def assert_switches_once(self, held, least_steps):
        self.assertEqual(held, sorted(held, reverse=True))
        self.assertGreaterEqual(held.count("old"), least_steps)

    def test_checkpoint_killed_on_the_first_rank(self):
        self.assert_switches_once(self.sweep("checkpoint", read_checkpoint, 2), 8)

    def test_checkpoint_killed_on_another_rank(self):
        self.assert_switches_once(self.sweep("checkpoint", read_checkpoint, 2, victim=1), 4)

    def test_checkpoint_on_a_full_disk(self):
        self.assert_switches_once(self.sweep("checkpoint", read_checkpoint, full=True), 8)

    def test_file_killed(self):
        self.assert_switches_once(self.sweep("a.safetensors", lambda path: read_safetensors(path)[0]), 6)

    def test_indexed_files_killed(self):
        self.assert_switches_once(self.sweep("a.safetensors.index.json", read_indexed), 12)

    def test_the_next_save_removes_what_killed_ones_left(self):
        (self.folder / "in").write_bytes(safetensors({"u": ("F32", noise("f4"))}))
        arguments = ("reshard", self.folder / "in", self.folder.resolve() / "out", "--mesh", 1)
        self.assertNotEqual(self.interrupt(arguments, None, 0, 2).returncode, 0)
        self.assertEqual(len(list((self.folder / "out").iterdir())), 2)
        self.refused("no save to it has finished", "reshard", self.folder / "out", "x", "--mesh", 1)
        self.json(*arguments)
        self.assertEqual(sorted(path.suffix for path in (self.folder / "out").iterdir()), [".bin", ".json"])


if __name__ == "__main__":
    unittest.main()
