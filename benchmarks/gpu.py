"""The contact models on a CUDA GPU beside the processor: time, memory and agreement."""

import argparse
import timeit
import warnings
from functools import partial
from itertools import product

import numpy as np
import torch
from inputs import sized_rows

import protcontact as pc


def bytes_asked_for(model: pc.ContactModel, alignment: pc.Alignment) -> int:
    """Return what the model asks of the GPU, which it tells when it is allowed none."""
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(0.0)
    try:
        model.require_room(alignment)
    except pc.MemoryLimitError as error:
        return error.needed
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    raise SystemExit("the model did not refuse a GPU without memory")


def row(on_cpu: pc.ContactModel, on_gpu: pc.ContactModel, alignment: pc.Alignment) -> list[str]:
    asked, held = bytes_asked_for(on_gpu, alignment), torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    difference = np.abs(on_gpu.predict(alignment).matrix - on_cpu.predict(alignment).matrix)
    peak = torch.cuda.max_memory_allocated() - held
    seconds = (
        min(timeit.repeat(partial(model.predict, alignment), number=1, repeat=runs))
        for model, runs in ((on_cpu, 1), (on_gpu, 3))
    )
    return [
        *(f"{each:.2g}" for each in seconds),
        *(f"{each / 1e9:.2f}" for each in (peak, asked)),
        f"{difference.max():.1g}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="msa", choices=["msa", "esm", "dmp"])
    parser.add_argument("--lengths", nargs="+", type=int, default=[150, 400, 1000])
    parser.add_argument("--depths", nargs="+", type=int, default=[10, 1000, 20_000])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", pc.ShallowAlignmentWarning)
    models = [pc.ContactModel.pretrained(arguments.model, device=each) for each in ("cpu", "cuda")]
    print(f"{torch.cuda.get_device_name()} and {torch.get_num_threads()} threads")
    print(
        "| length x depth | processor, s | GPU, s | peak on the GPU, GB | asked for, GB "
        "| largest difference |\n" + "| --- " * 6 + "|"
    )
    for length, depth in product(arguments.lengths, arguments.depths):
        alignment = pc.Alignment.from_sequences(sized_rows(length, depth, families="casp14"))
        print(f"| {length:,} x {depth:,} |", " | ".join(row(*models, alignment)), "|", flush=True)


if __name__ == "__main__":
    main()
