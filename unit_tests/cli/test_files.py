"""The file formats, against files that NumPy wrote and damaged copies of them."""

import struct
import unittest

import numpy as np
from support import ProgramTest, framed, move, noise, safetensors


def npy(header, data=b""):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data


def npy_with(descr="'<f8'", shape="(1,)"):
    return npy(f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}", bytes(8))


def entry(dtype="U8", shape=(4,), offsets=(0, 4)):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


class FileTest(ProgramTest):
    def write(self, content, name="file"):
        (self.folder / name).write_bytes(content)
        return self.folder / name

    def split(self, path, source, target, ranks=2):
        return self.json("redistribute", path, *move(ranks, source, target),
                         "--pieces", self.folder / "out", ranks=ranks if ranks > 1 else None)

    def assert_all_refused(self, cases, name="file"):
        for message, content in cases:
            with self.subTest(message):
                self.refused(message, "redistribute", self.write(content, name), *move(1, "R", "R"))


class Npy(FileTest):
    def check(self, array, version=None, source="S(0)", target="S(-1)", ranks=2):
        with open(self.folder / "a.npy", "wb") as file:
            np.lib.format.write_array(file, array, version)
        self.split(self.folder / "a.npy", source, target, ranks)
        native = array.astype(array.dtype.newbyteorder("="))
        self.assert_pieces(self.folder / "out", "tensor", native, (ranks,), target)

    def test_element_types_and_byte_orders(self):
        for dtype in "? i1 u1 <i2 >u2 >i4 <u4 <i8 >u8 >f2 <f4 >f8 >c8 <c16 V3".split():
            with self.subTest(dtype):
                self.check(noise(dtype), ranks=1)

    def test_versions_orders_and_shapes(self):
        self.check(np.asfortranarray(noise(">f4", (4, 5, 6))), (2, 0), "BC(1,2)")
        self.check(noise("i2", (2,) * 8), (3, 0), "S(5)")
        self.check(noise("f8", (0, 3)))
        self.check(noise("c8", ()), source="R", target="R")

    def test_headers_of_other_writers(self):
        header = '{"shape":(2L,1L),"fortran_order":False,"descr":"u1"}\r\n'
        self.split(self.write(npy(header, b"\x07\x09 and another array")), "R", "R", 1)
        self.assertEqual(np.load(self.folder / "out/tensor.0.npy").tolist(), [[7], [9]])

    def test_damage(self):
        self.assert_all_refused([
            ("empty", b""),
            ("cut short", b"\x93NUM"),
            ("cut short: the header", npy_with()[:30]),
            ("cut short: the data", npy_with(shape="(2,)")),
            ("version 4.0", b"\x93NUMPY\x04\x00" + bytes(99)),
            ("100 MB", b"\x93NUMPY\x02\x00\xff\xff\xff\xff"),
            ("lacks", npy("{'descr': '<f8'}")),
            ("expected an extent", npy_with(shape="(-1,)")),
            ("9 dims", npy_with(shape=str((1,) * 9))),
            ("2^62 bytes", npy_with(shape=str((0, 2**40, 2**40)))),
            ("'|O'", npy_with("'|O'")),
            ("named fields", npy_with("[('a', '<f8')]")),
            ("zip archive", b"PK\x03\x04" + bytes(40)),
            ("netCDF-3 file; 'nccopy", b"CDF\x01" + bytes(28)),
            ("netCDF-3", b"CDF\x02" + bytes(28)),
            ("netCDF-3", b"CDF\x05" + bytes(44)),
            ("Git LFS", b"version https://git-lfs.github.com/spec/v1\n"),
            ("does not start like", b"1,2,3\n4,5,6\n"),
        ])
        self.refused("No such file", "redistribute", self.folder / "absent", *move(1, "R", "R"))
        self.refused("folder", "redistribute", self.folder, *move(1, "R", "R"))


class Safetensors(FileTest):
    def test_element_types_and_dims_that_a_tensor_lacks(self):
        codes = {"BOOL": "?", "I8": "i1", "U8": "u1", "I16": "i2", "U16": "u2", "I32": "i4",
                 "U32": "u4", "I64": "i8", "U64": "u8", "F16": "f2", "F32": "f4", "F64": "f8",
                 "C64": "c8", "F8_E4M3": "V1", "BF16": "u2"}
        shapes = [(5, 7), (3,), (), (2, 0), (3, 4, 5), (1, 1)]
        tensors = {name: (name, noise(code, shapes[i % len(shapes)] if i < 13 else (5, 7)))
                   for i, (name, code) in enumerate(codes.items())}
        self.split(self.write(safetensors(tensors)), "S(1)", "BC(-2,2)", 3)
        for name, (_, array) in tensors.items():
            if name == "BF16":
                array = (array.astype("u4") << 16).view("f4")
            self.assert_pieces(self.folder / "out", name, array, (3,), "BC(-2,2)")

    def test_any_value_survives_as_terms(self):
        kinds = {"F16": "f2", "BF16": "u2", "F32": "f4", "F64": "f8", "I32": "i4", "I64": "i8"}
        path = self.write(safetensors({k: (k, noise(v, (60, 50))) for k, v in kinds.items()}))
        for source, target in ("P", "S(0)"), ("P(max)", "P(prod)"), ("P(prod)", "P(min)"):
            with self.subTest(source):
                self.split(path, source, target, 3)

    def test_names_become_safe_and_distinct_files(self):
        names = ["../up", "a/b", "a%2Fb", "", ".", "größe 重", 'q"\\\n\0<', "x" * 300, "x" * 301]
        tensors = {name: ("I64", np.array([i])) for i, name in enumerate(names)}
        result = self.split(self.write(safetensors(tensors)), "S(0)", "R")
        self.assertEqual([each["name"] for each in result["tensors"]], names)
        self.assertEqual(result["tensors"][5]["file_stem"], names[5])
        for i, each in enumerate(result["tensors"]):
            self.assert_pieces(self.folder / "out", each["file_stem"], np.array([i]), (2,), "R")
        self.assertEqual(len(list((self.folder / "out").iterdir())), 2 * len(names))
        self.assertEqual(len(list(self.folder.iterdir())), 2)

    def test_no_tensors(self):
        self.assertEqual(self.split(self.write(framed({})), "S(0)", "R", 1)["tensors"], [])

    def test_damage(self):
        twice = framed({"a": entry(), "b": entry(offsets=(4, 8))}, bytes(8)).replace(b'"b"', b'"a"')
        self.assert_all_refused([
            ("cut short: the header", framed({"a": entry()})[:20]),
            ("cut short: 'a'", framed({"a": entry()}, bytes(3))),
            ("100 MB", struct.pack("<Q", 2**63) + b"{}"),
            ("not JSON", framed(b'{"\xff": 1}')),
            ("not a JSON object", framed([])),
            ("nests", framed(b"{" + b"[" * 1000)),
            ('no "dtype"', framed({"a": 1})),
            ("'F4'", framed({"a": entry("F4")}, bytes(4))),
            ('needs "shape"', framed({"a": entry(shape=[-4])}, bytes(4))),
            ("takes 16 bytes", framed({"a": entry("F32")}, bytes(4))),
            ("2^62 bytes", framed({"a": entry(shape=[2**32, 2**32], offsets=(0, 0))})),
            ("overlaps", framed({"a": entry(), "b": entry(offsets=(2, 6))}, bytes(6))),
            ("name twice", twice),
        ], "file.safetensors")


if __name__ == "__main__":
    unittest.main()
