import h5py
import numpy as np
import pytest

import protcontact as pc
from protcontact.formats import hdf5

VALUES = np.arange(1000, dtype=np.float32)


@pytest.fixture
def path(tmp_path):
    with hdf5.creating(tmp_path / "a.h5", "table", 2) as file:
        hdf5.write_array(file, "values", VALUES)
    return tmp_path / "a.h5"


def read(path, kind="table", version=2, name="values"):
    with hdf5.reading(path, kind, version) as file:
        return hdf5.read_array(file, name, np.float32, 1)


def test_later_versions_read_earlier_files_and_not_the_reverse(path):
    assert np.array_equal(read(path, version=3), VALUES)
    with pytest.raises(pc.FormatError, match="version 2 is newer than 1; upgrade"):
        read(path, version=1)


def test_other_files_are_named_for_what_they_are(path):
    with pytest.raises(pc.FormatError, match="this is a table, not a chair"):
        read(path, kind="chair")
    h5py.File(path, "w").close()
    with pytest.raises(pc.FormatError, match="not a protcontact table"):
        read(path)
    with pytest.raises(FileNotFoundError, match=r"b\.h5"):
        read(path.with_name("b.h5"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: b">q\nACDE\n",
        lambda content: content[:-100],
        lambda content: content.replace(VALUES[500:502].tobytes(), bytes(8)),
    ],
)
def test_damage_is_noticed(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(pc.FormatError, match=r"a\.h5: not a whole protcontact table"):
        read(path)


def test_a_failed_write_keeps_the_old_file(path):
    with pytest.raises(KeyboardInterrupt), hdf5.creating(path, "table", 2):
        raise KeyboardInterrupt
    assert np.array_equal(read(path), VALUES)
    assert list(path.parent.iterdir()) == [path]


def test_arrays_in_other_files_or_too_large_are_not_read(path):
    with hdf5.creating(other := path.with_name("b.h5"), "table", 2) as file:
        file["link"] = h5py.ExternalLink(str(path), "values")
        file.create_dataset("raw", (4,), np.float32, external=str(path))
        file.create_dataset("huge", (10**13,), np.float32, chunks=(1000,))
    for name in "link", "raw":
        with pytest.raises(pc.FormatError, match="another file"):
            read(other, name=name)
    with pytest.raises(pc.MemoryLimitError, match="40,000,000,000,000 bytes"):
        read(other, name="huge")


@pytest.mark.parametrize("longest", ["", "x" * 100_000], ids=["fixed", "too long to pad"])
def test_texts_stay_texts(path, longest):
    with hdf5.creating(path, "table", 2) as file:
        hdf5.write_texts(file, "names", [longest, "é/b", "a\0b", *[""] * 997])
        assert hdf5.read_texts(file, "names", 1000)[:4] == (longest, "é/b", "a b", "")
    assert path.stat().st_size < 300_000


def test_the_layout_of_the_first_release_still_reads(path):
    with h5py.File(path, "w") as file:
        file.attrs.update(protcontact_kind="table", format_version=1)
        file["values"], file["names"] = VALUES, ["a", "é"]
    assert np.array_equal(read(path), VALUES)
    with hdf5.reading(path, "table", 1) as file:
        assert hdf5.read_texts(file, "names", 2) == ("a", "é")
