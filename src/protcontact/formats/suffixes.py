"""The suffixes of the formats that are written, each format's usual one first.

This loads no library, so that the command can list the formats at once.
"""

from collections.abc import Mapping

OF_ALIGNMENTS = {
    "a3m": (".a3m",),
    "fasta": (".fasta", ".fa", ".fas", ".faa", ".afa", ".mfa"),
    "psicov": (".aln", ".psicov"),
}
OF_CONTACTS = {
    "rr": (".rr",),
    "deepmetapsicov": (".con",),
    "ccmpred": (".mat", ".ccmpred"),
    "npz": (".npz",),
    "rosetta": (".cst",),
    "pymol": (".pml",),
}


def format_of(suffix: str, formats: Mapping[str, tuple[str, ...]]) -> str | None:
    """Return which of the `formats` a suffix names, if any."""
    return next((name for name, own in formats.items() if suffix in own), None)
