"""The engine of the "dmp" model and of the authors' checkpoints."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import attrs
import torch
from torch import Tensor

from protcontact.alignment import Alignment
from protcontact.contact_map import ContactMap
from protcontact.contacts.dmp.network import DMPEnsemble, DMPNetwork
from protcontact.contacts.dmp.settings import DMPArchitecture, DMPTraining
from protcontact.contacts.engine import History, Lesson, as_stored, warn_if_shallow
from protcontact.errors import MemoryLimitError
from protcontact.features.layout import working_bytes
from protcontact.features.stack import FeatureStack
from protcontact.learning.devices import fastest_dtype, predicting, require_device_memory
from protcontact.learning.seeding import seeded

_STRIP_PAIRS = 4096


class DMPEngine:
    """One or more networks of the paper's kind."""

    def __init__(self, architecture: DMPArchitecture, networks: Sequence[DMPNetwork]) -> None:
        self.architecture, self.network = architecture, as_stored(DMPEnsemble(networks))
        self._device = networks[0].outlayer.weight.device
        self._dtype = fastest_dtype(self._device)
        self._frozen = copy.deepcopy(self.network).requires_grad_(False).to(self._dtype)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.architecture, self.network.members)

    @classmethod
    def new(
        cls, architecture: DMPArchitecture, seed: int, longest: int, device: torch.device
    ) -> "DMPEngine":
        """Return random weights to train on chains of at most `longest` residues."""
        networks = _random_networks(architecture, seed)
        for network in networks:
            # Taps that training never reaches would act at random on long proteins.
            for kernel, far in network.far_taps(longest):
                kernel.detach().masked_fill_(far, 0)
        return cls(architecture, [network.to(device) for network in networks])

    @classmethod
    def restore(
        cls, tensors: Mapping[str, Tensor], configuration: Mapping[str, Any], device: torch.device
    ) -> "DMPEngine":
        """Undo `stored`."""
        architecture = DMPArchitecture(**configuration["dmp"])
        ensemble = DMPEnsemble(_random_networks(architecture, 0))
        ensemble.load_state_dict(tensors)
        return cls(architecture, ensemble.to(device).members)

    def stored(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        """Return the tensors and the configuration that a file must hold."""
        return dict(self.network.state_dict()), {"dmp": attrs.asdict(self.architecture)}

    def inputs(self, stack: FeatureStack) -> tuple[Iterator[Tensor]]:
        """Return the arguments of `network` for one target. The strips can be read once."""
        rows = max(1, _STRIP_PAIRS // stack.alignment.length)
        return (map(torch.from_numpy, stack.strips(rows)),)

    def predict(self, stack: FeatureStack) -> ContactMap:
        """Predict one chain."""
        contacts = self._contacts(stack)
        warn_if_shallow(stack.alignment.meff(identity=0.8))
        return contacts

    def require_room(self, alignment: Alignment) -> None:
        """Raise `MemoryLimitError` unless the network would fit. Each feature checks itself."""
        length, sizes = alignment.length, self.architecture
        maps = (sizes.networks + 6) * sizes.channels * self._dtype.itemsize * length**2
        strips = working_bytes(length, max(1, _STRIP_PAIRS // length))
        job = f"the network for {length:,} residues"
        require_device_memory(maps + strips, job, self._device, beside=strips)

    def _contacts(self, stack: FeatureStack) -> ContactMap:
        alignment = stack.alignment
        try:
            self.require_room(alignment)
            inputs = self.inputs(stack)
        except MemoryLimitError as error:
            job = f'DeepMetaPSICOV (the "msa" model needs less): {error.job}'
            raise MemoryLimitError(job, error.needed, error.available) from None
        with predicting():
            matrix = self._frozen(*inputs).cpu().numpy()
        return ContactMap(matrix, alignment.query, positions=alignment.positions)

    def fitted(
        self, lesson: Lesson, training: DMPTraining, dssp: Sequence[str | None]
    ) -> tuple["DMPEngine", History]:
        """Return an engine whose networks were trained further."""
        from protcontact.contacts.dmp.training import train_networks

        networks = copy.deepcopy(self.network.members)
        alone = attrs.evolve(self.architecture, networks=1)
        history = train_networks(
            networks,
            lesson,
            training,
            dssp,
            lambda network: DMPEngine(alone, [copy.deepcopy(network)])._contacts,
        )
        return DMPEngine(self.architecture, copy.deepcopy(networks)), history  # without the hooks


def _random_networks(architecture: DMPArchitecture, seed: int) -> list[DMPNetwork]:
    build = partial(DMPNetwork, architecture)
    return [seeded(build, seed + index) for index in range(architecture.networks)]
