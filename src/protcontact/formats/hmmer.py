"""HMMER3's text profiles: the negative natural logarithm of each probability."""

import numpy as np

from protcontact.formats import columns
from protcontact.formats.columns import ALPHABETICAL, Columns
from protcontact.formats.lines import Lines


def parse(lines: Lines) -> Columns:
    """Read the one profile of a file. Its sequence is the consensus."""
    heading = columns.find_line(lines, b"HMM")
    header = {
        key.upper(): b" ".join(rest)
        for key, *rest in (lines[row].split() for row in range(heading))
    }
    if b"".join(lines[heading].upper().split()[1:]) != ALPHABETICAL.encode():
        raise lines.error(heading, "this is not a profile over the 20 amino acids")
    length = columns.whole_number(lines, columns.find_line(lines, b"LENG"), 1)
    has_composition = heading + 2 < len(lines) and lines[heading + 2].upper().startswith(b"COMPO")
    first = heading + 4 + has_composition
    end = columns.check_body(lines, first, 3, length)
    upper, lower = range(first, end, 3), range(first + 2, end, 3)
    fields = columns.split_rows(lines, upper)
    has_consensus = header.get(b"CONS", b"").lower() == b"yes"
    counts = range(23 if has_consensus else 21, 27)
    emissions = columns.numbers(lines, upper, fields, slice(21), counts)
    costs = columns.numbers(lines, lower, columns.split_rows(lines, lower), slice(7), range(7, 8))
    columns.check_numbering(lines, upper, emissions[:, 0])
    for rows, values in ((upper, emissions), (lower, costs)):
        columns.reject(lines, rows, ~(values >= 0), "scores must be 0 or more")
    probabilities = np.exp(-emissions[:, 1:])
    columns.check_sums(lines, upper, probabilities)
    if has_consensus:
        sequence = columns.residues(lines, upper, [row[22] for row in fields])
    else:
        sequence = "".join(ALPHABETICAL[best] for best in probabilities.argmax(axis=1))
    return Columns(
        sequence=sequence,
        probabilities=columns.in_standard_order(probabilities, ALPHABETICAL),
        transitions=np.exp(-costs),
        name=header.get(b"NAME", b"").decode(errors="replace"),
    )
