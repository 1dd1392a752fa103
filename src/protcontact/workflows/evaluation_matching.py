"""Finding a native's residues in a prediction."""

from typing import NamedTuple

import numpy as np

from protcontact.contact_map import ContactMap
from protcontact.errors import InputError
from protcontact.formats.sequences import checked_sequence
from protcontact.metrics.pairs import checked_prediction
from protcontact.structure import Structure


class Matched(NamedTuple):
    """A prediction, and its native along the same target."""

    predicted: ContactMap
    contacts: ContactMap
    chain: Structure | None
    how: str | None
    coverage: float | None


def match(predicted: ContactMap, native: Structure | ContactMap, sequence: str | None) -> Matched:
    """Lay the native along `sequence`, or else along the prediction's own residues."""
    predicted = checked_prediction(predicted)
    if not isinstance(native, Structure):
        return Matched(predicted, native, None, None, None)
    if sequence := sequence or predicted.sequence:
        chain = Structure(checked_sequence(sequence), native.coordinates_along(sequence))
        how = "sequence"
    else:
        chain, how = _without_letters(native, predicted)
    coverage = _observed(chain) / max(1, _observed(native))
    return Matched(predicted, chain.contacts(), chain, how, coverage)


def _without_letters(native: Structure, predicted: ContactMap) -> tuple[Structure, str]:
    """Lay a chain along a prediction that has no sequence, where only one way can be meant."""
    numbers, last = native.numbers, int(predicted.positions[-1])
    if (np.diff(numbers, prepend=0) > 0).all() and numbers[-1] <= max(last, native.length):
        atoms = np.full((max(last, native.length), 3), np.nan)
        atoms[numbers - 1] = native.coordinates
        return Structure("X" * len(atoms), atoms), "number"
    if predicted.length == native.length:
        return native, "order"
    raise InputError(
        f"the prediction has no sequence, and its residues {predicted.positions[0]}-{last} do not "
        f"fit the native's {native.length}, numbered {numbers[0]}-{numbers[-1]}; "
        "give the target's sequence"
    )


def _observed(chain: Structure) -> int:
    return int(np.count_nonzero(~np.isnan(chain.coordinates[:, 0])))
