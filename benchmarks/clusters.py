"""Compare `meff(method="cd-hit")` with CD-HIT's count on shallow, deep and gappy alignments."""

import tempfile
from pathlib import Path

import numpy as np
import peers
from data import CONTACTS, SHARED, table

import protcontact as pc


def cd_hit(alignment: pc.Alignment) -> int:
    rows = enumerate(row.replace("-", "") for row in alignment.sequences)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bare.fasta").write_text("".join(f">{index}\n{row}\n" for index, row in rows))
        peers.run("cd-hit", Path(folder))
        return Path(folder, "out.fasta").read_text().count(">")


def main() -> None:
    chains = [row for row in table(CONTACTS / "train" / "index.tsv") if row["split"] != "train"]
    sets = {
        "reference": sorted((SHARED / "reference").glob("*.aln")),
        "validation": [CONTACTS / "train" / "alignments" / f"{row['id']}.aln.xz" for row in chains],
        "psicov": sorted((CONTACTS / "psicov").glob("*.aln.xz")),
        "casp14": sorted((CONTACTS / "casp14").glob("*.aln.xz")),
    }
    print("| set | alignments | depths | mean error | within 10% | worst: ours, CD-HIT's |")
    print("| --- " * 6 + "|")
    for name, paths in sets.items():
        counts = []
        for path in paths:
            # CD-HIT takes minutes on the largest.
            if (alignment := pc.Alignment.read(path)).codes.size <= 3_000_000:
                theirs = cd_hit(alignment)
                counts.append((alignment.depth, int(alignment.meff(method="cd-hit")), theirs))
        depths, ours, theirs = np.transpose(counts)
        errors = abs(ours - theirs) / theirs
        print(
            f"| {name} | {len(counts)} | {depths.min():,} to {depths.max():,} "
            f"| {errors.mean():.1%} | {(errors <= 0.1).sum()} "
            f"| {ours[errors.argmax()]}, {theirs[errors.argmax()]} |",
            flush=True,
        )


if __name__ == "__main__":
    if peers.available(["cd-hit"]):
        main()
