"""Wall time of whole new processes: with kernels cached, or with --first, compiling them."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inputs import sized_rows

ALIGNMENT = "pc.Alignment.read('input.aln')"
SEQUENCE = "pc.read_proteins('query.fasta')[0].sequence"


def library(statement: str) -> list[str]:
    return ["-c", f"import protcontact as pc; {statement}"]


def command(line: str) -> list[str]:
    return ["-m", "protcontact", *line.split()]


CASES = {
    "numpy": ["-c", "import numpy"],
    "import": library(""),
    "torch": ["-c", "import torch, numba"],
    "predict": library(f"pc.ContactModel.pretrained().predict({ALIGNMENT})"),
    "contacts": command("contacts input.aln -o output.rr"),
    "esm": command("contacts input.aln --model esm -o output.rr"),
    "dmp": command("contacts input.aln --model dmp -o output.rr"),
    "search_dmp": command("contacts query.fasta -d database.fasta --model dmp -q -o output.rr"),
    "predict_morfs": library(f"pc.MoRFPredictor.pretrained().predict({SEQUENCE})"),
    "morf": command("morf query.fasta -o output.tsv"),
    "morf_alignment": library(f"pc.MoRFPredictor.pretrained().predict({ALIGNMENT})"),
    "plm": command("couplings input.aln -o output.rr"),
    "mean_field": command("couplings input.aln --method mean_field -o output.rr"),
    "psicov": command("couplings input.aln --method psicov -o output.rr"),
    "search": command("search query.fasta database.fasta -q -o output.a3m"),
    "convert": command("convert input.aln -o output.a3m"),
    "plot": command("plot input.aln -o output.png"),
    "fit": library(
        f"a = {ALIGNMENT}; s = pc.Structure(a.query, [[k, 0, 0] for k in range(a.length)]); "
        "brief = pc.Training(steps=1, batch_pairs=1000); "
        "pc.ContactModel().fit([a], [s], training=brief, progress=False)"
    ),
    "others": library(
        f"a = {ALIGNMENT}; a.filter(max_identity=0.9).subsample(100).meff(method='cd-hit'); "
        "pc.Structure(a.query, [[k, 0, 0] for k in range(a.length)]).contacts(a.query[5:] + 'AA')"
    ),
}


def write_inputs(folder: Path) -> None:
    rows = sized_rows(150, 1000)
    records = [f">row{index}\n{row.replace('-', '')}\n" for index, row in enumerate(rows)]
    (folder / "input.aln").write_text("\n".join(rows) + "\n")
    (folder / "query.fasta").write_text(records[0])
    (folder / "database.fasta").write_text("".join(records))


def seconds(case: str, folder: str, environment: dict[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *CASES[case]], cwd=folder, env=environment, check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--first", action="store_true", help="one run each, with no kernel cached")
    arguments = parser.parse_args()
    # As after pip install, modules come from bytecode. The round that is not counted writes it.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        if arguments.first:
            print("| case | first ever run, s |\n| --- | --- |")
            for case in arguments.cases:
                empty = environment | {"NUMBA_CACHE_DIR": str(Path(folder, case))}
                print(f"| {case} | {seconds(case, folder, empty):.1f} |")
            return
        cases = dict.fromkeys(["torch", *arguments.cases])
        _, *rounds = (
            {case: seconds(case, folder, environment) for case in cases}
            for _ in range(arguments.repeats + 1)
        )
    medians = {case: statistics.median(each[case] for each in rounds) for case in cases}
    print("| case | median, s | times `import torch, numba` |\n| --- | --- | --- |")
    for case, median in medians.items():
        print(f"| {case} | {median:.2f} | {median / medians['torch']:.2f} |")


if __name__ == "__main__":
    main()
