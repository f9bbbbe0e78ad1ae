"""`ostraka redistribute`: its flags, its pieces and its failures."""

import os
import pty
import subprocess
import unittest

import numpy as np
from support import ProgramTest, command, move, run, safetensors


class Numbered(ProgramTest):
    def test_pieces_are_numpys_slices_and_the_count_is_the_plans(self):
        whole = np.arange(13 * 7 * 5, dtype="f8").reshape(13, 7, 5)
        for source, target, flags in [
            ("S(0),S(1)", "S(2),S(0)", ["--repeat", "3"]),
            ("BC(0,2),R", "SS(1,2),S(1)", ["--to-layout", "left"]),
            ("P,S(1)", "R,BC(2,1)", ["--node-shared"]),
            ("S(0),S(1)", "S(2),S(2)", ["--strategy", "staged"]),
        ]:
            with self.subTest(source=source, target=target):
                arguments = "--shape", "13,7,5", *move("2x2", source, target)
                result = self.json("redistribute", *arguments, *flags, "--pieces", self.folder, ranks=4)
                self.assertIs(result["verified"], True)
                self.assertGreater(result["seconds"], 0)
                self.assert_pieces(self.folder, "tensor", whole, (2, 2), target)
                strategy = "staged" if "staged" in flags else "auto"
                planned = self.json("plan", *arguments, "--strategy", strategy, "--ranks-per-node", 4)
                self.assertEqual(result["received"], planned["received"])

    def test_every_reduction_and_element_type(self):
        for mesh, source, target, dtype in [
            ("3,1", "P(avg),R", "S(0),R", "f32"),
            ("2,2", "P(sum),P(avg)", "R,R", "c128"),
            ("2,2", "P(prod),P(prod)", "S(1),P(prod)", "c64"),
            ("2,2", "P(max),S(0)", "P(min),R", "i32"),
            ("2,2", "P(min),P(min)", "P(sum),S(1)", "i64"),
            ("1,3", "R,S(0)", "R,P(avg)", "f64"),
        ]:
            with self.subTest(source=source, target=target):
                self.json("redistribute", "--shape", "11,6", *move(mesh, source, target),
                          "--dtype", dtype, ranks=3 if "3" in mesh else 4)

    def test_a_partial_source_holds_different_terms(self):
        self.json("redistribute", "--shape", 50, *move(3, "P", "P"), "--pieces", self.folder, ranks=3)
        terms = [np.load(self.folder / f"tensor.{rank}.npy") for rank in range(3)]
        np.testing.assert_array_equal(sum(terms), np.arange(50))
        self.assertTrue(all(term.any() and (term[1:] != np.arange(1, 50)).all() for term in terms))

    def test_a_scalar_without_a_launcher(self):
        done = run("redistribute", "--shape", "", *move(1, "R", "R"))
        self.assertIn("verified 1 element of 1 tensor on 1 rank", done.stdout)

    def test_progress_shows_only_on_a_terminal(self):
        arguments = "redistribute", "--shape", "2000,2000", *move(1, "S(0)", "S(1)"), "--repeat", 1000
        screen, terminal = pty.openpty()
        with subprocess.Popen(command(arguments), stdout=subprocess.DEVNULL, stderr=terminal) as job:
            os.close(terminal)
            self.assertIn(b"1/1: tensor", os.read(screen, 4096))
            job.terminate()
        os.close(screen)
        self.assertEqual(run(*arguments[:-1], 200).stderr, "")


class Failures(ProgramTest):
    def test_bad_input_is_reported_once_and_nothing_is_written(self):
        good, short = self.folder / "good.npy", self.folder / "short.npy"
        np.save(good, np.ones((40, 30)))
        short.write_bytes(good.read_bytes()[:-1])
        for message, *arguments in [
            ("S(0", "--shape", 4, *move(2, "S(0", "R")),
            ("(40, 30), not (30, 40)", good, "--shape", "30,40", *move(2, "R", "R")),
            ("f64, not f32", good, "--dtype", "f32", *move(2, "R", "R")),
            ("dim 2", good, *move(2, "S(0)", "S(2)")),
            ("cut short", short, *move(2, "S(0)", "R")),
            ("2,3", good, *move("2,3", "R,R", "R,R")),
            ("avg", "--shape", 4, "--dtype", "i32", *move(2, "P(avg)", "R")),
            ("needs a FILE", *move(2, "R", "R")),
            ("--repeat", good, "--repeat", 0, *move(2, "R", "R")),
        ]:
            with self.subTest(message):
                self.refused(message, "redistribute", *arguments, "--pieces", self.folder / "out", ranks=2)
                self.assertFalse((self.folder / "out").exists())

    def test_one_ranks_failed_write_leaves_no_piece_of_any(self):
        path, out = self.folder / "two.safetensors", self.folder / "out"
        path.write_bytes(safetensors({name: ("F64", np.ones(4)) for name in "ab"}))
        (out / "b.1.npy").mkdir(parents=True)
        self.refused("b.1.npy", "redistribute", path, *move(2, "R", "S(0)"), "--pieces", out,
                     status=1, ranks=2)
        self.assertEqual([each.name for each in out.iterdir()], ["b.1.npy"])

    def test_a_wrong_element_is_found(self):
        # Each rank gets a file of its own, so what rank 0 sends is not what rank 1 expects.
        values = np.ones((4, 6))
        np.save(self.folder / "0.npy", values)
        values[1, 4] = 2
        np.save(self.folder / "1.npy", values)
        for source, target in ("S(0)", "S(1)"), ("P", "S(1)"), ("S(0)", "P(max)"):
            first, second = (["redistribute", self.folder / f"{rank}.npy", *move(2, source, target)]
                             for rank in (0, 1))
            with self.subTest(source=source, target=target):
                self.refused("the first at (1, 4)", *first, ":", *command(second, 1)[1:],
                             status=1, ranks=1)

    def test_a_tensor_too_large_for_memory(self):
        self.refused("", "redistribute", "--shape", 2**55, *move(2, "S(0)", "R"), status=1, ranks=2)


if __name__ == "__main__":
    unittest.main()
