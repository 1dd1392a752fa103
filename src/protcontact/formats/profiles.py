"""Reading a profile in whichever format it is."""

from collections.abc import Callable

from protcontact.errors import InputError
from protcontact.formats import hhm, hmmer, psiblast
from protcontact.formats.columns import Columns
from protcontact.formats.lines import Lines
from protcontact.formats.streams import Source, quoted

_PARSERS: dict[str, Callable[[Lines], Columns]] = {
    "hhm": hhm.parse,
    "hmmer3": hmmer.parse,
    "pssm": psiblast.parse_pssm,
    "mtx": psiblast.parse_mtx,
}
_FORMATS = ", ".join(_PARSERS)


def read_profile(source: Source, *, format: str | None = None) -> Columns:
    """Read a path or a stream; without a `format`, the content decides."""
    if format is not None and format not in _PARSERS:
        raise InputError(f"no profile format is named {format!r}; choose from {_FORMATS}")
    lines = Lines.read_table(source)
    lines = lines.select(slice(lines.starting_with(b"#").argmin(), None))
    return _PARSERS[format or _format_of(lines)](lines)


def _format_of(lines: Lines) -> str:
    first = lines[0].upper()
    if first.startswith(b"HHSEARCH"):
        return "hhm"
    if first.startswith(b"HMMER3"):
        return "hmmer3"
    if first.startswith(b"LAST") or psiblast.names_columns(first):
        return "pssm"
    if first.isdigit():
        return "mtx"
    cause = f"{quoted(lines[0])} does not start a profile in any of the formats {_FORMATS}"
    if first.startswith((b">", b"CLUSTAL")):
        cause += "; for an alignment, use Profile.from_alignment(Alignment.read(...))"
    raise lines.error(0, cause)
