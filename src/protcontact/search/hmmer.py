"""HMMER through pyhmmer: building profiles, and one pass of many profiles over a database.

Our own kernel stands in for HMMER's first filter. It passes every sequence that HMMER's would,
so the hits are the same, and only a few sequences in a hundred ever become HMMER's objects.
"""

import io
import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyhmmer import easel, plan7

from protcontact.formats.databases import SYMBOLS, Piece, encoded
from protcontact.formats.limits import LONGEST
from protcontact.kernels.ungapped import HIGHEST, best_segments
from protcontact.memory import require_memory
from protcontact.search.database import SequenceDatabase
from protcontact.search.rows import padded
from protcontact.search.sizes import hit_bytes

REPORTED = 10.0
"""The E-value up to which hits are reported, as by HMMER's programs."""

_AMINO = easel.Alphabet.amino()
_PER_NAT = 3 / math.log(2)  # the filter counts in thirds of a bit
_FLANK = 10
_MOST_PARTS = 8
# Every insertion widens all rows of the seed, so its memory grows faster than its depth.
_MOST_SEED_ROWS = 10_000
# Each pyhmmer sequence takes a kilobyte or more, however short.
_SEQUENCES_AT_ONCE = 4096
# In A2M, Easel takes O for a marker, not a residue.
_WITHOUT_O = str.maketrans("Oo", "Xx")


class Domain(NamedTuple):
    """A match: its P-value, its A3M row, and its residues with enough flank to span the query."""

    pvalue: float
    row: str
    segment: str


class Hit(NamedTuple):
    """A database sequence with its P-value, which times the database's size is the E-value."""

    pvalue: float
    score: float
    name: str
    domains: list[Domain]


