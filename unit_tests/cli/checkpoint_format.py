"""Reads a checkpoint as docs/checkpoints.md specifies it, with nothing of Ostraka's."""

import json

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
    assert (manifest["format"], manifest["version"]) == ("ostraka-checkpoint", 1)
    assert checksum == crc32c(compact.encode())
    return manifest


def data_of(folder, file):
    content = (folder / file["name"]).read_bytes()
    data, sums = content[:file["bytes"]], np.frombuffer(content[file["bytes"]:], "<u4")
    assert len(sums) == -(-len(data) // 4096)
    for block in {*range(0, len(sums), 1 + len(sums) // 16), len(sums) - 1}:  # Python is slow
        seed = (file["seed"] + block) % 2**32
        assert sums[block] == crc32c(data[block * 4096:(block + 1) * 4096], seed)
    return data


def read_checkpoint(folder):
    manifest = manifest_of(folder)
    files = [data_of(folder, file) for file in manifest["files"]]
    offsets = [0] * len(files)
    tensors = {}
    for entry in manifest["tensors"]:
        name = entry["dtype"]
        dtype = np.dtype(DTYPES.get(name) or f"<{name[0]}{int(name[1:]) // 8}")
        numbers = np.arange(int(np.prod(entry["shape"]))).reshape(entry["shape"])
        whole = np.empty(numbers.size, dtype)
        for position, file in enumerate(entry["files"]):
            piece = piece_of(numbers, entry["grid"], entry["cuts"], position).ravel(entry["order"])
            if piece.size:
                whole[piece] = np.frombuffer(files[file], dtype, piece.size, offsets[file])
                offsets[file] += piece.size * dtype.itemsize
        tensors[entry["name"]] = whole.reshape(entry["shape"])
    assert offsets == [len(data) for data in files]
    return tensors
