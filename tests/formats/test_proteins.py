import gzip
import io

import pytest

from protcontact import FormatError, OddLetterWarning, read_proteins

FASTA = b">a first\nMKV\nLAU\n>b\nDE\n"


@pytest.mark.parametrize(
    "content",
    [
        FASTA,
        FASTA.replace(b"\n", b"\r\n\r\n"),
        FASTA.replace(b">", b"\xef\xbb\xbf>"),
        FASTA.lower(),
        b"; comment\n" + FASTA.replace(b"LAU", b"L-A U*"),
        gzip.compress(FASTA, mtime=0),
    ],
)
def test_files_as_users_save_them(content):
    assert read_proteins(io.BytesIO(content)) == [("a first", "MKVLAU"), ("b", "DE")]


def test_an_odd_character_keeps_its_place():
    with pytest.warns(OddLetterWarning, match=r"'a first': '\*' at position 2"):
        assert read_proteins(io.BytesIO(FASTA.replace(b"K", b"*")))[0].sequence == "MXVLAU"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">a\nMK\n>b\n\n>c\nDE\n", "line 3: the sequence of 'b' is empty"),
        ("MKV\n", "line 1: expected a header"),
        (">a\nMK>b\nDE\n", "line 2: a '>' lies within a sequence"),
        ("# nothing\n", "no sequence"),
    ],
)
def test_faults(text, message):
    with pytest.raises(FormatError, match=message):
        read_proteins(io.StringIO(text))
