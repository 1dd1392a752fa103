"""PSI-BLAST's log-odds matrices: the ASCII PSSM, and the ``.mtx`` file of makemat."""

import numpy as np
from numpy.typing import NDArray

from protcontact.formats import columns
from protcontact.formats.columns import ALPHABETICAL, Columns
from protcontact.formats.limits import LONGEST
from protcontact.formats.lines import Lines

BACKGROUND = np.array(
    [
        *(0.07805, 0.05129, 0.04487, 0.05364, 0.01925, 0.04264, 0.06295, 0.07377, 0.02199, 0.05142),
        *(0.09019, 0.05744, 0.02243, 0.03856, 0.05203, 0.07120, 0.05841, 0.01330, 0.03216, 0.06441),
    ]
)
"""BLAST's amino-acid frequencies (Robinson and Robinson, 1991), in the standard order."""

# Scores are scaled to BLOSUM62's ungapped lambda, and those of an .mtx file by 100 more.
_LAMBDA = 0.3176
_MTX_LETTERS = "-ABCDEFGHIKLMNPQRSTVWXYZU*OJ"
_MTX_HEADER = 14


def names_columns(line: bytes) -> bool:
    """Tell whether a line is a PSSM's row of amino acids."""
    return bytes(sorted(b"".join(line.upper().split()[:20]))) == ALPHABETICAL.encode()


def parse_pssm(lines: Lines) -> Columns:
    """Read the log-odds of an ASCII PSSM; its rounded percentages are often all zero."""
    heading = next((index for index, line in enumerate(lines) if names_columns(line)), None)
    if heading is None:
        raise lines.error(len(lines) - 1, "no line names the 20 columns; the file may be cut short")
    # Nothing states the length, so only the footer shows that the table is whole.
    rows = range(heading + 1, columns.find_line(lines, b"K", b"LAMBDA"))
    if not 0 < len(rows) <= LONGEST:
        raise lines.error(heading, f"the matrix has {len(rows):,} positions, not 1 to {LONGEST:,}")
    for row in range(rows.stop, len(lines)):
        if names_columns(lines[row]):
            raise lines.error(row, "a second matrix follows the first; put one in each file")
    fields = columns.split_rows(lines, rows)
    counts = range(42, 47) if len(lines[heading].split()) >= 40 else range(22, 25)
    scores = columns.numbers(lines, rows, fields, slice(2, 22), counts)
    columns.check_numbering(
        lines, rows, columns.numbers(lines, rows, fields, slice(1), counts)[:, 0]
    )
    letters = b"".join(lines[heading].upper().split()[:20]).decode()
    return Columns(
        sequence=columns.residues(lines, rows, [row[1].replace(b"inf", b"X") for row in fields]),
        probabilities=_probabilities(lines, rows, columns.in_standard_order(scores, letters)),
    )


def parse_mtx(lines: Lines) -> Columns:
    """Read an ``.mtx`` file: the length, the sequence, 12 statistics, and a row a residue."""
    length = columns.whole_number(lines, 0, 0)
    rows = range(_MTX_HEADER, len(lines))
    if len(rows) != length:
        cause = f"the header gives a length of {length}, but {len(rows)} positions follow"
        raise lines.error(
            len(lines) - 1, cause + "; the file may be cut short" * (len(rows) < length)
        )
    if len(lines[1]) != length or not lines[1].isalpha():
        raise lines.error(1, f"expected a sequence of {length} residues")
    fields = columns.split_rows(lines, rows)
    count = 26 if len(fields[0]) == 26 else len(_MTX_LETTERS)
    scores = columns.numbers(lines, rows, fields, slice(count), range(count, count + 1))
    scores = columns.in_standard_order(scores, _MTX_LETTERS) / 100
    return Columns(
        sequence=lines[1].decode().upper(), probabilities=_probabilities(lines, rows, scores)
    )


def _probabilities(lines: Lines, rows: range, scores: NDArray[np.floating]) -> NDArray[np.floating]:
    columns.reject(lines, rows, ~np.isfinite(scores), "scores must be finite numbers")
    odds = BACKGROUND * np.exp(_LAMBDA * (scores - scores.max(1)[:, None]))
    return np.asarray(odds / odds.sum(axis=1)[:, None])
