"""The settings of a MoRF predictor, apart from what it learns."""

import attrs

from protcontact.errors import InputError
from protcontact.learning.schedule import Schedule, fraction, positive


@attrs.frozen(kw_only=True)
class MoRFArchitecture:
    """The sizes of the networks. The defaults are those of the ``"profile"`` model.

    Attributes
    ----------
    folds, repeats : int
        A committee has folds x repeats members. Each is trained without one fold of the families.
        The convolutional committee has one member a fold.
    hidden : int
        Width of a member's hidden layers.
    language_model : str, optional
        The Hugging Face name or the folder of an ESM-2, which a second committee reads.
    layers : tuple of int
        The layers of that ESM-2 whose states are summed, counting from 1. Later ones are not run.

    Examples
    --------
    >>> MoRFArchitecture(language_model="facebook/esm2_t6_8M_UR50D", layers=(4, 6)).layers
    (4, 6)
    """

    folds: int = attrs.field(default=10, validator=positive)
    repeats: int = attrs.field(default=3, validator=positive)
    hidden: int = attrs.field(default=32, validator=positive)
    language_model: str | None = attrs.field(default=None, converter=attrs.converters.optional(str))
    layers: tuple[int, ...] = attrs.field(default=(), converter=tuple[int, ...])

    @layers.validator
    def _check_layers(self, field: object, layers: tuple[int, ...]) -> None:
        if (self.language_model is None) == bool(layers):
            raise InputError("give both a language_model and its layers, or neither")
        if len(set(layers)) < len(layers) or not all(type(k) is int and k > 0 for k in layers):
            raise InputError(f"layers must be different numbers from 1 on, not {layers!r}")


@attrs.frozen(kw_only=True)
class MoRFTraining(Schedule):
    """How `MoRFPredictor.fit` trains. The defaults are those of the shipped models.

    Attributes
    ----------
    steps, learning_rate, seed
        For each committee; the convolutional one takes twice the steps. The rate warms up over 3%
        of the steps and falls over the last 70%.
    weight_decay : float
        The L2 penalty on the profile committee's weights.
    language_weight_decay : float
        The same for the committee that reads ESM-2.
    batch_residues : int
        How many MoRF residues, and how many others, each member sees in a step.
    auxiliary_share : float
        The share of them that comes from auxiliary proteins, if there are any.

    Examples
    --------
    >>> MoRFTraining(steps=100).batch_residues
    64
    """

    steps: int = attrs.field(default=400, validator=positive)
    learning_rate: float = attrs.field(default=0.004, validator=positive)
    weight_decay: float = attrs.field(default=0.0005, validator=fraction)
    language_weight_decay: float = attrs.field(default=0.005, validator=fraction)
    batch_residues: int = attrs.field(default=64, validator=positive)
    auxiliary_share: float = attrs.field(default=0.35, validator=fraction)
