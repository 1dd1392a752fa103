"""What is within the limits reads under a memory cap, and what is not is refused before it."""

import gzip
import io
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import protcontact as pc
from protcontact.formats import lines
from protcontact.formats.domain_table import read_domains

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")

# Each line of the input is an expression, and each line of the output its value or its refusal.
CAPPED = r"""
import io, resource, sys, psutil, protcontact as pc
for warm in ">q\nAC\n", "# STOCKHOLM 1.0\nq AC\nq AC\n//":
    pc.Alignment.read(io.StringIO(warm))
pc.Structure, pc.Profile
cap = psutil.Process().memory_info().vms + (600 << 20)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for expression in sys.stdin:
    try:
        print(eval(expression))
    except pc.ProtContactError as error:
        print(type(error).__name__, error)
"""
ROW = b"ACDEFGHIKLMNPQRSTVWY" * 2


def packed(start, piece, mebibytes):
    """Return a small gzip file that unpacks to much."""
    return gzip.compress(start) + gzip.compress(piece * ((1 << 20) // len(piece))) * mebibytes


def archive_that_claims(size):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("kind.npy", "")
        archive.filelist[0].file_size = size
    return file.getvalue()


def test_under_a_memory_cap(tmp_path):
    million = (b">h\n" + ROW + b"\n") * 1_000_000
    rows, contacts = "pc.Alignment.read({!r})", "pc.ContactMap.read({!r})"
    too_large = "MemoryLimitError reading"
    cases = [
        (million, rows + ".write('copy.a3m')", "None"),
        (b"", rows.format("copy.a3m") + ".gap_fraction().sum()", "0.0"),
        (b"# STOCKHOLM 1.0\n" + (b"h " + ROW + b"\n") * 1_000_000 + b"//", rows, "depth=1000000"),
        (b"A\n" * 10_000_001, rows, "over the limit of 10,000,000 rows"),
        (b"A" * 100_000, rows, "length=100000"),
        (b"A" * 100_001, rows, "over the limit of 100,000"),
        (packed(b"", b"A", 17), rows, "line is longer than the limit"),
        (packed(b"", ROW + b"\n", 3000), rows, too_large),
        (packed(b"", b">\n", 100), rows, too_large),
        (packed(b"CLUSTAL\n", b"h A\n", 30), rows, too_large),
        (packed(b"", b"1 2 1\n", 40), contacts, too_large),
        (b"1 30000 0.5", contacts, "give the target's sequence"),
        (b"A" * 30_000 + b"\n1 2 0.5", contacts, "MemoryLimitError a contact map of 30,000"),
        (b"A" * 100_001 + b"\n1 2 0.5", contacts, "over the limit of 100,000"),
        (archive_that_claims(3 << 30), contacts, "limit of 2,147,483,648 bytes"),
        (b"HHsearch 1.5\nLENG 100001", "pc.Profile.read({!r})", "a length from 1 to 100,000"),
        (packed(b"1\n", b"10 10\n", 129), "pc.Profile.read({!r})", "limit of 134,217,728 bytes"),
        (packed(b"1\n", b"10 10\n", 30), "pc.Profile.read({!r})", too_large),
        (packed(b"", b"REMARK\n", 100), "pc.Structure.read({!r})", too_large),
        (packed(b"", b">p\nAC\n", 30), "pc.read_proteins({!r})", too_large),
    ]
    for number, (content, _, _) in enumerate(cases):
        (tmp_path / str(number)).write_bytes(content)
    calls = "".join(f"{call.format(str(number))}\n" for number, (_, call, _) in enumerate(cases))
    command = [sys.executable, "-c", CAPPED]
    done = subprocess.run(command, input=calls, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    for (_, _, expected), found in zip(cases, done.stdout.splitlines(), strict=True):
        assert expected in found
    assert (tmp_path / "copy.a3m").read_bytes() == million


def test_the_limit_on_lines(monkeypatch):
    monkeypatch.setattr(lines, "MOST_LINES", 100)
    assert pc.Alignment.read(io.StringIO("A\n" * 100)).depth == 100
    with pytest.raises(pc.FormatError, match="more lines than the limit of 100"):
        pc.Alignment.read(io.StringIO("A\n" * 101))


def test_short_ranges_cannot_ask_for_many_residues():
    table = "target,domain,residues\n" + "".join(f"T,D{n},1-100000\n" for n in range(101))
    with pytest.raises(pc.FormatError, match=r"line 102: .* 10,000,000 residues in all"):
        read_domains(io.StringIO(table))
    with pytest.raises(pc.InputError, match="999,999,999 is over the limit"):
        pc.ContactMap(np.eye(2), "AC", positions=[1, 999_999_999]).write(io.StringIO())
