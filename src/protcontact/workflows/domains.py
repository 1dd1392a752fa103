"""From a sequence and a database, or an alignment, to contacts, with domain parsing."""

import io
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Literal

import attrs
import numpy as np

from protcontact import search
from protcontact.alignment import Alignment
from protcontact.contact_map import ContactMap
from protcontact.errors import InputError
from protcontact.formats.positions import format_positions
from protcontact.formats.proteins import Protein
from protcontact.formats.streams import Source
from protcontact.memory import require_memory
from protcontact.search.queries import Query, as_alignment
from protcontact.workflows.pasting import paste
from protcontact.workflows.regions import (
    Boundary,
    given_regions,
    sparse_regions,
    untemplated_regions,
)

if TYPE_CHECKING:
    from protcontact.contacts.model import ContactModel

Origin = Literal["gaps", "templates", "given"]

# A sparse region with no homologue to speak of has nothing more to tell by itself.
_LEAST_MEFF = 2


@attrs.frozen(repr=False, eq=False)
class Domain:
    """A region that was predicted by itself. Iterating gives its residue numbers.

    Attributes
    ----------
    origin : {"gaps", "templates", "given"}
        What marked it out.
    alignment : Alignment
        Its columns of the target's alignment, and what a search for it added.
    contacts : ContactMap
        Its own prediction.
    weight : float
        The share of that prediction in the target's.

    Examples
    --------
    >>> part = Alignment.from_sequences(["ACDE"]).columns(slice(2, 4))
    >>> Domain("given", part, ContactMap(np.eye(2), "DE", positions=[3, 4]), 1.0)
    Domain('3-4', origin='given', depth=1, weight=1.00)
    """

    origin: Origin
    alignment: Alignment
    contacts: ContactMap
    weight: float

    def __iter__(self) -> Iterator[int]:
        return map(int, self.alignment.positions)

    def __repr__(self) -> str:
        return (
            f"Domain({format_positions(self.alignment.positions)!r}, origin={self.origin!r}, "
            f"depth={self.alignment.depth}, weight={self.weight:.2f})"
        )


@attrs.frozen(eq=False)
class Prediction:
    """What `predict_contacts` found.

    Attributes
    ----------
    contacts : ContactMap
        Of the whole target, with its domains pasted in.
    alignment : Alignment
        Of the whole target.
    domains : tuple of Domain
        The regions that were predicted again, in the order of the sequence.

    Examples
    --------
    >>> Prediction(ContactMap(np.eye(4), "ACDE"), Alignment.from_sequences(["ACDE"])).domains
    ()
    """

    contacts: ContactMap
    alignment: Alignment
    domains: tuple[Domain, ...] = ()