class Model:
    """A profile HMM, and the same in the form that the ungapped filter takes."""

    def __init__(self, rows: Sequence[str], prefilter: float) -> None:
        """Build from one sequence as jackhmmer does, or from A3M rows as hmmbuild does."""
        builder, background = plan7.Builder(_AMINO, architecture="hand"), plan7.Background(_AMINO)
        if len(rows) == 1:
            query = easel.DigitalSequence(_AMINO, name="query", sequence=encoded(rows[0]).data)
            _, profile, self._optimised = builder.build(query, background)
        else:
            sample = rows[:: math.ceil(len(rows) / _MOST_SEED_ROWS)]
            text = "".join(f">{k}\n{row}\n" for k, row in enumerate(sample))
            source = io.BytesIO(text.translate(_WITHOUT_O).encode())
            with easel.MSAFile(source, format="a2m", digital=True, alphabet=_AMINO) as file:
                alignment = next(file)
            alignment.name = "query"
            _, profile, self._optimised = builder.build_msa(alignment, background)
        self.length, self._prefilter = profile.M, prefilter
        nats = match_scores(profile)
        self._scores = np.floor(np.float32(_PER_NAT) * nats + 0.5).clip(-128, 127).astype(np.int8)
        self._thresholds = _thresholds(self._optimised, prefilter)

    def search(self, piece: Piece, worst: float, part: int = 0, parts: int = 1) -> list[Hit]:
        """Return the hits whose P-value is `worst` or better, in one of the piece's `parts`."""
        skipped = len(piece) * part // parts
        bounds = piece.bounds[skipped : len(piece) * (part + 1) // parts + 1]
        scores = best_segments(self._scores, piece.residues, bounds)
        passed = skipped + np.flatnonzero(scores >= self._thresholds[np.diff(bounds)])
        # With databases of size 1, E-values are P-values and do not depend on the piece.
        pipeline = plan7.Pipeline(_AMINO, Z=1, domZ=1, E=worst, F1=self._prefilter)
        profile, residues, hits = self._optimised.copy(), piece.residues.data, []
        for first in range(0, len(passed), _SEQUENCES_AT_ONCE):
            records = passed[first : first + _SEQUENCES_AT_ONCE]
            starts, stops = piece.bounds[records].tolist(), piece.bounds[records + 1].tolist()
            sequences = [
                easel.DigitalSequence(_AMINO, name=str(record), sequence=residues[start:stop])
                for record, start, stop in zip(records.tolist(), starts, stops, strict=True)
            ]
            found = pipeline.search_hmm(profile, easel.DigitalSequenceBlock(_AMINO, sequences))
            hits += [_described(hit, piece, self.length) for hit in found.reported]
        return hits


def match_scores(profile: "plan7.Profile[easel.AA]") -> NDArray[np.float32]:
    """Return the log-odds in nats of each of `SYMBOLS` at each position, shape (27, length)."""
    return np.array(profile.emission_scores)[: len(SYMBOLS), 2 : 2 * profile.M + 2 : 2]


def scan(
    seeds: Sequence[Sequence[str]],
    database: SequenceDatabase,
    *,
    prefilter: float,
    most: int,
    threads: int,
    advance: Callable[[int], object],
) -> list[list[Hit]]:
    """Return up to `most` reported hits of each seed's model, best first, from one pass."""
    found: list[list[Hit]] = [[] for _ in seeds]
    parts = min(math.ceil(threads / len(seeds)), _MOST_PARTS)
    running: deque[tuple[list[Hit], int, Future[list[Hit]]]] = deque()

    def collect() -> None:
        hits, length, task = running.popleft()
        hits += task.result()
        if len(hits) > 2 * most:
            hits[:] = _best(hits, most)
        count = min(len(hits), most)
        require_memory(hit_bytes(count, length), f"{count:,} hits of {length:,} residues")

    pool, seen = ThreadPoolExecutor(threads), 0
    try:
        models = list(pool.map(partial(Model, prefilter=prefilter), seeds))
        for piece in database.pieces():
            # The database is at least this large, so no hit that counts in the end is lost.
            seen += len(piece)
            for (model, hits), part in product(zip(models, found, strict=True), range(parts)):
                task = pool.submit(model.search, piece, REPORTED / seen, part, parts)
                running.append((hits, model.length, task))
                if len(running) > 4 * threads:
                    collect()
            advance(len(piece))
        while running:
            collect()
    finally:
        pool.shutdown(cancel_futures=True)
    return [_best((hit for hit in hits if hit.pvalue * seen <= REPORTED), most) for hits in found]


def included(hits: Sequence[Hit], evalue: float, database_size: int) -> list[tuple[str, str]]:
    """Return the name and row of each domain that jackhmmer would include, given all `hits`."""
    return [
        (hit.name, domain.row)
        for hit in hits
        if hit.pvalue * database_size <= evalue
        for domain in hit.domains
        if domain.pvalue * len(hits) <= evalue
    ]


def _best(hits: Iterable[Hit], most: int) -> list[Hit]:
    return sorted(hits, key=lambda hit: (-hit.score, hit.name))[:most]


def _described(hit: plan7.Hit, piece: Piece, length: int) -> Hit:
    record = int(hit.name)
    sequence, domains = piece.sequence(record), []
    for domain in hit.domains:
        match = domain.alignment
        start, stop = match.hmm_from - 1, match.hmm_to
        first = max(match.target_from - 1 - start - _FLANK, 0)
        segment = sequence[first : match.target_to + length - stop + _FLANK]
        row = padded(match.target_sequence, start, stop, length)
        domains.append(Domain(domain.pvalue, row, segment))
    return Hit(hit.pvalue, hit.score, piece.name(record), domains)


def _thresholds(profile: "plan7.OptimizedProfile[easel.AA]", pvalue: float) -> NDArray[np.uint8]:
    """Return, by sequence length, the least segment score that can pass HMMER's MSV filter.

    That filter (Eddy, 2011) charges for entering and leaving the profile and for the flanks, and
    compares the score with a Gumbel distribution. A segment that repays the cost of a visit could
    be chained to others, so it always passes here.
    """
    if pvalue >= 1:
        return np.zeros(LONGEST + 1, np.uint8)
    location, slope = profile.evalue_parameters.as_vector()[:2]
    bits = location - math.log(-math.log1p(-pvalue)) / slope
    flank, null = _length_costs()
    visit = profile.tbm + profile.tec + flank
    alone = np.ceil(visit + flank + null + 3 * bits - 0.01)
    thresholds: NDArray[np.float64] = np.minimum(alone, visit + 1).clip(0, HIGHEST)
    return thresholds.astype(np.uint8)


@cache
def _length_costs() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return by length the cost of leaving a flank, and that of all flanks over the null model."""
    lengths = np.maximum(np.arange(LONGEST + 1), 1)
    null = lengths * np.log(lengths / (lengths + 1)) - np.log(lengths + 1)
    return np.round(_PER_NAT * np.log((lengths + 3) / 3)), _PER_NAT * (3 + null)
