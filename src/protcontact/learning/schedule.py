"""The settings of a training run."""

from typing import Any

import attrs

from protcontact.errors import InputError


def positive(record: object, field: "attrs.Attribute[Any]", value: float) -> None:
    """Check that a setting is above zero, and whole if it is declared an int."""
    kind, name = (int, "integer") if field.type is int else (int | float, "number")
    if not isinstance(value, kind) or not value > 0:
        raise InputError(f"{field.name} must be a positive {name}, not {value!r}")


def fraction(record: object, field: "attrs.Attribute[Any]", value: float) -> None:
    """Check that a setting lies in [0, 0.5]."""
    if not isinstance(value, int | float) or not 0 <= value <= 0.5:
        raise InputError(f"{field.name} must lie between 0 and 0.5, not {value!r}")


@attrs.frozen(kw_only=True)
class Schedule:
    """How long and how fast to train.

    Attributes
    ----------
    steps : int
        Optimiser steps. The rate warms up over the first 3%, and falls to zero over the last 70%.
    learning_rate : float
        The peak rate.
    weight_decay : float
        Decoupled decay of the hidden matrices.
    seed : int
        Decides the batches and the dropout.

    Examples
    --------
    >>> Schedule(steps=100, learning_rate=0.001).rate(20)
    0.001
    """

    steps: int = attrs.field(default=500, validator=positive)
    learning_rate: float = attrs.field(default=0.0003, validator=positive)
    weight_decay: float = attrs.field(default=0.1, validator=fraction)
    seed: int = 0

    def rate(self, step: int) -> float:
        """Return the learning rate of a step, counting from 0.

        Examples
        --------
        >>> Schedule(steps=100, learning_rate=0.001).rate(20)
        0.001
        """
        rise, fall = (step + 1) / (0.03 * self.steps), (self.steps - step) / (0.7 * self.steps)
        return self.learning_rate * min(rise, 1.0, fall)
