"""The protein language model ESM-2 (Lin et al., Science, 2023), for inference.

transformers finds and fetches the files. The forward pass is written out here so that it can stop
at any layer and hand over one layer at a time.
"""

import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import attrs
import safetensors
import torch
from torch import Tensor
from torch.nn import functional

from protcontact.errors import InputError, LanguageModelError
from protcontact.files import FilePath
from protcontact.learning.devices import fastest_dtype

CONTEXT = 1022
"""The most residues that ESM-2 saw at once in training."""
OVERLAP = 128

_FILES = ("config.json", "vocab.txt", "model.safetensors")
_LAYER = "esm.encoder.layer."
# ESM-2 was trained with 12% of its embeddings zeroed, and expects their mean size.
_EMBEDDING_SCALE = 0.88


def windows(length: int) -> list[tuple[int, int]]:
    """Cover a protein with the fewest even windows that fit the context and share `OVERLAP`.

    >>> windows(1500)
    [(0, 814), (686, 1500)]
    """
    count = max(1, math.ceil((length - OVERLAP) / (CONTEXT - OVERLAP)))
    cuts = [index * (length - OVERLAP) // count for index in range(count + 1)]
    return [(cuts[index], cuts[index + 1] + OVERLAP) for index in range(count)]


@attrs.frozen(eq=False, repr=False, kw_only=True)
class LanguageModel:
    """ESM-2's encoder, or its first layers, in the fastest number format of its device.

    Attributes
    ----------
    width, heads, depth : int
        Channels, attention heads and layers of the whole model.
    """

    width: int
    heads: int
    depth: int
    _tokens: Mapping[str, int]
    _weights: Mapping[str, Tensor]

    @classmethod
    def load(
        cls, source: FilePath, device: torch.device, *, layers: int | None = None
    ) -> "LanguageModel":
        """Load a Hugging Face name or a folder; with `layers`, only that many of the first."""
        configuration_path, vocabulary_path, weights_path = _fetch(os.fspath(source))
        try:
            configuration = json.loads(configuration_path.read_bytes())
            if configuration.get("position_embedding_type") != "rotary":
                raise ValueError("it has no rotary position embedding")
            depth = configuration["num_hidden_layers"]
            unused = tuple(f"{_LAYER}{index}." for index in range(layers or depth, depth))
            with safetensors.safe_open(weights_path, "pt") as file:
                weights = {
                    name: file.get_tensor(name).to(device, fastest_dtype(device))
                    for name in file.keys()  # noqa: SIM118
                    if not name.startswith(unused)
                }
            vocabulary = vocabulary_path.read_text(encoding="utf-8").split()
            return cls(
                width=configuration["hidden_size"],
                heads=configuration["num_attention_heads"],
                depth=depth,
                tokens={token: index for index, token in enumerate(vocabulary)},
                weights=weights,
            )
        except (KeyError, ValueError, safetensors.SafetensorError) as error:
            raise LanguageModelError(f"{source} is not a whole ESM-2 model: {error}") from error

    @torch.no_grad()
    def embed(self, sequence: str, layers: Sequence[int]) -> Tensor:
        """Return the states after `layers` (counting from 1), shape (length, layers, width).

        Each state is scaled to zero mean and unit variance. The windows of a long protein fade
        into each other, so that their ends leave no seam.
        """
        if not all(1 <= layer <= self.depth for layer in layers):
            raise InputError(f"this ESM-2 has layers 1 to {self.depth}, not {list(layers)}")
        result = self._embeddings.new_zeros(len(sequence), len(layers), self.width)
        fade = ((torch.arange(OVERLAP) + 0.5) / OVERLAP).to(result)[:, None]
        for start, stop in windows(len(sequence)):
            states = self.states(sequence, start, stop)
            for layer, state in zip(range(1, max(layers) + 1), states, strict=False):
                if layer not in layers:
                    continue
                scaled = functional.layer_norm(state, [self.width])
                target = result[start:stop, layers.index(layer)]
                if start:
                    scaled[:OVERLAP] = target[:OVERLAP].lerp(scaled[:OVERLAP], fade)
                target.copy_(scaled)
        return result

    def states(self, sequence: str, start: int, stop: int) -> Iterator[Tensor]:
        """Yield each layer's output for one window of a protein, shape (stop - start, width)."""
        # As in ESM-2's training, only the protein's true ends are marked.
        opening, closing = ["<cls>"] * (start == 0), ["<eos>"] * (stop == len(sequence))
        letters = [*opening, *sequence[start:stop], *closing]
        tokens = [self._tokens.get(letter, self._tokens["X"]) for letter in letters]
        state = self._embeddings[tokens] * _EMBEDDING_SCALE
        rotation = self._rotation(len(tokens))
        for index in range(self.depth):
            layer = f"{_LAYER}{index}."
            state = state + self._attend(state, layer + "attention.", *rotation)
            hidden = self._norm(state, layer + "LayerNorm")
            hidden = functional.gelu(self._linear(hidden, layer + "intermediate.dense"))
            state += self._linear(hidden, layer + "output.dense")
            yield state[len(opening) : len(tokens) - len(closing)]

    @property
    def _embeddings(self) -> Tensor:
        return self._weights["esm.embeddings.word_embeddings.weight"]

    def _rotation(self, length: int) -> tuple[Tensor, Tensor]:
        half = self.width // self.heads // 2
        angles = torch.arange(length)[:, None, None] * 10000 ** (-torch.arange(half) / half)
        cosine, sine = angles.cos().to(self._embeddings), angles.sin().to(self._embeddings)
        return torch.cat([cosine, cosine], 2), torch.cat([-sine, sine], 2)

    def _attend(self, state: Tensor, name: str, cosine: Tensor, sine: Tensor) -> Tensor:
        normed = self._norm(state, name + "LayerNorm")
        query, key, value = (
            self._linear(normed, f"{name}self.{role}").view(len(state), self.heads, -1)
            for role in ("query", "key", "value")
        )
        half = query.shape[2] // 2
        query, key = ((part * cosine).addcmul_(part.roll(half, 2), sine) for part in (query, key))
        query, key, value = (part.transpose(0, 1)[None] for part in (query, key, value))
        mixed = functional.scaled_dot_product_attention(query, key, value)
        return self._linear(mixed[0].transpose(0, 1).flatten(1), name + "output.dense")

    def _linear(self, values: Tensor, name: str) -> Tensor:
        weight, bias = self._weights[name + ".weight"], self._weights[name + ".bias"]
        return functional.linear(values, weight, bias)

    def _norm(self, values: Tensor, name: str) -> Tensor:
        weight, bias = self._weights[name + ".weight"], self._weights[name + ".bias"]
        return functional.layer_norm(values, [self.width], weight, bias)


def _fetch(source: str) -> list[Path]:
    try:
        from transformers.utils.hub import cached_file
    except ImportError as error:
        raise LanguageModelError(
            "ESM-2 needs the esm extra: pip install 'protcontact[esm]'"
        ) from error
    try:
        return [Path(str(cached_file(source, name))) for name in _FILES]
    except (OSError, ValueError) as error:
        raise LanguageModelError(
            f"cannot get ESM-2 from {source}: {str(error).splitlines()[0]} Download the model's "
            f"{', '.join(_FILES)} from Hugging Face into a folder, and pass that folder as "
            "language_model"
        ) from error
