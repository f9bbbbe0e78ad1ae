"""Moves every tensor of a real model, distilbert/distilgpt2 (353 MB), from Hugging Face.

It is downloaded once into the working folder, unless OSTRAKA_TEST_MODEL names a copy.
"""

import json
import os
import pathlib
import struct
import sys
import unittest
import urllib.request
from http.client import HTTPException

import numpy as np
from support import ProgramTest, move

HUB = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
URL = f"{HUB}/distilbert/distilgpt2/resolve/main/model.safetensors"
MODEL = pathlib.Path(os.environ.get("OSTRAKA_TEST_MODEL") or "distilgpt2.safetensors")
SKIPPED = 77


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


def read_model():
    with open(MODEL, "rb") as file:
        (length,) = struct.unpack("<Q", file.read(8))
        header = json.loads(file.read(length))
    header.pop("__metadata__", None)
    data = np.memmap(MODEL, "u1", "r", 8 + length)
    return {name: data[slice(*entry["data_offsets"])].view("f4").reshape(entry["shape"])
            for name, entry in header.items()}


class Model(ProgramTest):
    def check(self, mesh, source, target):
        result = self.json("redistribute", MODEL, *move(",".join(map(str, mesh)), source, target),
                           "--pieces", self.folder, ranks=int(np.prod(mesh)))
        tensors = read_model()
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


if __name__ == "__main__":
    if not os.environ.get("OSTRAKA_TEST_MODEL") and not MODEL.exists():
        download()
    unittest.main()
