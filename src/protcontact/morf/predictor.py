"""The MoRF predictor that users call."""

import copy
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from protcontact.alignment import Alignment
from protcontact.errors import InputError
from protcontact.files import FilePath
from protcontact.formats.arrays import as_floats, one_each
from protcontact.formats.labels import Labels, checked_labels, require_both_classes
from protcontact.formats.residue_scores import ScoredProtein, write_scores
from protcontact.formats.streams import Destination
from protcontact.learning.devices import Device, choose_device, ordinary_torch, predicting
from protcontact.learning.lanes import in_order
from protcontact.learning.predictors import fitted, restoring
from protcontact.learning.seeding import seeded
from protcontact.learning.sharing import morf_bytes
from protcontact.learning.weights import bundled_weights, load_weights, save_weights
from protcontact.memory import require_memory
from protcontact.morf.channels import is_bare
from protcontact.morf.embedding import Embedder
from protcontact.morf.network import MoRFNetwork
from protcontact.morf.regions import SHORTEST_MORF, Region, find_regions, region_mask
from protcontact.morf.settings import MoRFArchitecture, MoRFTraining
from protcontact.morf.svms import Machines, fit_classifiers
from protcontact.morf.targets import Target, Targets, as_profile, as_profiles
from protcontact.profile import Profile

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_KIND = "MoRF predictor"
_BUNDLED = Path(__file__).parent / "weights"
_BLOCK_BYTES = 32 << 20  # the networks take a long protein a block at a time


class CrossValidation(NamedTuple):
    """Each training protein's probabilities from the members that never saw its family."""

    as_given: list[NDArray[np.float32]]
    from_sequence: list[NDArray[np.float32]]


