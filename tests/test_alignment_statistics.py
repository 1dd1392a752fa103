import io

import numpy as np
import pytest

import protcontact as pc


def test_statistics_equal_the_original_programs(reference):
    alignment, expected = reference
    assert np.allclose(alignment.frequencies(), expected["frequencies"], rtol=0, atol=5.01e-4)
    assert np.allclose(alignment.entropy(), expected["entropy"], rtol=0, atol=5.1e-5)
    assert np.allclose(alignment.mutual_information(), expected["mi"], rtol=0, atol=1e-6)
    assert np.allclose(alignment.mutual_information(apc=True), expected["mip"], rtol=0, atol=1e-6)
    first_rows = alignment.covariance()[:2].reshape(2, -1, 441).transpose(2, 0, 1)
    assert np.allclose(first_rows, expected["covariance_first_rows"], rtol=0, atol=2e-7)


def test_weight_sum_and_potential_equal_the_original_but_for_its_overflow(reference):
    """An optimised alnstats adds a row's weight to its sum once more for each X in the row."""
    alignment, expected = reference
    overflow = alignment.weights() @ (alignment.states == 21).sum(axis=1)
    assert alignment.meff() + overflow == pytest.approx(expected["weight_sum"], abs=1e-5)
    rescaled = alignment.contact_potential() * alignment.meff() / (alignment.meff() + overflow)
    assert np.allclose(rescaled, expected["potential"], rtol=0, atol=1e-6)


def test_repeated_rows_share_their_weight():
    alignment = pc.Alignment.read(io.StringIO(">101\nACDE\n>h\nWWWW\n>101\nACDE\n"))
    assert alignment.weights().tolist() == [0.5, 1, 0.5]
    assert alignment.meff() == 2


def test_weights_follow_the_identity_threshold():
    alignment = pc.Alignment.from_sequences(["ACDEFGHIKL", "ACDEFGHIWW"])
    assert (alignment.meff(), alignment.meff(identity=0.8)) == (1, 2)
    with pytest.raises(pc.InputError, match="fraction"):
        alignment.weights(identity=80)


def test_odd_letters():
    odd, plain = (pc.Alignment.from_sequences(["ACDEF", row]) for row in ("BZJOU", "DEXXX"))
    assert np.array_equal(odd.covariance(), plain.covariance())
    assert odd.frequencies().sum(axis=1) * 23 == pytest.approx([23, 23, 22, 22, 22])


def test_row_order_changes_nothing(ras):
    query, *others = ras.sequences
    reordered = pc.Alignment.from_sequences([query, *reversed(others)])
    assert np.allclose(reordered.mutual_information(), ras.mutual_information(), atol=1e-7)


def test_results_cannot_change_what_is_kept(ras):
    ras.mutual_information()[:] = 0
    assert ras.mutual_information().any()
    for array in ras.weights(), ras.codes, ras.states, ras.positions:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_a_gap_in_a_psicov_query_keeps_its_column(tmp_path):
    alignment = pc.Alignment.read(io.StringIO("-CDE\nAC-E\n"))
    assert (alignment.query, alignment.positions.tolist()) == ("XCDE", [1, 2, 3, 4])
    for name, first_row in ("a.aln", "-CDE"), ("a.a3m", "XCDE"):
        alignment.write(tmp_path / name)
        assert first_row in (tmp_path / name).read_text().split()
        assert pc.Alignment.read(tmp_path / name).sequences == ("XCDE", "AC-E")


def test_a_covariance_too_large_is_refused_with_its_size():
    with pytest.raises(pc.MemoryLimitError, match=r"17,920,000,\d{3},\d{3} bytes"):
        pc.Alignment.from_sequences(["A" * 100_000]).covariance()
