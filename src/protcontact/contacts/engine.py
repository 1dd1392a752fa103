"""What the engines share. An engine is a trained network with the way to run and train it."""

import warnings
from collections.abc import Hashable, Sequence

import attrs
from torch import nn

from protcontact.contacts.targets import Example
from protcontact.errors import ShallowAlignmentWarning
from protcontact.files import FilePath

History = list[dict[str, float]]

_SHALLOW_MEFF = 5


@attrs.frozen(kw_only=True)
class Lesson:
    """The checked arguments of `ContactModel.fit` that every method takes."""

    examples: Sequence[Example]
    families: Sequence[Hashable]
    held_out: Sequence[Example]
    checkpoint: FilePath | None
    workers: int
    compile: bool
    progress: bool


def as_stored[Network: nn.Module](network: Network) -> Network:
    """Round to the float16 that files hold, so that a saved model equals this one."""
    return network.half().float().eval()


def warn_if_shallow(meff: float) -> None:
    """Warn the caller of `ContactModel.predict` if `meff`, at 80% identity, is too low."""
    if meff < _SHALLOW_MEFF:
        warnings.warn(
            f"the alignment is too shallow for a reliable prediction (Meff {meff:.1f}); "
            'search for more homologues, or use ContactModel.pretrained("esm")',
            ShallowAlignmentWarning,
            stacklevel=4,
        )
