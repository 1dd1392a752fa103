import gzip
import io

import pytest
from xopen import xopen

from protcontact.errors import FormatError, InputError
from protcontact.formats.streams import read_bytes, write_bytes

CONTENT = b"ACDEFGHIKLMNPQRSTVWY\n" * 100_000


@pytest.mark.parametrize("suffix", ["gz", "xz", "bz2", "zst"])
def test_content_decides_the_compression(tmp_path, suffix):
    path = tmp_path / f"rows.{suffix}"
    write_bytes([CONTENT[:21], CONTENT[21:4200]], path)
    assert path.stat().st_size < 500
    with xopen(path, "rb", threads=0) as already_unpacked:
        assert read_bytes(already_unpacked).tobytes() == CONTENT[:4200]
    assert read_bytes(io.BytesIO(path.read_bytes())).tobytes() == CONTENT[:4200]
    assert read_bytes(path.rename(tmp_path / "rows")).tobytes() == CONTENT[:4200]

    path.write_bytes((tmp_path / "rows").read_bytes()[:-9])
    with pytest.raises(FormatError, match=rf"rows\.{suffix}: the file is damaged or cut short"):
        read_bytes(path)
    path.write_bytes(b"plain")
    assert read_bytes(path).tobytes() == b"plain"


@pytest.mark.parametrize("stored", [CONTENT, gzip.compress(CONTENT, 1)], ids=["plain", "gzip"])
def test_size_limit(tmp_path, stored):
    (path := tmp_path / "rows").write_bytes(stored)
    assert read_bytes(path, limit=len(CONTENT)).tobytes() == CONTENT
    for source in (path, io.BytesIO(stored)):
        with pytest.raises(FormatError, match="limit of 2,099,999 bytes"):
            read_bytes(source, limit=len(CONTENT) - 1)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "sparse").open("wb") as file:
        file.truncate(3 << 30)
    with pytest.raises(FormatError, match="limit of 2,147,483,648 bytes"):
        read_bytes(path)


def test_streams_stay_open_and_start_where_they_are():
    stream = io.StringIO("title\nACDE")
    stream.readline()
    assert read_bytes(stream).tobytes() == b"ACDE"
    write_bytes([b"F"], stream)
    assert stream.getvalue() == "title\nACDEF"


def test_unreadable_sources(tmp_path):
    with pytest.raises(FileNotFoundError):
        read_bytes(tmp_path / "absent")
    with pytest.raises(InputError, match="a path or an open stream, not list"):
        read_bytes(["ACDE"])
    with pytest.raises(FormatError, match="the stream cannot be read"):
        read_bytes(io.TextIOWrapper(io.BytesIO(gzip.compress(b"ACDE")), encoding="utf-8"))
