"""`ostraka calibrate`, and the cost model that its output sets."""

import os
import re
import unittest

from support import ProgramTest, move, run


class Calibrate(ProgramTest):
    def test_what_one_rank_cannot_measure_is_left_out(self):
        figures = self.json("calibrate")
        self.assertGreater(figures.pop("copy_bandwidth"), 0)
        self.assertEqual(list(figures.values()), [None] * 4)

    def test_its_output_sets_the_model_of_a_plan(self):
        done = run("calibrate", ranks=3, env={**os.environ, "OSTRAKA_RANKS_PER_NODE": "2"})
        self.assertEqual(done.returncode, 0, done.stderr)
        variables = dict(re.findall(r"^export (\w+)=(\S+)$", done.stdout, re.M))
        self.assertEqual(len(variables), 5, done.stdout)
        latency = float(variables["OSTRAKA_LATENCY_BETWEEN_NODES"].removesuffix("us")) / 1e6
        network, copy = (float(variables["OSTRAKA_" + name].removesuffix("GB/s")) * 1e9
                         for name in ("BANDWIDTH_BETWEEN_NODES", "COPY_BANDWIDTH"))
        # Each rank receives one message of 1000 doubles, and its new piece has 2000.
        plan = self.json("plan", "--shape", 2000, *move(2, "S(0)", "R"),
                         env={**os.environ, **variables})
        self.assertAlmostEqual(plan["seconds"] / (latency + 8000 / network + 16000 / copy), 1)


if __name__ == "__main__":
    unittest.main()
