"""The local-structure predictor that users call."""

import copy
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path

import attrs
import numpy as np
from tqdm.auto import tqdm

from protcontact.alignment import Alignment
from protcontact.errors import InputError
from protcontact.features.evidence import MOST_ROWS, sample_rows
from protcontact.features.local_structure.network import LocalNetwork, new_network, residue_inputs
from protcontact.features.local_structure.settings import (
    LocalStructureArchitecture,
    LocalStructureTraining,
)
from protcontact.features.local_structure.value import LocalStructure
from protcontact.files import FilePath
from protcontact.formats.arrays import one_each
from protcontact.formats.sequences import first_difference
from protcontact.learning.devices import Device, choose_device, ordinary_torch, predicting
from protcontact.learning.examples import family_chances
from protcontact.learning.predictors import fitted, restoring
from protcontact.learning.weights import bundled_weights, load_weights, save_weights
from protcontact.memory import require_memory

Target = Alignment | str

_KIND = "local-structure predictor"
_BUNDLED = Path(__file__).parent / "weights"


class LocalStructurePredictor:
    """A network that predicts secondary structure and accessibility from an alignment.

    Use `pretrained` or `load` for a trained one. The constructor makes one to `fit` from scratch.

    Parameters
    ----------
    architecture : LocalStructureArchitecture, optional
    device : str or torch.device, optional
        By default a CUDA GPU if there is one.

    Attributes
    ----------
    history : list of dict
        From the last `fit`: step, mean loss and validation figures, ten times in the run.

    Examples
    --------
    >>> LocalStructurePredictor.pretrained().predict("SPEELLKKAEELLKKG").states[4:12]
    'HHHHHHHH'
    """

    def __init__(
        self, architecture: LocalStructureArchitecture | None = None, *, device: Device = None
    ) -> None:
        self.architecture = architecture or LocalStructureArchitecture()
        self.device = choose_device(device)
        self.history: list[dict[str, float]] = []
        self._network: LocalNetwork | None = None

    def __repr__(self) -> str:
        if self._network is None:
            return "LocalStructurePredictor(not fitted)"
        weights = sum(parameter.numel() for parameter in self._network.parameters())
        return f"LocalStructurePredictor({weights:,} weights, device={str(self.device)!r})"

    @classmethod
    def pretrained(cls, name: str = "msa", *, device: Device = None) -> "LocalStructurePredictor":
        """Load the model that comes with the package.

        Examples
        --------
        >>> LocalStructurePredictor.pretrained(device="cpu").device.type
        'cpu'
        """
        return cls.load(bundled_weights(_BUNDLED, name), device=device)

    @classmethod
    def load(cls, path: FilePath, *, device: Device = None) -> "LocalStructurePredictor":
        """Load a file that `save` wrote. It holds only numbers and text, so no code runs.

        Examples
        --------
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     LocalStructurePredictor.pretrained().save(f"{folder}/mine.safetensors")
        ...     model = LocalStructurePredictor.load(f"{folder}/mine.safetensors", device="cpu")
        >>> model.device.type
        'cpu'
        """
        tensors, configuration = load_weights(path, _KIND)
        with restoring(path):
            architecture = LocalStructureArchitecture(**configuration["architecture"])
            history = list(configuration["history"])
            network = new_network(architecture, seed=0)
            network.load_state_dict(tensors)
        predictor = cls(architecture, device=device)
        predictor._network, predictor.history = network.to(predictor.device), history
        return predictor

    def save(self, path: FilePath) -> None:
        """Write the weights and their configuration as safetensors, whole or not at all.

        Examples
        --------
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     LocalStructurePredictor.pretrained().save(f"{folder}/mine.safetensors")
        ...     LocalStructurePredictor.load(f"{folder}/mine.safetensors").architecture.blocks
        9
        """
        network = fitted(self._network, self)
        tensors = {name: tensor.half() for name, tensor in network.state_dict().items()}
        configuration = {"architecture": attrs.asdict(self.architecture), "history": self.history}
        save_weights(path, _KIND, tensors, configuration)

    def predict(self, target: Target) -> LocalStructure:
        """Predict each residue of the query. The chains of a multimer are predicted one by one.

        Parameters
        ----------
        target : Alignment or str
            A str is a sequence, never a path.

        Examples
        --------
        >>> alignment = Alignment.from_sequences(["MKVLA", "SRILG", "TEFID"])
        >>> LocalStructurePredictor.pretrained().predict(alignment).secondary_structure.shape
        (5, 3)
        """
        with predicting():
            return _predict(fitted(self._network, self), _as_alignment(target))

    def predict_many(
        self, targets: Iterable[Target], *, progress: bool = True
    ) -> Iterator[LocalStructure]:
        """Yield what `predict` gives for each target, lazily and in order.

        Examples
        --------
        >>> results = LocalStructurePredictor.pretrained().predict_many(["MKVLA", "ACD"])
        >>> [result.length for result in results]
        [5, 3]
        """
        if isinstance(targets, Target):
            raise InputError("predict_many takes several targets; use predict for one")
        return map(self.predict, tqdm(targets, unit="target", delay=2, disable=not progress))

    @ordinary_torch()
    def fit(
        self,
        targets: Iterable[Target],
        labels: Iterable[LocalStructure],
        *,
        validation: tuple[Iterable[Target], Iterable[LocalStructure]] | None = None,
        families: Iterable[Hashable] | None = None,
        training: LocalStructureTraining | None = None,
        checkpoint: FilePath | None = None,
        workers: int = 0,
        progress: bool = True,
    ) -> "LocalStructurePredictor":
        """Train on labelled alignments, going on from the current weights if any.

        Parameters
        ----------
        targets, labels
            One `LocalStructure` for each alignment's query; see `LocalStructure.from_dssp`.
        validation : (targets, labels), optional
            Held-out chains. They give ``q3`` and ``accessibility_r`` in `history`.
        families : iterable, optional
            A label for each target. Members of large families are each drawn less often.
        training : LocalStructureTraining, optional
        checkpoint : path, optional
            Written every minute. If it exists, the run resumes from it.
        workers : int
            Processes that prepare batches; the result does not depend on it.
        progress : bool

        Returns
        -------
        LocalStructurePredictor
            This predictor, which keeps its old weights if training fails.

        Examples
        --------
        >>> labels = LocalStructure.from_dssp("AELLKK", "-HHHH-", [90, 120, 10, 5, 130, 200])
        >>> predictor = LocalStructurePredictor(LocalStructureArchitecture(channels=8, blocks=1))
        >>> training = LocalStructureTraining(steps=2, batch_residues=32)
        >>> _ = predictor.fit(["AELLKK"], [labels], training=training, progress=False)
        >>> predictor.history[-1]["step"]
        2
        """
        from protcontact.features.local_structure import training as parts
        from protcontact.learning.loop import train

        training = training or LocalStructureTraining()
        alignments, known = _paired(targets, labels)
        held_out, answers = _paired(*validation) if validation else ([], [])
        groups = range(len(known)) if families is None else families
        chances = family_chances(one_each(groups, len(known), "families"))
        # A deep alignment yields many different subsamples, so it bears more repeats.
        chances *= [min(alignment.depth, 100) ** 0.2 for alignment in alignments]
        states = [alignment.states for alignment in alignments]
        sampler = parts.Sampler(
            states, known, chances, parts.varied_inputs, training.batch_residues
        )
        network = copy.deepcopy(self._network) or new_network(self.architecture, training.seed)
        network.to(self.device)

        def validate() -> dict[str, float]:
            predicted = [_predict(network, alignment) for alignment in held_out]
            return parts.agreement(predicted, answers) if predicted else {}

        task = parts.local_task(network, sampler, training, validate)
        history = train(task, training, checkpoint=checkpoint, workers=workers, progress=progress)
        # Files hold float16, so rounding now makes a saved predictor equal to this one.
        self._network, self.history = network.half().float(), history
        return self


