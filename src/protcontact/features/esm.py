"""The protein language model ESM-2 (Lin et al., Science, 2023), for inference.

transformers finds and fetches the files. The forward pass is written out here so that it can stop
at any layer and hand over one layer at a time.
"""

import json
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from pathlib import Path

import attrs
import safetensors
import torch
from torch import Tensor
from torch.nn import functional

from protcontact.errors import InputError, LanguageModelError
from protcontact.files import FilePath
from protcontact.learning.devices import fastest_dtype, large_tensor, require_device_memory

CONTEXT = 1022
"""The most residues that ESM-2 saw at once in training."""
OVERLAP = 128

_FILES = ("config.json", "vocab.txt", "model.safetensors")
_EMBEDDINGS = "embeddings.word_embeddings.weight"
_LAYER = "encoder.layer."
_MODULES = (
    *("attention.LayerNorm", "attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "LayerNorm", "intermediate.dense", "output.dense"),
)
_USUAL_TOKENS = 256
# ESM-2 was trained with 12% of its embeddings zeroed, and expects their mean size.
_EMBEDDING_SCALE = 0.88


def windows(length: int, overlap: int = OVERLAP) -> list[tuple[int, int]]:
    """Cover a protein with the fewest even windows that fit the context and share `overlap`.

    >>> windows(1500)
    [(0, 814), (686, 1500)]
    """
    count = max(1, math.ceil((length - overlap) / (CONTEXT - overlap)))
    cuts = [index * (length - overlap) // count for index in range(count + 1)]
    return [(cuts[index], cuts[index + 1] + overlap) for index in range(count)]


@attrs.frozen
class Passage:
    """The residues `start` to `stop` of a protein, read with `flank` more on each side.

    Read `backwards`, a protein keeps its local pattern but belongs to no family that ESM-2 knows.
    """

    sequence: str
    start: int
    stop: int
    flank: int = 0
    backwards: bool = False

    def tokens(self) -> list[tuple[str, int]]:
        """Return each token with its position: the passage's own first, then their context."""
        ends = ("<eos>", "<cls>") if self.backwards else ("<cls>", "<eos>")
        first, last = self.start - self.flank, self.stop + self.flank
        # As in ESM-2's training, only the protein's true ends are marked.
        before = range(first if first > 0 else -1, self.start)
        after = range(self.stop, last if last < len(self.sequence) else len(self.sequence) + 1)
        marks = {-1: ends[0], len(self.sequence): ends[1]}
        return [
            (marks.get(place) or self.sequence[place], -place if self.backwards else place)
            for place in (*range(self.start, self.stop), *before, *after)
        ]


@attrs.frozen(eq=False)
class Layer:
    """What one layer made of some passages.

    Attributes
    ----------
    states : (passages, length, width)
        The last layer's too come before ESM-2's final layer norm.
    attention : (passages, heads, length, length)
        Empty unless it was asked for.
    """

    states: Tensor
    attention: Tensor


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
    _frequencies: Tensor
    _scale: float
    _epsilon: float
    _reload: Callable[[], "LanguageModel"]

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
            if configuration.get("emb_layer_norm_before"):
                raise ValueError("it normalises its embeddings")
            depth = configuration["num_hidden_layers"]
            with safetensors.safe_open(weights_path, "pt") as file:
                stored = {_plain_name(name): name for name in file.keys()}  # noqa: SIM118
                # These are rounded to float16 as in training. Exact ones drift along the chain.
                rotary = [name for name in stored.values() if name.endswith("inv_freq")]
                if not rotary:
                    raise ValueError("it holds no rotary frequencies")
                needed = _tensor_names(min(layers or depth, depth))
                count = sum(math.prod(file.get_slice(stored[name]).get_shape()) for name in needed)
                size = count * fastest_dtype(device).itemsize
                require_device_memory(size, f"loading {source}", device, beside=0)
                frequencies = file.get_tensor(rotary[0]).to(device, torch.float32, copy=True)
            weights = {name: _read(weights_path, stored[name], device) for name in needed}
            vocabulary = vocabulary_path.read_text(encoding="utf-8").split()
            return cls(
                width=configuration["hidden_size"],
                heads=configuration["num_attention_heads"],
                depth=depth,
                tokens={token: index for index, token in enumerate(vocabulary)},
                weights=weights,
                frequencies=frequencies,
                scale=_EMBEDDING_SCALE if configuration["token_dropout"] else 1.0,
                epsilon=configuration["layer_norm_eps"],
                reload=partial(cls.load, source, device, layers=layers),
            )
        except (KeyError, ValueError, safetensors.SafetensorError) as error:
            reason = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise LanguageModelError(f"{source} is not a whole ESM-2 model: {reason}") from error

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
            outputs = self.layers([Passage(sequence, start, stop)])
            for layer, output in zip(range(1, max(layers) + 1), outputs, strict=False):
                if layer not in layers:
                    continue
                scaled = functional.layer_norm(output.states[0], [self.width])
                target = result[start:stop, layers.index(layer)]
                if start:
                    scaled[:OVERLAP] = target[:OVERLAP].lerp(scaled[:OVERLAP], fade)
                target.copy_(scaled)
        return result

    def layers(self, passages: Sequence[Passage], *, attention: bool = False) -> Iterator[Layer]:
        """Yield one layer after another, for passages of one length."""
        rows = [passage.tokens() for passage in passages]
        length, longest = passages[0].stop - passages[0].start, max(map(len, rows))
        padded = [row + [("<pad>", 0)] * (longest - len(row)) for row in rows]
        unknown = self._tokens["X"]
        tokens, places = (
            torch.tensor(
                [[(self._tokens.get(token, unknown), place) for token, place in r] for r in padded]
            )
            .to(self.device, non_blocking=True)
            .unbind(2)
        )
        state = self._embeddings[tokens] * self._scale
        padding = None
        if min(map(len, rows)) < longest:
            padding = (tokens != self._tokens["<pad>"]).to(state).log()[:, None, None]
        rotation, maps = self._rotation(places), state.new_empty(0)
        for index in range(self.depth):
            layer = f"{_LAYER}{index}."
            query, key, value = self._heads(state, layer + "attention.", *rotation)
            if attention:
                maps = large_tensor((*query.shape[:3], longest), query)
                torch.matmul(query * query.shape[3] ** -0.5, key.mT, out=maps)
                torch.softmax(maps if padding is None else maps.add_(padding), 3, out=maps)
                mixed, maps = maps @ value, maps[:, :, :length, :length]
            else:
                mixed = functional.scaled_dot_product_attention(query, key, value, padding)
            mixed = mixed.transpose(1, 2).flatten(2)
            state = state + self._linear(mixed, layer + "attention.output.dense")
            hidden = self._norm(state, layer + "LayerNorm")
            hidden = functional.gelu(self._linear(hidden, layer + "intermediate.dense"))
            state += self._linear(hidden, layer + "output.dense")
            yield Layer(state[:, :length], maps)

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self._embeddings.device

    def __reduce__(self) -> tuple[object, ...]:
        # A worker process reads the files itself, which spares sending it gigabytes.
        return self._reload, ()

    @property
    def _embeddings(self) -> Tensor:
        return self._weights[_EMBEDDINGS]

    def _rotation(self, places: Tensor) -> tuple[Tensor, Tensor]:
        angles = places[..., None, None] * self._frequencies
        cosine, sine = angles.cos().to(self._embeddings), angles.sin().to(self._embeddings)
        return torch.cat([cosine, cosine], 3), torch.cat([-sine, sine], 3)

    def _heads(self, state: Tensor, name: str, cosine: Tensor, sine: Tensor) -> list[Tensor]:
        """Return the queries, keys and values, each (passages, heads, tokens, channels)."""
        normed = self._norm(state, name + "LayerNorm")
        query, key, value = (
            self._linear(normed, f"{name}self.{role}").view(*state.shape[:2], self.heads, -1)
            for role in ("query", "key", "value")
        )
        half = query.shape[3] // 2
        query, key = ((part * cosine).addcmul_(part.roll(half, 3), sine) for part in (query, key))
        return [part.transpose(1, 2) for part in (query, key, value)]

    def _linear(self, values: Tensor, name: str) -> Tensor:
        weight, bias = self._weights[name + ".weight"], self._weights[name + ".bias"]
        if not weight.is_mkldnn:
            return functional.linear(values, weight, bias)
        result: Tensor = torch.ops.mkldnn._linear_pointwise(values, weight, bias, "none", [], "")
        return result

    def _norm(self, values: Tensor, name: str) -> Tensor:
        weight, bias = self._weights[name + ".weight"], self._weights[name + ".bias"]
        return functional.layer_norm(values, [self.width], weight, bias, self._epsilon)


def _tensor_names(layers: int) -> list[str]:
    parts = product(range(layers), _MODULES, ("weight", "bias"))
    return [_EMBEDDINGS, *(f"{_LAYER}{index}.{module}.{kind}" for index, module, kind in parts)]


def _plain_name(name: str) -> str:
    """Undo what varies with the class and the version of transformers that saved a model."""
    return name.removeprefix("esm.").replace(".gamma", ".weight").replace(".beta", ".bias")


def _read(path: Path, name: str, device: torch.device) -> Tensor:
    # Closing the file after each tensor unmaps its pages, or they would triple the peak memory.
    with safetensors.safe_open(path, "pt") as file:
        tensor: Tensor = file.get_tensor(name).to(device, fastest_dtype(device), copy=True)
    if _LAYER in name and tensor.ndim == 2 and tensor.is_cpu and tensor.itemsize == 2:
        # oneDNN would otherwise lay the matrix out anew in every product, at a fifth of its time.
        tensor = torch.ops.mkldnn._reorder_linear_weight(tensor, _USUAL_TOKENS)
    return tensor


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
