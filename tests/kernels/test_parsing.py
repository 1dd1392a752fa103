import re

import numpy as np
import pytest

from protcontact.kernels.parsing import INVALID, SKIP, find_lines, translate_rows


@pytest.mark.parametrize("letter_weight", [1, 30, 300])
def test_lines_equal_those_of_a_regular_expression(letter_weight):
    signs = np.frombuffer(b"\n\r \0" + b"A" * letter_weight, np.uint8)
    random = np.random.default_rng(0)
    for size in [*range(70), 20_000]:
        text = random.choice(signs, size)
        expected = [list(line.span()) for line in re.finditer(rb"A([^\r\n]*A)?", text.tobytes())]
        assert np.concatenate([*find_lines(text)]).tolist() == expected


def test_translation_on_threads_equals_numpy(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    table = np.arange(256, dtype=np.uint8)
    table[[1, 2]] = SKIP, INVALID
    random = np.random.default_rng(0)
    text = random.integers(3, 20, (3001, 1000), np.uint8)
    text[np.arange(3001), random.integers(2, 1000, 3001)] = 1
    text[5, 0], text[7, 0] = 2, 1
    starts = 1000 * np.arange(3001)

    codes, widths = translate_rows(
        text.ravel(), np.column_stack([starts, starts + 1000]), table, 999
    )

    fits = widths == 999
    assert widths[~fits].tolist() == [-1, 998]
    np.testing.assert_array_equal(codes[fits].ravel(), text[fits][text[fits] != 1])