def _predict(network: LocalNetwork, alignment: Alignment) -> LocalStructure:
    rows, length = min(alignment.depth, MOST_ROWS), alignment.length
    require_memory(
        (3 * rows + 48 * network.last.in_features) * length,
        f"the local structure of {length:,} residues from {alignment.depth:,} rows",
    )
    count = len(alignment.chain_lengths)
    chains = [alignment] if count == 1 else map(alignment.chain, range(count))
    inputs = (residue_inputs(sample_rows(chain.states)) for chain in chains)
    fractions = np.vstack([network.fractions(each) for each in inputs])
    return LocalStructure(alignment.query, fractions[:, :3], fractions[:, 3])


def _as_alignment(target: Target) -> Alignment:
    if isinstance(target, str):
        return Alignment.from_sequences([target])
    if not isinstance(target, Alignment):
        raise InputError(
            f"expected an Alignment or a sequence, not {type(target).__name__}; "
            "use Alignment.read for files"
        )
    return target


def _paired(
    targets: Iterable[Target], labels: Iterable[LocalStructure]
) -> tuple[list[Alignment], list[LocalStructure]]:
    if isinstance(targets, Target) or isinstance(labels, LocalStructure):
        raise InputError("give a list of targets and a list of labels")
    if not (alignments := list(map(_as_alignment, targets))):
        raise InputError("the list of targets is empty")
    listed = one_each(labels, len(alignments), "labels")
    for index, (alignment, known) in enumerate(zip(alignments, listed, strict=True)):
        if not isinstance(known, LocalStructure):
            raise InputError(
                f"target {index}: expected a LocalStructure, not {type(known).__name__}"
            )
        differs = first_difference(known.sequence, alignment.query) is not None
        if differs or known.length != alignment.length:
            raise InputError(f"target {index}: the labels are of another sequence than the query")
    return alignments, listed
