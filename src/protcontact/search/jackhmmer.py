"""The embedded search: jackhmmer's rounds, with every query sharing each pass."""

from collections.abc import Iterable, Sequence

from protcontact.kernels.runtime import thread_count
from protcontact.memory import available_memory
from protcontact.search import hmmer
from protcontact.search.course import Course
from protcontact.search.database import SequenceDatabase
from protcontact.search.progress import progress_bar
from protcontact.search.rows import stacked
from protcontact.search.settings import Jackhmmer
from protcontact.search.sizes import aligning_bytes


def search(
    courses: Sequence[Course], database: SequenceDatabase, method: Jackhmmer, *, progress: bool
) -> list[list[hmmer.Hit]]:
    """Run each course to its end, and return the reported hits behind its alignment."""
    kept: dict[Course, list[hmmer.Hit]] = {course: [] for course in courses}
    seeds = {course: [course.query.query, *course.query.sequences[1:]] for course in courses}
    for number in range(1, method.rounds + 1):
        if not seeds:
            break
        total = database.count() if number > 1 else None
        with progress_bar(f"round {number}", total, "sequences", shown=progress) as bar:
            found = hmmer.scan(
                list(seeds.values()),
                database,
                prefilter=method.prefilter,
                most=method.max_depth,
                threads=_threads(seeds, method),
                advance=bar.update,
            )
        for course, hits in zip(list(seeds), found, strict=True):
            matches = hmmer.included(hits, method.evalue, database.count())[: method.max_depth - 1]
            rows = [row for _, row in matches]
            alignment = stacked(course.query, (name for name, _ in matches), rows)
            program = "jackhmmer" if course.query.depth == 1 else "hmmsearch"
            if course.add(f"{program} {number}", alignment, enough=method.enough):
                seeds[course] = [course.query.query, *rows]
            else:
                del seeds[course]
            if course.ending != "drifted":
                kept[course] = hits
    return list(kept.values())


def _threads(courses: Iterable[Course], method: Jackhmmer) -> int:
    """Return the threads that were asked for, or fewer if they could not all align at once."""
    fitting = available_memory() // aligning_bytes(max(each.query.length for each in courses))
    return max(1, min(method.threads or thread_count(), fitting))
