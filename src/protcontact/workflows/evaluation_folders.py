"""Scoring a folder of prediction files against a folder of native structures."""

import re
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from attrs import frozen

from protcontact.alignment import Alignment
from protcontact.contact_map import ContactMap
from protcontact.errors import InputError, ProtContactError
from protcontact.files import FilePath
from protcontact.formats.domain_table import read_domains
from protcontact.formats.proteins import read_proteins
from protcontact.formats.streams import suffix_of
from protcontact.kernels.ranking import Count, Separation
from protcontact.metrics.contacts import Rounding
from protcontact.structure import Structure
from protcontact.workflows.evaluation import (
    SEPARATIONS,
    TOPS,
    Domains,
    EvaluationCase,
    EvaluationWarning,
    evaluate,
)
from protcontact.workflows.evaluation_results import Evaluation
from protcontact.workflows.names import (
    NO_CONTACT_SUFFIXES,
    ROW_SUFFIXES,
    STRUCTURE_SUFFIXES,
    first_word,
    stem_of,
)

# These may lie beside an alignment, with contacts or the sequence alone.
_ALIGNMENTS = ROW_SUFFIXES - {".psicov", ".seq", ".faa"}
_BY_PRODUCTS = {".png", ".pdf", ".svg", ".log", ".json", ".pml", ".cst", ".ss2", ".solv"}
_DOMAIN_OF_TARGET = re.compile(r"-D\d+$")


def evaluate_folder(
    predictions: FilePath,
    natives: FilePath,
    *,
    pattern: str = "*",
    domains: FilePath | Mapping[str, Domains] | None = None,
    alignments: FilePath | None = None,
    sequences: FilePath | Mapping[str, str] | None = None,
    meff: Mapping[str, float] | None = None,
    chains: Mapping[str, str] | None = None,
    tops: Count | Sequence[Count] = TOPS,
    separations: str | int | Sequence[Separation] = SEPARATIONS,
    rounding: Rounding = "nearest",
    progress: bool = True,
) -> Evaluation:
    """Score the prediction for every native structure in a folder.

    The natives make the set: ``T1027.pdb.gz`` is the target ``T1027``, and its prediction is the
    file whose name starts with ``T1027.``. A native ``T1027-D1.pdb`` without files or entries of
    its own takes those of ``T1027``.

    Parameters
    ----------
    predictions : path
        A folder of files in any format that `ContactMap.read` knows.
    natives : path
        A folder of ``.pdb``, ``.ent``, ``.cif`` or ``.mmcif`` files, plain or compressed.
    pattern : str
        Which files of `predictions` to consider, such as ``"*.rr"``.
    domains : path or mapping, optional
        A TSV file with the columns ``target``, ``domain`` and ``residues`` (``8-18,34-81``), or
        ``{target: {domain: residue numbers}}``. A target that it lacks is scored whole.
    alignments : path, optional
        A folder of alignments, named like the predictions, that give sequences and Meff.
    sequences : path or mapping, optional
        The targets: a FASTA file, or sequences by name. Give these or `alignments` if the
        prediction files hold no sequence.
    meff, chains : mapping, optional
        By name: the effective number of sequences, and the chain of a native that has several.
    tops, separations, rounding, progress
        As for `evaluate`.

    Returns
    -------
    Evaluation

    Warns
    -----
    EvaluationWarning
        As `evaluate` does, and if a prediction has no native.

    Examples
    --------
    >>> import tempfile
    >>> atom = "ATOM      1  CA  GLY A{0:4}    {0:8.3f}   0.000   0.000  1.00  0.00           C"
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "T1.pdb").write_text("\\n".join(map(atom.format, range(1, 10))))
    ...     _ = Path(folder, "T1.rr").write_text("1 7 0 8 0.9\\n1 9 0 8 0.8")
    ...     evaluate_folder(folder, folder, separations="short").mean(separation="short")
    0.5
    """
    structures = _natives(natives)
    names = {*structures, *(_DOMAIN_OF_TARGET.sub("", name) for name in structures)}
    others = STRUCTURE_SUFFIXES | NO_CONTACT_SUFFIXES | _BY_PRODUCTS
    files = [path for path in _files(predictions, pattern) if suffix_of(path.name) not in others]
    if not (predicted := _by_name(files, names, "choose with pattern=, such as '*.rr'")):
        raise InputError(
            f"no file in {predictions} is named after a native, as {next(iter(structures))}.rr "
            "would be"
        )
    aligned = [] if alignments is None else _files(alignments, "*", _ALIGNMENTS)
    if sequences is not None and not isinstance(sequences, Mapping):
        sequences = {first_word(name): each for name, each in read_proteins(sequences)}
    if domains is not None and not isinstance(domains, Mapping):
        domains = read_domains(domains)
    inputs = _Inputs(
        structures,
        predicted,
        _by_name(aligned, names, "keep one alignment for each target"),
        sequences or {},
        domains or {},
        meff or {},
        chains or {},
    )
    given = {"domains": domains, "sequences": sequences, "meff": meff, "chains": chains}
    for option, entries in given.items():
        if entries and names.isdisjoint(entries):
            raise InputError(f"{option} has nothing for any native, such as {min(structures)!r}")
    if aligned and not inputs.alignments:
        raise InputError(f"no alignment in {alignments} is named after a native")
    suffixes = {suffix_of(path.name) for path in predicted.values()}
    used = set(predicted.values())
    if spare := [path for path in files if path not in used and suffix_of(path.name) in suffixes]:
        message = f"{len(spare)} prediction(s), such as {spare[0]}, have no native to be scored by"
        warnings.warn(message, EvaluationWarning, stacklevel=2)
    return evaluate(
        inputs, tops=tops, separations=separations, rounding=rounding, progress=progress
    )


