import copy
import gzip
import io

import pytest

from protcontact.alignment import Alignment
from protcontact.errors import FormatError, InputError

ROWS = ["ACDE", "A--E", "-CWE"]
CLEAN = {
    "a3m": ">q\nACDE\n>h\nAkk--E\n>i\n-CWEy\n",
    "a2m": ">q\nA..CDE.\n>h\nAkk--E.\n>i\n-..CWEy\n",
    "fasta": ">q\nAC-\nDE\n>h\nA-K\n-E\n>i\n-C.\nWE\n",
    "psicov": "ACDE\nA--E\n-CWE\n",
    "stockholm": "# STOCKHOLM 1.0\nq AC.\nh A-K\ni -C.\n#=GC RF xx.\n\nq DE\nh -E\ni WE\n//\n",
    "clustal": "CLUSTAL W\n\nq AC- 2\nh A-K 2\ni -C- 1\n   :\n\nq DE 4\nh -E 3\ni WE 3\n   *\n",
}
SAVED_AS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "blank lines": lambda text: b"\n" + text.replace(b"\n", b"\n\n"),
    "no blank lines": lambda text: text.replace(b"\n\n", b"\n"),
    "margins": lambda text: text.replace(b"\n", b" \t\n  "),
    "nul": lambda text: text.replace(b"\n", b"\n\0"),
    "no final newline": bytes.rstrip,
    "comments": lambda text: b"# made today\n" + text + b"# end\n",
    "gzip": gzip.compress,
}


def read(text, **options):
    """Read a text in which a slash stands for a line break."""
    return Alignment.read(io.StringIO(text.replace("/", "\n")), **options)


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("format", CLEAN)
def test_every_format_however_it_is_saved(tmp_path, format, saved_as):
    (path := tmp_path / "rows.aln").write_bytes(SAVED_AS[saved_as](CLEAN[format].encode()))
    for alignment in (Alignment.read(path), Alignment.read(str(path), format=format)):
        assert list(alignment.sequences) == ROWS
        assert list(alignment.names) == (["", "", ""] if format == "psicov" else ["q", "h", "i"])
        assert alignment.positions.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("letters", ["ACDEKW", "KW", "AD"])
@pytest.mark.parametrize("format", ["fasta", "psicov", "stockholm", "clustal"])
def test_lower_case_is_residues_outside_a3m(format, letters):
    text = CLEAN[format].translate(str.maketrans(letters, letters.lower()))
    assert list(Alignment.read(io.StringIO(text)).sequences) == ROWS


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (">101/ACDE/>h/AC-E/\0", "ACDE AC-E"),
        ("#A3M#/>q/ACDE", "ACDE"),
        ("#4\t1/>101/ACDE", "ACDE"),
        (">q/AC/DE/>h/Aw/C-E", "ACDE AC-E"),
        (">q/AC/# note/DE", "ACDE"),
        (">q/AC-DE/>h/ACWDE", "ACDE ACDE"),
        (">q/ACDEFGHIK", "ACDEFGHIK"),
        (">101/ACDE/>h/WWWW/>101/ACDE", "ACDE WWWW ACDE"),
        (">q/ACUE/>h/XBZO", "ACUE XBZO"),
        (">q/ACDE*/>h/AC-E*", "ACDE AC-E"),
        (">ss_pred/CHHC/>ss_conf/9879/>q/ACDE/>h/AC-E", "ACDE AC-E"),
        (">q/acde/>h/AC-E", "ACDE AC-E"),
        (">q/ACDE/>h/ac-e", "ACDE AC-E"),
        (">q/AC.DE/>h/A.CDE", "ACDE A-DE"),
        ("ACDE/AwC-E", "ACDE AC-E"),
        ("CLUSTAL//q AC/q A-//q DE/q -E", "ACDE A--E"),
    ],
)
def test_rows(text, rows):
    assert list(read(text).sequences) == rows.split()


@pytest.mark.parametrize("text", [">q/mkACDE/>h/..AC-E", ">q/mkACDE/>h/AC-E", ">/mkACDE/>/mrAC-E"])
@pytest.mark.parametrize("suffix", ["a3m", "fasta.gz"])
def test_lower_case_in_the_query_shifts_positions_and_files_keep_them(tmp_path, text, suffix):
    alignment = read(text)
    alignment.write(tmp_path / f"out.{suffix}")
    for found in (alignment, Alignment.read(tmp_path / f"out.{suffix}")):
        assert list(found.sequences) == ["ACDE", "AC-E"]
        assert found.positions.tolist() == [3, 4, 5, 6]
        assert list(found.names) == list(alignment.names)


def test_ambiguous_case_is_settled_by_format_or_suffix(tmp_path):
    text = ">q\nmkACDE\n>h\nACwwDE\n"
    with pytest.raises(FormatError, match=r"line 2: row 1 .* pass format='a3m'"):
        read(text)
    for format, query in [("a3m", "ACDE"), ("fasta", "MKACDE")]:
        (path := tmp_path / f"x.{format}").write_text(text)
        assert Alignment.read(path).query == read(text, format=format).query == query


