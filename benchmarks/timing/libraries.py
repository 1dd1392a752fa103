"""The peers that are Python libraries. Each call runs in its library's own environment."""

import functools
from pathlib import Path

from timing import clock

_STATES = bytes.maketrans(b"ARNDCQEGHILKMFPSTWYV-", bytes(range(21)))
_INSERTIONS = bytes(range(ord("a"), ord("z") + 1))


def biopython_read(folder: Path) -> object:
    import numpy as np
    from Bio import SeqIO

    records = SeqIO.parse(folder / "rows.a3m", "fasta")
    rows = [bytes(record.seq).translate(_STATES, _INSERTIONS) for record in records]
    return np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)


def prody(function: str, folder: Path) -> object:
    import prody

    prody.LOGGER.verbosity = "none"
    return getattr(prody, function)(prody.parseMSA(str(folder / "rows.fasta")))


def conkit_read(name: str, format: str, folder: Path):
    import conkit.io

    return conkit.io.read(str(folder / name), format)


def conkit_convert(name: str, format: str, wanted: str, folder: Path) -> None:
    import conkit.io

    conkit.io.convert(str(folder / name), format, str(folder / "out.txt"), wanted)


def conkit_evaluate(folder: Path) -> object:
    from scoring_conkit import precisions

    files = {"prediction": str(folder / "predicted.rr"), "native": str(folder / "native.pdb")}
    return precisions(files | {"format": "casprr", "domains": [None]}, [6, 12, 24], [5, 2, 1])


def conkit_saved(figure, folder: Path) -> None:
    from matplotlib import pyplot

    figure.savefig(str(folder / "out.png"), dpi=150, overwrite=True)
    pyplot.close("all")


def conkit_plot_coverage(folder: Path) -> None:
    from conkit.plot import SequenceCoverageFigure

    conkit_saved(SequenceCoverageFigure(conkit_read("rows.aln", "jones", folder)), folder)


def conkit_plot_contacts(folder: Path) -> None:
    from conkit.plot import ContactMapFigure

    native = conkit_read("native.pdb", "pdb", folder)[0].as_contactmap()
    predicted = conkit_read("predicted.rr", "casprr", folder)[0]
    predicted.remove_neighbors(min_distance=6, inplace=True)
    predicted.sort("raw_score", reverse=True, inplace=True)
    best = predicted[: len(predicted.sequence)]
    best.match_naive(native, inplace=True)
    conkit_saved(ContactMapFigure(best, reference=native), folder)


@functools.cache
def _language_model() -> tuple:
    from transformers import AutoTokenizer, EsmForMaskedLM

    name = "facebook/esm2_t33_650M_UR50D"
    model = EsmForMaskedLM.from_pretrained(name, attn_implementation="eager")
    return AutoTokenizer.from_pretrained(name), model.eval().requires_grad_(False)


def transformers_contacts(folder: Path) -> object:
    tokenizer, model = _language_model()
    tokens = tokenizer((folder / "query.fasta").read_text().split()[1], return_tensors="pt")
    return model.predict_contacts(tokens["input_ids"], tokens["attention_mask"])


# Each name starts with the module that the call needs.
CALLS = {
    "Bio.SeqIO": biopython_read,
    "prody.calcMeff": functools.partial(prody, "calcMeff"),
    "prody.buildMutinfoMatrix": functools.partial(prody, "buildMutinfoMatrix"),
    "prody.buildDirectInfoMatrix": functools.partial(prody, "buildDirectInfoMatrix"),
    "conkit.convert_alignment": functools.partial(conkit_convert, "rows.aln", "jones", "fasta"),
    "conkit.plot_coverage": conkit_plot_coverage,
    "conkit.read_contacts": functools.partial(conkit_read, "predicted.rr", "casprr"),
    "conkit.convert_contacts": functools.partial(
        conkit_convert, "predicted.rr", "casprr", "psicov"
    ),
    "conkit.read_structure": functools.partial(conkit_read, "native.pdb", "pdb"),
    "conkit.evaluate": conkit_evaluate,
    "conkit.plot_contacts": conkit_plot_contacts,
    "transformers.predict_contacts": transformers_contacts,
}

if __name__ == "__main__":
    clock.report(clock.measure(CALLS))
