"""A table of domains with the columns ``target``, ``domain`` and ``residues``."""

import csv
from collections.abc import Iterator

from protcontact.errors import FormatError
from protcontact.formats.limits import LONGEST
from protcontact.formats.lines import Lines
from protcontact.formats.positions import parse_positions
from protcontact.formats.streams import Source, quoted

_COLUMNS = ("target", "domain", "residues")
_MOST_IN_ALL = 10_000_000


def read_domains(source: Source) -> dict[str, dict[str, list[int]]]:
    """Return the residue numbers by target, then by domain. Other columns are ignored."""
    _, lines = Lines.read_table(source).split_comments()
    found, total = {}, 0
    for index, (target, domain, ranges) in _rows(lines):
        if (residues := parse_positions(ranges.replace(" ", ""), LONGEST)) is None:
            cause = f"expected rising ranges like 8-18,34-81, not {quoted(ranges)}"
            raise lines.error(index, cause)
        if (target, domain) in found:
            raise lines.error(index, f"the domain {quoted(domain)} is listed again")
        if (total := total + len(residues)) > _MOST_IN_ALL:
            raise lines.error(index, f"the domains have over {_MOST_IN_ALL:,} residues in all")
        found[target, domain] = residues
    if not found:
        raise FormatError(lines.source, "the file lists no domains")
    domains: dict[str, dict[str, list[int]]] = {}
    for (target, domain), residues in found.items():
        domains.setdefault(target, {})[domain] = residues.tolist()
    return domains


def _rows(lines: Lines) -> Iterator[tuple[int, list[str]]]:
    """Yield the index of each row's last line, and its three cells."""
    if not len(lines):
        return
    delimiter = next((sign for sign in "\t;" if sign.encode() in lines[0]), ",")
    texts = (line.decode(errors="replace") for line in lines)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True)
    try:
        header = [title.strip().lower() for title in next(reader)]
        if not set(_COLUMNS) <= set(header):
            raise lines.error(0, f"expected a header with the columns {', '.join(_COLUMNS)}")
        places = [header.index(column) for column in _COLUMNS]
        for row in filter(any, reader):
            index = reader.line_num - 1
            if len(row) <= max(places):
                raise lines.error(index, f"{quoted(lines[index])} has too few columns")
            if delimiter == "," and any(row[len(header) :]):
                cause = "has too many columns; put quotes around ranges that hold a comma"
                raise lines.error(index, f"{quoted(lines[index])} {cause}")
            yield index, [row[place].strip() for place in places]
    except csv.Error as error:
        raise lines.error(reader.line_num - 1, f"not a row of a table ({error})") from error
