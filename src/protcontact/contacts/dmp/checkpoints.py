"""The authors' own checkpoints: PyTorch state dicts, read without running any code in them."""

import io
from pathlib import Path

import torch

from protcontact.contacts.dmp import old_torch_files
from protcontact.contacts.dmp.network import DMPNetwork
from protcontact.contacts.dmp.settings import DMPArchitecture
from protcontact.errors import FormatError
from protcontact.learning.seeding import seeded

_PATTERN = "DMP_model*.pt"
_SIGNATURES = (b"PK\x03\x04", old_torch_files.SIGNATURE)


def is_authors(path: Path) -> bool:
    """Whether `path` is a folder or a PyTorch file, rather than one of our model files."""
    if path.is_dir():
        return True
    with path.open("rb") as file:
        return file.read(4) in _SIGNATURES


def read_authors(path: Path) -> list[DMPNetwork]:
    """Return the network in a file, or those in a folder."""
    files = sorted(path.glob(_PATTERN)) if path.is_dir() else [path]
    if not files:
        raise FormatError(str(path), f"this folder holds no {_PATTERN} checkpoint")
    return [_read(file) for file in files]


def _read(path: Path) -> DMPNetwork:
    network = seeded(lambda: DMPNetwork(DMPArchitecture()))
    data = path.read_bytes()
    try:
        is_old = data.startswith(old_torch_files.SIGNATURE)
        archive = old_torch_files.as_archive(data) if is_old else io.BytesIO(data)
        tensors = torch.load(archive, map_location="cpu", weights_only=True)
    except MemoryError:
        raise
    except Exception as error:  # a damaged pickle can fail in any way
        raise FormatError(str(path), "not a whole PyTorch file that holds only tensors") from error
    try:
        missing = network.load_state_dict(tensors, strict=False).missing_keys
    except (AttributeError, RuntimeError, TypeError) as error:
        raise FormatError(str(path), f"not a DeepMetaPSICOV checkpoint: {error}") from error
    if missing:
        raise FormatError(str(path), f"not a DeepMetaPSICOV checkpoint: it lacks {missing[0]}")
    return network
