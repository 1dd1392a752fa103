"""Compare the coupling methods with their original programs: precision, and agreement."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import peers
from data import domain_precisions, targets

import protcontact as pc

PEERS = {"mean_field": "freecontact", "plm": "ccmpred", "psicov": "psicov"}


def peer_scores(program: str, alignment: pc.Alignment, folder: Path) -> pc.ContactMap:
    alignment.write(folder / "rows.aln")
    peers.run(program, folder)
    if program == "ccmpred":
        matrix = np.loadtxt(folder / "out.mat") / 2
    else:
        columns = {"freecontact": (0, 2, 5), "psicov": (0, 1, 4)}[program]
        first, second, values = np.loadtxt(folder / "out.txt", usecols=columns, unpack=True)
        matrix = np.zeros((alignment.length, alignment.length))
        matrix[first.astype(int) - 1, second.astype(int) - 1] = values
    return pc.ContactMap(matrix + matrix.T)


def top_pairs(contacts: pc.ContactMap) -> set[tuple[int, int]]:
    return {(i, j) for i, j, _ in contacts.top("L", separation=6)}


def agreement(ours: pc.ContactMap, theirs: pc.ContactMap) -> list[float]:
    """Return the percentage of shared top pairs, the correlation, and the ratio of spreads."""
    pairs = np.triu_indices(ours.length, 1)
    own, peer = ours.matrix[pairs], theirs.matrix[pairs]
    shared = 100 * len(top_pairs(ours) & top_pairs(theirs)) / ours.length
    return [shared, np.corrcoef(own, peer)[0, 1], own.std() / peer.std()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", nargs="?", default="psicov", choices=["validation", "psicov"])
    parser.add_argument("--methods", nargs="+", choices=PEERS, default=["mean_field", "plm"])
    parser.add_argument("--shortest", type=int, help="use only this many of the shortest chains")
    arguments = parser.parse_args()
    proteins = [target for target in targets(arguments.set) if target.alignment.depth >= 5]
    proteins = sorted(proteins, key=lambda target: target.alignment.length)[: arguments.shortest]
    installed = peers.available(PEERS.values())
    lengths = [target.alignment.length for target in proteins]
    print(f"{len(proteins)} chains of {lengths[0]} to {lengths[-1]} residues")
    print(
        "| method | top-L/5 | top-L | peer | top-L/5 | top-L | top L shared: mean | least "
        "| correlation: mean | least | scale |\n" + "| --- " * 11 + "|"
    )
    for name in arguments.methods:
        if (program := PEERS[name]) not in installed:
            continue
        ours, theirs, agreements = [], [], []
        for target in proteins:
            with tempfile.TemporaryDirectory() as folder:
                reference = peer_scores(program, target.alignment, Path(folder))
            contacts = getattr(pc.couplings, name)(target.alignment)
            ours += domain_precisions(contacts, target)
            theirs += domain_precisions(reference, target)
            agreements.append(agreement(contacts, reference))
        own, peer = (
            " | ".join(f"{x:.2f}" for x in np.mean(rows, axis=0)) for rows in (ours, theirs)
        )
        shared, correlations, scales = np.transpose(agreements)
        print(
            f"| {name} | {own} | {program} | {peer} | {shared.mean():.1f}% | {shared.min():.1f}% "
            f"| {correlations.mean():.4f} | {correlations.min():.4f} "
            f"| {scales.min():.2f} to {scales.max():.2f} |"
        )


if __name__ == "__main__":
    main()
