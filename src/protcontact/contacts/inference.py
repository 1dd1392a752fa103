"""Running a contact network on one alignment."""

import copy
from collections.abc import Iterable

import attrs
import torch
from torch import Tensor

from protcontact.alignment import Alignment
from protcontact.alphabet import STATES
from protcontact.contacts.bins import FINE_BINS
from protcontact.contacts.language import Reading
from protcontact.contacts.network import ContactNetwork
from protcontact.contacts.readings import read_protein, spell
from protcontact.features.esm import CONTEXT, LanguageModel
from protcontact.features.evidence import MOST_ROWS, Evidence, sample_rows, solves_in_row_space
from protcontact.learning.devices import fastest_dtype, predicting, require_device_memory

Inputs = tuple[Tensor, tuple[Iterable[Tensor], Iterable[Tensor]] | None, Reading | None]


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
        variables = STATES * length
        in_rows = solves_in_row_space(depth, length)
        statistics = 12 * depth * variables if in_rows else 4 * variables**2
        number = self.network.mix.weight.element_size()
        pair_map = self.network.architecture.channels * number * length**2
        needed = 12 * FINE_BINS * length**2 + max(statistics + 4 * pair_map, 8 * pair_map)
        needed += 4 * depth * length + (16 << 20)  # copies of the rows, and the strips
        if model := self.language_model:
            needed += 2 * pair_map + 10 * model.heads * number * min(length, CONTEXT) ** 2
        job = f"predicting contacts of {length:,} residues from {alignment.depth:,} rows"
        require_device_memory(needed, job, self.network.device)

    def inputs(self, evidence: Evidence) -> Inputs:
        """Return the network's arguments for one alignment. The strips can be read once."""
        network, blocks, reading = self.network, None, None
        if len(evidence.states) > 1:
            covariance, couplings = evidence.blocks(network.device, network.mix.weight.dtype)
            blocks = (strip[None] for strip in covariance), (strip[None] for strip in couplings)
        if network.language is not None and self.language_model is not None:
            query = spell(evidence.states[0])
            reading = read_protein(network.language, self.language_model, query)
        return torch.from_numpy(evidence.residues)[None].to(network.device), blocks, reading

    def logits(self, evidence: Evidence) -> Tensor:
        """Return logits with shape (length, length, fine bins)."""
        with predicting(self.network.device):
            logits: Tensor = self.network(*self.inputs(evidence))
            return logits[0]

    def __call__(self, alignment: Alignment) -> Tensor:
        """Return the logits of an alignment."""
        return self.logits(self.evidence(alignment))
