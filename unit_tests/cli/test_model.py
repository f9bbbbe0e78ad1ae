"""Moves and reshards every tensor of a real model, distilbert/distilgpt2 (353 MB), from Hugging Face.

It is downloaded once into the working folder, unless OSTRAKA_TEST_MODEL names a copy.
"""

import os
import pathlib
import sys
import unittest
import urllib.request
from http.client import HTTPException

import numpy as np
from checkpoint_format import manifest_of
from support import SKIPPED, ProgramTest, move, read_safetensors

HUB = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
URL = f"{HUB}/distilbert/distilgpt2/resolve/main/model.safetensors"
MODEL = pathlib.Path(os.environ.get("OSTRAKA_TEST_MODEL") or "distilgpt2.safetensors").absolute()
RULES = pathlib.Path(__file__).parent.parent.parent / "examples/gpt2.rules"


def download():
    partial = MODEL.with_suffix(".partial")
    try:
        with urllib.request.urlopen(URL, timeout=60) as response, open(partial, "wb") as file:
            while block := response.read(1 << 20):
                file.write(block)
            if response.length:
                raise OSError("the download ended early")
    except (OSError, HTTPException) as error:
        partial.unlink(missing_ok=True)
        print(f"skipped: cannot download {URL}: {error}; OSTRAKA_TEST_MODEL may name a copy")
        sys.exit(SKIPPED)
    partial.rename(MODEL)


class Model(ProgramTest):
    def check(self, mesh, source, target):
        result = self.json("redistribute", MODEL, *move(",".join(map(str, mesh)), source, target),
                           "--pieces", self.folder, ranks=int(np.prod(mesh)))
        tensors = read_safetensors(MODEL)[0]
        self.assertIs(result["verified"], True)
        self.assertEqual({each["name"] for each in result["tensors"]}, set(tensors))
        for name, array in tensors.items():
            self.assert_pieces(self.folder, name, array, mesh, target)

    def test_two_ranks(self):
        self.check((2,), "S(0)", "S(1)")

    def test_four_ranks(self):
        self.check((2, 2), "S(0),S(1)", "S(1),S(0)")

    def test_six_ranks(self):
        self.check((2, 3), "R,S(0)", "S(1),BC(0,64)")

    def test_saved_on_four_ranks_loaded_on_three_and_merged(self):
        result = self.reshard(MODEL, "tp4", "tp=4", "--rules", RULES, ranks=4)
        self.assertEqual(result["unused_rules"], [])
        cuts = {each["name"]: each["cuts"] for each in manifest_of(self.folder / "tp4")["tensors"]}
        self.assertEqual(cuts["transformer.h.0.attn.c_attn.weight"], "SS(1,3)")
        self.assertEqual(cuts["transformer.h.5.mlp.c_fc.weight"], "S(1)")
        self.reshard("tp4", "merged.safetensors", "tp=3", "--rules", RULES, ranks=3)
        merged, metadata = read_safetensors(self.folder / "merged.safetensors")
        self.assert_same(merged, read_safetensors(MODEL)[0])
        self.assertEqual(metadata, read_safetensors(MODEL)[1])


if __name__ == "__main__":
    if not os.environ.get("OSTRAKA_TEST_MODEL") and not MODEL.exists():
        download()
    unittest.main()
