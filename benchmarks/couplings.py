"""Compare `mean_field` and `plm` with FreeContact and CCMpred: shared top pairs, and precision."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import peers
from data import domain_precisions, targets

import protcontact as pc

METHODS = {"freecontact": pc.couplings.mean_field, "ccmpred": pc.couplings.plm}


def top_pairs(contacts: pc.ContactMap) -> set[tuple[int, int]]:
    return {(i, j) for i, j, _ in contacts.top("L", separation=6)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", nargs="?", default="psicov", choices=["validation", "psicov"])
    proteins = [
        target for target in targets(parser.parse_args().set) if target.alignment.depth >= 5
    ]
    installed = peers.available()
    print("| method | top-L/5 | top-L | peer | top-L/5 | top-L | top L shared: mean | least |")
    print("| --- " * 8 + "|")
    for program, method in METHODS.items():
        if program not in installed:
            continue
        ours, theirs, shared = [], [], []
        for target in proteins:
            with tempfile.TemporaryDirectory() as folder:
                target.alignment.write(path := Path(folder, "input.aln"))
                reference = pc.ContactMap(peers.scores(program, path))
            contacts = method(target.alignment)
            ours += domain_precisions(contacts, target)
            theirs += domain_precisions(reference, target)
            shared.append(100 * len(top_pairs(contacts) & top_pairs(reference)) / contacts.length)
        own, peer = (
            " | ".join(f"{x:.2f}" for x in np.mean(rows, axis=0)) for rows in (ours, theirs)
        )
        print(
            f"| {method.__name__} | {own} | {program} | {peer} "
            f"| {np.mean(shared):.1f}% | {min(shared):.1f}% |"
        )


if __name__ == "__main__":
    main()
