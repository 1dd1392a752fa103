"""The nine support vector machines of Sharma et al. (BMC Bioinformatics, 2016)."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm.auto import tqdm

from protcontact.errors import InputError
from protcontact.formats.labels import Labels
from protcontact.memory import available_memory
from protcontact.profile import Profile

if TYPE_CHECKING:
    from sklearn.calibration import CalibratedClassifierCV


class Recipe(NamedTuple):
    """One of the paper's machines."""

    window: int
    kernel: str
    gamma: float
    negatives_per_positive: int


RECIPES = (
    Recipe(11, "rbf", 0.0038, 2),
    Recipe(7, "rbf", 5, 2),
    Recipe(3, "sigmoid", 5, 2),
    Recipe(13, "rbf", 0.0038, 2),
    Recipe(9, "rbf", 5, 1),
    Recipe(5, "sigmoid", 5, 2),
    Recipe(7, "rbf", 0.0038, 2),
    Recipe(13, "rbf", 5, 2),
    Recipe(7, "sigmoid", 5, 1),
)
FLANK = 12

_PENALTY = 1000
_PLATT_FOLDS = 5
_MOST_CACHE_MB = 1000
_LEAST_EXPONENT = -70  # lower ones give subnormal numbers, which are slow
_RESIDUE_BLOCK, _VECTOR_BLOCK = 512, 1024


