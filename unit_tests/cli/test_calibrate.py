"""`ostraka calibrate`, and the cost model that its output sets."""

import os
import re
import unittest

from support import ProgramTest, move, run


class Calibrate(ProgramTest):
    def test_what_one_rank_cannot_measure_is_left_out(self):
        figures = self.json("calibrate")
        self.assertGreater(figures.pop("copy_bandwidth"), 0)
        self.assertEqual(list(figures.values()), [None] * 6)

    def test_its_output_sets_the_model_of_a_plan(self):
        done = run("calibrate", ranks=3, env={**os.environ, "OSTRAKA_RANKS_PER_NODE": "2"})
        self.assertEqual(done.returncode, 0, done.stderr)
        variables = dict(re.findall(r"^export (\w+)=(\S+)$", done.stdout, re.M))
        self.assertEqual(len(variables), 7, done.stdout)
        latency, overhead = (float(variables["OSTRAKA_" + name].removesuffix("us")) / 1e6
                             for name in ("LATENCY_BETWEEN_NODES", "MESSAGE_OVERHEAD"))
        rank, card, copy = (float(variables["OSTRAKA_" + name].removesuffix("GB/s")) * 1e9 for name
                            in ("BANDWIDTH_BETWEEN_NODES", "NETWORK_BANDWIDTH", "COPY_BANDWIDTH"))
        # Each rank receives one message of 1000 doubles, and its new piece has 2000.
        plan = self.json("plan", "--shape", 2000, *move(2, "S(0)", "R"),
                         env={**os.environ, **variables})
        expected = 2 * overhead + latency + 8000 / min(rank, card) + 16000 / copy
        self.assertAlmostEqual(plan["seconds"] / expected, 1)


if __name__ == "__main__":
    unittest.main()
