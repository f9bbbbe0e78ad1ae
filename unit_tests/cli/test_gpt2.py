"""examples/gpt2 against what record_gpt2.py recorded from transformers.

With the argument `distilgpt2` it runs that model, which test_model.py has downloaded, and otherwise a tiny one.
"""

import json
import os
import pathlib
import re
import subprocess
import sys
import unittest

import numpy as np
import tiny_gpt2
from support import SKIPPED, ProgramTest, read_safetensors, safetensors
from test_model import MODEL

IS_REAL = sys.argv[1:] == ["distilgpt2"]
RECORDED = json.loads(pathlib.Path(__file__).with_name("gpt2.json").read_text())["distilgpt2" if IS_REAL else "tiny"]
RUNS = [(1, "dp=1,tp=1", "replicated"), (2, "dp=2,tp=1", "replicated"), (3, "dp=3,tp=1", "sharded"),
        (4, "dp=2,tp=2", "sharded")]
TINY_RUNS = [(2, "dp=1,tp=2", "replicated"), (3, "tp=3,dp=1", "sharded"), (4, "dp=4,tp=1", "sharded"),
             (4, "tp=2,dp=2", "replicated")]


class Gpt2(ProgramTest):
    def setUp(self):
        super().setUp()
        model = self.folder / "model"
        if IS_REAL:
            model.mkdir()
            (model / "config.json").write_text('{"n_head": 12}')
            (model / "model.safetensors").symlink_to(MODEL)
        else:
            tiny_gpt2.write_model(model, lambda all: safetensors({name: ("F32", x) for name, x in all.items()}))
        np.save(self.folder / "text.npy", tiny_gpt2.ENGLISH if IS_REAL else tiny_gpt2.TEXT)

    def run_example(self, ranks, *arguments):
        launcher = os.environ["OSTRAKA_LAUNCHER"].format(ranks=ranks).split()
        return subprocess.run([*launcher, os.environ["OSTRAKA_GPT2"], "model", "text.npy", "out", *arguments],
                              cwd=self.folder, capture_output=True, text=True, timeout=600, check=False)

    def test_tokens_logits_losses_and_weights_are_those_of_transformers(self):
        for ranks, mesh, weights in RUNS if IS_REAL else RUNS + TINY_RUNS:
            with self.subTest(mesh=mesh, weights=weights):
                done = self.run_example(ranks, mesh, weights)
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertEqual(list(map(int, re.findall(r"^token (\d+)", done.stdout, re.M))), RECORDED["tokens"])
                logits = tiny_gpt2.sample(np.load(self.folder / "out/logits.npy"), 200)
                np.testing.assert_allclose(logits, RECORDED["logits"], rtol=0, atol=4e-6 * np.abs(logits).max())
                losses = list(map(float, re.findall(r"^loss (\S+)", done.stdout, re.M)))
                np.testing.assert_allclose(losses, RECORDED["losses"], rtol=1e-5)
                trained, metadata = read_safetensors(self.folder / "out/model.safetensors")
                self.assertEqual(metadata, {"format": "pt"})
                for name, expected in RECORDED["weights"].items():
                    # Three steps move a weight by up to 3e-4.
                    found = tiny_gpt2.sample(trained["transformer." * IS_REAL + name], 23)
                    np.testing.assert_allclose(found, expected, rtol=0, atol=3e-6, err_msg=name)

    @unittest.skipIf(IS_REAL, "the tiny model shows it")
    def test_a_token_outside_the_vocabulary_is_named(self):
        np.save(self.folder / "text.npy", [[1, 2, 3], [4, 53, 5]])
        done = self.run_example(2)
        self.assertEqual(done.returncode, 1)
        self.assertIn("the index 53 is out of range", done.stderr)


if __name__ == "__main__":
    if IS_REAL and not MODEL.exists():
        print(f"skipped: there is no {MODEL}")
        sys.exit(SKIPPED)
    unittest.main(argv=sys.argv[:1])