class MoRFPredictor:
    """Scores each residue as part of a MoRF: a disordered stretch that folds as it binds.

    Use `pretrained` or `load` for a trained one. The constructor makes one to `fit` from scratch.

    Parameters
    ----------
    architecture : MoRFArchitecture, optional
    device : str or torch.device, optional
        By default a CUDA GPU if there is one.

    Attributes
    ----------
    threshold : float
        The default of `regions`: where the Matthews correlation was highest in cross-validation,
        or 0.5 for `sharma2016`.
    cross_validation : CrossValidation or None
        From the last `fit` of a network. It is not saved.

    Examples
    --------
    >>> scores = MoRFPredictor.pretrained().predict("MEEPQSDPSVEPPLSQETFSDLWKLLPENNVLSPLPSQAMDD")
    >>> scores.shape, scores.dtype
    ((42,), dtype('float32'))
    """

    def __init__(
        self, architecture: MoRFArchitecture | None = None, *, device: Device = None
    ) -> None:
        self.architecture = architecture or MoRFArchitecture()
        self.device = choose_device(device)
        self.threshold = 0.5
        self.cross_validation: CrossValidation | None = None
        self._svm_seed: int | None = None
        self._scorer: MoRFNetwork | Machines | None = None
        self._embedder = Embedder()

    def __repr__(self) -> str:
        kind = "nine SVMs" if self._svm_seed is not None else self.architecture.language_model
        state = "not fitted" if self._scorer is None else f"threshold={self.threshold:.3g}"
        return f"MoRFPredictor({kind or 'profile'}, {state})"

    @classmethod
    def pretrained(
        cls, name: str = "profile", *, device: Device = None, language_model: FilePath | None = None
    ) -> "MoRFPredictor":
        """Load a model that comes with the package.

        Parameters
        ----------
        name : {"profile", "esm"}
            ``"esm"`` is more accurate. It needs the ``esm`` extra, and downloads ESM-2 once.
        device : str or torch.device, optional
            By default a CUDA GPU if there is one.
        language_model : path, optional
            A folder with the files of the ESM-2 that the model was trained on, or a mirror's name.

        Examples
        --------
        >>> MoRFPredictor.pretrained(device="cpu").device.type
        'cpu'
        """
        return cls.load(
            bundled_weights(_BUNDLED, name), device=device, language_model=language_model
        )

    @classmethod
    def sharma2016(cls, seed: int = 0, *, device: Device = None) -> "MoRFPredictor":
        """Return the nine SVMs of Sharma et al. (2016), ready for `fit`.

        Their scores are means of Platt probabilities on samples in which a third or a half of the
        residues are MoRFs, so they are not calibrated to whole proteins.

        Parameters
        ----------
        seed : int
            Decides each machine's sample of negatives.
        device : str or torch.device, optional
            Where `predict` runs.

        Examples
        --------
        >>> MoRFPredictor.sharma2016()
        MoRFPredictor(nine SVMs, not fitted)
        """
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"seed must be a whole number from 0 on, not {seed!r}")
        predictor = cls(device=device)
        predictor._svm_seed = int(seed)
        return predictor

    @classmethod
    def load(
        cls, path: FilePath, *, device: Device = None, language_model: FilePath | None = None
    ) -> "MoRFPredictor":
        """Load a file that `save` wrote. It holds only numbers and text, so no code runs.

        The options are those of `pretrained`.

        Examples
        --------
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     MoRFPredictor.pretrained().save(f"{folder}/mine.safetensors")
        ...     model = MoRFPredictor.load(f"{folder}/mine.safetensors", device="cpu")
        >>> model.device.type
        'cpu'
        """
        tensors, saved = load_weights(path, _KIND)
        predictor = cls(device=device)
        tensors = {name: tensor.to(predictor.device) for name, tensor in tensors.items()}
        with restoring(path):
            width, depth = saved["language"]
            predictor.architecture = MoRFArchitecture(**saved["architecture"])
            predictor.threshold, predictor._svm_seed = float(saved["threshold"]), saved["svm_seed"]
            if predictor._svm_seed is not None:
                predictor._scorer = Machines(tensors)
            else:
                predictor._scorer = seeded(partial(MoRFNetwork, predictor.architecture, width, 0))
                predictor._scorer.to(predictor.device).load_state_dict(tensors)
        predictor._embedder = Embedder.load(
            predictor.architecture, predictor.device, language_model, trained_on=(width, depth)
        )
        return predictor

    def save(self, path: FilePath) -> None:
        """Write the weights and their configuration as safetensors, whole or not at all.

        Examples
        --------
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     MoRFPredictor.pretrained().save(f"{folder}/mine.safetensors")
        ...     MoRFPredictor.load(f"{folder}/mine.safetensors").architecture.folds
        10
        """
        scorer = fitted(self._scorer, self)
        configuration = {
            "architecture": attrs.asdict(self.architecture),
            "threshold": float(self.threshold),
            "svm_seed": self._svm_seed,
            "language": self._embedder.size,
        }
        tensors = scorer.tensors if isinstance(scorer, Machines) else scorer.state_dict()
        save_weights(path, _KIND, tensors, configuration)

    def predict(self, target: Target) -> NDArray[np.float32]:
        """Return the probability that each residue lies in a MoRF, with shape (length,).

        Parameters
        ----------
        target : Profile, Alignment or str
            A whole protein, as its length and its ends count. A str is a sequence, never a path.

        Examples
        --------
        >>> MoRFPredictor.pretrained().predict(Alignment.from_sequences(["MKVLA", "MRILG"])).shape
        (5,)
        """
        scorer, profile = fitted(self._scorer, self), as_profile(target)
        with predicting():
            if isinstance(scorer, Machines):
                return scorer.score(profile)
            needed = (3000 + 12 * self._embedder.size[0]) * profile.length + _BLOCK_BYTES
            require_memory(needed, f"scoring {profile.length:,} residues")
            states = self._embedder.states(profile.sequence)
            channels = [each[0] for each in scorer.channels([profile], states)]
            return scorer.probabilities(scorer.evidence(channels), is_bare(profile))

    def predict_many(
        self, targets: Targets, *, progress: bool = True
    ) -> Iterator[NDArray[np.float32]]:
        r"""Yield what `predict` gives for each target, lazily and in order.

        Parameters
        ----------
        targets : iterable of Profile, Alignment or str; or a FASTA file's path or stream
            In a sequence, a character that is no letter is read as X, with a warning.
        progress : bool

        Examples
        --------
        >>> import io
        >>> fasta = io.StringIO(">a\nMKVLA\n>b\nMDUPXE\n")
        >>> [len(scores) for scores in MoRFPredictor.pretrained().predict_many(fasta)]
        [5, 6]
        """
        return self._batch(self.predict, targets, progress)

    def regions(
        self,
        target: Target | ArrayLike,
        *,
        threshold: float | None = None,
        min_length: int = SHORTEST_MORF,
    ) -> list[Region]:
        """Return the runs of residues that score at least `threshold`, counting from 0.

        Parameters
        ----------
        target : Profile, Alignment, str, or the scores that `predict` gave
        threshold : float, optional
            By default the attribute `threshold`.
        min_length : int
            Shorter runs are left out.

        Examples
        --------
        >>> MoRFPredictor.pretrained().regions([0, 0.5, 0.5, 0.5, 0.5, 0.5, 0, 0.9])
        [Region(start=1, stop=6, score=0.5)]
        """
        scores = self.predict(target) if isinstance(target, Target) else as_floats(target, "scores")
        return find_regions(scores, self.threshold if threshold is None else threshold, min_length)

    def write(
        self,
        targets: Targets | Profile | Alignment,
        destination: Destination,
        *,
        format: str | None = None,
        threshold: float | None = None,
        min_length: int = SHORTEST_MORF,
        progress: bool = True,
    ) -> None:
        r"""Predict, and write each residue's number, letter and score, and 1 if it is in a region.

        Parameters
        ----------
        targets
            As for `predict_many`, or one profile or alignment.
        destination : path or stream
            A file is replaced whole or not at all, and compressed if its suffix says so.
        format : {"tsv", "caid"}, optional
            By default CAID's for the suffix ``.caid``, and TSV otherwise.
        threshold, min_length
            As for `regions`.
        progress : bool

        Examples
        --------
        >>> import io
        >>> MoRFPredictor.pretrained().write(["MKVLA"], table := io.StringIO())
        >>> table.getvalue().splitlines()[0]
        'id\tposition\tresidue\tscore\tmorf'
        """
        listed = [targets] if isinstance(targets, Profile | Alignment) else targets
        proteins = self._batch(
            lambda each: self._scored(each, threshold, min_length), listed, progress
        )
        write_scores(proteins, destination, format)

    def plot(
        self,
        target: Target,
        labels: ArrayLike | None = None,
        *,
        threshold: float | None = None,
        min_length: int = SHORTEST_MORF,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw the scores along the sequence, with the regions shaded.

        Parameters
        ----------
        target : Profile, Alignment or str
        labels : array_like, shape (length,), optional
            Known MoRFs (1) get a bar.
        threshold, min_length
            As for `regions`.
        ax : matplotlib Axes, optional

        Examples
        --------
        >>> MoRFPredictor.pretrained().plot("MEEPQSDPSVEPPLSQETFSDLWKLLPEN").get_xlabel()
        'Residue'
        """
        from protcontact.plots.residue_scores import draw

        profile = as_profile(target)
        known = None if labels is None else checked_labels([labels], [profile.length])[0] == 1
        threshold = self.threshold if threshold is None else threshold
        return draw(
            *self._scored(profile, threshold, min_length), threshold=threshold, known=known, ax=ax
        )

    @ordinary_torch()
    def fit(
        self,
        targets: Targets,
        labels: Iterable[ArrayLike],
        *,
        families: Iterable[Hashable] | None = None,
        auxiliary: Iterable[bool] | None = None,
        training: MoRFTraining | None = None,
        progress: bool = True,
    ) -> "MoRFPredictor":
        """Train on labelled proteins. A network goes on from its current weights, if it has any.

        The probabilities and `threshold` are then set by cross-validation on these proteins.

        Parameters
        ----------
        targets
            As for `predict_many`.
        labels : iterable of array_like
            For each target, shape (length,): 1 for a MoRF, 0 for none, -1 for not scored.
        families : iterable, optional
            A label for each target; a family stays in one fold. By default, its sequence.
        auxiliary : iterable of bool, optional
            Marks targets that were labelled by another convention. They are learned from, with an
            output of their own, and take no part in the calibration.
        training : MoRFTraining, optional
        progress : bool

        Returns
        -------
        MoRFPredictor
            This predictor, which keeps its old weights if training fails.

        Examples
        --------
        >>> predictor = MoRFPredictor().fit(
        ...     ["GSGSLWFLLGSGS"], [[0, 0, 0, 0, 1, 1, 1, 1, 1, 0, 0, 0, -1]],
        ...     training=MoRFTraining(steps=20), progress=False,
        ... )
        >>> scores = predictor.predict("GSGSLWFLLGSGS")
        >>> bool(scores[6] > scores[0])
        True
        """
        if not (profiles := list(as_profiles(targets)[0])):
            raise InputError("there is nothing to train on")
        checked = checked_labels(labels, [profile.length for profile in profiles])
        if self._svm_seed is None:
            families = [each.sequence for each in profiles] if families is None else families
            auxiliary = [False] * len(profiles) if auxiliary is None else auxiliary
            groups = one_each(families, len(profiles), "families")
            marks = np.array(one_each(auxiliary, len(profiles), "auxiliary marks"), np.bool_)
            self._fit_network(
                profiles, checked, groups, marks, training or MoRFTraining(), progress
            )
        elif any(option is not None for option in (families, auxiliary, training)):
            raise InputError("the paper's recipe takes no families, auxiliary or training")
        else:
            classifiers = fit_classifiers(profiles, checked, seed=self._svm_seed, progress=progress)
            self._scorer = Machines.from_classifiers(classifiers, self.device)
        return self

    def _fit_network(
        self,
        profiles: Sequence[Profile],
        labels: Sequence[Labels],
        families: Sequence[Hashable],
        auxiliary: NDArray[np.bool_],
        training: MoRFTraining,
        progress: bool,
    ) -> None:
        from protcontact.metrics import at_best_correlation
        from protcontact.morf.sampling import held_out
        from protcontact.morf.tasks import Examples
        from protcontact.morf.training import fit_network

        main = np.flatnonzero(~auxiliary).tolist()
        require_both_classes([labels[index] for index in main])
        if self._embedder.model is None:
            self._embedder = Embedder.load(self.architecture, self.device)
        network = copy.deepcopy(self._scorer)
        if not isinstance(network, MoRFNetwork):
            width = self._embedder.size[0]
            network = seeded(partial(MoRFNetwork, self.architecture, width, training.seed))
        hidden = held_out(families, labels, auxiliary, self.architecture, training.seed)
        scores = fit_network(
            network.to(self.device),
            Examples(profiles, labels, auxiliary, hidden),
            self._embedder.states,
            training,
            fresh=self._scorer is None,
            progress=progress,
        )
        best = at_best_correlation([scores[0][k] for k in main], [labels[k] for k in main])
        self._scorer, self.threshold = network, best.threshold
        self.cross_validation = CrossValidation(*scores)

    def _batch[Result](
        self, predict: Callable[[Profile], Result], targets: Targets, progress: bool
    ) -> Iterator[Result]:
        fitted(self._scorer, self)
        profiles, count = as_profiles(targets)
        return in_order(
            predict,
            profiles,
            bytes_for=lambda profile: morf_bytes(profile.length),
            device=self.device,
            total=count,
            progress=progress,
            # Without ESM-2 the steps are so short that two targets would only fight for the GIL.
            overlap=self._embedder.model is not None,
        )

    def _scored(self, profile: Profile, threshold: float | None, min_length: int) -> ScoredProtein:
        scores = self.predict(profile)
        calls = region_mask(scores, self.threshold if threshold is None else threshold, min_length)
        return ScoredProtein(profile.name, profile.sequence, profile.positions, scores, calls)
