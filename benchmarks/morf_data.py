"""The MoRF training and test sets, read in place from the data folder."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyhmmer
from data import SHARED, table
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

import protcontact as pc
from protcontact.formats.hhm import decode

MORF = SHARED / "data" / "morf"


class Entry(NamedTuple):
    """A protein, with its profile where the set has one, and its labels: 1, 0 or -1."""

    name: str
    sequence: str
    profile: pc.Profile | None
    labels: NDArray[np.int64]
    has_train_homologue: bool

    @property
    def target(self) -> pc.Profile | str:
        return self.profile or self.sequence


def entries(name: str) -> list[Entry]:
    """Return the set "train421", "train_extra", "test419" or "test143"."""
    scores = {}
    if (path := MORF / f"{name}.hhm.npz").exists():
        with np.load(path) as archive:
            blocks = np.split(archive["scores"], np.cumsum(archive["lengths"])[:-1])
            scores = dict(zip(archive["ids"].astype(str), blocks, strict=True))
    return [
        Entry(
            row["id"],
            row["sequence"],
            pc.Profile(**decode(row["sequence"], scores[row["id"]])) if scores else None,
            np.array(["-01".index(label) - 1 for label in row["labels"]]),
            row.get("has_train_homologue") == "1",
        )
        for row in table(MORF / f"{name}.tsv")
    ]


def families(sequences: Sequence[str]) -> NDArray[np.int32]:
    """Number the connected groups of sequences that phmmer links with an E-value under 1e-5."""
    amino = pyhmmer.easel.Alphabet.amino()
    digital = [
        pyhmmer.easel.TextSequence(name=str(index), sequence=sequence).digitize(amino)
        for index, sequence in enumerate(sequences)
    ]
    linked = np.zeros((len(digital), len(digital)), bool)
    for query, hits in enumerate(pyhmmer.phmmer(digital, digital, E=1e-5, F1=0.005, F2=1e-4)):
        linked[query, [int(hit.name) for hit in hits.reported]] = True
    return connected_components(linked, directed=False)[1]


HEADING = """\
| set | input | pooled AUC | per-protein AUC | average precision | success rate \
| FPR, accuracy at TPR 0.222 | at TPR 0.389 |
| --- | --- | --- | --- | --- | --- | --- | --- |"""


def figures(name: str, source: str, scores: Sequence[NDArray], proteins: Sequence[Entry]) -> str:
    """Return a row of the table under `HEADING`."""
    metrics, labels = pc.metrics, [entry.labels for entry in proteins]
    measures = [
        metrics.pooled_auc,
        metrics.mean_protein_auc,
        metrics.average_precision,
        metrics.success_rate,
    ]
    points = [metrics.at_true_positive_rate(scores, labels, rate) for rate in (0.222, 0.389)]
    cells = [f"{measure(scores, labels):.3f}" for measure in measures]
    cells += [f"{point.false_positive_rate:.3f}, {point.accuracy:.3f}" for point in points]
    return f"| {name} | {source} | {' | '.join(cells)} |"
