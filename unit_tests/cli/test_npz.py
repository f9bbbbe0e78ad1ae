"""The archives of numpy.savez and savez_compressed."""

import unittest
import zipfile

import numpy as np
from checkpoint_format import read_checkpoint
from support import BUILT_WITH, ProgramTest, bytes_read, move, noise


@unittest.skipIf(BUILT_WITH["libzip"], "this build has libzip")
class WithoutLibzip(ProgramTest):
    def test_the_error_says_how_to_get_it(self):
        np.savez(self.folder / "a.npz", [1])
        self.refused("Ostraka_ENABLE_NPZ", "reshard", "a.npz", "b", "--mesh", 1, cwd=self.folder)


@unittest.skipUnless(BUILT_WITH["libzip"], "this build has no libzip")
class Npz(ProgramTest):
    def test_what_numpy_writes_loads(self):
        tensors = {"größe/重": noise(">f8", (700, 500)), "f": np.asfortranarray(noise("c8", (90, 30, 20))),
                   "scalar": noise("i2", ()), "none": noise("f4", (0, 3)), "x.npy": noise("?")}
        for save in np.savez, np.savez_compressed:
            save(self.folder / "a.npz", **tensors, text=["words"], objects=[{}])
            with zipfile.ZipFile(self.folder / "a.npz", "a") as archive:
                archive.writestr("notes.txt", "mine")
            for rule in "*=S(0)", "*=BC(-1,3)":
                result = self.reshard("a.npz", "a", 3, "--rule", rule, ranks=3)
                self.assertEqual(set(result["left_out"]), {"text", "objects", "notes.txt"})
                self.assert_same(read_checkpoint(self.folder / "a"), tensors)
            self.json("redistribute", self.folder / "a.npz", *move(2, "S(1)", "S(0)"), ranks=2)
        np.savez(self.folder / "empty.npz")
        self.assertEqual(self.reshard("empty.npz", "b")["tensors"], 0)

    def test_a_rank_inflates_an_array_once(self):
        path = self.folder / "in/a.npz"
        path.parent.mkdir()
        np.savez_compressed(path, noise("f8", (500, 600)))
        for placements in "S(0)", "BC(1,7)":
            self.assertLess(bytes_read(path, placements, victim=1), 1.1 * path.stat().st_size)

    def test_damage_is_found(self):
        path = self.folder / "a.npz"
        for save in np.savez, np.savez_compressed:
            save(path, u=noise("f8", (400, 400)))
            whole = path.read_bytes()
            for content in whole[:-30], whole[:9000] + bytes([whole[9000] ^ 1]) + whole[9001:]:
                path.write_bytes(content)
                self.refused("damaged", "reshard", path, self.folder / "b", "--mesh", 2, "--rule", "*=S(0)",
                             ranks=2)
            self.refused("damaged", "redistribute", path, *move(1, "R", "R"))
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("model/data.pkl", "")
        self.refused("PyTorch", "redistribute", path, *move(1, "R", "R"))


if __name__ == "__main__":
    unittest.main()
