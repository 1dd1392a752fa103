"""DeepMetaPSICOV's alignment generation (Kandathil et al., 2019)."""

from collections.abc import Sequence

import attrs

from protcontact.search import hhsuite, jackhmmer, mafft, mmseqs
from protcontact.search.course import Course
from protcontact.search.database import SequenceDatabase
from protcontact.search.hmmer import Hit
from protcontact.search.programs import Workspace
from protcontact.search.progress import progress_bar
from protcontact.search.settings import DeepMetaPSICOV, Jackhmmer

# MAFFT takes a tenth of a second to start, and adds little to the pairwise rows of small clusters.
_MOST_MAFFT_RUNS = 30
_FEWEST_FOR_MAFFT = 3


def prepare(space: Workspace, method: DeepMetaPSICOV) -> list[str]:
    """Fail now, not hours in, if a program is missing; return the first search's databases."""
    mmseqs.MMSEQS.locate()
    mafft.MAFFT.locate()
    hhsuite.locate_cstranslate()
    return hhsuite.link_databases(space, [method.hhblits_database.expanduser()])


def deepen(
    space: Workspace,
    courses: Sequence[Course],
    database: SequenceDatabase,
    method: DeepMetaPSICOV,
    *,
    progress: bool,
) -> None:
    """Run the stages after the first HHblits search, for the queries that need them."""
    going = _too_shallow(courses, method)
    for repeat in range(1 + method.hmmsearch_rounds):
        trawls = [Course(c.alignment if repeat else c.sequence, method.drift_limit) for c in going]
        trawl_method = Jackhmmer(
            rounds=1 if repeat else method.rounds,
            evalue=method.evalue,
            max_depth=method.max_depth,
            threads=method.threads,
            enough=None,
        )
        found = jackhmmer.search(trawls, database, trawl_method, progress=progress)
        grown = []
        with progress_bar("clusters", len(going), "queries", shown=progress) as bar:
            for course, trawl, hits in zip(going, trawls, found, strict=True):
                depth = course.alignment.depth
                for stage in trawl.stages[bool(repeat) :]:
                    course.note(
                        attrs.evolve(stage, name=f"hmmsearch {repeat}") if repeat else stage
                    )
                if hits:
                    title = "clusters" + f" {repeat + 1}" * bool(repeat)
                    _search_clusters(space, course, hits, database.count(), method, title)
                if course.alignment.depth > depth and course.ending != "drifted":
                    grown.append(course)
                bar.update()
        going = _too_shallow(grown, method)


def _too_shallow(courses: Sequence[Course], method: DeepMetaPSICOV) -> list[Course]:
    shallow = []
    for course in courses:
        if course.alignment.depth < method.enough_rows * course.query.length:
            shallow.append(course)
        elif course.ending != "drifted":
            course.ending = "deep enough"
    return shallow


def _search_clusters(
    space: Workspace,
    course: Course,
    hits: Sequence[Hit],
    database_size: int,
    method: DeepMetaPSICOV,
    title: str,
) -> None:
    """Search a database of the hits' aligned clusters and the alignment so far."""
    name_of = {domain.segment: hit.name for hit in reversed(hits) for domain in hit.domains}
    entries = [list(zip(course.alignment.names, course.alignment.sequences, strict=True))]
    with space.discarding("cluster*"):
        for cluster in _aligned_clusters(space, sorted(name_of)):
            entries.append([(name_of[segment], row) for segment, row in cluster.items()])
        size = hhsuite.write_database(space, "clusters", entries)
        # The entries were picked from the whole database, so chance hits are as common as there.
        evalue = method.evalue * min(size / database_size, 1)
        last = attrs.evolve(method, evalue=evalue)
        hhsuite.search(space, course, ["clusters"], last, title=f"{title}, hhblits")


def _aligned_clusters(space: Workspace, segments: Sequence[str]) -> list[dict[str, str]]:
    """Return each cluster's segments with their A3M rows."""
    found = sorted(mmseqs.cluster(space, segments), key=len, reverse=True)
    clusters = [{segments[member]: row for member, row in members} for members in found]
    large = [each for each in clusters[:_MOST_MAFFT_RUNS] if len(each) >= _FEWEST_FOR_MAFFT]
    for cluster, rows in zip(large, mafft.align(space, [*map(list, large)]), strict=True):
        cluster.update(zip(list(cluster), rows, strict=True))
    return clusters
