"""No command drops what its output holds unasked, or what its input holds unsaid."""

import gzip
import json
import unittest

import numpy as np
from support import ProgramTest, framed, move, noise, read_safetensors, run, safetensors

PAIR = safetensors({name: ("F32", noise("f4")) for name in "uv"})


def save_in_turn(path, *arrays):
    with open(path, "wb") as file:
        for array in arrays:
            np.save(file, array)


class Replacing(ProgramTest):
    def assert_needs_replace(self, message, path, *arguments, **options):
        before = path.read_bytes()
        self.refused(message, *arguments, cwd=self.folder, **options)
        self.assertEqual(path.read_bytes(), before)
        self.json(*arguments, "--replace", cwd=self.folder, **options)
        self.assertFalse(path.exists() and path.read_bytes() == before)
        self.assertEqual(list(self.folder.rglob("*ostraka-old")) + list(self.folder.rglob(".*")), [])

    def test_every_command_that_writes(self):
        np.save(self.folder / "in.npy", [1.0])
        path = self.folder / "a.safetensors"
        for arguments in [("reshard", "in.npy", path), ("einsum", "i", "in.npy", "--output", path),
                          ("show", "--shape", 4, "--placements", "R", "--svg", path),
                          ("plan", "--shape", 4, "--from", "R", "--to", "R", "--svg", path)]:
            with self.subTest(arguments[0]):
                path.write_bytes(PAIR)
                self.assert_needs_replace("would lose 'u', 'v'", path, *arguments, "--mesh", 1)
                self.json(*arguments, "--mesh", 1, cwd=self.folder)

    def test_a_checkpoint_and_an_index(self):
        (self.folder / "pair").write_bytes(PAIR)
        np.save(self.folder / "in.npy", [1.0])
        for target, main in ("ck", "ck/ostraka-manifest.json"), ("a.safetensors.index.json",) * 2:
            self.reshard("pair", target)
            self.assert_needs_replace("would lose 'u', 'v'", self.folder / main, "reshard", "in.npy",
                                      target, "--mesh", 2, ranks=2)

    def test_what_is_not_read_is_not_dropped_either(self):
        np.save(self.folder / "in.npy", [1.0])
        path = self.folder / "a.npy"
        save_in_turn(path, [1], [2])
        self.assert_needs_replace("'array 2'", path, "reshard", "in.npy", path, "--mesh", 1)
        save_in_turn(path, [1], [2])
        self.assert_needs_replace("'array 2'", path, "reshard", path, path, "--mesh", 1)
        for content in (gzip.compress(PAIR), b"CDF\x01" + bytes(28),
                        framed({"a": {"dtype": "F4", "shape": [2], "data_offsets": [0, 1]}}, b"x")):
            path.write_bytes(content)
            self.assert_needs_replace("unknown", path, "reshard", "in.npy", path, "--mesh", 1)
        np.save(path, ["one", "array"])
        self.reshard("in.npy", path)

    def test_pieces(self):
        def splitting(ranks):
            return "redistribute", "--shape", 6, *move(ranks, "R", "S(0)"), "--pieces", "out"

        self.json(*splitting(2), ranks=2, cwd=self.folder)
        self.json(*splitting(3), ranks=3, cwd=self.folder)
        self.assert_needs_replace("tensor.2.npy", self.folder / "out/tensor.2.npy", *splitting(2), ranks=2)
        self.assert_pieces(self.folder / "out", "tensor", np.arange(6.0), (2,), "S(0)")
        save_in_turn(self.folder / "out/tensor.1.npy", [1], [2])
        self.assert_needs_replace("'array 2'", self.folder / "out/tensor.1.npy", *splitting(2), ranks=2)


class LeftOut(ProgramTest):
    def test_arrays_after_the_first(self):
        save_in_turn(self.folder / "a.npy", [1], np.ones((2, 3)), [True], ["text"])
        expected = {"array 2", "array 3", "trailing bytes"}
        self.assertEqual(set(self.reshard("a.npy", "b.npy")["left_out"]), expected)
        self.assertEqual(np.load(self.folder / "b.npy").tolist(), [1])
        checking = "redistribute", self.folder / "a.npy", *move(1, "R", "R")
        self.assertEqual(set(self.json(*checking)["left_out"]), expected)
        self.assertRegex(run(*checking).stdout, r"left out +'array 2' is f64 \(2, 3\)")

    def test_what_the_output_has_no_room_for(self):
        (self.folder / "a").write_bytes(safetensors({"w": ("F8_E4M3", noise("u1"))}))
        self.assertEqual(set(self.reshard("a", "b.npy")["left_out"]), {"format", "w type"})
        self.assertEqual(self.reshard("a", "b")["left_out"], {})
        self.assertEqual(self.reshard("b", "b.safetensors")["left_out"], {})

    def test_what_a_model_holds_beside_its_tensors(self):
        model = self.folder / "model"
        model.mkdir()
        entry = {"dtype": "U8", "shape": [1], "data_offsets": [0, 1]}
        first, second = (f"m-0000{k}-of-00002.safetensors" for k in (1, 2))
        (model / first).write_bytes(framed({"u": entry, "__metadata__": {"step": "1", "n": 3}}, b"\1"))
        (model / second).write_bytes(framed({"v": entry, "u": dict(entry, data_offsets=[1, 2]),
                                             "__metadata__": {"step": "2"}}, b"\2\3"))
        (model / "m.safetensors.index.json").write_text(json.dumps(
            {"metadata": {"total_size": 2, "author": "x"}, "weight_map": {"u": first, "v": second}}))
        (model / "config.json").write_text("{}")
        self.assertEqual(set(self.reshard(model, "b.safetensors")["left_out"]),
                         {"u", "step", "n", "author", "config.json"})
        self.assertEqual(read_safetensors(self.folder / "b.safetensors")[0]["u"].tolist(), [1])

        (model / "m.safetensors").write_bytes(PAIR)
        self.refused("'m.safetensors.index.json', 'm.safetensors'", "reshard", model, self.folder / "c",
                     "--mesh", 2, ranks=2)


if __name__ == "__main__":
    unittest.main()
