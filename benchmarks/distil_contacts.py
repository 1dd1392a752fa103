"""Make "msa": teach the base model on families without structures. Run it again and it resumes.

The folder holds what train_contacts.py wrote. The teacher's predictions are kept there too, at
about 0.4 MB a family.
"""

import argparse
import copy
from pathlib import Path

import attrs
import numpy as np
import torch
from data import targets
from tqdm.auto import tqdm

import protcontact as pc
from protcontact.contacts.inference import Runner
from protcontact.contacts.outputs import contact_logits
from protcontact.contacts.training import distance_loss, hidden_matrices
from protcontact.contacts.validation import calibrate, long_range_precision
from protcontact.features.evidence import Evidence
from protcontact.files import replacing
from protcontact.learning.augmentation import augment
from protcontact.learning.loop import Task, train
from protcontact.learning.schedule import Schedule
from protcontact.metrics.confidence import expected_precision

TEACHERS_SHARE = 0.4
# Each round's steps, learning rate, and the share of its result in an average with the start.
ROUNDS = ((350, 0.0006, 0.55), (350, 0.0003, 0.8), (175, 0.0003, 0.8))
LONGEST_CROP = 160
# Below this mean top-L probability the teacher has little to teach.
LEAST_CONFIDENCE = 0.3
AUGMENTED_SHARE = 0.4

Family = tuple[np.ndarray, Path]


class LevelSchedule(Schedule):
    """A short warm-up and no fall, for which the moving average stands in."""

    def rate(self, step: int) -> float:
        return self.learning_rate * min(1, (step + 1) / 15)


def read_logits(path: Path, length: int) -> torch.Tensor:
    upper = torch.from_numpy(np.load(path)).float()
    first, second = np.triu_indices(length)
    logits = upper.new_empty(length, length, upper.shape[1])
    logits[first, second] = logits[second, first] = upper
    return logits


def labelled(paths: list[Path], teacher: Runner, folder: Path) -> list[Family]:
    """Return the families that the teacher is sure enough of, each with its file of logits."""
    folder.mkdir(exist_ok=True)
    families = []
    for path in tqdm(paths, "teacher", unit="family"):
        alignment, kept = pc.Alignment.read(path), folder / f"{path.name}.npy"
        if not kept.exists():
            upper = teacher(alignment).half().cpu().numpy()[np.triu_indices(alignment.length)]
            with replacing(kept) as temporary, temporary.open("wb") as file:
                np.save(file, upper)
        contacts = contact_logits(read_logits(kept, alignment.length)).sigmoid().numpy()
        if (expected_precision(contacts, alignment.positions, divisor=1) or 0) > LEAST_CONFIDENCE:
            families.append((alignment.states, kept))
    return families


def lesson(network: torch.nn.Module, families: list[Family]) -> Task:
    """Describe one round. The teacher saw all of a family, and the pupil may see less."""

    def draw(random: np.random.Generator) -> tuple[Evidence, torch.Tensor]:
        states, path = families[random.integers(len(families))]
        length = states.shape[1]
        size = min(length // 8 * 8, LONGEST_CROP)
        start = random.integers(length - size + 1)
        crop = slice(start, start + size)
        if random.random() < AUGMENTED_SHARE:
            states = augment(states, random)
        return Evidence.of(states[:, crop]), read_logits(path, length)[None, crop, crop]

    def loss(example: tuple[Evidence, torch.Tensor]) -> torch.Tensor:
        evidence, taught = example
        with torch.autocast(network.device.type, enabled=False):
            residues, blocks, _ = Runner(network).inputs(evidence)
            blocks = blocks and tuple(map(list, blocks))
        unobserved = residues.new_full((*residues.shape[:2], 3), torch.nan)
        return distance_loss(network(residues, blocks), unobserved, taught.to(residues))

    return Task(
        network=network,
        hidden=hidden_matrices(network),
        draw=draw,
        loss=loss,
        validate=dict,
        identity={"families": [path.name for _, path in families]},
        accumulation=4,
        averaged_steps=100,
    )


def move_towards(network: torch.nn.Module, other: torch.nn.Module, share: float) -> None:
    weights = other.state_dict()
    for name, tensor in network.state_dict().items():
        tensor.lerp_(weights[name], share)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("unlabelled", type=Path, help="a folder of alignments")
    parser.add_argument("--share", type=float, default=1, help="of each round's steps to run")
    parser.add_argument("--validation-chains", type=int, default=150)
    arguments = parser.parse_args()
    folder = arguments.folder
    teacher = pc.ContactModel.load(folder / "esm.safetensors")._of_distances("teach")
    families = labelled(sorted(arguments.unlabelled.iterdir()), teacher.runner, folder / "logits")
    reader = teacher.network
    del teacher
    held_out = [
        (chain.alignment, chain.structure.contacts())
        for chain in targets("validation")[: arguments.validation_chains]
    ]

    model = pc.ContactModel.load(folder / "base.safetensors")
    move_towards(model.network, reader, TEACHERS_SHARE)
    pupil = type(model.network)(attrs.evolve(model.architecture, dropout=0)).to(model.device)
    pupil.load_state_dict(model.network.state_dict())
    start, model.history = copy.deepcopy(pupil), []
    done = 0
    for seed, (steps, rate, kept) in enumerate(ROUNDS):
        steps = max(1, round(steps * arguments.share))
        schedule = LevelSchedule(steps=steps, learning_rate=rate, seed=seed)
        train(lesson(pupil, families), schedule, checkpoint=folder / f"round{seed}.checkpoint")
        move_towards(pupil, start, 1 - kept)
        done += steps
        model.history.append({"step": done, **long_range_precision(Runner(pupil), held_out)})
    calibrate(Runner(pupil), held_out)
    model.network.load_state_dict(pupil.state_dict())
    model.save(folder / "msa.safetensors")
    print(*model.history, sep="\n")


if __name__ == "__main__":
    main()