def test_multimer_survives_a_round_trip():
    stream = io.BytesIO()
    read("#2,3\t1,1/>101\t102/ACDEF/>a\tb/A-DEW").write(stream)
    alignment = Alignment.read(io.BytesIO(stream.getvalue()))
    assert (alignment.depth, alignment.length, alignment.chain_lengths) == (2, 5, (2, 3))
    assert list(alignment.names) == ["101\t102", "a\tb"]
    assert list(alignment.chain(1).sequences) == ["DEF", "DEW"]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (">q\nACDE\n>ok\nAC-E\n>bad\nACD", 6, r"row 3 \('bad'\) has 3 columns .* has 4"),
        (">q\rACDE\r\r>h\rAwC-E\r>bad\rAwCDEF", 7, "has 5 columns .* not counting insertions"),
        (">q\nacde\n>h\nacdefg", 4, "has 6 columns .* must be aligned"),
        (">q\nACDE\n>cut", 3, "has 0 columns .* cut short"),
        (">q\nAC1E", 2, "'1' at position 3"),
        (">q\nACDE\n>h\nAC\nDé", 5, "'é' at position 4"),
        (">q\nACDE\n>h\nA*DE", 4, r"'\*' at position 2"),
        (">q\n----\n>h\nACDE", 2, "no residues"),
        (">ss_pred\nCHHC", 1, "annotation rows and no sequence"),
        (">q positions=3-5\nACDE", 1, "4 rising residue numbers"),
        ("#2,3\t1,1\n>q\nACDE", 1, "chain lengths are 2,3 but the query has 4"),
        ("ACDE\nAC-E\nAC", 3, "row 3 has 2 columns"),
        ("<!DOCTYPE html>\n<html>", 1, "'<!DOCTYPE html>' .*A3M, A2M.*Stockholm, Clustal, PSICOV"),
        ("# STOCKHOLM 1.0\nq ACDE\nh AC-E", 3, "does not end in '//'"),
        ("# STOCKHOLM 1.0\nq ACDE\nh AC-\n//", 3, "has 3 columns in this block"),
        ("# STOCKHOLM 1.0\nq AC\nh AC\n\nq DE\nh ?E\n//", 6, r"'\?' at position 3"),
        ("CLUSTAL\n\nq AC\nh AC\n\nq DE", 6, r"ends before row 2 \('h'\)"),
        ("CLUSTAL\n\nq AC\nh AC\n\nq DE\nx DE", 7, r"expected row 2 \('h'\), not 'x'"),
        ("CLUSTAL", None, "no rows"),
        ("# nothing", None, "no sequence"),
        ("", None, "empty"),
        (" \n\0", None, "empty"),
    ],
)
def test_errors_name_file_line_and_cause(tmp_path, text, line, cause):
    (path := tmp_path / "x.sto").write_bytes(text.encode())
    with pytest.raises(FormatError, match=cause) as raised:
        Alignment.read(path)
    assert (raised.value.source, raised.value.line) == (str(path), line)


def test_a_long_query_over_many_short_rows_allocates_nothing_large():
    with pytest.raises(FormatError, match="row 2 has 1 columns"):
        read("A" * 100_000 + "/A" * 1_000_000)


@pytest.mark.parametrize(
    ("sequences", "rows"),
    [
        ([" acde\n"], ["ACDE"]),
        (["mkACDE"], ["MKACDE"]),
        (["AC\nDE FG*"], ["ACDEFG"]),
        (iter(["ACDE", "AwC-E"]), ["ACDE", "AC-E"]),
    ],
)
def test_from_sequences(sequences, rows):
    assert list(Alignment.from_sequences(sequences).sequences) == rows


@pytest.mark.parametrize(
    ("sequences", "cause"),
    [
        (["target.a3m"], "looks like a file name"),
        (["target.fasta"], "looks like a file name"),
        (["native.pdb"], "looks like a file name"),
        (["not a protein"], "text with spaces"),
        ([""], "no residues"),
        ([], "no sequences"),
        ("ACDE", "a list of sequences"),
        (["ACDE", None], "row 2 must be a str"),
        (["ACDE", "ACD"], "row 2 has 3 columns"),
        (["ACDE", "AC1E"], "row 2 has '1' at position 3"),
    ],
)
def test_bad_sequences(sequences, cause):
    with pytest.raises(InputError, match=cause):
        Alignment.from_sequences(sequences)


def test_unknown_formats_leave_the_old_file(tmp_path):
    (path := tmp_path / "out.txt").write_text("old")
    with pytest.raises(InputError, match="cannot tell which format"):
        read("ACDE").write(path)
    with pytest.raises(InputError, match="one of a3m, fasta, psicov, not 'clustal'"):
        read("ACDE").write(path, format="clustal")
    with pytest.raises(InputError, match="not 'nexus'"):
        read("ACDE", format="nexus")
    assert path.read_text() == "old"


def test_names_are_a_sequence_that_can_be_copied():
    names = copy.deepcopy(read(">q one/ACDE/>hé/AC-E").names)
    assert (names[-1], tuple(names[:1]), len(names)) == ("hé", ("q one",), 2)
