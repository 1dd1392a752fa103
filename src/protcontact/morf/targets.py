"""The kinds of input that a MoRF predictor takes, as profiles."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import cast

from protcontact.alignment import Alignment
from protcontact.errors import InputError
from protcontact.formats.proteins import read_proteins, tolerant_sequence
from protcontact.formats.streams import Source, quoted
from protcontact.profile import Profile

Target = Profile | Alignment | str
Targets = Iterable[Target] | Source
"""Several targets, or the path or the stream of a FASTA file."""

_FILE_OR_HEADER = re.compile(r"[/\\>]|\.\w")


def as_profile(target: Target) -> Profile:
    """Return the profile of one target; a str is a sequence."""
    if isinstance(target, Profile):
        return target
    if isinstance(target, Alignment):
        return Profile.from_alignment(target)
    if isinstance(target, str):
        return Profile.from_sequence(target)
    raise InputError(
        f"expected a Profile, an Alignment or a sequence, not {type(target).__name__}; "
        "use Profile.read or Alignment.read for files"
    )


def as_profiles(targets: Targets) -> tuple[Iterator[Profile], int | None]:
    """Return the profiles, lazily, and their number if it is known. A file is checked at once."""
    if isinstance(targets, str) and targets.isalpha() and not os.path.exists(targets):  # noqa: PTH110
        raise InputError(
            f"no FASTA file is named {quoted(targets)}; put a single sequence in a list"
        )
    if isinstance(targets, str | os.PathLike) or hasattr(targets, "readline"):
        proteins = read_proteins(cast(Source, targets))
        profiles = (Profile.from_sequence(each.sequence, name=each.name) for each in proteins)
        return profiles, len(proteins)
    if not isinstance(targets, Iterable) or isinstance(targets, Mapping):
        raise InputError(
            f"expected a list of targets or a FASTA file, not {type(targets).__name__}"
        )
    count = len(targets) if isinstance(targets, Sized) else None
    return (_in_batch(index, each) for index, each in enumerate(targets)), count


def _in_batch(index: int, target: Target) -> Profile:
    # A file's name must fail, and not pass for a sequence with odd letters.
    if isinstance(target, str) and not _FILE_OR_HEADER.search(target):
        target = tolerant_sequence(target, f"target {index}")
    try:
        return as_profile(target)
    except InputError as error:
        raise InputError(f"target {index}: {error}") from error