def predict_contacts(
    target: Query,
    database: search.Database | None = None,
    *,
    model: "ContactModel | None" = None,
    method: search.Method | None = None,
    domains: Literal["gaps"] | Iterable[Boundary] | Mapping[str, Boundary] | None = "gaps",
    hhr: Source | None = None,
    templates: search.Database | None = None,
    whole: bool = True,
    progress: bool = True,
) -> Prediction:
    """Search for homologues, predict contacts, and predict neglected domains again by themselves.

    Parameters
    ----------
    target : str, Protein or Alignment
        A sequence, never a path. An alignment with homologues is taken as it is.
    database : path, list of paths or SequenceDatabase, optional
        Searched for a sequence and for each domain. Without it, domains are only sliced.
    model : ContactModel, optional
        By default ``ContactModel.pretrained()``.
    method : optional
        As for `search.homologues`.
    domains : "gaps", list or None
        ``"gaps"`` takes the `sparse_regions` of the alignment. A list gives your own, each as
        ``"1-95,120-150"``, ``(1, 95)`` or ``range(1, 96)``.
    hhr : path or stream, optional
        A report of template hits, whose `untemplated_regions` are domains too.
    templates : path, optional
        Or an HH-suite database of templates, such as PDB70, to search for that report.
    whole : bool
        False predicts only your `domains` and leaves other pairs NaN, for very long targets.
    progress : bool

    Returns
    -------
    Prediction

    Examples
    --------
    >>> alignment = Alignment.from_sequences(["MKVLAG", "SRILGA", "TEFIDS", "AQYCNT", "GHWMPC"])
    >>> predict_contacts(alignment, domains=["2-6"]).domains
    (Domain('2-6', origin='given', depth=5, weight=1.00),)
    """
    alignment = as_alignment(target)
    by_gaps = isinstance(domains, str) and domains == "gaps"
    regions: list[tuple[Origin, Iterable[int]]] = []
    if domains is not None and not by_gaps:
        regions += [("given", region) for region in given_regions(domains, alignment)]
    if not whole and not regions:
        raise InputError("whole=False predicts only your own domains; list them in domains=")
    if hhr is not None and templates is not None:
        raise InputError("give either hhr=, a report, or templates=, a database to search")
    if method is not None and database is None:
        raise InputError("method= says how to search, so it needs a database")
    if hhr is not None:
        regions += [("templates", region) for region in untemplated_regions(hhr, alignment)]
    model = _checked_model(model)
    if whole:  # before a search, which can take hours
        model.require_room(alignment)

    if database is not None and alignment.depth == 1:
        alignment = search.homologues(alignment, database, method=method, progress=progress)
    if templates is not None:
        report = io.StringIO(search.template_hits(alignment, templates))
        regions += [("templates", region) for region in untemplated_regions(report, alignment)]
    if by_gaps:
        regions += [("gaps", region) for region in sparse_regions(alignment)]

    contacts = model.predict(alignment) if whole else None
    slices = _slices(alignment, regions, whole)
    deepened = _searched([part for _, part in slices], database, method, progress)
    parsed = [
        Domain(origin, deep, model.predict(deep), _weight(origin, part, deep))
        for (origin, part), deep in zip(slices, deepened, strict=True)
        if origin != "gaps" or deep.meff(identity=0.8) >= _LEAST_MEFF
    ]
    if contacts is None:
        contacts = _unknown(alignment, parsed[0].contacts)
    for domain in sorted(parsed, key=lambda domain: -domain.alignment.length):
        contacts = paste(contacts, domain.contacts, weight=domain.weight)
    return Prediction(contacts, alignment, tuple(sorted(parsed, key=min)))


def _checked_model(model: "ContactModel | None") -> "ContactModel":
    from protcontact.contacts.model import ContactModel

    if not isinstance(model, ContactModel | None):
        raise InputError(f"model must be such as ContactModel.pretrained('msa'), not {model!r:.60}")
    return model or ContactModel.pretrained()


def _slices(
    alignment: Alignment, regions: list[tuple[Origin, Iterable[int]]], whole: bool
) -> list[tuple[Origin, Alignment]]:
    """Return the columns of each region that is not already being predicted."""
    seen = {alignment.positions.tobytes()} if whole else set()
    slices = []
    for origin, region in regions:
        part = alignment.columns(residues=region)
        if part.positions.tobytes() not in seen:
            seen.add(part.positions.tobytes())
            slices.append((origin, part))
    return slices


def _searched(
    parts: list[Alignment],
    database: search.Database | None,
    method: search.Method | None,
    progress: bool,
) -> list[Alignment]:
    if database is None or not parts:
        return parts
    # From the sequence alone, since the few rows that reach into a region are often misaligned.
    queries = [
        Protein(f"residues {format_positions(part.positions)}", part.query) for part in parts
    ]
    results = search.run_many(queries, database, method=method, progress=progress)
    return [part.merge(result.alignment) for part, result in zip(parts, results, strict=True)]


def _weight(origin: Origin, before: Alignment, after: Alignment) -> float:
    # A sparse region may be only part of a domain, which loses by being cut out. So it replaces
    # the whole's scores only as far as a search has taught it more.
    return after.meff() / (before.meff() + after.meff()) if origin == "gaps" else 1.0


def _unknown(alignment: Alignment, like: ContactMap) -> ContactMap:
    """Return a map of NaN that has distances and a confidence if `like` has."""
    require_memory(200 * alignment.length**2, f"a map of {alignment.length:,} residues")
    shape, unknown = (alignment.length, alignment.length), np.float32("nan")
    bins = None if like.distances is None else np.full((*shape, like.distances.shape[2]), unknown)
    return ContactMap(
        np.full(shape, unknown),
        alignment.query,
        positions=alignment.positions,
        distances=bins,
        confidence=like.confidence,
    )
