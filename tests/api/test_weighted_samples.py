"""Draws of N(0, 3²) weighted to N(2, 1): the summary, figures, views and exports follow them."""

import getdist
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from scipy.stats import norm

import core

DRAWS = np.random.default_rng(1).normal(0, 3, size=(1, 20_000, 2))
WEIGHTS = norm.pdf(DRAWS[..., 0], 2, 1) / norm.pdf(DRAWS[..., 0], 0, 3)


@pytest.fixture(scope="module")
def chains(tmp_path_factory):
    path = tmp_path_factory.mktemp("weighted") / "samples.npz"
    np.savez(path, draws=DRAWS, weights=WEIGHTS, names=["a", "b"])
    return core.read_chains(path)


def test_the_summary_is_of_the_weighted_distribution():
    summary = core.summarize(DRAWS, ["a", "b"], weights=WEIGHTS)
    a = summary["a"]
    assert a.mean == pytest.approx(2, abs=3 * a.mcse)
    assert_allclose([a.sd, a.q05, a.median, a.q95], [1, *norm.ppf([0.05, 0.5, 0.95], 2)], atol=0.04)
    assert a.ess_bulk == pytest.approx(WEIGHTS.sum() ** 2 / np.sum(WEIGHTS**2))
    assert summary.as_dict()["parameters"]["a"]["rhat"] is None
    assert summary.verdict.ok
    assert "weighted samples" in str(summary)


def test_two_errors_cover_a_weighted_mean_as_often_as_they_should():
    """The weights follow the first column alone, so for the others Kish's ESS is exact."""
    draws = np.random.default_rng(2).normal(0, 3, size=(1, 2000, 401))
    weights = norm.pdf(draws[..., 0], 2, 1) / norm.pdf(draws[..., 0], 0, 3)
    rows = core.summarize(draws[..., 1:], weights=weights)
    assert 0.92 < np.mean([abs(row.mean) < 2 * row.mcse for row in rows]) < 0.985


def test_equal_weights_and_zero_weights_change_no_estimate():
    plain = core.summarize(DRAWS[:, :500])["x1"]
    draws = np.hstack([DRAWS[:, :500], np.full((1, 9, 2), np.nan)])
    weighted = core.summarize(draws, weights=1e300 * (np.arange(509) < 500))["x1"]
    for field in "mean", "sd", "median":
        assert getattr(weighted, field) == pytest.approx(getattr(plain, field))


@pytest.mark.parametrize("heavy", [1, 5])
def test_a_few_heavy_samples_are_not_ok(heavy):
    summary = core.summarize(DRAWS, weights=np.arange(20_000) < heavy)
    assert "The weights leave an ESS of" in str(summary.verdict)


def test_weighted_markov_chains_count_their_autocorrelation():
    draws = lfilter([1], [1, -0.9], np.random.default_rng(1).normal(size=(4, 5000, 1)), axis=1)
    [row] = core.summarize(draws, weights=np.ones((4, 5000)))
    assert row.ess_bulk == pytest.approx(20_000 / 19, rel=0.2)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [(np.log(WEIGHTS), "logarithms"), (0 * WEIGHTS, "zero"), (WEIGHTS[:, 1:], "shape")],
)
def test_wrong_weights(weights, cause):
    with pytest.raises(core.InputError, match=cause):
        core.summarize(DRAWS, weights=weights)


def mean_of(heights, edges):
    return np.average((edges[1:] + edges[:-1]) / 2, weights=heights)


def test_figures_show_the_weighted_distribution(chains):
    histograms = chains.plot("corner", reference=chains).axes[0].patches
    assert_allclose([mean_of(*each.get_data()[:2]) for each in histograms], [2] * 3, atol=0.05)
    assert chains.plot("trace").axes[0].lines[0].get_ydata().mean() == pytest.approx(2, abs=0.1)
    with pytest.raises(core.InputError, match="no acf plot"):
        chains.plot("acf")


def test_the_windows_views_show_the_weighted_distribution(chains):
    seen = core.draws_view(chains)
    histogram = core.corner_view(seen, [0, 1]).histograms[0]
    assert mean_of(histogram.y, histogram.x) == pytest.approx(2, abs=0.05)
    assert core.lag_view(seen, 0, 1) is None


@pytest.mark.parametrize("suffix", [".csv", ".nc", ".npz", ".txt"])
def test_exports_keep_the_weights(tmp_path, chains, suffix):
    again = core.read_chains(chains.export(tmp_path / f"out{suffix}"))
    assert again.names == ["a", "b"]
    assert_array_equal(again.draws, DRAWS)
    assert_allclose(again.weights, WEIGHTS / WEIGHTS.sum())
    assert again.summary()["a"].ess_bulk == pytest.approx(chains.summary()["a"].ess_bulk)
    with pytest.raises(core.FileError, match="already exists"):
        chains.export(tmp_path / f"out{suffix}")


def test_other_programs_find_the_weighted_distribution_in_exports(tmp_path, chains):
    for suffix in ".nc", ".txt", ".covmat", ".html":
        chains.export(tmp_path / f"out{suffix}")
    posterior = xr.load_dataset(tmp_path / "out.nc", group="posterior", engine="h5netcdf")
    assert float(posterior["a"].mean()) == pytest.approx(2, abs=0.05)
    samples = getdist.loadMCSamples(str(tmp_path / "out"), no_cache=True)
    assert samples.mean("a") == pytest.approx(chains.summary()["a"].mean)
    assert_allclose(np.diag(np.loadtxt(tmp_path / "out.covmat")), [1, 9], rtol=0.05)
    assert f"<td>{chains.summary()['a'].cells()[1]}</td>" in (tmp_path / "out.html").read_text(
        "utf-8"
    )


@pytest.mark.parametrize("suffix", [".csv", ".nc", ".npz"])
def test_exports_keep_divergences(tmp_path, suffix):
    table = np.column_stack([DRAWS[0, :1000, 0], np.arange(1000) < 30])
    np.savetxt(tmp_path / "fit.tsv", table, header="mu divergent__", comments="")
    again = core.read_chains(core.read_chains(tmp_path / "fit.tsv").export(tmp_path / f"o{suffix}"))
    assert (again.names, again.weights) == (["mu"], None)
    assert "30 of 1,000 transitions diverged" in again.verdict.reasons[0]
