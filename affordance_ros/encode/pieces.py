"""SigLIP 2's tokenizer, from a sorted table on disk.

The `tokenizers` library holds Python's lock for a second while it loads, and stalls a stream.
"""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np

TABLE_FILE = "pieces.npy"
TOKENS = 64  # the tower reads the last position, so it needs the length it was trained with
PAD, END = 0, 1
SPACE = "\N{LOWER ONE EIGHTH BLOCK}"
MAX_PIECE_BYTES = 48


def write_table(tokenizer_file: Path, folder: Path) -> None:
    vocabulary = json.loads(tokenizer_file.read_bytes())["model"]["vocab"]
    rows = sorted((piece.encode(), number) for piece, number in vocabulary.items())
    rows = [row for row in rows if len(row[0]) <= MAX_PIECE_BYTES]
    np.save(folder / TABLE_FILE, np.array(rows, [("piece", f"S{MAX_PIECE_BYTES}"), ("id", "i4")]))


class Pieces:
    """Byte-pair encoding. In this vocabulary, the piece with the lowest id is joined first."""

    def __init__(self, folder: Path) -> None:
        table = np.load(folder / TABLE_FILE)
        self._pieces, self._ids = table["piece"].copy(), table["id"].copy()

    def __call__(self, text: str) -> list[int]:
        """`TOKENS` ids; a longer text is cut."""
        parts = list(" ".join(text.lower().split()).replace(" ", SPACE)[: TOKENS * 16])
        while joins := [
            (number, at)
            for at, pair in enumerate(pairwise(parts))
            if (number := self._id("".join(pair)))
        ]:
            _, at = min(joins)
            parts[at : at + 2] = ["".join(parts[at : at + 2])]
        ids = [number for part in parts for number in self._ids_or_bytes(part)][: TOKENS - 1]
        return [*ids, END] + [PAD] * (TOKENS - 1 - len(ids))

    def _ids_or_bytes(self, piece: str) -> list[int]:
        if number := self._id(piece):
            return [number]
        return [self._id(f"<0x{byte:02X}>") for byte in piece.encode()]

    def _id(self, piece: str) -> int:
        """0 if there is no such piece."""
        key = piece.encode()
        at = int(self._pieces.searchsorted(key[:MAX_PIECE_BYTES])) % len(self._ids)
        return int(self._ids[at]) if self._pieces[at] == key else 0
