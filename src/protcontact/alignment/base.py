"""What an alignment holds, and the views of it."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import LETTERS, STATE_OF_CODE
from protcontact.errors import InputError
from protcontact.formats.arrays import read_only
from protcontact.formats.rows import Rows
from protcontact.memory import require_memory


@attrs.frozen(eq=False, repr=False)
class AlignmentBase:
    """The fields and properties that each group of `Alignment`'s methods builds on."""

    _rows: Rows = attrs.field()
    _cache: dict[object, Any] = attrs.field(factory=dict, init=False)

    @_rows.validator
    def _check_rows(self, field: object, rows: object) -> None:
        if not isinstance(rows, Rows):
            raise InputError("make an alignment with Alignment.read or Alignment.from_sequences")

    @property
    def depth(self) -> int:
        """The number of rows, the query included.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_sequences(["ACDE", "AC-B"]).depth
        2
        """
        return len(self._rows.codes)

    @property
    def length(self) -> int:
        """The number of columns, which is the query's length.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_sequences(["ACDE", "AC-B"]).length
        4
        """
        return len(self._rows.positions)

    @property
    def query(self) -> str:
        """The first row, with X for a gap whose column was kept, as in a PSICOV file.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_sequences(["ACDE", "AC-B"]).query
        'ACDE'
        """
        return self._rows.query.decode()

    @property
    def sequences(self) -> tuple[str, ...]:
        """Every row, with ``-`` for gaps. The first is `query`.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_sequences(["ACDE", "AC-B"]).sequences
        ('ACDE', 'AC-B')
        """
        return tuple(self._rows.sequences())

    @property
    def names(self) -> Sequence[str]:
        r"""Each row's header, empty where the format has none.

        Examples
        --------
        >>> import io
        >>> from protcontact import Alignment
        >>> list(Alignment.read(io.StringIO(">q\nACDE\n>h\nAC-E\n")).names)
        ['q', 'h']
        """
        return self._rows.names

    @property
    def positions(self) -> NDArray[np.int64]:
        """Residue numbers, shape (length,): 1 to length unless the file says otherwise.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_sequences(["ACDE", "AC-B"]).positions
        array([1, 2, 3, 4])
        """
        return read_only(self._rows.positions)

    @property
    def chain_lengths(self) -> tuple[int, ...]:
        """The number of columns of each chain; several only for a multimer A3M.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_sequences(["ACDE", "AC-B"]).chain_lengths
        (4,)
        """
        return self._rows.chain_lengths

    @property
    def codes(self) -> NDArray[np.uint8]:
        """Indices into ``ARNDCQEGHILKMFPSTWYV-XBZJOU``, shape (depth, length).

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_sequences(["ARND", "AR-B"]).codes[1].tolist()
        [0, 1, 20, 22]
        """
        return read_only(self._rows.codes)

    @property
    def states(self) -> NDArray[np.uint8]:
        """The codes with B as D, Z as E, and 21 for J, O, U and X; shape (depth, length).

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_sequences(["ARND", "AR-B"]).states[1].tolist()
        [0, 1, 20, 3]
        """
        if "states" not in self._cache:
            codes = self.codes
            odd = codes.max() > LETTERS.index("X")
            self._cache["states"] = read_only(STATE_OF_CODE[codes]) if odd else codes
        states: NDArray[np.uint8] = self._cache["states"]
        return states

    def _require_copies(self, copies: int, job: str) -> None:
        """Refuse a job that works on so many copies of the rows, unless they fit in memory."""
        needed = copies * self.depth * (self.length + 64)  # kernels pad rows to whole words
        require_memory(needed, f"{job} {self.depth:,} rows of {self.length:,} columns")

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, AlignmentBase)
            and np.array_equal(self.codes, other.codes)
            and np.array_equal(self.positions, other.positions)
            and self.chain_lengths == other.chain_lengths
        )

    def __hash__(self) -> int:
        return hash((self.query, self.depth))
