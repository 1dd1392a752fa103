"""The rules that end a search."""

from protcontact.alignment import Alignment
from protcontact.search.drift import count_strangers
from protcontact.search.result import Ending, SearchResult, Stage
from protcontact.search.rows import stacked

# Fewer strangers than this neither harm an alignment nor show a trend.
_FEWEST_STRANGERS = 5
# A round that adds few rows, or swaps some for others, is judged against this share of all.
_SMALLEST_GROWTH = 0.2


class Course:
    """One query's search while it runs: takes each stage, and decides whether to go on.

    A query with more rows than its own is the first stage, so the result is never shallower.
    """

    def __init__(self, query: Alignment, drift_limit: float | None) -> None:
        self.query = query
        self.stages: list[Stage] = []
        self.ending: Ending = "finished"
        self._drift_limit = drift_limit
        self._best = Stage("query", query)
        if query.depth > 1:
            self.add("given", query)

    @property
    def alignment(self) -> Alignment:
        """The deepest alignment so far that did not drift."""
        return self._best.alignment

    @property
    def sequence(self) -> Alignment:
        """The query's own row."""
        return stacked(self.query, (), ())

    def note(self, stage: Stage) -> None:
        """Record a stage that only gathers sequences for a later one, and is never the result."""
        self.stages.append(stage)

    def add(self, name: str, alignment: Alignment, *, enough: float | None = None) -> bool:
        """Record a stage, and say whether another is worth running.

        `enough` is the Meff, in query lengths, at which none is.
        """
        strangers = count_strangers(alignment)
        stage = Stage(name, alignment, strangers, self._drifts(alignment.depth, strangers))
        before = self.alignment
        self.stages.append(stage)
        if not stage.drifted and stage.depth >= before.depth:
            self._best = stage

        wanted = None if enough is None else enough * alignment.length
        if stage.drifted:
            self.ending = "drifted"
        elif self.alignment.depth == 1:
            self.ending = "found nothing"
        elif stage.depth <= before.depth and set(alignment.names[1:]) <= set(before.names):
            self.ending = "converged"
        elif wanted is not None and stage.depth >= wanted and stage.meff >= wanted:
            self.ending = "deep enough"
        else:
            self.ending = "finished"
        return self.ending == "finished"

    def result(self) -> SearchResult:
        """Return what has been found."""
        return SearchResult(self.alignment, tuple(self.stages), self.ending)

    def _drifts(self, depth: int, strangers: int) -> bool:
        if self._drift_limit is None or not self.stages:
            return False
        growth = max(depth - self._best.depth, _SMALLEST_GROWTH * depth)
        gained = strangers - self._best.strangers
        return gained >= _FEWEST_STRANGERS and gained > self._drift_limit * growth
