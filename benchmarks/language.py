"""Prediction from a bare sequence: "esm" against transformers' own float32 `predict_contacts`."""

import argparse
import json
import subprocess
import sys
import time

import peers  # noqa: F401  (it sets the number of threads)

# isort: split
from inputs import sized_rows
from timing.clock import peak_gigabytes
from train_contacts import ESM2


def ours():
    import protcontact as pc

    return pc.ContactModel.pretrained("esm", device="cpu").predict


def theirs():
    import torch
    from transformers import AutoTokenizer, EsmForMaskedLM

    tokenizer = AutoTokenizer.from_pretrained(ESM2)
    model = EsmForMaskedLM.from_pretrained(ESM2, attn_implementation="eager").eval()

    @torch.no_grad()
    def predict(sequence):
        tokens = tokenizer(sequence, return_tensors="pt")
        return model.predict_contacts(tokens["input_ids"], tokens["attention_mask"])

    return predict


def measure(side: str, sequence: str) -> None:
    predict, times = {"ours": ours, "theirs": theirs}[side](), []
    for _ in range(4):
        start = time.perf_counter()
        predict(sequence)
        times.append(time.perf_counter() - start)
    print(json.dumps([min(times), peak_gigabytes()]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lengths", nargs="+", type=int, default=[150, 300])
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        measure(*arguments.measure)
        return
    print("| length | ours, s | GB | transformers, s | GB | ratio |\n" + "| --- " * 6 + "|")
    for length in arguments.lengths:
        (sequence,) = sized_rows(length, 1)
        (fast, small), (slow, large) = (
            json.loads(
                subprocess.check_output([sys.executable, __file__, "--measure", side, sequence])
            )
            for side in ("ours", "theirs")
        )
        cells = f"{fast:.2f} | {small:.1f} | {slow:.2f} | {large:.1f} | {slow / fast:.1f}"
        print(f"| {length} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
