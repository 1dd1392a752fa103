"""The errors that every predictor raises for weights that are missing or do not fit."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from protcontact.errors import FormatError, LanguageModelError, NotFittedError
from protcontact.files import FilePath


def fitted[Learned](learned: Learned | None, predictor: object) -> Learned:
    """Return what `predictor` has learned, or raise `NotFittedError` if that is None."""
    if learned is None:
        name = type(predictor).__name__
        raise NotFittedError(f"this {name} has no weights; fit it, or use {name}.pretrained()")
    return learned


@contextmanager
def restoring(path: FilePath) -> Iterator[None]:
    """Report what fails in the block, which builds a model from a file, as a fault of the file."""
    try:
        yield
    except LanguageModelError:
        raise
    except (LookupError, RuntimeError, TypeError, ValueError) as error:
        raise FormatError(os.fspath(path), f"the weights do not fit the model: {error}") from error
