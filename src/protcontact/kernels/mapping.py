"""Placing the observed residues of a chain along a sequence.

This is a local alignment whose gap costs come from the chain. Where a loop is missing, the letters
alone often allow the gap in several places; the residue numbers and the broken backbone do not.
"""

import numpy as np
from numpy.typing import NDArray

from protcontact.memory import require_memory

_MATCH, _MISMATCH = 100, -40
_SAME_NUMBER = 1  # settles which copy of a repeat a chain is
_AGAINST_EVIDENCE = 20  # a step that the numbering or the backbone speaks against
_GAP_AT_BREAK, _GAP_ANYWHERE, _GAP_AT_BOND = 50, 150, 250
_GAP_EXTENSION = 4
_LOOSE_END = 3
_IMPOSSIBLE = -(1 << 40)


def place_residues(
    chain: str, numbers: NDArray[np.int64], bonded: NDArray[np.bool_] | None, sequence: str
) -> NDArray[np.intp]:
    """Return the index in `sequence` of each residue of `chain`, or -1 where it has none.

    `numbers` are the chain's residue numbers. `bonded`, if known, says of each residue but the
    first whether it is joined to the one before.
    """
    require_memory(8 * len(chain) * len(sequence), "mapping a structure onto a sequence")
    letters = np.frombuffer(sequence.encode(), np.uint8)
    columns = np.arange(len(sequence))
    previous = np.full((len(chain), len(sequence), 2), -1, np.int32)
    # For each column, the best path whose last match lies there: its score, and that residue.
    ending = np.full(len(sequence), _IMPOSSIBLE)
    ending_residue = np.full(len(sequence), -1)
    best_score, last = 0, (-1, -1)

    for residue, letter in enumerate(chain.encode()):
        score, source = np.zeros_like(ending), np.full_like(columns, -1)
        if residue:
            step = max(1, int(numbers[residue] - numbers[residue - 1]))
            score, source = _best_steps(
                ending, step, None if bonded is None else bonded[residue - 1]
            )
        previous[residue, :, 0] = np.where(source < 0, -1, ending_residue[source])
        previous[residue, :, 1] = source
        same = _MATCH + _SAME_NUMBER * (columns + 1 == numbers[residue])
        unknown = (letters == ord("X")) | (letter == ord("X"))
        score += np.where(unknown, 1, np.where(letters == letter, same, _MISMATCH))
        if score.max() > best_score:
            best_score, last = int(score.max()), (residue, int(score.argmax()))

        # A path may also leave this residue out, as for a protein fused into a loop.
        was_match = ending_residue == residue - 1
        skipping = ending - np.where(was_match, _GAP_AT_BOND, _GAP_EXTENSION)
        ending_residue = np.where(score >= skipping, residue, ending_residue)
        ending = np.maximum(score, skipping)

    places = np.full(len(chain), -1, np.intp)
    while last[0] >= 0:
        places[last[0]] = last[1]
        last = tuple(previous[last])
    _extend_ends(places, len(sequence))
    return places


def _best_steps(
    ending: NDArray[np.int64], step: int, bonded: np.bool_ | None
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the best score with which to reach each column, and from where; -1 starts afresh."""
    columns = np.arange(len(ending))
    if bonded is None:
        opening = _GAP_AT_BREAK if step > 1 else _GAP_ANYWHERE
    else:
        opening = _GAP_AT_BOND if bonded else _GAP_AT_BREAK
    extension = 1 if opening == _GAP_AT_BREAK else _GAP_EXTENSION
    lifted = ending + extension * columns
    running = np.maximum.accumulate(lifted)
    gap_start = np.maximum.accumulate(np.where(lifted == running, columns, 0))

    score, source = np.zeros_like(ending), np.full_like(columns, -1)
    for distance, reached, origin in (
        (2, running - extension * columns - opening, gap_start),
        (1, ending - _AGAINST_EVIDENCE * (opening == _GAP_AT_BREAK), columns),
        (step, ending - _AGAINST_EVIDENCE * (bool(bonded) if step > 1 else bonded == 0), columns),
    ):
        better = np.flatnonzero(reached[:-distance] >= score[distance:])
        score[better + distance], source[better + distance] = reached[better], origin[better]
    return score, source


def _extend_ends(places: NDArray[np.intp], length: int) -> None:
    """Take in the last few residues at each end, which a local alignment drops if mutated."""
    if not len(placed := np.flatnonzero(places >= 0)):
        return
    first, last = placed[0], placed[-1]
    if (spare := min(first, places[first])) <= _LOOSE_END:
        places[first - spare : first] = places[first] - np.arange(spare, 0, -1)
    if (spare := min(len(places) - last, length - places[last]) - 1) <= _LOOSE_END:
        places[last + 1 : last + 1 + spare] = places[last] + np.arange(1, spare + 1)
