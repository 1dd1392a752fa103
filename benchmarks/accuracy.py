"""Long-range precision of a contact model: by test set and by depth; and its calibration."""

import argparse
import warnings

import numpy as np
from data import Target, domain_precisions, targets

import protcontact as pc

SETS = ("validation", "psicov", "casp14", "casp13")
DEEP = 3000


def cut(alignment: pc.Alignment, depth: int | None, seed: int = 0) -> pc.Alignment:
    """Keep the query and a random sample of the other rows."""
    if depth is None or depth >= alignment.depth:
        return alignment
    query, *others = alignment.sequences
    chosen = np.random.default_rng(seed).choice(len(others), depth - 1, replace=False)
    return pc.Alignment.from_sequences([query, *(others[row] for row in chosen)])


def predict(
    model: pc.ContactModel, proteins: list[Target], depth: int | None = None
) -> list[pc.ContactMap]:
    return [model.predict(cut(protein.alignment, depth)) for protein in proteins]


def report(label: str, maps: list[pc.ContactMap], proteins: list[Target]) -> None:
    rows = [row for pair in zip(maps, proteins, strict=True) for row in domain_precisions(*pair)]
    fifth, whole = np.mean(rows, axis=0)
    print(f"| {label} | {len(rows)} | {fifth:.1f} | {whole:.1f} |", flush=True)


def calibration_error(maps: list[pc.ContactMap], proteins: list[Target]) -> float:
    """Return the expected calibration error of the top 2 L pairs at separation 6 or more."""
    pairs = []
    for contacts, protein in zip(maps, proteins, strict=True):
        native = protein.structure.contacts(protein.alignment.query).matrix
        pairs += [(score, native[i, j]) for i, j, score in contacts.top("2L", separation=6)]
    scores, truth = np.array([pair for pair in pairs if not np.isnan(pair[1])]).T
    tenths = np.minimum(10 * scores, 9).astype(int)
    return float(np.abs(np.bincount(tenths, scores - truth)).sum() / len(scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help='a saved model; by default the bundled "msa"')
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    arguments = parser.parse_args()
    path = arguments.model
    model = pc.ContactModel.load(path) if path else pc.ContactModel.pretrained()
    warnings.simplefilter("ignore", pc.ShallowAlignmentWarning)

    print("| set | domains | top-L/5 | top-L |\n| --- | --- | --- | --- |")
    errors = {}
    for name in arguments.sets:
        proteins = targets(name)
        maps = predict(model, proteins)
        report(name, maps, proteins)
        errors[name] = calibration_error(maps, proteins)
        if name == "validation":
            for depth in (100, 10, 1):
                report(f"{name}, cut to {depth}", predict(model, proteins, depth), proteins)
        if name == "casp14":
            deep = [k for k, protein in enumerate(proteins) if protein.alignment.depth > DEEP]
            deepest = [proteins[k] for k in deep]
            report(f"{name}, over {DEEP:,} rows", [maps[k] for k in deep], deepest)
            report("the same, cut to 1,000", predict(model, deepest, 1000), deepest)
    print("Calibration error:", ", ".join(f"{name} {error:.3f}" for name, error in errors.items()))


if __name__ == "__main__":
    main()
