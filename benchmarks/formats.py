"""Processor time and peak memory of reading and writing each format, at two sizes."""

import argparse
import multiprocessing
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from timing.clock import peak_gigabytes

import protcontact as pc

FORK = multiprocessing.get_context("fork")
LETTERS = np.frombuffer(b"ARNDCQEGHILKMFPSTWYV", np.uint8)


def random_rows(depth: int, length: int) -> list[bytes]:
    letters = LETTERS[np.random.default_rng(0).integers(20, size=(depth, length), dtype=np.uint8)]
    return letters.view(f"S{length}").ravel().tolist()


def a3m(depth: int, path: Path) -> None:
    with path.open("wb") as file:
        for index, row in enumerate(random_rows(depth, 200)):
            file.write(b">UniRef100_%09d\n%b%b\n" % (index, row, b"ags" * (index % 4)))


def stockholm(depth: int, path: Path) -> None:
    with path.open("wb") as file:
        file.write(b"# STOCKHOLM 1.0\n")
        for _ in range(2):
            file.writelines(
                b"\nUniRef100_%09d %b" % row for row in enumerate(random_rows(depth, 100))
            )
            file.write(b"\n")
        file.write(b"//\n")


def hhm(length: int, path: Path) -> None:
    pc.Profile("A" * length, np.random.default_rng(0).dirichlet(np.ones(20), length)).write(path)


def contacts(pairs: int, path: Path) -> None:
    scores = np.random.default_rng(0).random((length := round((2 * pairs) ** 0.5), length))
    pc.ContactMap((scores + scores.T) / 2, "A" * length).write(path)


def pdb(length: int, path: Path) -> None:
    line = "ATOM      1  {:3} ALA A{:4}    {:8.3f}   0.000   0.000  1.00  0.00\n"
    atoms = ("N", "CA", "C", "O", "CB")
    path.write_text("".join(line.format(atom, n, n) for n in range(length) for atom in atoms))


# By suffix: what makes a file, what reads it, what its size counts, and the usual size.
CASES: dict[str, tuple[Callable[[int, Path], None], Any, str, int]] = {
    "a3m": (a3m, pc.Alignment, "rows of 200", 100_000),
    "sto": (stockholm, pc.Alignment, "rows of 200", 100_000),
    "hhm": (hhm, pc.Profile, "residues", 1000),
    "rr": (contacts, pc.ContactMap, "pairs", 100_000),
    "mat": (contacts, pc.ContactMap, "pairs", 100_000),
    "npz": (contacts, pc.ContactMap, "pairs", 100_000),
    "pdb": (pdb, pc.Structure, "residues", 900),
}


def measured(call: Callable[[], Any]) -> tuple[Any, str]:
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from what is in use
    before, start = peak_gigabytes(), time.process_time()
    result, seconds = call(), time.process_time() - start
    return result, f"{1000 * seconds:,.0f} | {1000 * (peak_gigabytes() - before):,.0f}"


def measure(suffix: str, path: Path) -> str:
    value, reading = measured(partial(CASES[suffix][1].read, path))
    written = suffix not in ("sto", "pdb")
    return f"{reading} | {measured(partial(value.write, path))[1] if written else '|'}"


def in_a_child(task: Callable[..., Any], *arguments: Any) -> Any:
    """Keep what one step frees from serving the next."""
    with FORK.Pool(1) as pool:
        return pool.apply(task, arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    print("| file | size | file, MB | read, ms | read, MB | write, ms | write, MB |")
    print("| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for suffix in parser.parse_args().cases:
            make, _, unit, usual = CASES[suffix]
            make(10, path := Path(folder, f"file.{suffix}"))
            measure(suffix, path)  # loads the libraries and the kernels
            for size in usual, 10 * usual:
                in_a_child(make, size, path)
                megabytes, cells = path.stat().st_size / 1e6, in_a_child(measure, suffix, path)
                print(f"| `.{suffix}` | {size:,} {unit} | {megabytes:,.1f} | {cells} |")


if __name__ == "__main__":
    main()
