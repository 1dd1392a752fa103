"""The pairs that a score looks at, and their order."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from protcontact.contact_map import ContactMap
from protcontact.errors import InputError
from protcontact.formats.arrays import as_integers
from protcontact.kernels.ranking import Count, Separation, best_pairs, pair_count, pairs_within
from protcontact.memory import require_memory


class NothingToScoreError(InputError):
    """The native has no pair that the score could look at, whatever the prediction."""


@frozen(eq=False)
class Ranking:
    """The pairs of a domain that can be checked. Only as many are sorted as are asked for.

    Attributes
    ----------
    scores : ndarray of float32, shape (length, length)
    scorable, contacts : ndarray of bool, shape (length, length)
        The pairs i < j that take part, and those of them that are contacts.
    separation : str, int or (int, int)
    length : int
        The domain's observed residues.
    total, listed : int
        How many pairs take part, and how many of those have a score.
    unchecked : int
        The pairs that have a score and an unobserved residue.
    """

    scores: NDArray[np.float32]
    scorable: NDArray[np.bool_]
    contacts: NDArray[np.bool_]
    separation: Separation
    length: int
    total: int
    listed: int
    unchecked: int

    @classmethod
    def of(
        cls,
        predicted: ContactMap,
        native: ContactMap,
        separation: Separation,
        residues: Iterable[int] | None,
    ) -> "Ranking":
        """Match a prediction to its native, and choose the pairs at one separation."""
        placed = on_native(predicted, native)
        domain = in_domain(residues, placed.positions, predicted.positions)
        in_range = pairs_within(placed.positions, separation) & domain & domain[:, None]
        known, has_score = ~np.isnan(native.matrix), in_range & ~np.isnan(placed.matrix)
        length = int((known.any(axis=0) & domain).sum())
        if not (total := int(np.count_nonzero(scorable := in_range & known))):
            raise NothingToScoreError(
                f"no pair can be scored: none of the {length} observed residues lie at "
                f"separation={separation!r} from each other"
            )
        listed = int(np.count_nonzero(has_score & known))
        unchecked = int(np.count_nonzero(has_score)) - listed
        contacts = scorable & (native.matrix == 1)
        return cls(placed.matrix, scorable, contacts, separation, length, total, listed, unchecked)

    def hits(self, count: int) -> NDArray[np.bool_]:
        """Return which of the best `count` pairs are contacts. Pairs without a score come last."""
        return self.contacts[best_pairs(self.scores, self.scorable, count)]

    @cached_property
    def average_precision(self) -> float:
        """The mean over the contacts of the precision at their score, or 0 without any."""
        every, true = (np.sort(-self.scores[pairs]) for pairs in (self.scorable, self.contacts))
        precisions = true.searchsorted(true, "right") / every.searchsorted(true, "right")
        return float(precisions.sum() / max(len(true), 1))

    def count(self, top: Count, rounding: str) -> int:
        """Return how many of the best pairs `top` takes."""
        return int(self.counts(np.array(min(pair_count(top, self.length, rounding), 1 << 62))))

    def counts(self, wanted: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return how many pairs are taken for each wanted length of the list."""
        # When a list runs out, its pairs of unobserved residues give up their places: it is no
        # fault of the predictor's that they cannot be checked.
        shrunk = np.maximum(max(1, self.listed), wanted - self.unchecked)
        return np.asarray(np.minimum(wanted, shrunk).clip(max=self.total))


def separation_label(separation: Separation) -> str:
    """Return ``long``, ``6+`` or ``3..7``: text that a spreadsheet takes for no number or date."""
    if isinstance(separation, str):
        return separation
    least, most = separation if isinstance(separation, tuple | list) else (separation, None)
    return f"{least}+" if most is None else f"{least}..{most}"


def checked_prediction(predicted: ContactMap) -> ContactMap:
    """Return the argument if it is a map."""
    if not isinstance(predicted, ContactMap):
        raise InputError(f"the prediction must be a ContactMap, not {type(predicted).__name__}")
    return predicted


def on_native(predicted: ContactMap, native: ContactMap) -> ContactMap:
    """Return the prediction on the native's residues, if there is the memory to score it."""
    if isinstance(native, ContactMap):
        require_memory(20 * native.length**2, f"scoring a map of {native.length:,} residues")
    return checked_prediction(predicted).onto(native)


def in_domain(
    residues: Iterable[int] | None, positions: NDArray[np.int64], predicted: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Return which of `positions` are among `residues`; `predicted` are the prediction's own."""
    if residues is None:
        return np.ones(len(positions), np.bool_)
    numbers = as_integers(list(residues) if isinstance(residues, Iterable) else [], "residues")
    if numbers.ndim != 1 or not numbers.size:
        raise InputError(
            "residues must list every residue number of a domain, as range(5, 107) does"
        )
    last = max(positions[-1], predicted[-1])
    # A target may go on past the columns of its alignment, but only if it has its own numbering.
    if numbers.min() < 1 or (numbers.max() > last and positions[-1] == len(positions)):
        raise InputError(
            f"residues are numbered from 1 to {last}, not from {numbers.min()} to {numbers.max()}"
        )
    return np.isin(positions, numbers)
