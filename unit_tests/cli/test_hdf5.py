"""HDF5 files, against those that h5py writes and reads."""

import sys
import unittest

import numpy as np
from checkpoint_format import manifest_of, read_checkpoint
from support import BUILT_WITH, SKIPPED, ProgramTest, move, noise, read_safetensors, safetensors

try:
    import h5py
except ImportError:
    h5py = None

BUILT_WITH_HDF5 = BUILT_WITH["hdf5"] is not None


@unittest.skipIf(BUILT_WITH_HDF5, "this build has HDF5")
class WithoutHdf5(ProgramTest):
    def test_the_error_says_how_to_get_it(self):
        (self.folder / "a.h5").write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(99))
        np.save(self.folder / "a.npy", [1])
        for source, target, status in ("a.h5", "b.npy", 2), ("a.npy", "b.h5", 1):
            self.refused("Ostraka_ENABLE_HDF5", "reshard", source, target, "--mesh", 1,
                         cwd=self.folder, status=status)


@unittest.skipUnless(BUILT_WITH_HDF5, "this build has no HDF5")
class Hdf5(ProgramTest):
    def test_what_h5py_writes_loads_and_comes_back(self):
        dtypes = "? i1 u1 <i2 >u2 >i4 <u4 <i8 >u8 <f2 >f2 <f4 >f8 >c8 <c16".split()
        shapes = [(5, 7), (3,), (), (2, 0), (3, 4, 5), (2,) * 8]
        tensors = {f"größe/{dtype}": noise(dtype, shapes[i % 6]) for i, dtype in enumerate(dtypes)}
        with h5py.File(self.folder / "a.h5", "w", userblock_size=512) as file:
            for name, array in tensors.items():
                file[name] = array
            for name, options in {"plain": {}, "rows": {"chunks": (9, 400), "fletcher32": True},
                                  "deep/er/zip": {"compression": "gzip", "shuffle": True}}.items():
                tensors[name] = noise(">f8", (301, 400))
                file.create_dataset(name, data=tensors[name], **options)
            file.create_dataset("unwritten", (4, 3), "i4", fillvalue=7)
            file["named"] = np.array([(2, 1)], [("imag", "f4"), ("real", "f4")])
            file["alias"] = h5py.SoftLink("/plain")
            tensors.update(unwritten=np.full((4, 3), 7, "i4"), named=np.array([1 + 2j], "c8"),
                           alias=tensors["plain"])
            file["dangling"] = h5py.SoftLink("/no/where")
            file["text"] = "words"
            file["rows"].attrs["units"] = "m"
            file["far"] = h5py.ExternalLink("other.h5", "/x")
            file.attrs.update(title="naïve", fixed=np.bytes_("abc"), number=3)

        for rule in "*=S(1),S(0)", "*=BC(0,3),SS(-1,2)":
            result = self.reshard("a.h5", "a", "2,2", "--rule", rule, ranks=4)
            self.assertEqual(set(result["left_out"]), {"text", "far", "number", "rows attributes", "dangling"})
            self.assert_same(read_checkpoint(self.folder / "a"), tensors)
        self.assertEqual(manifest_of(self.folder / "a")["metadata"], {"title": "naïve", "fixed": "abc"})
        self.json("redistribute", self.folder / "a.h5", *move(2, "S(1)", "S(0)"), ranks=2)

        self.reshard("a", "b.h5", 3, "--rule", "*=S(-1)", ranks=3)
        with h5py.File(self.folder / "b.h5") as file:
            self.assert_same({name: np.asarray(file[name][()]) for name in tensors}, tensors)
            self.assertEqual(dict(file.attrs), {"title": "naïve", "fixed": "abc"})

    def test_a_file_is_not_replaced_by_its_datasets_alone(self):
        path = self.folder / "a.h5"
        with h5py.File(path, "w") as file:
            file.create_dataset("u", data=[1.0]).attrs["units"] = "m"
        before = path.read_bytes()
        self.refused("would lose", "reshard", path, path, "--mesh", 1)
        self.assertEqual(path.read_bytes(), before)

    def test_an_output_keeps_the_other_things_in_its_file(self):
        path = self.folder / "a.h5"
        for message, add in [("'v'", lambda file: file.create_dataset("v", data=[2])),
                             ("'notes'", lambda file: file.create_dataset("notes", data="words")),
                             ("'u attributes'", lambda file: file["u"].attrs.create("units", "m"))]:
            with h5py.File(path, "w") as file:
                file["u"] = np.eye(2)
                add(file)
            before = path.read_bytes()
            self.refused(message, "einsum", "ij->ji", "--shapes", "2,2", "--mesh", 1, "--output", path)
            self.assertEqual(path.read_bytes(), before)
        self.refused("would lose", "einsum", "ij->ji", path, "--mesh", 1, "--output", path)

    def test_bitfields_and_elements_that_are_arrays(self):
        tensors = {"bits": noise("u1"), "words": noise(">u4"), "rows": noise(">f8", (2, 3)),
                   "tiles": noise("c8", (700, 3, 4, 50)), "one": noise("i2", (9,)), "flags": noise("?", (5, 2, 3))}
        with h5py.File(self.folder / "a.h5", "w") as file:
            for name, stored in ("bits", h5py.h5t.STD_B8LE), ("words", h5py.h5t.STD_B32BE):
                space = h5py.h5s.create_simple((5, 7))
                h5py.h5d.create(file.id, name.encode(), stored, space).write(space, space, tensors[name], stored)
            for name, dims, options in [("rows", 1, {}), ("tiles", 2, {"compression": "gzip"}), ("one", 0, {}),
                                        ("flags", 1, {})]:
                array = tensors[name]
                element = np.dtype((array.dtype, array.shape[dims:]))
                dataset = file.create_dataset(name, array.shape[:dims], element, **options)
                dataset.id.write(h5py.h5s.ALL, h5py.h5s.ALL, array, h5py.h5t.py_create(element, logical=True))
        for rule in "*=S(0),S(-1)", "*=BC(-1,2),SS(1,2)":
            self.assertEqual(self.reshard("a.h5", "a", "2,2", "--rule", rule, ranks=4)["left_out"], {})
            self.assert_same(read_checkpoint(self.folder / "a"), tensors)
        checked = self.json("redistribute", self.folder / "a.h5", *move(2, "S(-1)", "S(0)"), ranks=2)
        self.assertEqual(len(checked["tensors"]), len(tensors))

    def test_all_that_is_not_copied_is_listed(self):
        with h5py.File(self.folder / "a.h5", "w", userblock_size=512) as file:
            file["type"] = np.dtype("f4")
            file.create_dataset("colour", data=[0, 1], dtype=h5py.enum_dtype({"red": 0, "blue": 1}))
        with open(self.folder / "a.h5", "r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file")
        self.assertEqual(set(self.reshard("a.h5", "a")["left_out"]), {"type", "colour labels", "user block"})

    def test_a_file_with_nothing_to_read_is_not_verified(self):
        with h5py.File(self.folder / "a.h5", "w") as file:
            file["text"] = "words"
        self.refused("'text' holds strings", "redistribute", self.folder / "a.h5", *move(1, "R", "R"))
        self.refused("'text' holds strings", "reshard", self.folder / "a.h5", self.folder / "a", "--mesh", 1)

    def test_many_datasets_and_long_metadata(self):
        tensors = {f"layer{i % 50}/{'x' * (i % 90)}/{i}": noise("f4", (i % 7 * 200,)) for i in range(1500)}
        with h5py.File(self.folder / "a.h5", "w") as file:
            file.update(tensors)
            file.attrs.update({f"key {i}": "v" * 300 * i for i in range(60)})
        self.reshard("a.h5", "b.h5")
        with h5py.File(self.folder / "b.h5", "a") as file:
            file["more"] = [1]
            self.assert_same({name: file[name][()] for name in tensors}, tensors)
            self.assertEqual(file.attrs["key 59"], "v" * 17700)

    def test_further_links_to_a_group_are_reported(self):
        with h5py.File(self.folder / "a.h5", "w") as file:
            file["step/u"] = [1.0]
            file.create_group("empty")
            file["last"] = file["step"]
            file["soft"] = h5py.SoftLink("/step")
        result = self.reshard("a.h5", "a")
        self.assertEqual(set(result["placements"]), {"last/u"})
        self.assertEqual(set(result["left_out"]), {"step", "soft", "empty"})

    def test_an_attribute_in_latin_1_is_left_out(self):
        with h5py.File(self.folder / "a.h5", "w") as file:
            file["u"] = [1.0]
            file.attrs["units"] = np.bytes_("°C".encode("latin-1"))
        self.assertEqual(set(self.reshard("a.h5", "a")["left_out"]), {"units"})

    def test_bfloat16_keeps_its_type(self):
        bits = np.array([0x3FC0, 0xC000, 0x7F00], "u2")
        (self.folder / "a").write_bytes(safetensors({"w": ("BF16", bits)}))
        self.reshard("a", "a.h5")
        with h5py.File(self.folder / "a.h5") as file:
            self.assertEqual(file["w"][()].tolist(), [1.5, -2, 2.0**127])
        self.reshard("a.h5", "b.safetensors")
        self.assert_same(read_safetensors(self.folder / "b.safetensors")[0], {"w": bits})

    def test_damage_and_unknown_filters_are_named(self):
        path = self.folder / "a.h5"
        with h5py.File(path, "w") as file:
            file.create_dataset("u", data=noise("f8", (100, 100)), fletcher32=True)
        whole = path.read_bytes()
        for message, content in [("truncated", whole[:-100]),
                                 ("in 'u'", whole[:40000] + bytes(range(9)) + whole[40009:])]:
            path.write_bytes(content)
            self.refused(message, "reshard", path, self.folder / "b", "--mesh", 2, ranks=2)
        with h5py.File(path, "w") as file:
            file.create_dataset("u", data=np.zeros((100, 100)), compression="lzf")
        self.refused("lzf", "reshard", path, self.folder / "b", "--mesh", 1)


if __name__ == "__main__":
    if BUILT_WITH_HDF5 and h5py is None:
        print(f"skipped: {sys.executable} has no h5py")
        sys.exit(SKIPPED)
    unittest.main()
