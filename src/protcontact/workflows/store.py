"""Reading what a batch has stored."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from protcontact.contact_map import ContactMap
from protcontact.errors import FormatError, InputError, ProtContactError
from protcontact.files import FilePath
from protcontact.formats.batch_entries import Entry, unpacked
from protcontact.formats.batch_file import BatchFile
from protcontact.formats.residue_scores import ScoredProtein, write_scores
from protcontact.formats.streams import Destination
from protcontact.memory import require_memory
from protcontact.morf.regions import SHORTEST_MORF, region_mask
from protcontact.workflows.names import file_name


class UnknownTargetError(ProtContactError, KeyError):
    """A store has no result of that name.

    Examples
    --------
    >>> import tempfile
    >>> import protcontact as pc
    >>> model = pc.MoRFPredictor.pretrained()
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     store = pc.predict_batch(model, {"p53": "MEEPQSD"}, f"{folder}/all.h5").store
    ...     store["p63"]
    Traceback (most recent call last):
    protcontact.workflows.store.UnknownTargetError: ...
    """

    def __str__(self) -> str:
        return str(self.args[0])


class ResultStore(Mapping[str, Any]):
    """The results that `predict_batch` stored, by name, each read when it is asked for.

    A value is what the model's `predict` gives: a `ContactMap`, or an array of MoRF scores. Names
    are sorted. The file is not held open, and may be read while a batch adds to it.

    Parameters
    ----------
    path : path

    Attributes
    ----------
    path : Path
    settings : dict
        ``kind`` (``"contacts"`` or ``"morf"``), ``model`` (a checksum of its weights),
        ``architecture``, ``distances`` or ``threshold``, and the ``protcontact`` version.

    Examples
    --------
    >>> import tempfile
    >>> from protcontact import MoRFPredictor
    >>> from protcontact.workflows.batch import predict_batch
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = predict_batch(MoRFPredictor.pretrained(), {"p53": "MEEPQSD"}, f"{folder}/all.h5")
    ...     {name: scores.shape for name, scores in ResultStore(f"{folder}/all.h5").items()}
    {'p53': (7,)}
    """

    def __init__(self, path: FilePath) -> None:
        self._file = BatchFile(path)
        self.path, self.settings = self._file.path, self._file.settings()

    def __repr__(self) -> str:
        counts = f"results={len(self)}, failures={len(self.failures)}"
        return f"ResultStore({self.path.name!r}, {self.settings['kind']}, {counts})"

    def __len__(self) -> int:
        return len(self._file.names())

    def __iter__(self) -> Iterator[str]:
        return iter(self._file.names())

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name != "" and self._file.origin(name) is not None

    def __getitem__(self, name: str) -> Any:
        entry = self._entry(name)
        return self._contacts(name, entry) if self.settings["kind"] == "contacts" else entry.scores

    @property
    def failures(self) -> dict[str, str]:
        """Why each target without a result has none.

        Examples
        --------
        >>> import tempfile
        >>> import protcontact as pc
        >>> model = pc.MoRFPredictor.pretrained()
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     store = pc.predict_batch(model, {"empty": ""}, f"{folder}/all.h5").store
        ...     list(store.failures)
        ['empty']
        """
        return self._file.failures()

    def sequence(self, name: str) -> str:
        """Return the sequence that a result is for.

        Examples
        --------
        >>> import tempfile
        >>> import protcontact as pc
        >>> model = pc.MoRFPredictor.pretrained()
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     store = pc.predict_batch(model, {"p53": "MEEPQSD"}, f"{folder}/all.h5").store
        ...     store.sequence("p53")
        'MEEPQSD'
        """
        return self._entry(name).sequence

    def write_contacts(
        self,
        folder: FilePath,
        *,
        names: Iterable[str] | None = None,
        suffix: str = ".rr",
        **options: Any,
    ) -> None:
        """Write each map to a file named after its target, in a folder that is made if need be.

        Parameters
        ----------
        folder : path
        names : iterable of str, optional
            By default all.
        suffix : str
            It chooses the format and the compression, as in ``".con"`` or ``".rr.gz"``.
        **options
            Those of `ContactMap.write`, but for `target`.

        Examples
        --------
        >>> rows = ["ACDEFG", "WWWWWW", "KKKKKK", "PPPPPP", "LLLLLL", "SSSSSS"]
        >>> import tempfile
        >>> import protcontact as pc
        >>> inputs = {"T1": pc.Alignment.from_sequences(rows)}
        >>> model = pc.ContactModel.pretrained()
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     store = pc.predict_batch(model, inputs, f"{folder}/all.h5").store
        ...     _ = store.write_contacts(f"{folder}/maps")
        ...     [path.name for path in Path(folder, "maps").iterdir()]
        ['T1.rr']
        """
        self._require("contacts")
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name in self if names is None else names:
            if (path := Path(folder, file_name(name, suffix))).resolve() == self.path:
                raise InputError(f"writing {path} would overwrite the store")
            self[name].write(path, target=name, **options)

    def write_scores(
        self,
        destination: Destination,
        *,
        names: Iterable[str] | None = None,
        format: str | None = None,
        threshold: float | None = None,
        min_length: int = SHORTEST_MORF,
    ) -> None:
        """Write the MoRF scores of `names`, or of all, as one table.

        The other options are those of `MoRFPredictor.write`.

        Examples
        --------
        >>> import tempfile
        >>> import protcontact as pc
        >>> model = pc.MoRFPredictor.pretrained()
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     store = pc.predict_batch(model, {"p53": "MEEPQSD"}, f"{folder}/all.h5").store
        ...     store.write_scores(f"{folder}/morfs.tsv")
        ...     Path(folder, "morfs.tsv").read_text().split()[:5]
        ['id', 'position', 'residue', 'score', 'morf']
        """
        self._require("morf")
        if isinstance(destination, str | Path) and Path(destination).resolve() == self.path:
            raise InputError(f"writing {destination} would overwrite the store")
        least = self.settings["threshold"] if threshold is None else threshold

        def scored(name: str) -> ScoredProtein:
            sequence, positions, scores, *_ = self._entry(name)
            calls = region_mask(scores, least, min_length)
            return ScoredProtein(name, sequence, positions, scores, calls)

        write_scores(map(scored, self if names is None else names), destination, format)

    def _entry(self, name: str) -> Entry:
        if name and isinstance(name, str) and (entry := self._file.entry(name)) is not None:
            return entry
        reason = f": {failure}" if (failure := self.failures.get(name)) else ""
        raise UnknownTargetError(f"{self.path.name} has no result for {name!r}{reason}")

    def _contacts(self, name: str, entry: Entry) -> ContactMap:
        length, bytes_a_pair = len(entry.positions), 24 if entry.distances is None else 130
        require_memory(bytes_a_pair * length**2, f"the stored map of {length:,} residues")
        try:
            matrix, sequence, positions, distances, confidence = unpacked(entry)
            return ContactMap(
                matrix, sequence, positions=positions, distances=distances, confidence=confidence
            )
        except ValueError as error:
            raise FormatError(str(self.path), f"{name!r} is damaged ({error})") from error

    def _require(self, kind: str) -> None:
        if (found := self.settings["kind"]) != kind:
            raise InputError(f"{self.path.name} holds {found} results, not {kind} results")
