"""What is timed: each job's command, its peers, the ratio that it should show, and its work."""

from collections.abc import Callable
from typing import NamedTuple

LEAST_RATIO = 2
# A higher target holds only where the peer takes this long.
SLOW_PEER = 0.5
_PIPELINE = ("alnstats", "cov21stats", "freecontact", "ccmpred", "psicov")
_COUPLINGS = ("mean_field", "plm", "psicov")


class Work(NamedTuple):
    """The least that a plain, dense form of a method must multiply and move."""

    flops: float = 0
    bytes: float = 0


class Job(NamedTuple):
    """A call in ours.py, and what to compare it with.

    Each of `peers` lists programs or libraries' calls that do the job one after another. `target`
    is the ratio to show against the first. `work` takes the length and the depth. `includes` names
    the jobs that are part of this one. A peer that `is_close` to the target is not stopped early.
    """

    title: str
    command: str = ""
    peers: tuple[tuple[str, ...], ...] = ()
    target: int = LEAST_RATIO
    work: Callable[[int, int], Work] | None = None
    has_depth: bool = True
    includes: tuple[str, ...] = ()
    is_close: bool = False


def _identities(length: int, depth: int) -> float:
    """Return the operations in half the product of the one-hot rows with themselves."""
    return depth**2 * 21 * length


def _pair_counts(length: int, depth: int) -> float:
    return _identities(length, depth) + depth * (21 * length) ** 2


def _mean_field(length: int, depth: int) -> Work:
    size = 20 * length
    by_rows = 2 * depth**2 * size + depth * size**2
    return Work(_identities(length, depth) + min(by_rows, depth * size**2 + size**3), 2 * size**2)


def _gradient(length: int, depth: int) -> Work:
    """Return the work of one iteration, in the space of the couplings or else of the rows."""
    size = 21 * length
    return min(
        Work(4 * depth * size**2, 12 * size**2), Work(6 * depth**2 * size, 48 * depth * size)
    )


def _contacts(model: str) -> str:
    return f"contacts rows.aln --model {model} -o out.rr"


def _couplings(method: str) -> str:
    return f"couplings rows.aln --method {method} -o out.mat"


def _by_length(title: str, command: str = "", peer: str = "", target: int = LEAST_RATIO) -> Job:
    return Job(title, command, ((peer,),) if peer else (), target, has_depth=False)


JOBS = {
    "read": Job(
        "`Alignment.read` of an A3M",
        peers=(("Bio.SeqIO",),),
        target=5,
        work=lambda length, depth: Work(bytes=depth * (2 * length + 60)),
    ),
    "convert": Job(
        "`Alignment.read` of a PSICOV file, and `write` as FASTA",
        "convert rows.aln out.fasta",
        (("conkit.convert_alignment",),),
        work=lambda length, depth: Work(bytes=4 * depth * length),
    ),
    "merge": Job("`Alignment.columns`, `merge` and `to_array`"),
    "filter": Job("`Alignment.filter`, from an A3M to another", peers=(("hhfilter",),)),
    "subsample": Job("`Alignment.subsample(256)`"),
    "weights": Job(
        "`Alignment.meff(identity=0.8)`",
        peers=(("prody.calcMeff",),),
        work=lambda length, depth: Work(_identities(length, depth), 2 * depth * length),
    ),
    "clusters": Job('`Alignment.meff(method="cd-hit")`', peers=(("cd-hit",),)),
    "mi": Job(
        "`Alignment.mutual_information`, which weighs the rows, as ProDy's does not",
        peers=(("prody.buildMutinfoMatrix",),),
        work=lambda length, depth: Work(_pair_counts(length, depth), 8 * length**2),
    ),
    "statistics": Job(
        "Weights, covariance, MI with and without APC, potential and entropy",
        peers=(("alnstats", "cov21stats"),),
        target=20,
        work=lambda length, depth: Work(_pair_counts(length, depth), 4 * (21 * length) ** 2),
    ),
    "profile": Job(
        "`Profile.from_alignment`, from an A3M to an `.hhm`",
        "convert rows.a3m out.hhm",
        (("hhmake",),),
    ),
    "plot_coverage": Job(
        "`Alignment.plot`, saved as PNG", "plot rows.aln -o out.png", (("conkit.plot_coverage",),)
    ),
    "mean_field": Job(
        "`couplings.mean_field`",
        _couplings("mean_field"),
        (("freecontact",), ("prody.buildDirectInfoMatrix",)),
        work=_mean_field,
    ),
    "plm": Job("`couplings.plm`", _couplings("plm"), (("ccmpred",),), 10, _gradient),
    "psicov": Job("`couplings.psicov`", _couplings("psicov"), (("psicov",),), 5),
    "local_structure": Job("`LocalStructurePredictor.predict`"),
    "stack": Job("`FeatureStack.to_array`", peers=(_PIPELINE,), target=10, includes=_COUPLINGS),
    "msa": Job('`ContactModel` `"msa"`', _contacts("msa"), (_PIPELINE,), 20),
    "esm": Job('`ContactModel` `"esm"`', _contacts("esm"), (_PIPELINE,), 8),
    "dmp": Job('`ContactModel` `"dmp"`', _contacts("dmp"), (_PIPELINE,), includes=_COUPLINGS),
    "strips": _by_length("`FeatureStack.strips(8)` of 1,000 rows, with the three couplings given"),
    "dmp_network": _by_length(
        '`ContactModel` `"dmp"` on 1,000 rows, with the three couplings given'
    ),
    "esm_sequence": _by_length(
        '`ContactModel` `"esm"` on a bare sequence',
        "contacts query.fasta --model esm -o out.rr",
        "transformers.predict_contacts",
    )._replace(is_close=True),
    "read_contacts": _by_length(
        "`ContactMap.read` of an RR file with every pair", peer="conkit.read_contacts"
    ),
    "convert_contacts": _by_length(
        "`ContactMap.read`, and `write` as a list of pairs",
        "convert predicted.rr out.con",
        "conkit.convert_contacts",
    ),
    "structure": _by_length(
        "`Structure.read` and `contacts`", "convert native.pdb out.npz", "conkit.read_structure"
    ),
    "evaluate": _by_length(
        "`evaluate` at three list lengths and three separations",
        "evaluate predicted.rr native.pdb",
        "conkit.evaluate",
        10,
    ),
    "distance_scores": _by_length("`metrics.lddt` and `distance_error`"),
    "plot_contacts": _by_length(
        "`ContactMap.plot` against the native, saved as PNG",
        "plot predicted.rr --native native.pdb -o out.png",
        "conkit.plot_contacts",
    ),
    "read_profile": _by_length("`Profile.read` of an `.hhm`"),
    "plot_profile": _by_length("`Profile.plot`, saved as PNG", "plot query.hhm -o out.png"),
    "morf": _by_length('`MoRFPredictor` `"profile"`', "morf query.hhm -o out.tsv"),
    "morf_esm": _by_length('`MoRFPredictor` `"esm"`', "morf query.hhm --model esm -o out.tsv"),
}
