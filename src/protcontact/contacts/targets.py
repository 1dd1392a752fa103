"""Checking what users give a contact model to predict from or train on."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

from protcontact.alignment import Alignment
from protcontact.contacts.batches import SHORTEST_CHAIN, Chain
from protcontact.errors import InputError
from protcontact.features.stack import FeatureStack
from protcontact.formats.arrays import one_each
from protcontact.structure import Structure

Target = Alignment | FeatureStack | str


def single_chain(target: Target) -> Alignment:
    """Return the alignment of a target, which must be of one chain."""
    if isinstance(target, FeatureStack):
        target = target.alignment
    elif isinstance(target, str):
        target = Alignment.from_sequences([target])
    elif not isinstance(target, Alignment):
        raise InputError(
            f"expected an Alignment, a FeatureStack or a sequence, not {type(target).__name__}; "
            "use Alignment.read for files"
        )
    if len(target.chain_lengths) > 1:
        raise InputError(
            f"this model was trained on single chains, and the alignment has "
            f"{len(target.chain_lengths)}; select one with alignment.chain(0), "
            "or use couplings.plm for pairs between chains"
        )
    return target


def paired(
    targets: Iterable[Target], structures: Iterable[Structure]
) -> list[tuple[Alignment, NDArray[np.float32]]]:
    """Return each alignment with the coordinates along its query."""
    if isinstance(targets, Target) or isinstance(structures, Structure):
        raise InputError("give a list of targets and a list of structures")
    listed, pairs = list(targets), []
    for index, structure in enumerate(one_each(structures, len(listed), "structures")):
        try:
            if not isinstance(structure, Structure):
                raise InputError(f"expected a Structure, not {type(structure).__name__}")
            alignment = single_chain(listed[index])
            if alignment.length < SHORTEST_CHAIN:
                raise InputError(f"training needs at least {SHORTEST_CHAIN} residues")
            pairs.append((alignment, structure.coordinates_along(alignment.query)))
        except InputError as error:
            raise InputError(f"target {index}: {error}") from error
    return pairs


def training_chains(
    targets: Iterable[Target], structures: Iterable[Structure], families: Iterable[Hashable] | None
) -> list[Chain]:
    """Return the examples to train on."""
    if not (pairs := paired(targets, structures)):
        raise InputError("there is nothing to train on")
    labels = range(len(pairs)) if families is None else one_each(families, len(pairs), "families")
    return [
        Chain(alignment.states, coordinates, family)
        for (alignment, coordinates), family in zip(pairs, labels, strict=True)
    ]
