"""Sequence weights, and the statistics of columns and of their pairs."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from protcontact.alignment.base import AlignmentBase
from protcontact.alphabet import GAP, STATES
from protcontact.errors import InputError
from protcontact.formats.arrays import read_only
from protcontact.memory import require_memory

_IDENTITY = 0.62


class _PairMaps(NamedTuple):
    mutual_information: NDArray[np.float32]
    potential: NDArray[np.float32]


class Statistics(AlignmentBase):
    """The methods of `Alignment` that count. Kernels are imported on first use."""

    __slots__ = ()

    def weights(self, *, identity: float = _IDENTITY) -> NDArray[np.float64]:
        """Return each row's weight, 1 / (1 + its neighbours), with shape (depth,).

        Parameters
        ----------
        identity : float in (0, 1]
            Rows are neighbours if they are equal or differ in fewer than
            ``int((1 - identity) * length)`` columns. A gap matches a gap.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_sequences(["ACDE", "WWWW", "ACDE"]).weights()
        array([0.5, 1. , 0.5])
        """
        from protcontact.kernels.identity import mismatch_limit, sequence_weights

        if not 0 < identity <= 1:
            raise InputError(f"identity must be a fraction in (0, 1], not {identity!r}")
        limit = mismatch_limit(identity, self.length)
        if limit not in self._cache:
            self._cache[limit] = read_only(sequence_weights(self.states, limit))
        weights: NDArray[np.float64] = self._cache[limit]
        return weights

    def meff(
        self, *, identity: float = _IDENTITY, method: Literal["weights", "cd-hit"] = "weights"
    ) -> float:
        """Return the effective number of sequences.

        Parameters
        ----------
        identity : float in (0, 1]
            As for `weights`.
        method : {"weights", "cd-hit"}
            The sum of `weights`, or the DeepMetaPSICOV paper's Meff: the number of clusters that
            ``cd-hit -c 0.62 -n 4`` makes of the rows without their gaps, estimated in process.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> alignment = Alignment.from_sequences(["ACDE", "WWWW", "ACDE"])
        >>> alignment.meff(), alignment.meff(method="cd-hit")
        (2.0, 2.0)
        """
        if method == "weights":
            return float(self.weights(identity=identity).sum())
        if method != "cd-hit":
            raise InputError(f"method must be 'weights' or 'cd-hit', not {method!r}")
        if identity != _IDENTITY:
            raise InputError(f"method='cd-hit' is defined at identity {_IDENTITY}, not {identity}")
        from protcontact.kernels.clusters import cluster_count

        self._require_copies(5, "clustering")
        return float(cluster_count(self.states))

    def gap_fraction(self) -> NDArray[np.float32]:
        """Return the unweighted share of rows with a gap in each column, with shape (length,).

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_sequences(["ACDE", "AC-E"]).gap_fraction()
        array([0. , 0. , 0.5, 0. ], dtype=float32)
        """
        self._require_copies(1, "counting the gaps of")
        gaps: NDArray[np.intp] = np.count_nonzero(self.codes == GAP, axis=0)
        return (gaps / self.depth).astype(np.float32)

    def frequencies(self) -> NDArray[np.float32]:
        """Return (1 + weighted count) / (21 + Meff) of each state, with shape (length, 21).

        Examples
        --------
        >>> from protcontact import Alignment
        >>> round(float(Alignment.from_sequences(["ACDE"]).frequencies()[0, 0]) * 22)
        2
        """
        from protcontact.kernels.counts import column_counts

        counts = column_counts(self.states, self.weights())
        return ((1 + counts) / (STATES + self.meff())).astype(np.float32)

    def entropy(self) -> NDArray[np.float32]:
        """Return the entropy of each column's `frequencies` over ln 21, with shape (length,).

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_sequences(["ACDE"]).entropy().round(2)
        array([0.99, 0.99, 0.99, 0.99], dtype=float32)
        """
        frequencies = self.frequencies()
        entropy: NDArray[np.float32] = -(frequencies * np.log(frequencies)).sum(axis=1)
        return entropy / np.float32(np.log(STATES))

    def mutual_information(self, apc: bool = False) -> NDArray[np.float32]:
        """Return mutual information in nats, with shape (length, length) and a zero diagonal.

        Parameters
        ----------
        apc : bool
            Subtract the average product correction (Dunn et al., 2008), which gives MIp.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> information = Alignment.from_sequences(["AAC", "DDC", "EEC"]).mutual_information()
        >>> bool(information[0, 1] > information[0, 2])
        True
        """
        from protcontact.kernels.correction import subtract_average_product

        information = self._pair_maps().mutual_information
        return subtract_average_product(information) if apc else information.copy()

    def contact_potential(self) -> NDArray[np.float32]:
        """Return the weighted mean contact energy in RT, with shape (length, length).

        The energies are Betancourt and Thirumalai's (1999). The diagonal is zero.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> round(float(Alignment.from_sequences(["CC"]).contact_potential()[0, 1]), 2)
        -1.34
        """
        return self._pair_maps().potential.copy()

    def covariance(self) -> NDArray[np.float32]:
        """Return f_ij(a, b) - f_i(a) f_j(b), with shape (length, length, 21, 21).

        The same pass gives `mutual_information` and `contact_potential`, so ask for this first if
        you need them all. The result takes 1,764 length² bytes and is not kept.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_sequences(["ACDE", "AC-E"]).covariance().shape
        (4, 4, 21, 21)
        """
        self._require_pairs(4 * STATES**2, "the covariance")
        covariance = np.empty((self.length, self.length, STATES, STATES), dtype=np.float32)
        self._pair_maps(covariance)
        return covariance

    def _require_pairs(self, bytes_a_pair: int, job: str) -> None:
        from protcontact.kernels.counts import bytes_needed

        needed = (28 + bytes_a_pair) * self.length**2 + bytes_needed(self.depth, self.length)
        require_memory(needed, f"{job} of {self.depth:,} x {self.length:,}")

    def _pair_maps(self, covariance: NDArray[np.float32] | None = None) -> _PairMaps:
        from protcontact.kernels.counts import pair_statistics

        if covariance is not None or "maps" not in self._cache:
            self._require_pairs(0, "pair statistics")
            self._cache["maps"] = _PairMaps(
                *pair_statistics(
                    self.states, self.weights(), pseudocount=STATES, covariance=covariance
                )
            )
        maps: _PairMaps = self._cache["maps"]
        return maps
