"""Conversions between formats and meshes, judged by NumPy and by the formats' specifications."""

import json
import os
import pathlib
import shutil
import unittest

import numpy as np
from checkpoint_format import file_of, manifest_of, read_checkpoint
from support import ProgramTest, move, noise, read_indexed, read_safetensors, run, safetensors

try:
    import safetensors.numpy as real_safetensors
except ImportError:
    real_safetensors = None

DATA = pathlib.Path(__file__).parent.parent / "data"
CODES = {"BOOL": "?", "I8": "i1", "U16": "u2", "I32": "i4", "U64": "u8", "F16": "f2", "F32": "f4",
         "F64": "f8"}


class ReshardTest(ProgramTest):
    def setUp(self):
        super().setUp()
        shapes = [(5, 7), (3,), (), (2, 0), (3, 4, 5)]
        named = {f"{code}.größe/重": (code, noise(dtype, shapes[i % len(shapes)]))
                 for i, (code, dtype) in enumerate(CODES.items())}
        named["large.weight"] = ("F32", noise("f4", (700, 500)))
        self.tensors = {name: array for name, (_, array) in named.items()}
        self.model = self.folder / "model.safetensors"
        self.model.write_bytes(safetensors(named))


class Formats(ReshardTest):
    def test_a_checkpoint_is_as_specified_and_merges_again(self):
        result = self.reshard(self.model, "a", "dp=2,tp=2", "--rule", "large.*=tp:S(1)", "--rule",
                              "I32*=R,R", "--rule", "*=BC(0,2),SS(-1,2)", ranks=4)
        self.assertEqual(result["tensors"], len(self.tensors))
        self.assertEqual(result["bytes"], sum(array.nbytes for array in self.tensors.values()))
        self.assertGreater(result["seconds"], 0)
        self.assert_same(read_checkpoint(self.folder / "a"), self.tensors)
        manifest = manifest_of(self.folder / "a")
        self.assertEqual(manifest["tensors"][-1]["placements"], "R,S(1)")
        self.assertEqual({file_of(manifest["tensors"][-1], piece) for piece in range(4)}, {0, 1, 2, 3})

        self.reshard("a", "a", 3, "--rule", "*=S(0)", ranks=3)
        self.assert_same(read_checkpoint(self.folder / "a"), self.tensors)
        self.assertEqual(len(list((self.folder / "a").iterdir())), 4)
        self.assertIs(self.json("redistribute", self.folder / "a", *move(2, "S(1)", "S(0)"),
                                ranks=2)["verified"], True)

        self.reshard("a", "b.safetensors", 2, "--rule", "*=S(1)", ranks=2)
        tensors, metadata = read_safetensors(self.folder / "b.safetensors")
        self.assert_same(tensors, self.tensors)
        self.assertEqual(metadata, {"format": "pt"})

    @unittest.skipUnless(real_safetensors, "the safetensors package is not installed")
    def test_the_safetensors_package_agrees(self):
        real_safetensors.save_file(self.tensors, self.model)
        self.reshard(self.model, "b.safetensors", 2, "--rule", "*=S(1)", ranks=2)
        self.assert_same(real_safetensors.load_file(self.folder / "b.safetensors"), self.tensors)

    def test_npy_keeps_its_order_and_widens_bfloat16(self):
        array = np.asfortranarray(noise(">c16", (90, 30, 20)))
        np.save(self.folder / "a.npy", array)
        self.reshard("a.npy", "a", 2, "--rule", "tensor=S(0)", ranks=2)
        self.reshard("a", "b.npy", 3, "--rule", "*=S(1)", ranks=3)
        self.assertTrue(np.isfortran(np.load(self.folder / "b.npy")))
        self.assert_same({"": np.load(self.folder / "b.npy")}, {"": array})

        self.model.write_bytes(safetensors({"w": ("BF16", np.array([0x3FC0, 0xC000], "u2"))}))
        self.reshard(self.model, "b.npy")
        self.assert_same({"": np.load(self.folder / "b.npy")}, {"": np.array([1.5, -2], "f4")})

    def test_every_format_opens_for_good_and_is_saved_over(self):
        forms = {"grid": ("f8", (37, 29)), "column-major": ("f4", (5, 6, 7)), "cyclic": ("i4", (9, 11)),
                 "sizes": ("i8", (7,)), "strided": ("f2", (10, 3)), "wave": ("c8", (4, 3)),
                 "scalar": ("u2", ()), "empty": ("f4", (0, 3)), 'größe/"重"': ("?", (2, 2)),
                 "bfloat16": ("u2", (6,)), "float8": ("u1", (5,))}
        expected = {name: (np.arange(int(np.prod(shape))) + 1).astype(dtype).reshape(shape)
                    for name, (dtype, shape) in forms.items()}
        self.assert_same(read_checkpoint(DATA / "checkpoint-format-2"), expected)
        for name in "checkpoint-format-1", "checkpoint-format-2":
            result = self.reshard(DATA / name, "old.safetensors", 3, "--rule", "*=S(-1)", ranks=3)
            self.assertEqual(result["left_out"], {})
            tensors, metadata = read_safetensors(self.folder / "old.safetensors")
            self.assert_same(tensors, expected)
            self.assertEqual(metadata, {"step": "1200", "note": "naïve\n"})
            self.assertIn(b'"F8_E4M3"', (self.folder / "old.safetensors").read_bytes())

            copy = shutil.copytree(DATA / name, self.folder / name)
            self.refused("would lose", "reshard", self.model, copy, "--mesh", 2, ranks=2)
            self.reshard(copy, copy, 2, "--rule", "*=S(0)", ranks=2)
            self.assert_same(read_checkpoint(copy), expected)
            self.assertEqual(sorted(path.suffix for path in copy.iterdir()), [".bin", ".bin", ".json"])

    def test_bad_input_writes_nothing(self):
        for message, source, target in [("No such file", "absent", "a"), ("one tensor", self.model, "a.npy"),
                                        ("no format", self.model, "a.npz")]:
            self.refused(message, "reshard", source, target, "--mesh", 1, cwd=self.folder)
        self.refused("cannot be made a folder", "reshard", self.model, self.model / "a", "--mesh", 2,
                     ranks=2, status=1)
        self.assertEqual(list(self.folder.iterdir()), [self.model])

    def test_an_input_is_not_replaced_by_less_than_it_holds(self):
        with open(self.folder / "two.npy", "wb") as file:
            np.save(file, [1])
            np.save(file, [2])
        index = self.folder / "model.safetensors.index.json"
        index.write_text(json.dumps({"weight_map": {"large.weight": self.model.name}}))
        for source, target in ("two.npy", "./two.npy"), (index, index), (self.folder, index.name):
            self.refused("would lose", "reshard", source, target, "--mesh", 1, cwd=self.folder)
        self.reshard("two.npy", "one.npy")
        self.reshard("one.npy", "one.npy")


