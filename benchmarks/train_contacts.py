"""Train the base model, and from it "esm". Run it again after an interruption and it resumes."""

import argparse
from pathlib import Path

from data import targets

import protcontact as pc

ESM2 = "facebook/esm2_t33_650M_UR50D"
STAGES = {
    "base": {"steps": 17_200, "learning_rate": 0.002, "weight_decay": 0.2, "seed": 0},
    "reader": {"steps": 2_000, "learning_rate": 0.0015, "weight_decay": 0.2, "seed": 1},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the weights and checkpoints are written")
    parser.add_argument("--language-model", default=ESM2)
    parser.add_argument("--share", type=float, default=1, help="of each stage's steps to run")
    parser.add_argument("--batch-pairs", type=int, default=450_000, help="about 40,000 on a CPU")
    parser.add_argument("--workers", type=int, default=10)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    chains, held_out = targets("train"), targets("validation")

    def fit(stage: str, model: pc.ContactModel) -> pc.ContactModel:
        if (path := arguments.folder / f"{stage}.safetensors").exists():
            return pc.ContactModel.load(path)
        steps = max(1, round(STAGES[stage]["steps"] * arguments.share))
        model.fit(
            [chain.alignment for chain in chains],
            [chain.structure for chain in chains],
            validation=(
                [chain.alignment for chain in held_out],
                [chain.structure for chain in held_out],
            ),
            families=[chain.family for chain in chains],
            training=pc.Training(
                **STAGES[stage] | {"steps": steps},
                batch_pairs=arguments.batch_pairs,
                longest_crop=384,
            ),
            checkpoint=path.with_suffix(".checkpoint"),
            workers=arguments.workers,
            compile=model.device.type == "cuda",
        )
        model.save(path)
        print(stage, *model.history, sep="\n")
        return model

    base = fit("base", pc.ContactModel())
    reader = fit("reader", base.with_language_model(arguments.language_model))
    reader.backed_by(base).save(arguments.folder / "esm.safetensors")


if __name__ == "__main__":
    main()
