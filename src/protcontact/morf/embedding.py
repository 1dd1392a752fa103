"""Running the ESM-2 that a MoRF network reads."""

import attrs
import torch
from torch import Tensor

from protcontact.errors import InputError, LanguageModelError
from protcontact.features.esm import LanguageModel
from protcontact.files import FilePath
from protcontact.morf.settings import MoRFArchitecture


@attrs.frozen(eq=False)
class Embedder:
    """An ESM-2 and the layers that are read of it, or neither for a network of profiles alone."""

    model: LanguageModel | None = None
    layers: tuple[int, ...] = ()

    @classmethod
    def load(
        cls,
        architecture: MoRFArchitecture,
        device: torch.device,
        source: FilePath | None = None,
        *,
        trained_on: tuple[int, int] | None = None,
    ) -> "Embedder":
        """Load the architecture's ESM-2, or `source` for it, whose `size` must be `trained_on`."""
        if (name := architecture.language_model) is None:
            if source is not None:
                raise InputError("this model uses no language model; choose 'esm'")
            return cls()
        model = LanguageModel.load(source or name, device, layers=max(architecture.layers))
        embedder = cls(model, architecture.layers)
        if trained_on not in (None, embedder.size):
            raise LanguageModelError(
                f"this model was trained on {name} (width and layers {trained_on}), "
                f"and {source or name} is another ESM-2 {embedder.size}"
            )
        return embedder

    @property
    def size(self) -> tuple[int, int]:
        """The model's width and its number of layers, or zeros."""
        return (0, 0) if self.model is None else (self.model.width, self.model.depth)

    def states(self, sequence: str) -> Tensor | None:
        """Return the sum of the chosen layers, in the half precision that training keeps."""
        if self.model is None:
            return None
        return self.model.embed(sequence, self.layers).sum(1, dtype=torch.float32).half().cpu()