class Index(ReshardTest):
    def test_a_model_is_split_replaced_and_merged(self):
        folder = self.folder / "split"
        folder.mkdir()
        index = folder / "model.safetensors.index.json"
        self.reshard(self.model, index, 2, "--max-file-size", "1kB", ranks=2)
        self.assertEqual(sorted(path.name for path in folder.glob("*.safetensors")),
                         [f"model-0000{k}-of-00002.safetensors" for k in (1, 2)])
        self.assert_same(read_indexed(index), self.tensors)
        (folder / "model-00009-of-00009.safetensors").write_text("not in the index")
        self.reshard(folder, index, 1, "--max-file-size", "1kB")
        self.assert_same(read_indexed(index), self.tensors)
        self.assertEqual(len(list(folder.iterdir())), 4)
        self.reshard(folder, "merged.safetensors", 3, "--rule", "*=S(1)", ranks=3)
        self.assert_same(read_safetensors(self.folder / "merged.safetensors")[0], self.tensors)

    def test_an_index_that_is_a_link_is_replaced_and_not_written_through(self):
        old, new = (self.folder / name / "model.safetensors.index.json" for name in ("old", "new"))
        old.parent.mkdir()
        new.parent.mkdir()
        self.reshard(self.model, old)
        new.symlink_to(old)
        self.reshard(self.model, new, 1, "--max-file-size", "1kB")
        self.assert_same(read_indexed(old), self.tensors)
        self.assert_same(read_indexed(new), self.tensors)

    def test_a_folder_from_macos_loads(self):
        (self.folder / "._model.safetensors").write_bytes(b"\0\5\26\7")
        self.assertEqual(self.reshard(self.folder, "a")["tensors"], len(self.tensors))

    def test_names_stay_in_the_folder_but_the_hub_cache_loads(self):
        folder = self.folder / "snapshot"
        folder.mkdir()
        (folder / "link.safetensors").symlink_to("../model.safetensors")
        (folder / "other.safetensors").write_bytes(safetensors({}))
        index = folder / "model.safetensors.index.json"
        for message, name in [("outside its folder", "../model.safetensors"),
                              ("outside its folder", str(self.model)),
                              ("absent.safetensors': No such file", "absent.safetensors"),
                              ("which lacks it", "other.safetensors"),
                              ("outside its folder", "link.safetensors")]:
            index.write_text(json.dumps({"weight_map": {"large.weight": name}}), "utf-8-sig")
            self.refused(message, "reshard", index, self.folder / "a", "--mesh", 1)
        os.remove(folder / "other.safetensors")
        os.rename(index, self.folder / "blob")
        index.symlink_to("../blob")
        result = self.reshard(folder, "a")
        self.assertEqual((result["tensors"], len(result["left_out"])), (1, len(self.tensors) - 1))


