"""Sequence weights from the identity of every pair of rows.

Rows are stored as five bit planes, so five exclusive-ors and a bit count compare 64 columns, and
the compiler does that for a whole vector of rows at a time.
"""

import numpy as np
from numpy.typing import NDArray

from protcontact.kernels.runtime import in_parallel, kernel
from protcontact.kernels.simd import count_bits

_PLANES = 5
_TILE_BYTES = 24_000


def mismatch_limit(identity: float, length: int) -> int:
    """Return int((1 - identity) length), but at least 1, so that equal rows are neighbours."""
    return max(1, int((1 - identity) * length + 1e-9))


def sequence_weights(states: NDArray[np.uint8], limit: int) -> NDArray[np.float64]:
    """Return 1 / (1 + other rows with fewer than `limit` mismatches) for each row."""
    depth, length = states.shape
    words = -(-length // 64)
    tile = max(64, _TILE_BYTES // (8 * _PLANES * words) // 64 * 64)
    planes = np.zeros((-(-depth // tile), words, _PLANES, tile), dtype=np.uint64)
    padded = np.zeros((depth, 64 * words), dtype=np.uint8)
    padded[:, :length] = states
    _slice_bits(padded.view(np.uint64), planes)
    work = depth * depth * words // 2
    counts = in_parallel(_count_neighbours, planes, depth, limit, work=work)
    weights: NDArray[np.float64] = 1.0 / (1 + np.sum(counts, axis=0))
    return weights


@kernel
def _slice_bits(octets: NDArray[np.uint64], planes: NDArray[np.uint64]) -> None:
    _, words, _, tile = planes.shape
    lowest_bits = np.uint64(0x0101010101010101)
    for row in range(len(octets)):
        for word in range(words):
            for plane in range(_PLANES):
                # The order of columns within a word does not matter, as all rows share it.
                bits = np.uint64(0)
                for k in range(8):
                    octet = octets[row, 8 * word + k] >> np.uint64(plane)
                    bits |= (octet & lowest_bits) << np.uint64(k)
                planes[row // tile, word, plane, row % tile] = bits


@kernel
def _count_neighbours(
    planes: NDArray[np.uint64], depth: int, limit: int, part: int, parts: int
) -> NDArray[np.int64]:
    tiles, words, _, tile = planes.shape
    neighbours = np.zeros(depth, dtype=np.int64)
    mismatches = np.zeros(tile, dtype=np.int64)
    for block in range(tiles):
        first = block * tile
        theirs = neighbours[first:]
        for row in range(first + 1 + part, depth, parts):
            earlier = min(tile, row - first)
            home, place = row // tile, row % tile
            for word in range(words):
                own, others = planes[home, word], planes[block, word]
                a, b, c = own[0, place], own[1, place], own[2, place]
                d, e = own[3, place], own[4, place]
                for k in range(earlier):
                    differ = (a ^ others[0, k]) | (b ^ others[1, k]) | (c ^ others[2, k])
                    differ |= (d ^ others[3, k]) | (e ^ others[4, k])
                    mismatches[k] += np.int64(count_bits(differ))
            found = 0
            for k in range(earlier):
                close = mismatches[k] < limit
                mismatches[k] = 0
                theirs[k] += close
                found += close
            neighbours[row] += found
    return neighbours
