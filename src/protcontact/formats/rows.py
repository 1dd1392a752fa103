"""What every alignment format is read to and written from."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import overload

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from protcontact.alphabet import LETTERS

_LETTER_OF_CODE = LETTERS.encode().ljust(256, b"?")
_BYTES_AT_ONCE = 1 << 16
_NAMES_AT_ONCE = 1024


@frozen(eq=False)
class Rows:
    """An alignment as plain arrays.

    Attributes
    ----------
    codes : ndarray of uint8, shape (depth, length)
        Indices into `alphabet.LETTERS`: the query first, and only the columns of its residues.
        Only a PSICOV file can leave gaps in the query, which stand for unknown residues.
    names : sequence of str
        Each row's header, empty where the format has none.
    positions : ndarray of int64, shape (length,)
        Residue numbers.
    chain_lengths : tuple of int
        The columns of each chain.
    """

    codes: NDArray[np.uint8]
    names: Sequence[str]
    positions: NDArray[np.int64]
    chain_lengths: tuple[int, ...]

    @property
    def query(self) -> bytes:
        """The first row, with X for a gap."""
        return self.codes[:1].tobytes().translate(_LETTER_OF_CODE).replace(b"-", b"X")

    def letters(self) -> Iterator[bytes]:
        """Yield each row as text."""
        depth, length = self.codes.shape
        step = 1 + _BYTES_AT_ONCE // length
        for first in range(0, depth, step):
            text = self.codes[first : first + step].tobytes().translate(_LETTER_OF_CODE)
            yield from [text[at : at + length] for at in range(0, len(text), length)]

    def sequences(self) -> Iterator[str]:
        """Yield the rows as `Alignment.sequences` has them, the first being `query`."""
        yield self.query.decode()
        yield from map(bytes.decode, islice(self.letters(), 1, None))


class PackedNames(Sequence[str]):
    """Headers kept as one run of bytes, each decoded when it is asked for."""

    def __init__(self, text: NDArray[np.uint8], spans: NDArray[np.int64]) -> None:
        from protcontact.kernels.parsing import join_spans

        self._bounds = np.concatenate([[0], np.cumsum(spans[:, 1] - spans[:, 0])])
        self._joined = np.empty(self._bounds[-1], np.uint8)
        join_spans(text, spans, self._joined)

    def __len__(self) -> int:
        return len(self._bounds) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[str, ...]: ...
    def __getitem__(self, index: int | slice) -> str | tuple[str, ...]:
        if isinstance(index, slice):
            return tuple(self[row] for row in range(len(self))[index])
        row = range(len(self))[index]
        name = self._joined[self._bounds[row] : self._bounds[row + 1]]
        return name.tobytes().decode(errors="replace").strip()

    def __iter__(self) -> Iterator[str]:
        joined = self._joined.data
        for first in range(0, len(self), _NAMES_AT_ONCE):
            for start, end in pairwise(self._bounds[first : first + _NAMES_AT_ONCE + 1].tolist()):
                yield str(joined[start:end], "utf-8", "replace").strip()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PackedNames | tuple | list) and tuple(self) == tuple(other)

    def __repr__(self) -> str:
        return repr(self[:]) if len(self) <= 10 else f"<{len(self)} names, from {self[0]!r}>"
