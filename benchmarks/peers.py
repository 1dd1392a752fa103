"""Other programs, found on PATH and run in a folder of the files that inputs.py writes."""

import os
import resource
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

THREADS = os.environ.setdefault("OMP_NUM_THREADS", "2")
# The first five are run as DeepMetaPSICOV runs them.
ARGUMENTS = {
    "alnstats": "rows.aln out.columns out.pairs",
    "cov21stats": "rows.aln out.covariance",
    "freecontact": f"-a {THREADS} -f rows.aln",
    "ccmpred": f"-t {THREADS} rows.aln out.mat",
    "psicov": f"-z {THREADS} -o -d 0.03 rows.aln",
    "cd-hit": f"-i bare.fasta -o out.fasta -c 0.62 -n 4 -T {THREADS} -M 0",
    "hhfilter": "-i rows.a3m -o out.a3m -id 90 -cov 50 -qid 20 -maxseq {rows} -v 0",
    "hhmake": "-i rows.a3m -o out.hhm -maxseq {rows} -v 0",
}


def available(programs: Iterable[str]) -> set[str]:
    """Return those of the programs that are installed, and say which are not."""
    found = {program: shutil.which(program) for program in programs}
    if missing := [program for program, path in found.items() if not path]:
        print(f"Not on PATH, so left out: {', '.join(missing)}")
    return found.keys() - missing


def start(program: str, folder: Path, depth: int = 0) -> subprocess.Popen:
    """Start a program. What it prints goes to the folder's out.txt and out.log.

    HH-suite needs to be told the `depth` if that is above its default limit.
    """

    def enlarge_stack() -> None:
        _, most = resource.getrlimit(resource.RLIMIT_STACK)
        resource.setrlimit(resource.RLIMIT_STACK, (most, most))

    with (folder / "out.txt").open("w") as output, (folder / "out.log").open("w") as log:
        return subprocess.Popen(
            [program, *ARGUMENTS[program].format(rows=max(65_535, depth + 9)).split()],
            cwd=folder,
            stdout=output,
            stderr=log,
            # Some are shell scripts, and stopping one must stop its children too.
            process_group=0,
            # alnstats keeps its tables on the stack.
            preexec_fn=enlarge_stack if program == "alnstats" else None,
        )


def run(program: str, folder: Path) -> None:
    """Run a program to its end."""
    if start(program, folder).wait():
        raise SystemExit(f"{program} failed: {(folder / 'out.log').read_text()}")
