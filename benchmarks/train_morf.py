"""Train a shipped MoRF model from scratch, and print its cross-validation on the training sets."""

import argparse
from pathlib import Path

from morf_data import HEADING, entries, families, figures

import protcontact as pc

ARCHITECTURES = {
    "profile": pc.MoRFArchitecture(),
    "esm": pc.MoRFArchitecture(language_model="facebook/esm2_t30_150M_UR50D", layers=(12, 18)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=ARCHITECTURES)
    parser.add_argument("output", type=Path, help="the safetensors file to write")
    arguments = parser.parse_args()

    paper, extra = entries("train421"), entries("train_extra")
    both = paper + extra
    predictor = pc.MoRFPredictor(ARCHITECTURES[arguments.model]).fit(
        [entry.target for entry in both],
        [entry.labels for entry in both],
        families=families([entry.sequence for entry in both]),
        auxiliary=[False] * len(paper) + [True] * len(extra),
    )
    predictor.save(arguments.output)

    as_given, from_sequence = predictor.cross_validation
    print(HEADING)
    print(figures("train421", "profiles", as_given[: len(paper)], paper))
    print(figures("train421", "sequences", from_sequence[: len(paper)], paper))
    print(figures("train_extra", "sequences", from_sequence[len(paper) :], extra))
    labels = [entry.labels for entry in paper]
    print(pc.metrics.at_best_correlation(as_given[: len(paper)], labels))


if __name__ == "__main__":
    main()
