"""What the statistics and the couplings promise of any alignment."""

import tracemalloc

import numpy as np
import pytest

import protcontact as pc

Alignment = pc.Alignment
# Each map, and how far rounding may move it, as a share of its range.
MAPS = {
    "mi": (Alignment.mutual_information, 1e-5),
    "mip": (lambda alignment: alignment.mutual_information(apc=True), 1e-5),
    "potential": (Alignment.contact_potential, 1e-5),
    "mean_field": (lambda alignment: pc.couplings.mean_field(alignment).matrix, 1e-3),
    "plm": (lambda alignment: pc.couplings.plm(alignment).matrix, 1e-3),
    "psicov": (lambda alignment: pc.couplings.psicov(alignment).matrix, 1e-3),
}
STATISTICS = MAPS | {
    "meff": (lambda alignment: np.array([0, alignment.meff()]), 1e-9),
    "frequencies": (Alignment.frequencies, 1e-6),
    "entropy": (Alignment.entropy, 1e-5),
    "covariance": (Alignment.covariance, 1e-6),
}
JOBS = {
    "weights": Alignment.weights,
    "clusters": lambda alignment: alignment.meff(method="cd-hit"),
    "filter": lambda alignment: alignment.filter(max_identity=0.9),
    "subsample": lambda alignment: alignment.subsample(5),
    "profile": pc.Profile.from_alignment,
    **{name: STATISTICS[name][0] for name in ("mi", "covariance", "mean_field", "plm", "psicov")},
}


@pytest.fixture(params=[(9, 13), (40, 33), (300, 17), (600, 9)], ids=str)
def rows(request, related_rows):
    """Sizes on both sides of each switch of solver, with gaps and unknown residues."""
    rows = related_rows(*request.param, seed=sum(request.param))
    rows[0] %= 20
    return rows


def assert_same(name, one, other):
    call, share = STATISTICS[name]
    expected = call(Alignment.from_array(one))
    assert np.ptp(expected) > 0
    assert abs(call(Alignment.from_array(other)) - expected).max() <= share * np.ptp(expected)


@pytest.mark.parametrize("name", MAPS)
def test_maps_are_symmetric_with_a_zero_diagonal(rows, name):
    matrix = MAPS[name][0](Alignment.from_array(rows))
    assert np.array_equal(matrix, matrix.T)
    assert not matrix.diagonal().any()


def test_the_covariance_is_symmetric(rows):
    covariance = Alignment.from_array(rows).covariance()
    assert np.array_equal(covariance, covariance.transpose(1, 0, 3, 2))


@pytest.mark.parametrize("name", STATISTICS)
def test_the_order_of_rows_changes_nothing(rows, name):
    assert_same(name, rows, np.vstack([rows[0], np.random.default_rng(0).permutation(rows[1:])]))


def test_weights_follow_their_rows(rows):
    order = [0, *np.random.default_rng(0).permutation(np.arange(1, len(rows)))]
    expected = Alignment.from_array(rows).weights()[order]
    assert np.array_equal(Alignment.from_array(rows[order]).weights(), expected)


# PSICOV's threshold for neighbours follows the mean identity, which copies raise, and `plm` may
# change its solver. The next test covers both.
@pytest.mark.parametrize("name", sorted(STATISTICS.keys() - {"psicov", "plm"}))
def test_repeating_every_row_changes_nothing(rows, name):
    assert_same(name, rows, np.vstack([rows] * 3))


@pytest.mark.parametrize(
    ("method", "share"), [("mean_field", 1e-3), ("psicov", 0.04), ("plm", 0.03)]
)
def test_a_copy_of_a_row_acts_as_its_weight(rows, method, share):
    """Rounding, or the other solver, can end a fit at another point near the minimum."""
    call, random = getattr(pc.couplings, method), np.random.default_rng(0)
    copies, weights = random.integers(1, 4, len(rows)), random.uniform(0.2, 1, len(rows))
    expected = call(Alignment.from_array(rows), weights=weights).matrix
    repeated = Alignment.from_array(rows.repeat(copies, axis=0))
    found = call(repeated, weights=(weights / copies).repeat(copies)).matrix
    assert abs(found - expected).max() <= share * np.ptp(expected)


def test_copies_make_no_new_clusters(rows):
    once, twice = Alignment.from_array(rows), Alignment.from_array(np.vstack([rows, rows]))
    assert twice.filter(max_identity=0.9) == once.filter(max_identity=0.9)
    assert twice.meff(method="cd-hit") == once.meff(method="cd-hit")


@pytest.mark.parametrize("name", ["mi", "mip", "potential", "mean_field", "plm"])
def test_maps_follow_their_columns(rows, name):
    call, share = MAPS[name]
    order = np.random.default_rng(0).permutation(rows.shape[1])
    expected = call(Alignment.from_array(rows))[np.ix_(order, order)]
    found = call(Alignment.from_array(rows[:, order]))
    assert abs(found - expected).max() <= share * np.ptp(expected)


def peak_of(job, rows):
    job(Alignment.from_array(rows))  # loads what the job needs
    alignment = Alignment.from_array(rows)
    tracemalloc.start()
    try:
        job(alignment)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "depth", "length"),
    [(name, 8000, 20) for name in JOBS]
    + [(name, 3000, 200) for name in ("weights", "clusters", "filter", "subsample")]
    + [("mi", 10, 300), ("covariance", 10, 60), ("psicov", 10, 60), ("psicov", 400, 40)]
    + [(name, depth, 60) for name in ("mean_field", "plm") for depth in (10, 110, 400, 500)],
)
def test_a_refusal_knows_what_the_job_takes(related_rows, monkeypatch, name, depth, length):
    rows = related_rows(depth, length)
    rows[0] %= 20
    peak = peak_of(JOBS[name], rows)
    monkeypatch.setattr("protcontact.memory._ALWAYS_FITS", 0)
    monkeypatch.setattr("protcontact.memory.available_memory", lambda: 0.9 * peak)
    with pytest.raises(pc.MemoryLimitError):
        JOBS[name](Alignment.from_array(rows))
    monkeypatch.setattr("protcontact.memory.available_memory", lambda: 4 * peak)
    JOBS[name](Alignment.from_array(rows))


@pytest.mark.parametrize("name", JOBS)
def test_a_refusal_comes_before_the_rows_are_compared(monkeypatch, name):
    alignment = Alignment.from_array(np.zeros((1_000_000, 64), np.uint8))
    monkeypatch.setattr("protcontact.memory.available_memory", lambda: 9 * 10**7)
    monkeypatch.setattr("protcontact.kernels.identity._count_neighbours", pytest.fail)
    with pytest.raises(pc.MemoryLimitError, match="1,000,000"):
        JOBS[name](alignment)
