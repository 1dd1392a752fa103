"""From whatever a batch is given to named inputs, each read only when its turn comes."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sized
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from protcontact.alignment import Alignment
from protcontact.errors import InputError
from protcontact.files import FilePath
from protcontact.formats.proteins import Protein, read_proteins
from protcontact.formats.streams import read_bytes, suffix_of
from protcontact.profile import Profile
from protcontact.workflows.names import (
    ALIGNMENT_SUFFIXES,
    PROFILE_SUFFIXES,
    ROW_SUFFIXES,
    first_word,
    stem_of,
)

Inputs = FilePath | IO[Any] | Mapping[str, Any] | Iterable[Any]

_GAP_IN_A_ROW = re.compile(rb"[\r\n][A-Za-z. ]*-")


class Named(NamedTuple):
    """An input that is yet to be read: a path, a sequence or an object."""

    name: str
    source: object


def named_inputs(inputs: Inputs, *, profiles: bool) -> tuple[Iterator[Named], int | None]:
    """Return the inputs under unique names, and their number if it is known.

    `profiles` says whether a folder's profiles count.
    """
    listed: Iterable[Any]
    if isinstance(inputs, str | os.PathLike):
        listed = within(Path(inputs), profiles=profiles)
    elif hasattr(inputs, "readline"):
        listed = read_proteins(cast(IO[Any], inputs))
    elif isinstance(inputs, Mapping) and not hasattr(inputs, "alignment"):
        listed = [(str(name), source) for name, source in inputs.items()]
    elif isinstance(inputs, Iterable) and not isinstance(inputs, Mapping | Protein | bytes):
        listed = inputs
    else:
        raise InputError(
            f"expected a folder, a FASTA file, a list or a dict, not {type(inputs).__name__}"
        )
    if not isinstance(listed, Sized):
        return _unique(listed, set()), None
    stems = Counter(stem_of(path) for path in set(map(_as_path, listed)) if path)
    return _unique(listed, {stem for stem, count in stems.items() if count > 1}), len(listed)


def within(path: Path, *, profiles: bool) -> list[Path] | list[Protein]:
    """Return a folder's files, the records of a FASTA file without gaps, or else the file."""
    if path.is_dir():
        known = ROW_SUFFIXES | (PROFILE_SUFFIXES if profiles else set())
        visible = (each for each in path.iterdir() if not each.name.startswith("."))
        if files := sorted(each for each in visible if suffix_of(each.name) in known):
            return files
        raise InputError(f"{path} has no file that ends in {', '.join(sorted(known))}")
    path.stat()
    if suffix_of(path.name) in ALIGNMENT_SUFFIXES | PROFILE_SUFFIXES:
        return [path]
    # A pipe cannot be read twice.
    if path.is_file() and _GAP_IN_A_ROW.search(read_bytes(path).data):
        return [path]
    return read_proteins(path)


def read_input(source: object) -> Any:
    """Read a file as the profile or alignment that its suffix says. Other inputs pass through."""
    if (path := _as_path(source)) is None:
        return source
    return (Profile if suffix_of(path.name) in PROFILE_SUFFIXES else Alignment).read(path)


def _as_path(source: object) -> Path | None:
    if isinstance(source, str):
        is_file = re.search(r"[/\\.]", source) or os.path.isfile(source)  # noqa: PTH113
        return Path(source) if is_file else None
    return Path(source) if isinstance(source, os.PathLike) else None


def _unique(inputs: Iterable[Any], shared_stems: set[str]) -> Iterator[Named]:
    seen: Counter[str] = Counter()
    for number, each in enumerate(inputs, 1):
        name, source = _named(each, shared_stems)
        name = wanted = name or f"target_{number}"
        while seen[name]:
            seen[wanted] += 1
            name = f"{wanted}#{seen[wanted]}"
        seen[name] += 1
        yield Named(name, source)


def _named(source: object, shared_stems: set[str]) -> tuple[str, object]:
    if isinstance(source, Protein):
        return first_word(source.name), source.sequence
    if isinstance(source, tuple) and len(source) == 2:
        return str(source[0]), source[1]
    if path := _as_path(source):
        return path.as_posix() if (stem := stem_of(path)) in shared_stems else stem, path
    if isinstance(alignment := getattr(source, "alignment", source), Alignment):
        return first_word(alignment.names[0]), source
    return first_word(source.name) if isinstance(source, Profile) else "", source
