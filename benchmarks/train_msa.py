"""Train the "msa" model from scratch. Run it again after an interruption and it resumes."""

import argparse
from pathlib import Path

from data import targets

import protcontact as pc


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the safetensors file to write")
    parser.add_argument("--steps", type=int, default=17_200)
    parser.add_argument("--batch-pairs", type=int, default=450_000, help="about 40,000 on a CPU")
    parser.add_argument("--workers", type=int, default=10)
    arguments = parser.parse_args()

    chains, held_out = targets("train"), targets("validation")
    model = pc.ContactModel()
    model.fit(
        [chain.alignment for chain in chains],
        [chain.structure for chain in chains],
        validation=(
            [chain.alignment for chain in held_out],
            [chain.structure for chain in held_out],
        ),
        families=[chain.family for chain in chains],
        training=pc.Training(
            steps=arguments.steps,
            learning_rate=0.002,
            weight_decay=0.2,
            batch_pairs=arguments.batch_pairs,
            longest_crop=384,
        ),
        checkpoint=arguments.output.with_suffix(".checkpoint"),
        workers=arguments.workers,
        compile=model.device.type == "cuda",
    )
    model.save(arguments.output)
    print(*model.history, sep="\n")


if __name__ == "__main__":
    main()