def windows(probabilities: NDArray[np.float32], width: int) -> NDArray[np.float32]:
    """Return a view, shape (length, 20 width), of the rows around each, with zeros off the ends."""
    padded = np.pad(probabilities, ((width // 2, width // 2), (0, 0)))
    return np.lib.stride_tricks.sliding_window_view(padded.ravel(), 20 * width)[::20]


def other_residues(labels: Labels) -> NDArray[np.bool_]:
    """Mark the paper's "Other" region: scored residues beyond the flanks of every MoRF."""
    near = np.convolve(labels == 1, np.ones(2 * FLANK + 1))[FLANK:-FLANK]
    return np.asarray((labels == 0) & (near == 0))


def fit_classifiers(
    profiles: Sequence[Profile], labels: Sequence[Labels], *, seed: int, progress: bool
) -> list["CalibratedClassifierCV"]:
    """Fit scikit-learn's machine, with Platt's scaling, for each recipe."""
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.model_selection import StratifiedKFold
    from sklearn.svm import SVC

    # Zero rows between the proteins let one array hold everyone's windows.
    gap = (0, max(recipe.window for recipe in RECIPES))
    joined = np.concatenate([np.pad(each.probabilities, (gap, (0, 0))) for each in profiles])
    positives = np.flatnonzero(np.concatenate([np.pad(own == 1, gap) for own in labels]))
    others = np.flatnonzero(np.concatenate([np.pad(other_residues(own), gap) for own in labels]))
    if min(len(positives), len(others)) < _PLATT_FOLDS:
        raise InputError(
            f"the recipe needs {_PLATT_FOLDS} MoRF residues and {_PLATT_FOLDS} that lie over "
            f"{FLANK} from any MoRF; there are {len(positives)} and {len(others)}"
        )

    # Each machine that is being fitted has a cache of kernel values, whose size changes no result.
    threads = min(torch.get_num_threads(), len(RECIPES))
    cache_mb = max(1, min(_MOST_CACHE_MB, (available_memory() >> 20) // (2 * threads)))

    def fit(index: int) -> CalibratedClassifierCV:
        recipe, generator = RECIPES[index], np.random.default_rng([seed, index])
        count = min(len(others), recipe.negatives_per_positive * len(positives))
        rows = np.concatenate([positives, generator.choice(others, count, replace=False)])
        # Without a state of its own, the machine would draw from numpy's global one.
        machine = SVC(
            C=_PENALTY,
            kernel=recipe.kernel,
            gamma=recipe.gamma,
            cache_size=cache_mb,
            random_state=index,
        )
        folds = StratifiedKFold(_PLATT_FOLDS, shuffle=True, random_state=generator.integers(2**31))
        classifier = CalibratedClassifierCV(machine, method="sigmoid", cv=folds, ensemble=False)
        features = windows(joined, recipe.window)[rows].astype(np.float64)
        return classifier.fit(features, np.arange(len(rows)) < len(positives))

    with ThreadPoolExecutor(threads) as pool:
        fitted = pool.map(fit, range(len(RECIPES)))
        return list(tqdm(fitted, total=len(RECIPES), unit="SVM", disable=not progress))


@attrs.frozen(eq=False)
class Machines:
    """The fitted machines as tensors, scored by blocked matrix products.

    Machine k is ``k.vectors``, ``k.weights`` and ``k.bias``, with Platt's scaling folded in.
    """

    tensors: Mapping[str, Tensor] = attrs.field()

    @tensors.validator
    def _check_shapes(self, field: object, tensors: Mapping[str, Tensor]) -> None:
        for index, recipe in enumerate(RECIPES):
            vectors, weights, bias = self._machine(index)
            if vectors.shape != (*weights.shape, 20 * recipe.window) or bias.shape:
                raise InputError(f"machine {index} has tensors of the wrong shapes")

    @classmethod
    def from_classifiers(cls, classifiers: Sequence[Any], device: torch.device) -> "Machines":
        """Take the numbers out of what `fit_classifiers` returns."""
        tensors = {}
        for index, classifier in enumerate(classifiers):
            (calibrated,) = classifier.calibrated_classifiers_
            machine, (platt,) = calibrated.estimator, calibrated.calibrators
            parts = {
                "vectors": machine.support_vectors_,
                "weights": -platt.a_ * machine.dual_coef_[0],
                "bias": -platt.a_ * machine.intercept_[0] - platt.b_,
            }
            # A wide kernel's values all lie near 1, and its large weights cancel.
            dtype = torch.float64 if RECIPES[index].gamma < 1 else torch.float32
            for name, array in parts.items():
                tensors[f"{index}.{name}"] = torch.tensor(array, dtype=dtype, device=device)
        return cls(tensors)

    def score(self, profile: Profile) -> NDArray[np.float32]:
        """Return the mean of the nine probabilities, shape (length,)."""
        total = np.zeros(profile.length, np.float32)
        for index, recipe in enumerate(RECIPES):
            features = windows(profile.probabilities, recipe.window)
            for start in range(0, profile.length, _RESIDUE_BLOCK):
                block = slice(start, start + _RESIDUE_BLOCK)
                total[block] += self._logits(index, features[block]).sigmoid().cpu().numpy()
        return total / np.float32(len(RECIPES))

    def _machine(self, index: int) -> tuple[Tensor, ...]:
        return tuple(self.tensors[f"{index}.{part}"] for part in ("vectors", "weights", "bias"))

    def _logits(self, index: int, block: NDArray[np.float32]) -> Tensor:
        _, kernel, gamma, _ = RECIPES[index]
        vectors, weights, bias = self._machine(index)
        features = torch.tensor(block).to(vectors)
        own = -gamma * features.square().sum(1, keepdim=True)
        logits = bias.repeat(len(features))
        for some, their_weights in zip(
            torch.split(vectors, _VECTOR_BLOCK), torch.split(weights, _VECTOR_BLOCK), strict=True
        ):
            if kernel == "rbf":
                norms = own - gamma * torch.linalg.vector_norm(some, dim=1).square_()
                values = norms.addmm_(features, some.T, alpha=2 * gamma)
                values.clamp_(_LEAST_EXPONENT).exp_()
            else:
                # This is tanh - 1, which keeps more digits; the weights sum to zero.
                values = (-2 * gamma * features).mm(some.T).sigmoid_().mul_(-2)
            logits.addmv_(values, their_weights)
        return logits
