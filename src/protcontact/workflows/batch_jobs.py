"""What a batch needs to know of each kind of model."""

import hashlib
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from protcontact.alignment import Alignment
from protcontact.contacts.model import ContactModel
from protcontact.contacts.targets import single_chain
from protcontact.errors import InputError, ProtContactError
from protcontact.formats.batch_entries import Entry, packed
from protcontact.formats.batch_file import Origin
from protcontact.formats.pair_scores import Scores
from protcontact.learning.sharing import contact_bytes, memory_for, morf_bytes
from protcontact.morf.predictor import MoRFPredictor
from protcontact.morf.targets import as_profile


class Task(NamedTuple):
    """A checked target, what identifies it, and the most memory that it takes."""

    target: Any
    origin: Origin
    bytes_needed: int


@attrs.frozen
class Job:
    """A model, and whether its distances are kept. This is what a worker is sent."""

    model: ContactModel | MoRFPredictor = attrs.field()
    distances: bool

    @model.validator
    def _check_model(self, field: object, model: object) -> None:
        if not isinstance(model, ContactModel | MoRFPredictor):
            raise InputError(f"expected a ContactModel or a MoRFPredictor, not {model!r:.60}")

    def settings(self) -> dict[str, Any]:
        """Return everything but the input on which a stored result depends."""
        with tempfile.TemporaryDirectory() as folder:
            self.model.save(weights := Path(folder, "model.safetensors"))
            checksum = hashlib.sha256(weights.read_bytes()).hexdigest()
        if isinstance(self.model, ContactModel):
            return {"kind": "contacts", "model": checksum, "distances": self.distances}
        return {"kind": "morf", "model": checksum, "threshold": float(self.model.threshold)}

    def task(self, target: Any) -> Task:
        """Check a target. Its fingerprint depends on its content, not on its file or its names."""
        arrays: list[NDArray[Any] | None]
        if isinstance(self.model, ContactModel):
            stack = single_chain(target)
            alignment, given = stack.alignment, stack.given
            arrays = [alignment.codes, alignment.positions]
            for name in sorted(given):
                arrays += [np.array(name), given[name]]
            needed = contact_bytes(alignment.depth, alignment.length)
            return Task(stack, _origin(alignment.query, arrays), needed)
        if isinstance(target, Alignment):  # its profile is worth leaving to a worker
            sequence, arrays = target.query, [target.codes, target.positions]
        else:
            target = as_profile(target)
            sequence = target.sequence
            arrays = [target.probabilities, target.transitions, target.neff, target.positions]
        return Task(target, _origin(sequence, arrays), morf_bytes(len(sequence)))

    def run(self, task: Task) -> Entry | str:
        """Return the prediction, or why there is none."""
        try:
            with memory_for(task.bytes_needed):
                if isinstance(self.model, MoRFPredictor):
                    profile = as_profile(task.target)
                    return Entry(profile.sequence, profile.positions, self.model.predict(profile))
                contacts = Scores(*attrs.astuple(self.model.predict(task.target), recurse=False))
                return packed(contacts if self.distances else contacts._replace(distances=None))
        except Exception as error:
            return described(error)


def described(error: BaseException) -> str:
    """Return an error's message, after its type if it was not raised on purpose."""
    expected = isinstance(error, ProtContactError | OSError)
    return str(error) if expected and str(error) else f"{type(error).__name__}: {error}"


def _origin(sequence: str, arrays: Iterable[NDArray[Any] | None]) -> Origin:
    checksum = hashlib.sha256(sequence.encode())
    for array in arrays:
        checksum.update(repr(None if array is None else array.shape).encode())
        checksum.update(b"" if array is None else array.tobytes())
    return Origin(sequence, checksum.hexdigest())
