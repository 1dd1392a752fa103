"""Measure the MoRF predictors: accuracy on the test sets, agreement with hhmake, and speed."""

import argparse
import functools
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from data import SHARED, targets
from morf_data import HEADING, MORF, entries, figures
from timing.clock import peak_gigabytes

import protcontact as pc

MODELS = ("length", "sharma2016", "profile", "esm")
TITIN = 35_000


@functools.cache
def classifiers() -> list:
    """Fit the paper's nine SVMs on train421, as `MoRFPredictor.sharma2016().fit` does."""
    from protcontact.morf.svms import fit_classifiers

    profiles, labels = zip(*[each[2:4] for each in entries("train421")], strict=True)
    return fit_classifiers(profiles, labels, seed=0, progress=True)


def scorer(model: str) -> Callable:
    if model == "length":
        return lambda profile: np.full(profile.length, -profile.length)
    if model == "sharma2016":
        from protcontact.morf.svms import Machines

        return Machines.from_classifiers(classifiers(), "cpu").score
    return pc.MoRFPredictor.pretrained(model, device="cpu").predict


def accuracy(models: list[str]) -> None:
    test419, test143 = entries("test419"), entries("test143")
    trained_on = {entry.sequence for entry in entries("train421")}
    subsets = {
        "test419": test419,
        "no training homologue": [entry for entry in test419 if not entry.has_train_homologue],
        "test143": test143,
        "test143, not in train421": [each for each in test143 if each.sequence not in trained_on],
    }
    for model in models:
        score = functools.cache(scorer(model))
        print(f"\n{model}\n\n{HEADING}")
        for source in ("profiles", "sequences"):
            for name, proteins in subsets.items():
                if source == "profiles" and (model == "length" or proteins[0].profile is None):
                    continue
                if source == "sequences" and model == "sharma2016":
                    continue
                scores = [
                    score(
                        each.profile
                        if source == "profiles"
                        else pc.Profile.from_sequence(each.sequence)
                    )
                    for each in proteins
                ]
                print(figures(f"{name} ({len(proteins)})", source, scores, proteins), flush=True)
                if name == "test419" and model in ("profile", "esm"):
                    print_calibration(scores, proteins)


def print_calibration(scores: list, proteins: list) -> None:
    predicted, labels = np.concatenate(scores), np.concatenate([each.labels for each in proteins])
    bins = np.digitize(predicted, [0.01, 0.03, 0.1, 0.3])
    pairs = [
        f"{predicted[bins == k].mean():.3f}: {labels[bins == k].mean():.3f}"
        for k in np.unique(bins)
    ]
    print("mean probability: share of MoRF residues;", ", ".join(pairs), file=sys.stderr)


def hhmake(models: list[str]) -> None:
    """Correlate the scores from `Profile.from_alignment` with those from hhmake's profile."""
    paths = [
        *sorted((SHARED / "reference").glob("*.aln")),
        SHARED / "formats/a3m/hhsuite_query.a3m",
    ]
    alignments = [*map(pc.Alignment.read, paths), *(each.alignment for each in targets("casp14"))]
    pairs = []
    with tempfile.TemporaryDirectory() as folder:
        source, made = Path(folder, "in.a3m"), Path(folder, "out.hhm")
        for alignment in alignments:
            alignment.write(source)
            subprocess.run(["hhmake", "-v", "0", "-i", source, "-o", made], check=True)
            pairs.append((pc.Profile.from_alignment(alignment), pc.Profile.read(made)))
    print(f"\nCorrelation with hhmake's profile on {len(pairs)} alignments")
    for model in (each for each in models if each != "length"):
        score = scorer(model)
        found = [np.corrcoef(score(ours), score(theirs))[0, 1] for ours, theirs in pairs]
        print(f"{model}: median {np.median(found):.3f}, lowest {min(found):.3f}", flush=True)


def seconds(call: Callable, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def joined(length: int) -> pc.Profile:
    """Return a profile of any length, made of training profiles end to end."""
    profiles = [entry.profile for entry in entries("train421")[:100]]
    sequence = "".join(profile.sequence for profile in profiles)[:length]
    arrays = {
        name: np.concatenate([getattr(profile, name) for profile in profiles])[:length]
        for name in ("probabilities", "transitions", "neff")
    }
    return pc.Profile(sequence, **arrays)


def in_new_process(model: str, path: Path, repeats: int) -> tuple[float, float, float]:
    """Return the seconds of the first call with its imports, of later ones, and the peak in GB."""
    start = time.perf_counter()
    score = scorer(model)
    score(pc.Profile.read(path))
    cold = time.perf_counter() - start
    warm = seconds(lambda: score(pc.Profile.read(path)), repeats)
    return cold, warm, peak_gigabytes()


def speed(models: list[str]) -> None:
    from protcontact.morf.svms import RECIPES, windows

    networks = [model for model in models if model in ("profile", "esm")]
    with tempfile.TemporaryDirectory() as folder:
        paths = {length: Path(folder, f"{length}.hhm") for length in (100, 500, 3500, TITIN)}
        for length, path in paths.items():
            joined(length).write(path)

        print("\n| model | residues | cold | warm | residues a second | peak memory |")
        print("| --- | --- | --- | --- | --- | --- |")
        for model in networks:
            for length, path in paths.items():
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    cold, warm, peak = pool.apply(in_new_process, (model, path, 1 + 2000 // length))
                cells = (
                    f"{cold:.1f} s | {1000 * warm:,.1f} ms | {length / warm:,.0f} | {peak:.2f} GB"
                )
                print(f"| {model} | {length:,} | {cells} |", flush=True)

        if "sharma2016" not in models:
            return
        for path in (MORF / "tt_10.hhm", MORF / "tt_1.hhm", paths[500]):
            profile, fitted = pc.Profile.read(path), zip(classifiers(), RECIPES, strict=True)
            start = time.perf_counter()
            nine = [
                each.predict_proba(windows(profile.probabilities, recipe.window).astype(float))
                for each, recipe in fitted
            ]
            peer = time.perf_counter() - start
            error = np.abs(scorer("sharma2016")(profile) - np.mean(nine, axis=0)[:, 1]).max()
            print(f"\n{profile.length} residues: predict_proba {peer:.2f} s; off by {error:.1e}")
            for model in ("sharma2016", "profile"):
                score = scorer(model)
                own = seconds(lambda score=score, path=path: score(pc.Profile.read(path)), 9)
                print(f"{model}, with reading: {1000 * own:.1f} ms, {peer / own:.0f}x", flush=True)


def main() -> None:
    jobs = {job.__name__: job for job in (accuracy, hhmake, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=list(jobs))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    arguments = parser.parse_args()
    for job in arguments.jobs:
        jobs[job](arguments.models)


if __name__ == "__main__":
    main()