@frozen
class _Inputs:
    """What is known of the targets, by name. Iterating reads their files, one target at a time."""

    natives: Mapping[str, Path]
    predictions: Mapping[str, Path]
    alignments: Mapping[str, Path]
    sequences: Mapping[str, str]
    domains: Mapping[str, Domains]
    meff: Mapping[str, float]
    chains: Mapping[str, str]

    def __len__(self) -> int:
        return len(self.natives)

    def __iter__(self) -> Iterator[EvaluationCase]:
        return map(self._case, self.natives)

    def _case(self, name: str) -> EvaluationCase:
        sequence, meff = _entry(self.sequences, name), _entry(self.meff, name)
        predicted, native, cause = None, None, ""
        try:
            if path := _entry(self.alignments, name):
                alignment = Alignment.read(path)
                sequence = sequence or alignment.query
                meff = alignment.meff() if meff is None else meff
            if path := _entry(self.predictions, name):
                predicted = ContactMap.read(path, sequence)
                native = Structure.read(self.natives[name], _entry(self.chains, name))
        except (ProtContactError, OSError) as error:
            cause = str(error)
        domains = self.domains.get(name)
        return EvaluationCase(
            name, predicted, native, domains=domains, meff=meff, sequence=sequence, error=cause
        )


def _entry[Value](entries: Mapping[str, Value], name: str) -> Value | None:
    """Return a native's own entry, or else that of the target whose domain it is."""
    return entries.get(name, entries.get(_DOMAIN_OF_TARGET.sub("", name)))


def _files(folder: FilePath, pattern: str, suffixes: Collection[str] = ()) -> list[Path]:
    """Return the visible files, with one of `suffixes` if there are any. Broken links count."""
    if not Path(folder).is_dir():
        raise InputError(f"{folder} is not a folder")
    if not pattern or Path(pattern).is_absolute():
        raise InputError(f"pattern must be such as '*.rr', not {pattern!r}")
    paths = (path for path in Path(folder).glob(pattern) if not path.name.startswith("."))
    files = sorted(
        path
        for path in paths
        if not path.is_dir() and (not suffixes or suffix_of(path.name) in suffixes)
    )
    if suffixes and not files:
        raise InputError(f"{folder} has no file that ends in {', '.join(sorted(suffixes))}")
    return files


def _natives(folder: FilePath) -> dict[str, Path]:
    files = _files(folder, "*", STRUCTURE_SUFFIXES)
    return _by_name(files, set(map(stem_of, files)), "keep one native for each target")


def _by_name(files: list[Path], names: Collection[str], advice: str) -> dict[str, Path]:
    """Give each file to the longest of `names` that its own name starts with, up to a dot."""
    found: dict[str, Path] = {}
    for path in files:
        name = path.name
        while name and name not in names:
            name = name.rpartition(".")[0]
        if name and found.setdefault(name, path) != path:
            raise InputError(f"both {found[name]} and {path.name} are for {name}; {advice}")
    return found
