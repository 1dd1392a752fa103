"""Running a contact network on one alignment."""

import copy

import attrs
import torch
from torch import Tensor

from protcontact.alignment import Alignment
from protcontact.alphabet import STATES
from protcontact.contacts.bins import FINE_BINS
from protcontact.contacts.language import Reading
from protcontact.contacts.network import Blocks, ContactNetwork, mix_blocks
from protcontact.contacts.readings import read_protein, spell
from protcontact.features.esm import CONTEXT, LanguageModel
from protcontact.features.evidence import (
    MOST_ROWS,
    Evidence,
    sample_rows,
    solves_in_row_space,
    tile_side,
)
from protcontact.learning.devices import fastest_dtype, predicting, require_device_memory

Inputs = tuple[Tensor, Blocks, Reading | None]


@attrs.frozen(eq=False)
class Runner:
    """A network, with the language model that it reads if any."""

    network: ContactNetwork
    language_model: LanguageModel | None = None

    def frozen(self) -> "Runner":
        """Return a copy for inference, in its device's fastest number format."""
        network = copy.deepcopy(self.network).eval().requires_grad_(False)
        return Runner(network.to(fastest_dtype(network.device)), self.language_model)

    def evidence(self, alignment: Alignment) -> Evidence:
        """Return what the network reads of `alignment`, or refuse if the job would not fit."""
        self.require_room(alignment)
        return Evidence.of(sample_rows(alignment.states))

    def require_room(self, alignment: Alignment) -> None:
        """Raise `MemoryLimitError` unless a prediction would fit."""
        depth, length = min(alignment.depth, MOST_ROWS), alignment.length
        device, variables = self.network.device, STATES * length
        number = self.network.mix.weight.element_size()
        in_rows = solves_in_row_space(depth, length, device)
        statistics = 12 * depth * variables if in_rows else 4 * variables**2
        if device.type != "cpu" and depth > 1:
            # A processor's tiles and systems of rows are too small to count.
            side = STATES * min(length, tile_side(device))
            solving = 12 * depth**2 if in_rows else 8 * side * variables
            statistics += solving + 5 * number * side**2
        pair_map = self.network.architecture.channels * number * length**2
        # A GPU computes whole maps, where a processor needs room only for strips.
        maps = 4 * pair_map if device.type == "cpu" else 8 * pair_map
        needed = 12 * FINE_BINS * length**2 + max(statistics + maps // 2, maps)
        needed += 4 * depth * length + (32 << 20) * number  # copies of the rows, and the strips
        if model := self.language_model:
            needed += 2 * pair_map + 10 * model.heads * number * min(length, CONTEXT) ** 2
        job = f"predicting contacts of {length:,} residues from {alignment.depth:,} rows"
        beside = 4 * depth * length + (200 * length**2 if in_rows else 4 * variables**2)
        require_device_memory(needed, job, device, beside=beside)

    def inputs(self, evidence: Evidence) -> Inputs:
        """Return the network's arguments for one alignment. The tiles can be read once."""
        return *self._of_alignment(evidence), self._reading(evidence)

    def logits(self, evidence: Evidence, *others: "Runner") -> list[Tensor]:
        """Return this runner's logits and those of `others`, each (length, length, fine bins)."""
        runners = self, *others
        with predicting():
            residues, blocks = self._of_alignment(evidence)
            mixed = mix_blocks([each.network for each in runners], residues, blocks)
            del blocks
            return [
                each.network.refine(residues, mixed.pop(0), each._reading(evidence))[0]
                for each in runners
            ]

    def __call__(self, alignment: Alignment) -> Tensor:
        """Return the logits of an alignment."""
        return self.logits(self.evidence(alignment))[0]

    def _of_alignment(self, evidence: Evidence) -> tuple[Tensor, Blocks]:
        network, blocks = self.network, None
        if len(evidence.states) > 1:
            covariance, couplings = evidence.blocks(network.device, network.mix.weight.dtype)
            blocks = (tile[None] for tile in covariance), (tile[None] for tile in couplings)
        return torch.from_numpy(evidence.residues)[None].to(network.device), blocks

    def _reading(self, evidence: Evidence) -> Reading | None:
        if self.network.language is None or self.language_model is None:
            return None
        return read_protein(self.network.language, self.language_model, spell(evidence.states[0]))
