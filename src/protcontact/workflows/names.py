"""What a file's name says of its content, and how targets and files are named after each other."""

from pathlib import Path
from urllib.parse import quote

from protcontact.files import FilePath
from protcontact.formats.streams import suffix_of
from protcontact.formats.suffixes import OF_ALIGNMENTS

FASTA_SUFFIXES = frozenset({*OF_ALIGNMENTS["fasta"], ".seq"})
ALIGNMENT_SUFFIXES = frozenset({".a3m", ".a2m", ".aln", ".psicov", ".sto", ".stockholm", ".clw"})
PROFILE_SUFFIXES = frozenset({".hhm", ".hmm", ".pssm", ".mtx"})
STRUCTURE_SUFFIXES = frozenset({".pdb", ".ent", ".cif", ".mmcif"})
ROW_SUFFIXES = FASTA_SUFFIXES | ALIGNMENT_SUFFIXES
"""Those of files that can be read as an alignment."""
NO_CONTACT_SUFFIXES = (ROW_SUFFIXES | PROFILE_SUFFIXES) - {".psicov"}
"""Those of alignments and profiles alone. PSICOV names both its input and its contacts."""


def stem_of(path: FilePath) -> str:
    """Return a file's name without its suffix and that of a compression."""
    name = Path(path).name
    return name[: name.lower().rindex(suffix_of(name))]


def first_word(header: str) -> str:
    """Return the name in a FASTA header, which may be empty."""
    return "".join(header.split()[:1])


def file_name(name: str, suffix: str) -> str:
    """Return a visible file name, different for each target, that stays within its folder."""
    escaped = quote(name, safe="+#=,", errors="surrogatepass")
    return (f"%2E{escaped[1:]}" if escaped.startswith(".") else escaped) + suffix
