"""Where HDF5 keeps a dataset's elements: in other files, in large chunks, or nowhere."""

import pathlib
import sys
import unittest

import numpy as np
from checkpoint_format import read_checkpoint
from support import BUILT_WITH, SKIPPED, ProgramTest, bytes_counted, bytes_read, interrupt, move, noise

try:
    import h5py
except ImportError:
    h5py = None

DATA = pathlib.Path(__file__).parent.parent / "data"


class Storage(ProgramTest):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "in/a.h5"
        self.path.parent.mkdir()

    def assert_loads(self, tensors):
        self.reshard(self.path, "out", 2, "--rule", "*=S(0)", "--replace", ranks=2)
        self.assert_same(read_checkpoint(self.folder / "out"), tensors)

    def assert_refused(self, message):
        self.refused(message, "reshard", self.path, self.folder / "b", "--mesh", 2, "--rule", "*=S(0)", ranks=2)
        self.refused(message, "redistribute", self.path, *move(1, "R", "R"))

    def write(self, name, array, dataset="u", **options):
        with h5py.File(self.path.parent / name, "w") as file:
            file.create_dataset(dataset, data=array, **options)

    def write_virtual(self, name, *sources):
        """One row from each source, and then one from none."""
        layout = h5py.VirtualLayout((len(sources) + 1, 6), "f8")
        for row, source in enumerate(sources):
            layout[row] = h5py.VirtualSource(source, "u", (4, 6))[1]
        with h5py.File(self.path.parent / name, "w") as file:
            file.create_virtual_dataset("u", layout, fillvalue=7)

    def test_a_virtual_dataset_needs_all_its_sources(self):
        first, second = noise("f8", (4, 6)), noise("f8", (4, 6))
        self.write("first.h5", first)
        self.write("100%.h5", second)
        self.write_virtual("a.h5", "first.h5", str(self.folder / "moved/100%%.h5"))
        self.assert_loads({"u": np.array([first[1], second[1], [7] * 6])})
        self.write("100%.h5", second, "renamed")
        self.assert_refused("100%.h5")
        self.write("100%.h5", second[:1])
        self.assert_refused("too small")
        (self.path.parent / "100%.h5").unlink()
        self.assert_refused("100%.h5', the file is missing")

        self.write_virtual("inner.h5", "first.h5", "absent.h5", "first.h5")
        self.write_virtual("a.h5", "first.h5", "inner.h5")
        self.assert_refused("absent.h5")

    def test_a_growing_virtual_dataset(self):
        rows = noise("f8", (6, 2))
        for names in ("even.h5", "odd.h5"), ("even%b.h5", "odd%b.h5"):
            creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            for start, name in enumerate(names):
                target = h5py.h5s.create_simple((0, 2), (h5py.h5s.UNLIMITED, 2))
                target.select_hyperslab((start, 0), (h5py.h5s.UNLIMITED, 1), (2, 1), (1, 2))
                if "%b" in name:
                    source = h5py.h5s.create_simple((1, 2))
                    for block in range(3):
                        self.write(name.replace("%b", str(block)), rows[None, 2 * block + start])
                else:
                    source = h5py.h5s.create_simple((0, 2), (h5py.h5s.UNLIMITED, 2))
                    source.select_hyperslab((0, 0), (h5py.h5s.UNLIMITED, 1), (1, 1), (1, 2))
                    self.write(name, rows[start::2], maxshape=(None, 2))
                creation.set_virtual(target, name.encode(), b"u", source)
            with h5py.File(self.path, "w") as file:
                h5py.h5d.create(file.id, b"u", h5py.h5t.NATIVE_DOUBLE, target, creation)
            self.assert_loads({"u": rows})
            missing = names[0].replace("%b", "1")
            (self.path.parent / missing).unlink()
            self.assert_refused(missing)

    def test_external_files_must_be_whole(self):
        raw, array = self.folder / "raw.bin", noise("f8", (4, 6))
        self.write("a.h5", array, external=[(str(raw), 8, array.nbytes)])
        self.assert_loads({"u": array})
        raw.write_bytes(raw.read_bytes()[:-1])
        self.assert_refused("raw.bin', which holds its elements, is cut short")

    def test_what_was_never_written_and_has_no_fill_value(self):
        for rows in 4, 2:
            creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            creation.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
            creation.set_chunk((2, 60))
            creation.set_deflate(1)
            with h5py.File(self.path, "w") as file:
                h5py.h5d.create(file.id, b"u", h5py.h5t.NATIVE_DOUBLE, h5py.h5s.create_simple((4, 60)), creation)
                file["u"][:rows] = 1
            self.assert_loads({"u": np.ones((4, 60))}) if rows == 4 else self.assert_refused("never written")

    def test_a_rank_inflates_a_chunk_once(self):
        array = noise("f8", (1500, 1600))
        # One chunk of more than HDF5's cache; several such side by side; many that are tall.
        for chunks, placements in [((1500, 1600), "S(1)"), ((1500, 1600), "BC(0,7)"), ((1500, 700), "S(0)"),
                                   ((1500, 10), "S(0)"), ((1500, 10), "BC(1,3)")]:
            with self.subTest(chunks=chunks, placements=placements):
                if placements in ("S(0)", "S(1)"):
                    self.write("a.h5", array, chunks=chunks, compression="gzip", compression_opts=0)
                read = bytes_read(self.path, placements, OSTRAKA_FORCE_DEVICE_PATH="1", OSTRAKA_WORKSPACE="4MB")
                self.assertLess(read, 1.1 * self.path.stat().st_size)
                self.assert_same(read_checkpoint(self.folder / "copy"), {"u": array})
        # It reads once to fill the source, and once to verify the target.
        done = interrupt("counting", self.path.parent, ("redistribute", self.path, *move(2, "S(0)", "S(1)")), 2)
        self.assertLess(bytes_counted(done), 2.1 * self.path.stat().st_size)

    def test_a_file_system_without_locks(self):
        array = noise("f8", (4, 6))
        self.write("first.h5", array)
        self.write_virtual("a.h5", "first.h5")

        def copy(name, **variables):
            arguments = "reshard", self.path.parent / name, self.folder / "b.h5", "--mesh", 1
            done = interrupt("no-locks", self.folder, arguments, **variables)
            if done.returncode != 0:
                return done.stderr
            with h5py.File(self.folder / "b.h5") as file:
                return file["u"][()].tobytes()

        self.assertEqual([copy("first.h5"), copy("first.h5")], [array.tobytes()] * 2)
        # An older HDF5 locks a virtual dataset's sources whatever it is told for the file itself.
        found = copy("a.h5")
        if isinstance(found, str):
            self.assertIn("set HDF5_USE_FILE_LOCKING=FALSE", found)
            found = copy("a.h5", HDF5_USE_FILE_LOCKING="FALSE")
        self.assertEqual(found, np.array([array[1], [7] * 6]).tobytes())

    def test_a_file_that_is_being_written_is_neither_read_nor_replaced(self):
        np.save(self.folder / "b.npy", [1])
        with h5py.File(self.path, "w") as file:
            file["u"] = [1]
            file.flush()
            self.assert_refused("open for writing")
            self.refused("open for writing", "reshard", self.folder / "b.npy", self.path, "--mesh", 1)

    def test_files_of_hdf5_2(self):
        numbers = np.arange(12).reshape(3, 4)
        np.save(self.folder / "b.npy", [1])
        for name, tensors in [("compressed", {"u": numbers.astype("f8")}),
                              ("complex", {"c8": (numbers * (1 - 2j)).astype("c8"), "c16": numbers * (1 - 2j)})]:
            self.path.write_bytes((DATA / f"hdf5-2-{name}.h5").read_bytes())
            if BUILT_WITH["hdf5"] >= "2":
                self.assert_loads(tensors)
            else:
                self.assert_refused("needs a newer HDF5")
                self.refused("needs a newer HDF5", "reshard", self.folder / "b.npy", self.path, "--mesh", 1)


if __name__ == "__main__":
    if not BUILT_WITH["hdf5"] or h5py is None:
        print(f"skipped: this build has no HDF5, or {sys.executable} has no h5py")
        sys.exit(SKIPPED)
    unittest.main()
