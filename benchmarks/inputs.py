"""Alignments and proteins of a chosen size, made from real ones, and the files that hold them."""

import gzip
import sys
from itertools import cycle, groupby
from pathlib import Path

import numpy as np
from data import CONTACTS, table

import protcontact as pc

_DEEP = 2500
_MUTATED = 0.15
_CHUNK = 10_000
_GAP = ord("-")


def sized_rows(length: int, depth: int, seed: int = 0, families: str = "train") -> list[str]:
    """Return real rows in random order, extended by recombination and mutation if too few.

    They come from the shortest deep family that is long enough, or else from the longest ones,
    joined. `families` is "train" or "casp14", whose alignments are gappier.
    """
    random, remaining, parts = np.random.default_rng(seed), _deep_families(families), []
    while (lacking := length - sum(part.shape[1] for part in parts)) > 0:
        letters = next((each for each in remaining if each.shape[1] >= lacking), remaining[-1])
        remaining = [each for each in remaining if each is not letters] or remaining
        query, others = letters[:1, :lacking], letters[1:, :lacking]
        others = random.permutation(others[(others != _GAP).mean(axis=1) >= 0.1])
        chunks = [query, others]
        while sum(map(len, chunks)) < depth:
            chunks.append(_descendants(others, random))
        parts.append(np.vstack(chunks)[:depth])
    return [row.tobytes().decode() for row in np.hstack(parts)]


def _deep_families(name: str) -> list[np.ndarray]:
    """Return the letters of each deep alignment of a set, the shortest first."""
    if name == "train":
        rows = [row for row in table(CONTACTS / name / "index.tsv") if int(row["depth"]) >= _DEEP]
        paths = [CONTACTS / name / "alignments" / f"{row['id']}.aln.xz" for row in rows]
    else:
        paths = sorted((CONTACTS / name).glob("*.aln.xz"))
    deep = (each for each in map(pc.Alignment.read, paths) if each.depth >= _DEEP)
    return [
        np.array(each.sequences, dtype=bytes)[:, None].view(np.uint8)
        for each in sorted(deep, key=lambda each: each.length)
    ]


def _descendants(letters: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return new rows. Each has its first parent's gaps, so fragments stay fragments."""
    real, length = letters.shape
    first, second = random.integers(real, size=(2, _CHUNK, 1))
    source = np.where(np.arange(length) < random.integers(length, size=first.shape), first, second)
    mutated = random.random(source.shape, np.float32) < _MUTATED
    source[mutated] = random.integers(real, size=mutated.sum())
    parents, children = letters[first[:, 0]], letters[source, np.arange(length)]
    return np.where((parents == _GAP) | (children == _GAP), parents, children)


def write_alignment_files(folder: Path, rows: list[str], seed: int) -> None:
    """Write the rows as each program takes them; the A3M has insertions, as HHblits writes it."""
    places = np.random.default_rng(seed).integers(1, len(rows[0]), size=(len(rows), 3))
    inserted = rows[:1]
    for row, three in zip(rows[1:], places.tolist(), strict=False):
        for place in three:
            row = row[:place] + "agsdkeplnt"[: place % 7 + 1] + row[place:]
        inserted.append(row)
    ungapped = (row.replace("-", "") for row in rows)
    for name, each in {"rows.a3m": inserted, "rows.fasta": rows, "bare.fasta": ungapped}.items():
        with (folder / name).open("w") as file:
            for index, row in enumerate(each):
                file.write(f">UniRef100_A0A{index:07d} Uncharacterized protein n=1\n{row}\n")
    (folder / "rows.aln").write_text("\n".join(rows) + "\n")


def write_protein_files(folder: Path, rows: list[str], seed: int, families: str) -> None:
    """Write the rows, their query and profile, a structure as long, and a prediction of that."""
    (folder / "rows.aln").write_text("\n".join(rows) + "\n")
    (folder / "query.fasta").write_text(f">query\n{rows[0]}\n")
    pc.Profile.from_alignment(pc.Alignment.from_sequences(rows)).write(folder / "query.hhm")
    (folder / "native.pdb").write_text(_joined_chains(len(rows[0]), families))
    native = pc.Structure.read(folder / "native.pdb")
    noise = np.random.default_rng(seed).normal(size=(native.length,) * 2)
    apart = np.nan_to_num(native.distances(), nan=30) + 1.5 * (noise + noise.T)
    bins = np.exp(-((apart.clip(3, 21)[..., None] - np.arange(3, 22, 2)) ** 2) / 18)
    bins /= bins.sum(axis=2, keepdims=True)
    predicted = pc.ContactMap(bins[..., :3].sum(axis=2), native.sequence, distances=bins)
    for name in "predicted.rr", "predicted.npz":
        predicted.write(folder / name)


def _joined_chains(length: int, families: str) -> str:
    """Return a PDB file of one chain, made of real chains that lie side by side."""
    paths = sorted((CONTACTS / ("psicov" if families == "train" else families)).glob("*.pdb.gz"))
    lines, number = [], 0
    for index, path in enumerate(cycle(paths)):
        text = gzip.decompress(path.read_bytes()).decode()
        atoms = (line for line in text.splitlines() if line.startswith("ATOM"))
        for _, residue in groupby(atoms, key=lambda line: line[22:27]):
            if (number := number + 1) > length:
                return "".join(lines) + "END\n"
            for line in residue:
                place = f"A{number:4d}    {float(line[30:38]) + 200 * (index % 40):8.3f}"
                lines.append(f"ATOM  {len(lines) + 1:5d}{line[11:21]}{place}{line[38:]}\n")
    raise SystemExit(f"there are no structures in {CONTACTS}")


def main(folder: str, length: str, depth: str, seed: str, families: str) -> None:
    """Write the files of one size into a folder; a depth of 0 stands for a single protein."""
    rows = sized_rows(int(length), int(depth) or 1000, int(seed), families)
    if int(depth):
        write_alignment_files(Path(folder), rows, int(seed))
    else:
        write_protein_files(Path(folder), rows, int(seed), families)


if __name__ == "__main__":
    main(*sys.argv[1:])
