"""A damaged file is read, or refused with our own error that names it.

For a long run, set FUZZ_ROUNDS, and NUMBA_BOUNDSCHECK=1 with an empty NUMBA_CACHE_DIR.
"""

import bz2
import gzip
import json
import lzma
import os
import random
import re
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import protcontact as pc
from protcontact.formats.batch_entries import Entry
from protcontact.formats.batch_file import BatchFile, Record
from protcontact.formats.streams import read_bytes, write_bytes

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "60"))
MODEL = Path(__file__).parents[1] / "released" / "0.1.0.safetensors"
WORDS = [
    *b'0 -1 1e9 1e39 1e999 nan inf 2999 99999 4294967297 . - * # > // " , ; A a X END //'.split(),
    *(b"", b" ", b"\t", b"\n", b"\r", b"\0", b"\x1f", b"\x85", b"\xff", "\u0663\u2028".encode()),
    b"9" * 5000,
    b"0" * 5000 + b"2",
]
pytestmark = [
    pytest.mark.filterwarnings("error::RuntimeWarning"),
    pytest.mark.filterwarnings("ignore::protcontact.errors.OddLetterWarning"),
]


def damaged_text(content, dice):
    for _ in range(dice.choice([1, 1, 2, 5])):
        unit = dice.choice([rb"(?s).", rb"\w+", rb"[-\d.]+", rb"\S+", rb".*\n", rb"(?s).{1,99}"])
        if spans := [match.span() for match in re.finditer(unit, content)]:
            (start, end), other = dice.choice(spans), content[slice(*dice.choice(spans))]
            own, word = content[start:end], dice.choice(WORDS)
            new = dice.choice([b"", word, word, word + own, other, own * 2, own.swapcase()])
            content = content[:start] + new + content[end:] * (dice.random() < 0.95)
    return content


def damaged_bytes(content, dice):
    changed = bytearray(content)
    # Binary formats keep their counts and offsets between long runs of zeros.
    filled = np.flatnonzero(np.frombuffer(content, np.uint8))
    at = min(int(dice.choice(filled)) + dice.choice([0, 0, 1, 3]), len(content) - 1)
    if dice.random() < 0.1:
        return content[: max(at, 6)]  # with the mark of its format
    changed[at] = dice.choice([0, 255, changed[at] ^ 1 << dice.randrange(8)])
    return bytes(changed)


def results(content, read, damage, path):
    """Yield what each damaged copy reads as, or None where it is refused."""
    for seed in range(ROUNDS):
        path.write_bytes(damage(content, random.Random(seed)))
        try:
            yield read(path)
        except pc.ProtContactError as error:
            assert path.name in str(error), seed
            assert len(str(error)) < 2000, seed
            yield None
        except Exception as error:
            error.add_note(f"with seed {seed}")
            raise


def assert_whole_or_refused(content, read, path):
    path.write_bytes(content)
    expected = read(path)
    found = list(results(content, read, damaged_bytes, path))
    assert None in found
    assert [seed for seed, each in enumerate(found) if each not in (None, expected)] == []


def test_text(sample, tmp_path):
    assert None in list(results(*sample, damaged_text, tmp_path / "damaged"))


@pytest.mark.parametrize("codec", [gzip, bz2, lzma])
def test_compressed_streams(codec, tmp_path):
    content = b">q\nACDEFGHIKL\n" + b">h\nAC-EFGHwIKL\n" * 50
    packed = codec.compress(content)
    assert_whole_or_refused(packed, pc.Alignment.read, tmp_path / "damaged")
    for size in range(6, len(packed)):
        (tmp_path / "cut").write_bytes(packed[:size])
        with pytest.raises(pc.FormatError, match="cut short"):
            read_bytes(tmp_path / "cut")


def test_zstandard_which_has_no_checksum_by_default(tmp_path):
    write_bytes([b">h\nAC-EFGHwIKL\n" * 50], path := tmp_path / "damaged.zst")
    assert None in list(results(path.read_bytes(), pc.Alignment.read, damaged_bytes, path))


def test_npz(archive, tmp_path):
    assert_whole_or_refused(*archive, tmp_path / "damaged")


def test_feature_stack(tmp_path):
    def read(path):
        stack = pc.FeatureStack.load(path)
        return stack.alignment, stack.alignment.names, stack["mi"].tobytes()

    stack = pc.FeatureStack.from_alignment(pc.Alignment.from_sequences(["ACDE", "AC-W"]))
    stack.with_channels({"mi": np.ones((4, 4))}).save(path := tmp_path / "damaged")
    assert_whole_or_refused(path.read_bytes(), read, path)


def test_result_store(tmp_path):
    def read(path):
        store = pc.ResultStore(path)
        return {name: store[name].matrix.tobytes() for name in store}, [*store.failures]

    file = BatchFile(path := tmp_path / "damaged")
    file.create({"kind": "contacts"})
    file.add(Record("good", "1", Entry("AC", np.array([1, 2]), np.ones(3, np.float32))))
    file.add(Record("bad", "", "why"))
    assert_whole_or_refused(path.read_bytes(), read, path)


def test_model_files(tmp_path):
    def damaged_header(content, dice):
        end = 8 + int.from_bytes(content[:8], "little")
        return damaged_bytes(content[:end], dice) + content[end:]

    path = tmp_path / "damaged"
    assert None in list(results(MODEL.read_bytes(), pc.ContactModel.load, damaged_header, path))


@pytest.mark.parametrize("field", ["format_version", "blocks", "channels"])
@pytest.mark.parametrize("value", [20_000, float("inf"), "x"])
def test_a_models_settings_cannot_outgrow_its_weights(tmp_path, field, value):
    with safetensors.safe_open(MODEL, "np") as file:
        header = file.metadata()["protcontact"]
    header = re.sub(rf'"{field}": \d+', f'"{field}": {json.dumps(value)}', header)
    tensors = safetensors.numpy.load_file(MODEL)
    safetensors.numpy.save_file(tensors, tmp_path / "damaged", {"protcontact": header})
    with pytest.raises(pc.FormatError):
        pc.ContactModel.load(tmp_path / "damaged")
