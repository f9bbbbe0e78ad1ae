"""Reads format 2 as docs/reference/checkpoint-format.md specifies it, with nothing of Ostraka's."""

import json
import math

import numpy as np
from support import piece_of

DTYPES = {"bool": "?", "bf16": "<u2", "opaque[1]": "u1"}


def remainder(byte):
    for _ in range(8):
        byte = byte >> 1 ^ (0x82F63B78 if byte & 1 else 0)
    return byte


REMAINDERS = [remainder(byte) for byte in range(256)]


def crc32c(data, crc=0):
    crc ^= 0xFFFFFFFF
    for byte in data:
        crc = crc >> 8 ^ REMAINDERS[(crc ^ byte) & 0xFF]
    return crc ^ 0xFFFFFFFF


def manifest_of(folder):
    manifest = json.loads((folder / "ostraka-manifest.json").read_bytes())
    checksum = manifest.pop("checksum")
    compact = json.dumps(manifest, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    assert (manifest["format"], manifest["version"]) == ("ostraka-checkpoint", 2)
    assert checksum == crc32c(compact.encode())
    return manifest


def data_of(folder, manifest, number):
    prefix, subfolder = f"ostraka-{manifest['save']}-", number // manifest["files_per_folder"]
    name = f"{prefix}{number}.bin"
    content = (folder / (f"{prefix}{subfolder}.d" if subfolder else "") / name).read_bytes()
    blocks = -(-len(content) // 4100)
    data, sums = content[:-4 * blocks], np.frombuffer(content[-4 * blocks:], "<u4")
    for block in {*range(0, blocks, 1 + blocks // 16), blocks - 1}:  # Python is slow
        seed = (crc32c(name.encode()) + block) % 2**32
        assert sums[block] == crc32c(data[block * 4096:(block + 1) * 4096], seed)
    return data


def file_of(entry, position):
    writers, kept = entry["writers"], entry["kept"]
    others = [axis for axis in range(len(writers)) if axis not in kept]
    point, part = divmod(position, math.prod(entry["grid"][len(kept):]))
    coordinates = {}
    for axes, number in (kept, point), (others, entry["turn"] + part):
        for axis in reversed(axes):
            number, coordinates[axis] = divmod(number, writers[axis])
    return entry["first_file"] + sum(at * math.prod(writers[axis + 1:]) for axis, at in coordinates.items())


def read_checkpoint(folder):
    manifest = manifest_of(folder)
    files, ends, tensors = {}, {}, {}
    for index, entry in enumerate(manifest["tensors"]):
        name = entry["dtype"]
        dtype = np.dtype(DTYPES.get(name) or f"<{name[0]}{int(name[1:]) // 8}")
        numbers = np.arange(math.prod(entry["shape"])).reshape(entry["shape"])
        sizes = {axis: manifest["sizes"][listed]["of_pieces"]
                 for axis, listed in enumerate(entry.get("sizes", [])) if listed is not None}
        whole = np.empty(numbers.size, dtype)
        for position in range(math.prod(entry["grid"])):
            piece = piece_of(numbers, entry["grid"], entry["cuts"], position, sizes).ravel(entry["order"])
            if not piece.size:
                continue
            file = file_of(entry, position)
            if file not in files:
                files[file] = data_of(folder, manifest, file)
                ends[file] = -(-len(manifest["tensors"]) // 512) * 4096
            assert ends[file] == np.frombuffer(files[file], "<u8", 1, 8 * index)[0]
            whole[piece] = np.frombuffer(files[file], dtype, piece.size, ends[file])
            ends[file] += piece.size * dtype.itemsize
        tensors[entry["name"]] = whole.reshape(entry["shape"])
    assert ends == {file: len(data) for file, data in files.items()}
    assert len(files) == len(list(folder.rglob(f"ostraka-{manifest['save']}-*.bin")))
    return tensors
