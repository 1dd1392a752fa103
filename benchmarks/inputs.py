"""Alignments of a chosen size, made from real rows."""

import numpy as np
from data import CONTACTS, table

import protcontact as pc


def sized_rows(length: int, depth: int, seed: int = 0) -> list[str]:
    """Return real rows, extended by recombination and mutation if there are too few.

    They come from the deep training chain nearest in length; several are joined for longer targets.
    """
    random = np.random.default_rng(seed)
    deep = [row for row in table(CONTACTS / "train" / "index.tsv") if int(row["depth"]) >= 1000]
    deep = [row for row in deep if int(row["length"]) >= min(length, 300)]
    parts: list[np.ndarray] = []
    for row in sorted(deep, key=lambda row: int(row["length"])):
        alignment = pc.Alignment.read(CONTACTS / "train" / "alignments" / f"{row['id']}.aln.xz")
        letters = np.array(alignment.sequences, dtype=bytes)[:, None].view(np.uint8)
        parts.append(_deepened(letters, depth, random))
        if sum(part.shape[1] for part in parts) >= length:
            break
    return [row.tobytes().decode() for row in np.hstack(parts)[:, :length]]


def _deepened(letters: np.ndarray, depth: int, random: np.random.Generator) -> np.ndarray:
    real, length = letters.shape
    extra = max(0, depth - real)
    parents = random.integers(real, size=(extra, 2))
    source = np.where(
        np.arange(length) < random.integers(length, size=(extra, 1)), *parents.T[..., None]
    )
    mutated = random.random(source.shape) < 0.15
    source[mutated] = random.integers(real, size=mutated.sum())
    return np.vstack([letters[:depth], letters[source, np.arange(length)]])


def a3m_text(size: int, seed: int = 0) -> str:
    """Return an A3M of about `size` bytes, with headers and insertions as HHblits writes them."""
    random = np.random.default_rng(seed)
    query, *rows = sized_rows(300, size // 360, seed)
    records = [f">query\n{query}\n"]
    for index, row in enumerate(rows):
        for place in random.integers(1, 300, size=3):
            row = row[:place] + "agsdkeplnt"[: place % 7 + 1] + row[place:]
        records.append(f">UniRef100_A0A{index:07d} Uncharacterized protein n=1\n{row}\n")
    return "".join(records)
