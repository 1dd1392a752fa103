"""The engine of the "msa" and "esm" models."""

import copy
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import torch
from torch import Tensor

from protcontact.alignment import Alignment
from protcontact.contact_map import ContactMap
from protcontact.contacts.engine import History, Lesson, as_stored, warn_if_shallow
from protcontact.contacts.inference import Inputs, Runner
from protcontact.contacts.language import LanguageShape
from protcontact.contacts.network import ContactNetwork
from protcontact.contacts.outputs import as_contact_map, blend
from protcontact.contacts.settings import Architecture, Training
from protcontact.errors import InputError, LanguageModelError
from protcontact.features.esm import LanguageModel
from protcontact.features.stack import FeatureStack
from protcontact.files import FilePath
from protcontact.learning.seeding import seeded

_BACKUP = "backup."


class DistanceEngine:
    """A network, the language model that it reads if any, and a backup that reads none."""

    def __init__(
        self,
        network: ContactNetwork,
        language_model: LanguageModel | None = None,
        backup: ContactNetwork | None = None,
    ) -> None:
        self.network, self.language_model = as_stored(network), language_model
        self.architecture, self.backup = network.architecture, backup
        self.runner = Runner(self.network, language_model).frozen()
        self.backup_runner = Runner(backup).frozen() if backup else None

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.network, self.language_model, self.backup)

    @classmethod
    def new(cls, architecture: Architecture, seed: int, device: torch.device) -> "DistanceEngine":
        """Return random weights to train."""
        return cls(seeded(lambda: ContactNetwork(architecture), seed).to(device))

    @classmethod
    def restore(
        cls,
        tensors: Mapping[str, Tensor],
        configuration: Mapping[str, Any],
        device: torch.device,
        source: FilePath | None,
    ) -> "DistanceEngine":
        """Undo `stored`, with the language model from `source` if that is given."""
        shape = configuration.get("language_model")
        shape = shape and LanguageShape(**shape)
        own = {name: tensor for name, tensor in tensors.items() if not name.startswith(_BACKUP)}
        network = _network(configuration["architecture"], shape, own).to(device)
        backup = None
        if architecture := configuration.get("backup"):
            rest = {name.removeprefix(_BACKUP): tensors[name] for name in tensors.keys() - own}
            backup = _network(architecture, None, rest).to(device)
        if shape is None:
            return cls(network)
        model, found = _language_model(source or shape.name, device)
        if found != shape:
            raise LanguageModelError(
                f"these weights read {shape.name} ({shape.depth} layers of {shape.width} "
                f"channels), but {found.name} has {found.depth} layers of {found.width}"
            )
        return cls(network, model, backup)

    def stored(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        """Return the tensors and the configuration that a file must hold."""
        tensors = dict(self.network.state_dict())
        configuration = {"architecture": attrs.asdict(self.network.architecture)}
        if self.network.language is not None:
            configuration["language_model"] = attrs.asdict(self.network.language.shape)
        if self.backup is not None:
            tensors |= self.backup.state_dict(prefix=_BACKUP)
            configuration["backup"] = attrs.asdict(self.backup.architecture)
        return tensors, configuration

    def with_language_model(self, source: FilePath) -> "DistanceEngine":
        """Add a reader of ESM-2 whose output starts at zero."""
        if self.language_model is not None:
            raise InputError("this model already reads a language model")
        model, shape = _language_model(source, self.network.device)
        network = seeded(lambda: ContactNetwork(self.network.architecture, shape))
        network.load_state_dict(self.network.state_dict(), strict=False)
        return DistanceEngine(network.to(self.network.device), model)

    def backed_by(self, other: "DistanceEngine") -> "DistanceEngine":
        """Blend the predictions with those of `other`."""
        if self.language_model is None or other.language_model is not None:
            raise InputError("only a model with a language model can be backed, by one without")
        backup = copy.deepcopy(other.network).to(self.network.device)
        return DistanceEngine(self.network, self.language_model, backup)

    def inputs(self, stack: FeatureStack) -> Inputs:
        """Return the arguments of `network` for one target."""
        runner = Runner(self.network, self.language_model)
        return runner.inputs(runner.evidence(stack.alignment))

    def require_room(self, alignment: Alignment) -> None:
        """Raise `MemoryLimitError` unless a prediction would fit."""
        self.runner.require_room(alignment)

    def predict(self, stack: FeatureStack) -> ContactMap:
        """Predict one chain."""
        alignment = stack.alignment
        evidence = self.runner.evidence(alignment)
        if self.language_model is None:
            warn_if_shallow(evidence.weights.sum())
        # Without homologues the backup knows next to nothing.
        if self.backup_runner is not None and alignment.depth > 1:
            logits, backup = self.runner.logits(evidence, self.backup_runner)
            logits = blend(logits, backup, alignment)
        else:
            (logits,) = self.runner.logits(evidence)
        return as_contact_map(logits, alignment)

    def fitted(
        self, lesson: Lesson, training: Training, teacher: "DistanceEngine | None"
    ) -> tuple["DistanceEngine", History]:
        """Return an engine whose network was trained further. A backup stays as it is."""
        from protcontact.contacts.batches import Chain
        from protcontact.contacts.training import contact_task
        from protcontact.contacts.validation import calibrate, long_range_precision
        from protcontact.learning.loop import train

        chains = [
            Chain(example.stack.alignment.states, example.coordinates, family)
            for example, family in zip(lesson.examples, lesson.families, strict=True)
        ]
        held_out = [(example.stack.alignment, example.native()) for example in lesson.held_out]
        pupil = Runner(copy.deepcopy(self.network), self.language_model)
        master = teacher.runner.frozen() if teacher else None
        if lesson.compile:
            for runner in filter(None, (pupil, master)):
                runner.network.compile_for_training()
        history = train(
            contact_task(
                pupil, chains, training, lambda: long_range_precision(pupil, held_out), master
            ),
            training,
            checkpoint=lesson.checkpoint,
            workers=lesson.workers,
            progress=lesson.progress,
        )
        calibrate(pupil, held_out)
        network = copy.deepcopy(pupil.network)  # a copy is not compiled
        return DistanceEngine(network, self.language_model, self.backup), history


def _network(
    architecture: Mapping[str, Any], shape: LanguageShape | None, tensors: Mapping[str, Tensor]
) -> ContactNetwork:
    network = seeded(lambda: ContactNetwork(Architecture(**architecture), shape))
    network.load_state_dict(tensors)
    return network


def _language_model(source: FilePath, device: torch.device) -> tuple[LanguageModel, LanguageShape]:
    model = LanguageModel.load(source, device)
    name = os.fspath(Path(source).resolve() if Path(source).is_dir() else source)
    return model, LanguageShape(name=name, depth=model.depth, heads=model.heads, width=model.width)
