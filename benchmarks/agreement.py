"""How far results move with the number of threads, the instruction set and the device."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch

import protcontact as pc

RAS = Path(__file__).resolve().parents[1] / "examples" / "ras.fasta.xz"

# The largest difference allowed: in a probability, or else as a share of the largest value.
TOLERANCES = {
    "filters": 0,
    "search": 0,
    "statistics": 1e-5,
    "profile": 1e-5,
    "mean_field": 1e-3,
    "plm": 1e-3,
    "psicov": 0.01,
    "local structure": 0.01,
    "MoRFs, profile": 1e-4,
    "MoRFs, esm": 0.02,
    "contacts, msa": 0.1,
    "contacts, dmp": 0.1,
    "contacts, esm": 0.1,
}
_SCORES = ("statistics", "mean_field", "plm", "psicov")

# Without AVX-512, the networks also change from bfloat16 to float32.
AVX2_LIBRARIES = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}
SETTINGS = {
    "1-thread": {"OMP_NUM_THREADS": "1"},
    "3-threads": {"OMP_NUM_THREADS": "3", "MKL_DYNAMIC": "false"},
    "avx2": {**AVX2_LIBRARIES, "NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""},
}

Results = Mapping[str, np.ndarray]


def results(path: Path, *, device: str = "cpu", esm: bool = False) -> Results:
    """Return arrays named "group/member", where the groups are those of `TOLERANCES`."""
    alignment = pc.Alignment.read(path)
    stack, profile = pc.FeatureStack.from_alignment(alignment), pc.Profile.from_alignment(alignment)
    local = pc.LocalStructurePredictor.pretrained(device=device).predict(alignment)
    found = {
        "filters/filter": alignment.filter(coverage=0.8, max_identity=0.6).states,
        "filters/subsample": alignment.subsample(50).states,
        "filters/clusters": alignment.meff(method="cd-hit"),
        "search/": _searched(alignment).states,
        "statistics/weights": alignment.weights(),
        "statistics/covariance": alignment.covariance()[::10],
        **{f"statistics/{name}": stack[name] for name in ("entropy", "mi", "mip", "potential")},
        "profile/": profile.probabilities,
        "local structure/states": local.secondary_structure,
        "local structure/accessibility": local.accessibility,
    }
    for method in "mean_field", "plm", "psicov":
        found[f"{method}/"] = getattr(pc.couplings, method)(alignment).matrix
    for name in ["msa", "dmp", *["esm"] * esm]:
        model = pc.ContactModel.pretrained(name, device=device)
        found[f"contacts, {name}/"] = model.predict(stack).matrix
    for name in ["profile", *["esm"] * esm]:
        predictor = pc.MoRFPredictor.pretrained(name, device=device)
        found[f"MoRFs, {name}/profile"] = predictor.predict(profile)
        found[f"MoRFs, {name}/sequence"] = predictor.predict(alignment.query)
    return {name: np.asarray(values, np.float64) for name, values in found.items()}


def _searched(alignment: pc.Alignment) -> pc.Alignment:
    rows = (row.replace("-", "") for row in alignment.sequences[1:100])
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "rows.fasta")
        database.write_text("".join(f">{index}\n{row}\n" for index, row in enumerate(rows)))
        return pc.search.homologues(alignment.query, database, progress=False)


def results_under(setting: Mapping[str, str], path: Path, *, esm: bool = False) -> Results:
    """Return `results` from a new process with these environment variables."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "results.npz")
        command = [sys.executable, __file__, path, "--save", output, *["--esm"] * esm]
        subprocess.run(command, env={**os.environ, **setting}, check=True)
        with np.load(output) as saved:
            return dict(saved)


def differences(found: Results, expected: Results) -> dict[str, float]:
    """Return each group's largest difference, in the unit of `TOLERANCES`."""
    largest: dict[str, float] = {}
    for name, reference in expected.items():
        group, values = name.partition("/")[0], found[name]
        difference = np.inf
        if np.array_equal(np.isnan(values), np.isnan(reference)):
            scale = np.nanmax(np.abs(reference)) if group in _SCORES else 1
            difference = np.nanmax(np.abs(values - reference)) / scale
        largest[group] = max(largest.get(group, 0), float(difference))
    return largest


def report(paths: Sequence[Path], settings: Sequence[str], *, esm: bool) -> bool:
    """Print the differences from this process's results, and return whether all are tolerated."""
    columns: dict[str, list[dict[str, float]]] = {name: [] for name in settings}
    for path in paths:
        expected = results(path, esm=esm)
        for name, column in columns.items():
            if name == "cuda":
                found = results(path, device="cuda", esm=esm)
            else:
                found = results_under(SETTINGS[name], path, esm=esm)
            column.append(differences(found, expected))
    print(
        "| result | tolerance |", " | ".join(columns), "|\n" + "| --- " * (len(columns) + 2) + "|"
    )
    tolerated = True
    for group, tolerance in TOLERANCES.items():
        if esm or not group.endswith("esm"):
            worst = [max(each[group] for each in column) for column in columns.values()]
            print(f"| {group} | {tolerance} |", " | ".join(f"{each:.1g}" for each in worst), "|")
            tolerated &= max(worst) <= tolerance
    return tolerated


def main() -> None:
    usable = [name for name in SETTINGS if "thread" in name or platform.machine() == "x86_64"]
    usable += ["cuda"] * torch.cuda.is_available()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("alignments", nargs="*", type=Path, default=[RAS])
    parser.add_argument("--settings", nargs="+", choices=usable, default=usable)
    parser.add_argument("--esm", action="store_true", help="also the models that need ESM-2")
    parser.add_argument("--save", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.save:
        np.savez(arguments.save, **results(*arguments.alignments, esm=arguments.esm))
    elif not report(arguments.alignments, arguments.settings, esm=arguments.esm):
        sys.exit("A difference is over its tolerance.")


if __name__ == "__main__":
    main()
