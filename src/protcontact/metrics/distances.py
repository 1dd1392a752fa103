"""Scores of predicted distances."""

from collections.abc import Iterable
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from protcontact.contact_map import ContactMap
from protcontact.errors import InputError
from protcontact.formats.arrays import as_positions
from protcontact.formats.matching import onto_native
from protcontact.formats.pair_scores import Scores
from protcontact.formats.sequences import checked_sequence
from protcontact.kernels.distances import OPEN_BIN
from protcontact.kernels.ranking import Separation, pairs_within
from protcontact.memory import require_memory
from protcontact.metrics.pairs import NothingToScoreError, checked_prediction, in_domain
from protcontact.structure import Structure

CUTOFF = 15.0
"""Pairs count when the native has them less than this many angstroms apart."""

_TOLERANCES = (0.5, 1.0, 2.0, 4.0)


def distance_error(
    predicted: ContactMap,
    native: Structure,
    *,
    separation: Separation = 6,
    cutoff: float = CUTOFF,
    residues: Iterable[int] | None = None,
    sequence: str | None = None,
) -> float:
    """Return the mean absolute error of the expected C-beta distances, in angstroms.

    The native alone chooses the pairs. One that has no predicted distance counts as predicted
    in the last bin, at 21 angstroms, so a short list gains nothing by being short.

    Parameters
    ----------
    predicted : ContactMap
        With `distances`; `ContactMap.expected_distances` turns them into angstroms.
    native : Structure
        It is aligned to the sequence.
    separation : str, int or (int, int)
        As for `precision`. By default, all pairs at least 6 residues apart.
    cutoff : float
        Only pairs closer than this in the native count.
    residues : iterable of int, optional
        The domain, as residue numbers. By default the whole target.
    sequence : str, optional
        The target, by default the prediction's own sequence.

    Examples
    --------
    >>> at_5_angstroms = ContactMap(np.ones((2, 2)), "AC", distances=np.eye(10)[[[1, 1]] * 2])
    >>> distance_error(at_5_angstroms, Structure("AC", [[0, 0, 0], [6.5, 0, 0]]), separation=1)
    1.5
    """
    return float(absolute_errors(predicted, native, separation, cutoff, residues, sequence).mean())


def lddt(
    predicted: ContactMap,
    native: Structure,
    *,
    separation: Separation = 6,
    cutoff: float = CUTOFF,
    residues: Iterable[int] | None = None,
    sequence: str | None = None,
) -> float:
    """Return the local distance difference test of the expected C-beta distances, from 0 to 1.

    It is the share of pairs whose error is under 0.5, 1, 2 and 4 angstroms, averaged over the
    four. Every pair weighs the same. The pairs and the parameters are those of `distance_error`.

    Examples
    --------
    >>> at_5_angstroms = ContactMap(np.ones((2, 2)), "AC", distances=np.eye(10)[[[1, 1]] * 2])
    >>> lddt(at_5_angstroms, Structure("AC", [[0, 0, 0], [6.5, 0, 0]]), separation=1)
    0.5
    """
    return preserved(absolute_errors(predicted, native, separation, cutoff, residues, sequence))


def preserved(errors: NDArray[np.float64]) -> float:
    """Return the lDDT of some absolute errors."""
    return float(np.less.outer(errors, _TOLERANCES).mean())


def absolute_errors(
    predicted: ContactMap,
    native: Structure,
    separation: Separation,
    cutoff: float,
    residues: Iterable[int] | None,
    sequence: str | None,
) -> NDArray[np.float64]:
    """Return the error of each pair that `distance_error` looks at."""
    length = checked_prediction(predicted).length
    require_memory(32 * length**2, f"scoring the distances of {length:,} residues")
    expected = predicted.expected_distances()
    if not isinstance(native, Structure):
        raise InputError(f"distances are scored against a Structure, not {type(native).__name__}")
    if not (isinstance(cutoff, Real) and cutoff > 0):
        raise InputError(f"cutoff must be a positive number of angstroms, not {cutoff!r}")
    target = predicted.sequence if sequence is None else checked_sequence(sequence)
    if target is None:
        raise InputError("the prediction has no sequence to align the native to; give sequence=")
    true = native.distances(target)
    expected, positions = onto_native(
        expected, predicted, Scores(true, target, as_positions(None, len(target)))
    )
    domain = in_domain(residues, positions, predicted.positions)
    chosen = pairs_within(positions, separation) & domain & domain[:, None] & (true < cutoff)
    if not chosen.any():
        raise NothingToScoreError(
            f"no pair can be scored: the native has none under {cutoff:g} angstroms at "
            f"separation={separation!r}"
        )
    errors: NDArray[np.float64] = np.subtract(
        np.nan_to_num(expected[chosen], nan=OPEN_BIN), true[chosen], dtype=np.float64
    )
    return np.abs(errors)
