"""The contact predictor that users call."""

import copy
import warnings
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path

import attrs
import torch
from tqdm.auto import tqdm

from protcontact.contact_map import ContactMap
from protcontact.contacts.inference import (
    as_contact_map,
    distance_logits,
    evidence_of,
    for_inference,
)
from protcontact.contacts.network import ContactNetwork
from protcontact.contacts.settings import Architecture, Training
from protcontact.contacts.targets import Target, paired, single_chain, training_chains
from protcontact.errors import FormatError, InputError, NotFittedError, ShallowAlignmentWarning
from protcontact.files import FilePath
from protcontact.learning.devices import Device, choose_device
from protcontact.learning.weights import bundled_weights, load_weights, save_weights
from protcontact.structure import Structure

_KIND = "contact model"
_BUNDLED = Path(__file__).parent / "weights"
_SHALLOW_MEFF = 5


class ContactModel:
    """A network that predicts contacts and distances from an alignment.

    Use `pretrained` or `load` for a trained one. The constructor makes one to `fit` from scratch.

    Parameters
    ----------
    architecture : Architecture, optional
    device : str or torch.device, optional
        By default a CUDA GPU if there is one.

    Attributes
    ----------
    history : list of dict
        From the last `fit`: step, mean loss and validation precision, ten times in the run.

    Examples
    --------
    >>> from protcontact import Alignment
    >>> alignment = Alignment.from_sequences(["MKVLA", "SRILG", "TEFID", "AQYCN", "GHWMP"])
    >>> ContactModel.pretrained().predict(alignment)
    ContactMap(length=5, sequence='MKVLA', with distances)
    """

    def __init__(self, architecture: Architecture | None = None, *, device: Device = None) -> None:
        self.architecture = architecture or Architecture()
        self.device = choose_device(device)
        self.history: list[dict[str, float]] = []
        self._network: ContactNetwork | None = None
        self._frozen: ContactNetwork | None = None

    def __repr__(self) -> str:
        if self._network is None:
            return "ContactModel(not fitted)"
        weights = sum(parameter.numel() for parameter in self._network.parameters())
        return f"ContactModel({weights:,} weights, device={str(self.device)!r})"

    @classmethod
    def pretrained(
        cls, name: str = "msa", *, device: Device = None, language_model: FilePath | None = None
    ) -> "ContactModel":
        """Load a model that comes with the package.

        Parameters
        ----------
        name : {"msa"}
        device : str or torch.device, optional
            By default a CUDA GPU if there is one.
        language_model : path, optional
            Only for a model that reads a language model, which ``"msa"`` does not.

        Examples
        --------
        >>> ContactModel.pretrained(device="cpu").device.type
        'cpu'
        """
        weights = bundled_weights(_BUNDLED, name)
        if language_model is not None:
            raise InputError(f"the model {name!r} uses no language model")
        return cls.load(weights, device=device)

    @classmethod
    def load(cls, path: FilePath, *, device: Device = None) -> "ContactModel":
        """Load a file that `save` wrote. It holds only numbers and text, so no code runs."""
        tensors, configuration = load_weights(path, _KIND)
        try:
            architecture = Architecture(**configuration["architecture"])
            history = list(configuration["history"])
            network = _new_network(architecture, seed=0)
            network.load_state_dict(tensors)
        except (InputError, KeyError, RuntimeError, TypeError) as error:
            raise FormatError(str(path), f"the weights do not fit the network: {error}") from error
        model = cls(architecture, device=device)
        model._adopt(network.to(model.device), history)
        return model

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
        tensors = {
            name: tensor.half() for name, tensor in _fitted(self._network).state_dict().items()
        }
        configuration = {"architecture": attrs.asdict(self.architecture), "history": self.history}
        save_weights(path, _KIND, tensors, configuration)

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
            `distances` the distribution over CASP's ten bins.

        Raises
        ------
        MemoryLimitError
            Beforehand, with the bytes needed, if the target is too long for this machine.

        Warns
        -----
        ShallowAlignmentWarning
            If there are fewer than 5 effective sequences at 80% identity.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> alignment = Alignment.from_sequences(["MKVLA", "SRILG", "TEFID", "AQYCN", "GHWMP"])
        >>> ContactModel.pretrained().predict(alignment).distances.shape
        (5, 5, 10)
        """
        network, alignment = _fitted(self._frozen), single_chain(target)
        evidence = evidence_of(alignment, network)
        if (meff := evidence.weights.sum()) < _SHALLOW_MEFF:
            warnings.warn(
                f"the alignment is too shallow for a reliable prediction (Meff {meff:.1f}); "
                "search for more homologues",
                ShallowAlignmentWarning,
                stacklevel=2,
            )
        return as_contact_map(distance_logits(network, evidence), alignment)

    def predict_many(
        self, targets: Iterable[Target], *, progress: bool = True
    ) -> Iterator[ContactMap]:
        """Yield what `predict` gives for each target, lazily and in order.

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
        return map(self.predict, tqdm(targets, unit="target", delay=2, disable=not progress))

    def fit(
        self,
        targets: Iterable[Target],
        structures: Iterable[Structure],
        *,
        validation: tuple[Iterable[Target], Iterable[Structure]] | None = None,
        families: Iterable[Hashable] | None = None,
        training: Training | None = None,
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
            Held-out chains. They give the precision in `history`, and calibrate the probabilities.
        families : iterable, optional
            A label for each target. Members of large families are each drawn less often.
        training : Training, optional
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
        from protcontact.contacts.training import contact_task
        from protcontact.contacts.validation import calibrate, long_range_precision
        from protcontact.learning.loop import train

        training = training or Training()
        chains = training_chains(targets, structures, families)
        held_out = [
            (alignment, Structure(alignment.query, coordinates).contacts())
            for alignment, coordinates in (paired(*validation) if validation else [])
        ]
        network = copy.deepcopy(self._network) or _new_network(self.architecture, training.seed)
        network.to(self.device)
        if compile:
            network.compile_for_training()
        task = contact_task(
            network, chains, training, lambda: long_range_precision(network, held_out)
        )
        history = train(task, training, checkpoint=checkpoint, workers=workers, progress=progress)
        calibrate(network, held_out)
        self._adopt(copy.deepcopy(network), history)  # a copy is not compiled
        return self

    def _adopt(self, network: ContactNetwork, history: list[dict[str, float]]) -> None:
        # Files hold float16, so rounding now makes a saved model equal to this one.
        self._network = network.half().float().eval()
        self._frozen, self.history = for_inference(network), history


def _new_network(architecture: Architecture, seed: int) -> ContactNetwork:
    with torch.random.fork_rng([]), torch.device("cpu"):
        torch.default_generator.manual_seed(seed)
        return ContactNetwork(architecture).float()


def _fitted(network: ContactNetwork | None) -> ContactNetwork:
    if network is None:
        raise NotFittedError("this model has no weights; fit it, or use ContactModel.pretrained()")
    return network
