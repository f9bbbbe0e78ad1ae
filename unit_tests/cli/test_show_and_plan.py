"""The commands that need no MPI."""

import os
import unittest
from xml.etree import ElementTree

import numpy as np
from support import ProgramTest, move, piece_of, run


def show(mesh, shape, placements):
    return "show", "--mesh", mesh, "--shape", shape, "--placements", placements


def plan(mesh, shape, source, target):
    return "plan", "--shape", shape, *move(mesh, source, target)


def texts(path):
    return [node.text for node in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


class General(ProgramTest):
    def test_info_help_and_version(self):
        version = self.json("info")["version"]
        self.assertIn(version, run("info").stdout)
        self.assertEqual(run("--version").stdout, f"ostraka {version}\n")
        self.assertIn("--to-layout", run("redistribute", "--help").stdout)

    def test_bad_command_lines(self):
        self.refused("command is required")
        self.refused("frobnicate", "frobnicate")
        self.refused("--placements", "show", "--mesh", 2, "--shape", 4)
        self.refused("--strategy", *plan(2, 4, "R", "R"), "--strategy", "fast")

    def test_mpi_is_not_started(self):
        broken_mpi = {**os.environ, "OMPI_MCA_pml": "absent"}
        self.json(*show(2, 4, "S(0)"), env=broken_mpi)
        self.json(*plan(2, 4, "S(0)", "R"), env=broken_mpi)

    def test_a_launcher_does_not_multiply_the_output(self):
        self.json(*show(2, 4, "S(0)"), ranks=3)
        self.refused("Q(0)", *show(2, 4, "Q(0)"), ranks=3)


class Show(ProgramTest):
    def test_runs_are_the_merged_indices_of_numpys_slices(self):
        rows, columns = np.indices((23, 9))
        for placements in "S(0),S(0)", "BC(0,2),S(1)", "SS(0,2),BC(0,3)", "R,S(-1)":
            ranks = self.json(*show("2x3", "23,9", placements))["ranks"]
            self.assertEqual(len(ranks), 6)
            for rank, entry in enumerate(ranks):
                indices = (piece_of(rows, (2, 3), placements, rank)[:, 0],
                           piece_of(columns, (2, 3), placements, rank)[0])
                for runs, expected in zip(entry["runs"], indices):
                    self.assertEqual([i for run_ in runs for i in range(*run_)], list(expected))
                    self.assertTrue(all(a[1] < b[0] for a, b in zip(runs, runs[1:])))
                self.assertEqual(entry["shape"], [len(each) for each in indices])
                self.assertEqual(entry["offset"], [each[0] for each in indices])

    def test_scalars_and_empty_pieces(self):
        self.assertEqual(self.json(*show(2, "", "P"))["ranks"][1],
                         {"rank": 1, "shape": [], "offset": [], "runs": []})
        self.assertEqual(self.json(*show(4, 2, "S(0)"), "--rank", 3)["ranks"],
                         [{"rank": 3, "shape": [0], "offset": [2], "runs": [[]]}])

    def test_the_table_stays_short(self):
        lines = run(*show("4096x4096", "1000000,1000000", "S(0),S(1)")).stdout.splitlines()
        self.assertLess(len(lines), 40)
        self.assertIn("0:245", lines[2])

    def test_refusals(self):
        self.refused("2^20", *show(2, 2**40, "BC(0,1)"))
        self.refused("2^20", *show(2, 2**20 + 1, "BC(0,1)"), "--json")
        self.refused("0 to 1", *show(2, 4, "S(0)"), "--rank", 2)
        self.refused("dim 1", *show(2, 4, "S(1)"))
        self.refused("4,x", *show(2, "4,x", "R"))


class Plan(ProgramTest):
    def test_counts(self):
        whole = self.json(*plan(4, "8,8", "S(0)", "S(1)"))
        self.assertEqual((whole["received"], whole["max_received"], whole["messages"]), (48, 12, 12))
        self.assertEqual([step["kind"] for step in whole["steps"]], ["all-to-all"])
        self.assertGreater(whole["seconds"], 0)
        self.assertEqual(self.json(*plan(4, "8,8", "S(0)", "S(1)"), "--rank", 1)["received"], 12)

    def test_two_meshes(self):
        arguments = *plan(2, 8, "S(0)", "S(0)"), "--to-mesh", 4
        self.assertEqual(self.json(*arguments)["received"], 6)
        self.assertEqual(self.json(*arguments, "--rank", 3)["received"], 2)

    def test_strategies(self):
        arguments = *plan("4x4", "16,16,16", "S(0),S(1)", "S(2),S(2)"), "--strategy"
        direct, staged = self.json(*arguments, "direct"), self.json(*arguments, "staged")
        self.assertEqual(len(direct["steps"]), 1)
        self.assertGreater(len(staged["steps"]), 1)
        self.assertLess(staged["messages"], direct["messages"])


class Pictures(ProgramTest):
    def draw(self, *arguments):
        done = run(*arguments, "--svg", self.folder / "picture.svg")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertLess((self.folder / "picture.svg").stat().st_size, 1 << 20)
        return texts(self.folder / "picture.svg")

    def test_cells_name_their_owners(self):
        self.assertLessEqual({"0,1", "2,3"}, set(self.draw(*show("2x2", "9,9", "S(0),R"))))
        self.assertLessEqual({"0+2", "1+3"}, set(self.draw(*show("2x2", "9", "P,S(0)"))))
        self.assertIn("0,1,2", self.draw(*show(3, "", "R")))
        self.assertIn("[2:4, :, :]", self.draw(*show("2x2x2", "4,4,4", "S(0),S(1),S(2)")))
        self.assertIn("all-gather", self.draw(*plan(2, "4,4", "S(0)", "R")))

    def test_huge_and_empty_tensors(self):
        self.assertIn("65535", self.draw(*show("256x256", f"{2**30},{2**30}", "S(0),S(1)")))
        self.assertIn("30000", self.draw(*show("256x256", "4096,4096", "S(0),S(1)"), "--rank", 30000))
        self.assertIn("1", self.draw(*show(2, 2**58, "BC(0,1)")))
        self.assertIn("The tensor has no elements.", self.draw(*show(2, "0,3", "S(0)")))

    def test_a_failure_leaves_no_file(self):
        self.refused("dim 3", *show(2, 4, "S(3)"), "--svg", self.folder / "a.svg")
        self.refused("cannot write", *show(2, 4, "R"), "--svg", self.folder / "no/a.svg", status=1)
        self.refused("not a regular file", *show(2, 4, "R"), "--svg", self.folder, status=1)
        self.assertEqual(list(self.folder.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