class Rules(ProgramTest):
    NAMES = ["h.0.q.weight", "h.10.k.weight", "h.0.bias", "é[0]", "a=b#c", "other"]
    TEXT = ("# attention\n\nh.*.{q, k}.weight = tp:S(1)   # columns\n'h.?.bias'=\"S(1)\"\n"
            "é[0]=BC(0, 2, first=0)\n\ta\\=b#?\t=\tShard(dim=-1)\nh.*=S(0)\n")

    def setUp(self):
        super().setUp()
        (self.folder / "in").write_bytes(safetensors(
            {name: ("F32", noise("f4", (3,) if "bias" in name else (3, 4))) for name in self.NAMES}))

    def test_files_as_people_save_them(self):
        expected = dict(zip(self.NAMES, ["S(1)", "S(1)", "R", "BC(0,2)", "S(1)", "S(0)"]))
        windows = self.TEXT.replace("\n", "\r\n")
        for content in (self.TEXT.encode(), windows.encode("utf-8-sig"), windows.encode("utf-16"),
                        self.TEXT.replace("\n", "\r").replace(" ", "\xa0").strip().encode()):
            (self.folder / "rules").write_bytes(content)
            result = self.reshard("in", "out", "tp=1", "--rules", "rules", "--rule", "ot*=S(0)")
            self.assertEqual(result["placements"], expected)
            self.assertEqual(result["unused_rules"], ["h.*"])
        table = run("reshard", "--rule", "typo=R", "in", "out", "--mesh", 1, cwd=self.folder).stdout
        self.assertRegex(table, "unused rule +typo")

    def test_mistakes_name_their_line(self):
        for message, text in [("line 2: 'h.* S(0)' is not a rule", "#\nh.* S(0)"),
                              ("line 1, 'x'", "x=dp:S(0)"), ("it is empty", ""),
                              ("line 1, for 'other'", "other=S(0,sizes=[2])")]:
            (self.folder / "rules").write_text(text)
            self.refused(message, "reshard", "in", "out", "--mesh", "tp=1", "--rules", "rules",
                         cwd=self.folder)
        self.assertFalse((self.folder / "out").exists())


if __name__ == "__main__":
    unittest.main()
