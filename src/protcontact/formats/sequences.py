"""Single sequences without gaps, as contact maps and structures carry them."""

import re

from protcontact.errors import InputError


def checked_sequence(sequence: str) -> str:
    """Return the residues in upper case without white space, or raise `InputError`."""
    if not isinstance(sequence, str):
        raise InputError(f"a sequence must be a str, not {type(sequence).__name__}")
    letters = "".join(sequence.split()).removesuffix("*")
    if not letters:
        raise InputError("the sequence is empty")
    if other := re.search("[^A-Za-z]", letters):
        raise InputError(
            f"the sequence has {other[0]!r} at position {other.end()}, which is not a residue"
        )
    return letters.upper()


def first_difference(one: str, other: str) -> int | None:
    """Return the first index at which two sequences differ, with X standing for any residue."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, pair in pairs if pair[0] != pair[1] and "X" not in pair), None)
