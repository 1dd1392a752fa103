"""Alignments from and to numpy arrays and the objects of Biopython, Biotite and pyhmmer.

Each library is imported by the methods that need it.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from attrs import evolve
from numpy.typing import ArrayLike, NDArray

from protcontact.alignment.base import AlignmentBase
from protcontact.alphabet import GAP, LETTERS, UNKNOWN
from protcontact.errors import InputError
from protcontact.formats.alignments import parse_sequences
from protcontact.formats.arrays import as_positions
from protcontact.formats.rows import Rows

if TYPE_CHECKING:
    from pyhmmer.easel import MSA, TextMSA

_OTHER_GAPS = str.maketrans(".~", "--")
_LETTER_OF_CODE = np.frombuffer(LETTERS.encode(), np.uint8)


class Conversions(AlignmentBase):
    """The ``from_`` and ``to_`` methods of `Alignment`."""

    __slots__ = ()

    @classmethod
    def from_array(
        cls,
        array: ArrayLike,
        *,
        names: Iterable[str] | None = None,
        positions: ArrayLike | None = None,
    ) -> Self:
        """Make an alignment from an array. Columns with a gap in the first row are dropped.

        Parameters
        ----------
        array : array_like, shape (depth, length)
            Single letters, or indices into ``ARNDCQEGHILKMFPSTWYV-XBZJOU``.
        names : iterable of str, optional
            One for each row.
        positions : array_like of int, optional
            Rising numbers for the query's residues.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_array([[0, 4, 3], [0, 20, 6]]).sequences
        ('ACD', 'A-E')
        """
        try:
            values = np.asarray(array)
        except ValueError as error:
            raise InputError(f"the rows of the array must be equally long ({error})") from error
        if values.ndim != 2 or not values.size:
            raise InputError(
                f"the array must have the shape (depth, length), not {values.shape}; "
                "for a list of strings, use Alignment.from_sequences"
            )
        if values.dtype.kind in "iu" and 0 <= values.min() <= values.max() < len(LETTERS):
            letters = _LETTER_OF_CODE[values]
            rows = _from_text([row.tobytes().decode() for row in letters], names)
        elif values.dtype.kind in "SU" and (np.strings.str_len(values) == 1).all():
            texts = (
                values.tolist() if values.dtype.kind == "U" else np.strings.decode(values, "latin1")
            )
            rows = _from_text(["".join(row) for row in texts], names)
        else:
            raise InputError(f"the array must hold single letters, or indices into {LETTERS}")
        return cls(evolve(rows, positions=as_positions(positions, len(rows.positions))))

    @classmethod
    def from_biopython(cls, alignment: Any) -> Self:
        """Convert a ``MultipleSeqAlignment``, a ``Bio.Align.Alignment`` or aligned records.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_biopython(Alignment.from_sequences(["ACD", "A-E"]).to_biopython()).depth
        2
        """
        from Bio.Align import Alignment
        from Bio.SeqRecord import SeqRecord

        if isinstance(alignment, Alignment):
            rows = _from_text(list(alignment), map(_header, alignment.sequences))
            return cls(evolve(rows, positions=rows.positions + int(alignment.coordinates[0, 0])))
        records: list[Any] = list(alignment) if isinstance(alignment, Iterable) else [None]
        if not all(isinstance(record, SeqRecord) for record in records):
            raise InputError(f"expected a Biopython alignment, not {type(alignment).__name__}")
        return cls(_from_text([str(record.seq) for record in records], map(_header, records)))

    @classmethod
    def from_biotite(cls, alignment: Any, *, names: Iterable[str] | None = None) -> Self:
        """Convert a ``biotite.sequence.align.Alignment``, which has no `names` of its own.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_biotite(Alignment.from_sequences(["ACD", "A-E"]).to_biotite()).depth
        2
        """
        from biotite.sequence import ProteinSequence
        from biotite.sequence.align import Alignment

        if not isinstance(alignment, Alignment):
            raise InputError(f"expected a Biotite alignment, not {type(alignment).__name__}")
        if not all(isinstance(sequence, ProteinSequence) for sequence in alignment.sequences):
            raise InputError("the Biotite alignment must hold ProteinSequence objects")
        rows = _from_text(alignment.get_gapped_sequences(), names)
        trace = alignment.trace[:, 0]
        return cls(evolve(rows, positions=rows.positions + int(trace[trace >= 0][0])))

    @classmethod
    def from_pyhmmer(cls, alignment: "MSA") -> Self:
        """Convert a ``TextMSA`` or a ``DigitalMSA`` whose first row is the query.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_pyhmmer(Alignment.from_sequences(["ACD", "A-E"]).to_pyhmmer()).depth
        2
        """
        from pyhmmer.easel import DigitalMSA, TextMSA

        if isinstance(alignment, DigitalMSA):
            if not alignment.alphabet.is_amino():
                raise InputError("the pyhmmer alignment must be in the amino-acid alphabet")
            alignment = alignment.textize()
        if not isinstance(alignment, TextMSA):
            raise InputError(f"expected a pyhmmer alignment, not {type(alignment).__name__}")
        names = (f"{row.name} {row.description}".strip() for row in alignment.sequences)
        return cls(_from_text(list(alignment.alignment), names))

    def to_array(self) -> NDArray[np.uint8]:
        """Return a writable copy of `codes`, with X for a gap in the query.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_sequences(["ACD", "A-E"]).to_array().tolist()
        [[0, 4, 3], [0, 20, 6]]
        """
        codes = self.codes.copy()
        codes[0, codes[0] == GAP] = UNKNOWN
        return codes

    def to_biopython(self) -> Any:
        """Return a ``Bio.Align.MultipleSeqAlignment``, with unique ids. Needs Biopython.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_sequences(["ACD", "A-E"]).to_biopython()[:, 2]
        'DE'
        """
        from Bio.Align import MultipleSeqAlignment
        from Bio.Seq import Seq
        from Bio.SeqRecord import SeqRecord

        return MultipleSeqAlignment(
            SeqRecord(Seq(letters), name, name, f"{name} {description}".strip())
            for name, description, letters in _records(self._rows)
        )

    def to_biotite(self) -> Any:
        """Return a ``biotite.sequence.align.Alignment``, with X for J, O and U. Needs Biotite.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_sequences(["ACD", "A-E"]).to_biotite().get_gapped_sequences()
        ['ACD', 'A-E']
        """
        from biotite.sequence import ProteinSequence
        from biotite.sequence.align import Alignment

        known = str.maketrans("JOU", "XXX", "-")
        sequences = [
            ProteinSequence(letters.translate(known)) for *_, letters in _records(self._rows)
        ]
        present = self.to_array().T != GAP
        return Alignment(sequences, np.where(present, present.cumsum(axis=0) - 1, -1))

    def to_pyhmmer(self) -> "TextMSA":
        """Return a ``pyhmmer.easel.TextMSA``, with unique names.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_sequences(["ACD", "A-E"]).to_pyhmmer().names
        ('row1', 'row2')
        """
        from pyhmmer.easel import TextMSA, TextSequence

        sequences = [
            TextSequence(name=name, description=description, sequence=letters)
            for name, description, letters in _records(self._rows)
        ]
        alignment = TextMSA(name=sequences[0].name, sequences=sequences)
        alignment.reference = "x" * self.length
        return alignment


def _from_text(sequences: Sequence[str], names: Iterable[str] | None) -> Rows:
    # As in Stockholm, lower case is a residue where the rows line up. Only A3M's do not.
    if len(set(map(len, sequences))) == 1:
        sequences = [row.upper().translate(_OTHER_GAPS) for row in sequences]
    rows = parse_sequences(sequences)
    if names is None:
        return rows
    listed = tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else ()
    if len(listed) != len(sequences) or not all(isinstance(name, str) for name in listed):
        raise InputError(f"names must be {len(sequences)} strings, one for each row")
    return evolve(rows, names=listed)


def _header(record: Any) -> str:
    name, description = (getattr(record, field, None) or "" for field in ("id", "description"))
    name = name.removeprefix("<unknown id>")
    description = description.removeprefix("<unknown description>")
    return description if description.split()[:1] == [name] else f"{name} {description}".strip()


def _records(rows: Rows) -> Iterator[tuple[str, str, str]]:
    """Yield each row's unique one-word name, the rest of its header, and its letters."""
    taken: set[str] = set()
    for index, (header, letters) in enumerate(zip(rows.names, rows.sequences(), strict=True)):
        name, *rest = header.split() or [f"row{index + 1}"]
        while name in taken:
            name += f"_{index + 1}"
        taken.add(name)
        yield name, " ".join(rest), letters
