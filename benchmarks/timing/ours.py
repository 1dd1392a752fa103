"""Each job through the library, from a folder's files. This runs in a process of its own."""

import functools
import sys
from pathlib import Path

import protcontact as pc
from timing import clock


@functools.cache
def pretrained(kind: str, name: str):
    return getattr(pc, kind).pretrained(name, device="cpu")


def rows(folder: Path, suffix: str = "aln") -> "pc.Alignment":
    return pc.Alignment.read(folder / f"rows.{suffix}")


def predicted(folder: Path, suffix: str = "rr") -> "pc.ContactMap":
    return pc.ContactMap.read(folder / f"predicted.{suffix}")


def native(folder: Path) -> "pc.Structure":
    return pc.Structure.read(folder / "native.pdb")


def profile(folder: Path) -> "pc.Profile":
    return pc.Profile.read(folder / "query.hhm")


def saved(axes, folder: Path) -> None:
    from matplotlib import pyplot

    axes.figure.savefig(folder / "out.png", dpi=150)
    pyplot.close("all")


def filtered(folder: Path) -> None:
    kept = rows(folder, "a3m").filter(coverage=0.5, min_identity=0.2, max_identity=0.9)
    kept.write(folder / "out.a3m")


def cut_and_merged(folder: Path) -> None:
    alignment = rows(folder)
    alignment.merge(alignment.columns(slice(alignment.length // 2))).to_array()


def statistics(folder: Path) -> None:
    alignment = rows(folder)
    alignment.covariance()
    alignment.mutual_information()
    alignment.mutual_information(apc=True)
    alignment.contact_potential()
    alignment.entropy()


def without_couplings(folder: Path) -> "pc.FeatureStack":
    stack = pc.FeatureStack.from_alignment(rows(folder))
    given = dict.fromkeys(("psicov", "mean_field", "plm"), stack["mip"])
    return stack.with_channels(given)


def evaluated(folder: Path) -> None:
    case = pc.EvaluationCase("query", predicted(folder), native(folder))
    pc.evaluate([case], tops=("L/5", "L/2", "L"), separations=(6, 12, 24), progress=False)


def distance_scores(folder: Path) -> None:
    pair = predicted(folder, "npz"), native(folder)
    pc.metrics.lddt(*pair)
    pc.metrics.distance_error(*pair)


def from_sequence(folder: Path) -> None:
    pretrained("ContactModel", "esm").predict((folder / "query.fasta").read_text().split()[1])


CALLS = {
    "read": lambda folder: rows(folder, "a3m"),
    "convert": lambda folder: rows(folder).write(folder / "out.fasta"),
    "merge": cut_and_merged,
    "filter": filtered,
    "subsample": lambda folder: rows(folder).subsample(256),
    "weights": lambda folder: rows(folder, "fasta").meff(identity=0.8),
    "clusters": lambda folder: rows(folder, "fasta").meff(method="cd-hit"),
    "mi": lambda folder: rows(folder, "fasta").mutual_information(),
    "statistics": statistics,
    "profile": lambda folder: pc.Profile.from_alignment(rows(folder, "a3m")).write(
        folder / "out.hhm"
    ),
    "plot_coverage": lambda folder: saved(rows(folder).plot(), folder),
    "mean_field": lambda folder: pc.couplings.mean_field(rows(folder)),
    "plm": lambda folder: pc.couplings.plm(rows(folder)),
    "psicov": lambda folder: pc.couplings.psicov(rows(folder)),
    "local_structure": lambda folder: pretrained("LocalStructurePredictor", "msa").predict(
        rows(folder)
    ),
    "stack": lambda folder: pc.FeatureStack.from_alignment(rows(folder)).to_array(),
    "msa": lambda folder: pretrained("ContactModel", "msa").predict(rows(folder)),
    "esm": lambda folder: pretrained("ContactModel", "esm").predict(rows(folder)),
    "dmp": lambda folder: pretrained("ContactModel", "dmp").predict(rows(folder)),
    "strips": lambda folder: sum(map(len, without_couplings(folder).strips(8))),
    "dmp_network": lambda folder: pretrained("ContactModel", "dmp").predict(
        without_couplings(folder)
    ),
    "esm_sequence": from_sequence,
    "read_contacts": predicted,
    "convert_contacts": lambda folder: predicted(folder).write(folder / "out.con"),
    "structure": lambda folder: native(folder).contacts(),
    "evaluate": evaluated,
    "distance_scores": distance_scores,
    "plot_contacts": lambda folder: saved(
        predicted(folder).plot(native(folder).contacts()), folder
    ),
    "read_profile": profile,
    "plot_profile": lambda folder: saved(profile(folder).plot(), folder),
    "morf": lambda folder: pretrained("MoRFPredictor", "profile").predict(profile(folder)),
    "morf_esm": lambda folder: pretrained("MoRFPredictor", "esm").predict(profile(folder)),
}


def watch_iterations() -> list[int]:
    """Return a list that gets the number of iterations of each Potts model from now on."""
    from protcontact.kernels import potts

    counts, fit_couplings = [], potts.fit_couplings

    def counting(*arguments, **options):
        fit = fit_couplings(*arguments, **options)
        counts.append(fit.iterations)
        return fit

    potts.fit_couplings = counting
    return counts


def main() -> None:
    if sys.argv[1] == "compile":
        for name, folder in (call.split("=", 1) for call in sys.argv[2:]):
            CALLS[name](Path(folder))
        return
    passes = watch_iterations() if sys.argv[1] == "plm" else [1]
    try:
        clock.report(clock.measure(CALLS) | {"passes": passes[-1]})
    except pc.MemoryLimitError as refusal:
        clock.report({"outcome": "refused", "peak": refusal.needed / 1e9})


if __name__ == "__main__":
    main()
