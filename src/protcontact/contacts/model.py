"""The contact predictor that users call."""

from collections.abc import Hashable, Iterable, Iterator
from operator import length_hint
from pathlib import Path
from typing import Any

from torch import nn

from protcontact.contact_map import ContactMap
from protcontact.contacts.distance_engine import DistanceEngine
from protcontact.contacts.dmp.checkpoints import is_authors, read_authors
from protcontact.contacts.dmp.engine import DMPEngine
from protcontact.contacts.dmp.settings import DMPArchitecture, DMPTraining
from protcontact.contacts.engine import History, Lesson
from protcontact.contacts.settings import Architecture, Training
from protcontact.contacts.targets import Target, paired, single_chain
from protcontact.errors import InputError
from protcontact.files import FilePath
from protcontact.formats.arrays import one_each
from protcontact.learning.devices import Device, choose_device, ordinary_torch
from protcontact.learning.lanes import in_order
from protcontact.learning.predictors import fitted, restoring
from protcontact.learning.sharing import contact_bytes
from protcontact.learning.weights import bundled_weights, load_weights, save_weights
from protcontact.structure import Structure

Engine = DistanceEngine | DMPEngine

_KIND = "contact model"
_BUNDLED = Path(__file__).parent / "weights"


class ContactModel:
    """A network that predicts contacts and distances from an alignment or a sequence.

    Use `pretrained` or `load` for a trained one. The constructor makes one to `fit` from scratch.

    Parameters
    ----------
    architecture : Architecture or DMPArchitecture, optional
    device : str or torch.device, optional
        By default a CUDA GPU if there is one.

    Attributes
    ----------
    history : list of dict
        From the last `fit`: step, mean loss and validation precision, ten times in the run; or for
        DeepMetaPSICOV the network, step, mean loss and validation MCC of each epoch.

    Examples
    --------
    >>> from protcontact import Alignment
    >>> alignment = Alignment.from_sequences(["MKVLA", "SRILG", "TEFID", "AQYCN", "GHWMP"])
    >>> ContactModel.pretrained().predict(alignment)
    ContactMap(length=5, sequence='MKVLA', with distances)
    """

    def __init__(
        self, architecture: Architecture | DMPArchitecture | None = None, *, device: Device = None
    ) -> None:
        self.architecture = architecture or Architecture()
        self.device = choose_device(device)
        self.history: History = []
        self._engine: Engine | None = None

    def __repr__(self) -> str:
        if self._engine is None:
            return "ContactModel(not fitted)"
        weights = sum(parameter.numel() for parameter in self.network.parameters())
        return f"ContactModel({weights:,} weights, device={str(self.device)!r})"

    @classmethod
    def pretrained(
        cls, name: str = "msa", *, device: Device = None, language_model: FilePath | None = None
    ) -> "ContactModel":
        """Load a model that comes with the package.

        Parameters
        ----------
        name : {"msa", "esm", "dmp"}
            ``"msa"`` needs nothing else. ``"esm"`` is the most precise, above all with few
            homologues, and needs the ``esm`` extra and ESM-2 (2.6 GB). ``"dmp"`` is DeepMetaPSICOV.
        device : str or torch.device, optional
            By default a CUDA GPU if there is one.
        language_model : path, optional
            For ``"esm"``: a folder that holds facebook/esm2_t33_650M_UR50D. By default it is
            fetched from Hugging Face, once.

        Raises
        ------
        LanguageModelError
            With what to install or fetch.

        Examples
        --------
        >>> ContactModel.pretrained(device="cpu").device.type
        'cpu'
        """
        weights = bundled_weights(_BUNDLED, name)
        return cls.load(weights, device=device, language_model=language_model)

    @classmethod
    def load(
        cls, path: FilePath, *, device: Device = None, language_model: FilePath | None = None
    ) -> "ContactModel":
        """Load a file that `save` wrote, or the checkpoints of DeepMetaPSICOV's authors.

        Only numbers and text are read, so no code runs.

        Parameters
        ----------
        path
            Our file, one ``DMP_model*.pt``, or a folder of those, whose predictions are averaged.
        device, language_model
            As for `pretrained`.

        Examples
        --------
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     ContactModel.pretrained().save(f"{folder}/mine.safetensors")
        ...     model = ContactModel.load(f"{folder}/mine.safetensors", device="cpu")
        >>> model.device.type
        'cpu'
        """
        model = cls(device=device)
        authors = is_authors(Path(path))
        tensors, configuration = ({}, {}) if authors else load_weights(path, _KIND)
        if language_model is not None and "language_model" not in configuration:
            raise InputError(f"the model {Path(path).stem!r} uses no language model")
        if authors:
            networks = [network.to(model.device) for network in read_authors(Path(path))]
            return model._with(DMPEngine(DMPArchitecture(networks=len(networks)), networks))
        with restoring(path):
            model.history = list(configuration["history"])
            if "dmp" in configuration:
                return model._with(DMPEngine.restore(tensors, configuration, model.device))
            return model._with(
                DistanceEngine.restore(tensors, configuration, model.device, language_model)
            )

    def save(self, path: FilePath) -> None:
        """Write the weights and their configuration as safetensors, whole or not at all.

        Examples
        --------
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     ContactModel.pretrained().save(f"{folder}/mine.safetensors")
        ...     ContactModel.load(f"{folder}/mine.safetensors").architecture.blocks
        16
        """
        tensors, configuration = self._fitted.stored()
        halved = {name: tensor.half() for name, tensor in tensors.items()}
        save_weights(path, _KIND, halved, {**configuration, "history": self.history})

    @property
    def network(self) -> nn.Module:
        """The network in float32, as a plain module whose arguments `inputs` gives.

        `predict` runs a copy of its own, which changes to this module do not reach.

        Examples
        --------
        >>> next(ContactModel.pretrained().network.parameters()).dtype
        torch.float32
        """
        return self._fitted.network

    def inputs(self, target: Target) -> tuple[Any, ...]:
        """Return the arguments for one call of `network`.

        Examples
        --------
        >>> model = ContactModel.pretrained()
        >>> logits = model.network(*model.inputs("MKVLA"))
        >>> logits.shape, logits.requires_grad
        (torch.Size([1, 5, 5, 22]), True)
        """
        return self._fitted.inputs(single_chain(target))

    def with_language_model(self, source: FilePath) -> "ContactModel":
        """Return a copy that also reads ESM-2, and makes use of it once it is `fit` again.

        Parameters
        ----------
        source : str or path
            A Hugging Face name or a folder. Any ESM-2 in a single safetensors file will do.

        Examples
        --------
        >>> plain = ContactModel.pretrained()
        >>> model = plain.with_language_model("facebook/esm2_t12_35M_UR50D")  # doctest: +SKIP
        """
        return self._with(self._of_distances("read a language model").with_language_model(source))

    def backed_by(self, other: "ContactModel") -> "ContactModel":
        """Return a copy of this model with a language model, blended with `other`, which has none.

        The blend guards against families that the language model does not know.

        Examples
        --------
        >>> model = ContactModel.load("mine.safetensors")  # doctest: +SKIP
        >>> blend = model.backed_by(ContactModel.pretrained())  # doctest: +SKIP
        """
        backup = other._of_distances("be a backup")
        return self._with(self._of_distances("be backed").backed_by(backup))

    def predict(self, target: Target) -> ContactMap:
        """Predict the contacts of one chain.

        Parameters
        ----------
        target : Alignment, FeatureStack or str
            A str is a sequence, never a path.

        Returns
        -------
        ContactMap
            `matrix` holds the probability that two C-beta atoms are under 8 A apart, and
            `distances` the distribution over CASP's ten bins. `confidence` is the long-range
            top-L/5 precision to expect. DeepMetaPSICOV gives only `matrix`.

        Raises
        ------
        MemoryLimitError
            Beforehand, with the bytes needed, if the target is too long for this machine.

        Warns
        -----
        ShallowAlignmentWarning
            If there are fewer than 5 effective sequences at 80% identity, and no language model.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> alignment = Alignment.from_sequences(["MKVLA", "SRILG", "TEFID", "AQYCN", "GHWMP"])
        >>> ContactModel.pretrained().predict(alignment).distances.shape
        (5, 5, 10)
        """
        return self._fitted.predict(single_chain(target))

    def require_room(self, target: Target) -> None:
        """Raise `MemoryLimitError` now if the network would not fit, as before a long search.

        A sequence is the least that a target needs, since homologues take memory too.

        Examples
        --------
        >>> ContactModel.pretrained().require_room("MKVLA")
        """
        self._fitted.require_room(single_chain(target).alignment)

    def predict_many(
        self, targets: Iterable[Target], *, progress: bool = True
    ) -> Iterator[ContactMap]:
        """Yield what `predict` gives for each target, lazily and in order.

        Two targets run at a time, unless they do not fit in memory together.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> alignment = Alignment.from_sequences(["MKVLA", "SRILG", "TEFID", "AQYCN", "GHWMP"])
        >>> maps = ContactModel.pretrained().predict_many([alignment] * 2, progress=False)
        >>> [contacts.length for contacts in maps]
        [5, 5]
        """
        if isinstance(targets, Target):
            raise InputError("predict_many takes several targets; use predict for one")
        return in_order(
            self.predict,
            map(single_chain, targets),
            bytes_for=lambda stack: contact_bytes(stack.alignment.depth, stack.alignment.length),
            device=self.device,
            total=length_hint(targets) or None,
            progress=progress,
        )

    @ordinary_torch()
    def fit(
        self,
        targets: Iterable[Target],
        structures: Iterable[Structure | None],
        *,
        validation: tuple[Iterable[Target], Iterable[Structure]] | None = None,
        families: Iterable[Hashable] | None = None,
        training: Training | DMPTraining | None = None,
        teacher: "ContactModel | None" = None,
        dssp: Iterable[str | None] | None = None,
        checkpoint: FilePath | None = None,
        workers: int = 0,
        compile: bool = False,
        progress: bool = True,
    ) -> "ContactModel":
        """Train on alignments with known structures, going on from the current weights if any.

        Parameters
        ----------
        targets, structures
            One structure for each alignment. It is mapped onto the query by alignment.
        validation : (targets, structures), optional
            Held-out chains. They give the figures in `history`, and calibrate the probabilities or,
            for DeepMetaPSICOV, decide when to stop.
        families : iterable, optional
            A label for each target. Members of large families are each drawn less often.
        training : Training or DMPTraining, optional
            The latter for a DeepMetaPSICOV network.
        teacher : ContactModel, optional
            Its predictions are learned beside the structures, which may then be None.
        dssp : iterable of str or None, optional
            For DeepMetaPSICOV's loop sampling: each query's DSSP letters. Without them, residues
            that are predicted to be coil count as loop.
        checkpoint : path, optional
            Written every minute. If it exists, the run resumes from it.
        workers : int
            Processes that prepare batches. A GPU needs several; the result does not depend on it.
        compile : bool
            Use `torch.compile`, which pays on a GPU in runs of over a few minutes.
        progress : bool

        Returns
        -------
        ContactModel
            This model, which keeps its old weights if training fails.

        Examples
        --------
        >>> from math import cos, sin
        >>> helix = [[2 * cos(1.7 * k), 2 * sin(1.7 * k), 1.5 * k] for k in range(8)]
        >>> model = ContactModel(Architecture(channels=8, blocks=1))
        >>> _ = model.fit(
        ...     ["AELLKKAE"], [Structure("AELLKKAE", helix)],
        ...     training=Training(steps=2), progress=False,
        ... )
        >>> model.history[-1]["step"]
        2
        """
        if not (examples := paired(targets, structures, taught=teacher is not None)):
            raise InputError("there is nothing to train on")
        count = len(examples)
        lesson = Lesson(
            examples=examples,
            families=range(count) if families is None else one_each(families, count, "families"),
            held_out=paired(*validation) if validation else [],
            checkpoint=checkpoint,
            workers=workers,
            compile=compile,
            progress=progress,
        )
        if isinstance(self.architecture, DMPArchitecture):
            training = training or DMPTraining()
            if not isinstance(training, DMPTraining) or teacher is not None:
                raise InputError("a DeepMetaPSICOV network takes a DMPTraining, and no teacher")
            letters = [None] * count if dssp is None else one_each(dssp, count, "dssp strings")
            longest = max(len(example.coordinates) for example in examples)
            if not isinstance(dmp := self._engine, DMPEngine):
                dmp = DMPEngine.new(self.architecture, training.seed, longest, self.device)
            self._engine, self.history = dmp.fitted(lesson, training, letters)
            return self
        training = training or Training()
        if not isinstance(training, Training) or dssp is not None:
            raise InputError("this network takes a Training, and no dssp")
        if teacher is not None and teacher.device != self.device:
            raise InputError(f"the teacher is on {teacher.device}, and this model on {self.device}")
        if not isinstance(start := self._engine, DistanceEngine):
            start = DistanceEngine.new(self.architecture, training.seed, self.device)
        master = teacher._of_distances("teach") if teacher else None
        self._engine, self.history = start.fitted(lesson, training, master)
        return self

    @property
    def _fitted(self) -> Engine:
        return fitted(self._engine, self)

    def _of_distances(self, role: str) -> DistanceEngine:
        if not isinstance(engine := self._fitted, DistanceEngine):
            raise InputError(f"a DeepMetaPSICOV network cannot {role}")
        return engine

    def _with(self, engine: Engine) -> "ContactModel":
        model = ContactModel(engine.architecture, device=self.device)
        model._engine, model.history = engine, list(self.history)
        return model
