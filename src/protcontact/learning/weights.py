"""Safetensors files that carry their kind, format version and configuration."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from protcontact.errors import FormatError, InputError
from protcontact.files import FilePath, replacing

FORMAT_VERSION = 1
_KEY = "protcontact"


def bundled_weights(folder: Path, name: str) -> Path:
    """Return the file of the pretrained model of this name."""
    bundled = {path.stem: path for path in folder.glob("*.safetensors")}
    if name not in bundled:
        known = ", ".join(map(repr, sorted(bundled)))
        raise InputError(f"no pretrained model is named {name!r}; choose from {known}")
    return bundled[name]


def save_weights(
    path: FilePath, kind: str, tensors: Mapping[str, Tensor], configuration: Mapping[str, Any]
) -> None:
    """Write tensors and their JSON-serialisable configuration, whole or not at all."""
    header = {"kind": kind, "format_version": FORMAT_VERSION, "configuration": configuration}
    stored = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as temporary:
        temporary.write_bytes(safetensors.torch.save(stored, {_KEY: json.dumps(header)}))


def load_weights(path: FilePath, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Read the tensors and the configuration of a file of this `kind`."""
    name = os.fspath(path)
    try:
        with safetensors.safe_open(name, "pt") as file:
            header = json.loads((file.metadata() or {})[_KEY])
            tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        found, version = header["kind"], int(header["format_version"])
        configuration = dict(header["configuration"])
    except (safetensors.SafetensorError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise FormatError(name, f"not a whole protcontact {kind} file ({error})") from error
    if version > FORMAT_VERSION:
        raise FormatError(
            name, f"format version {version} is newer than {FORMAT_VERSION}; upgrade protcontact"
        )
    if found != kind:
        raise FormatError(name, f"this is a {found}, not a {kind}")
    _require_fitting_sizes(name, tensors, configuration)
    return tensors, configuration


def _require_fitting_sizes(
    name: str, tensors: Mapping[str, Tensor], configuration: Mapping[str, Any]
) -> None:
    """Networks are built before their weights are compared, so a wrong size must not get there."""
    most = max(256, len(tensors), *(size for tensor in tensors.values() for size in tensor.shape))
    for network in map(configuration.get, ("architecture", "backup", "dmp")):
        for setting, size in network.items() if isinstance(network, dict) else ():
            if isinstance(size, int) and size > most:
                raise FormatError(name, f"the weights do not fit the network: {setting} is {size}")
