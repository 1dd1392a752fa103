"""A file as people really save it reads as the clean one does."""

import codecs
import gzip
import io
import itertools
import re

import pytest

import protcontact as pc
from protcontact.formats.domain_table import read_domains
from protcontact.formats.lines import Lines, line_after
from protcontact.formats.streams import read_bytes


def mixed_line_ends(text):
    ends = itertools.cycle([b"\r\n", b"\n", b"\r\n", b"\r"])
    return re.sub(b"\n", lambda _: next(ends), text)


SAVED_AS = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "mixed line ends": mixed_line_ends,
    "no final newline": bytes.rstrip,
    "blank lines": lambda text: b"\n" + text.replace(b"\n", b"\n \n"),
    "trailing spaces": lambda text: text.replace(b"\n", b"  \n"),
    "nul": lambda text: text.replace(b"\n", b"\0\n"),
    "bom": lambda text: codecs.BOM_UTF8 + text,
    "joined with boms": lambda text: text.replace(b"\n", b"\n" + codecs.BOM_UTF8),
    "no-break spaces": lambda text: text.replace(b" ", "\N{NO-BREAK SPACE}".encode()),
    "colours": lambda text: re.sub(rb"(.+)", b"\x1b[01;32m\\1\x1b[m\x1b[K", text),
    "gzip in two members": lambda text: gzip.compress(text[:9]) + gzip.compress(text[9:]),
}


def test_saving_makes_no_difference(sample, tmp_path):
    (path := tmp_path / "données (1).TXT").write_bytes(sample.content)
    expected = sample.read(path)
    for name, save in SAVED_AS.items():
        path.write_bytes(save(sample.content))
        assert sample.read(path) == expected, name


@pytest.mark.parametrize(
    ("save", "cause"),
    [(lambda text: text.decode().encode("utf-16"), "UTF-16"), (lambda text: b"", "empty|no seq")],
    ids=["utf-16", "empty"],
)
def test_what_cannot_be_read_is_named(sample, tmp_path, save, cause):
    (path := tmp_path / "file").write_bytes(save(sample.content))
    with pytest.raises(pc.FormatError, match=f"file.*({cause})"):
        sample.read(path)


def test_both_searches_find_the_same_lines(sample):
    for save in SAVED_AS.values():
        content = save(sample.content)
        plain, compiled = (Lines.read(io.BytesIO(content), compiled=way) for way in (False, True))
        assert plain.spans.tolist() == compiled.spans.tolist()


def test_a_line_end_that_two_blocks_share_counts_once():
    assert line_after(iter([b"a\r", b"\nb\r", b"c\n", b"\n"])) == 5


@pytest.mark.parametrize(
    "text",
    [
        'target,domain,residues\nT1,D1,"3-4,9"\n,,\n',
        "Residues; Domain; Target\n3-4,9; D1; T1\n",
        'target\tnote\tdomain\tresidues\nT1\t"two\nlines"\tD1\t3-4,9\n# T1\t\tD2\t1\n',
    ],
)
def test_domain_tables_from_spreadsheets(text):
    assert read_domains(io.StringIO(text)) == {"T1": {"D1": [3, 4, 9]}}


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (read_domains, "target,domain,residues\nT1,D1,3-4,9", "put quotes around"),
        (read_domains, "target\tdomain\tresidues\nT1\tD1\t3-4,9-7", "rising ranges"),
        (pc.ContactMap.read, "i,j,cn\n#N/A,3,0.5\n1,4,0.5", "spreadsheet's error"),
    ],
)
def test_what_could_be_misread_is_refused(read, text, cause):
    with pytest.raises(pc.InputError, match=f"line 2: .*{cause}"):
        read(io.StringIO(text))


def test_a_suffix_in_capitals_compresses_too(tmp_path):
    pc.Alignment.from_sequences(["ACDE"]).write(path := tmp_path / "ROWS.ALN.GZ")
    assert gzip.decompress(path.read_bytes()) == read_bytes(path).tobytes() == b"ACDE\n"


def test_a_pdb_file_is_read_by_its_columns():
    line = "ATOM      1  CA  GLY A   7       1.000   2.000   3.000  1.00  0.00      1ABC 105\n"
    assert pc.Structure.read(io.StringIO(line)).coordinates.tolist() == [[1, 2, 3]]
    for damaged in line.replace("   2.000", "*" * 8), line.replace("7  ", "7   "):
        with pytest.raises(pc.FormatError, match=r"line 2: .* not three coordinates"):
            pc.Structure.read(io.StringIO("REMARK\n" + damaged))
