"""A run's divergences in the exports, and back through `read_chains`."""

import dataclasses

import numpy as np
import pytest
import xarray as xr

import core


@pytest.fixture
def run(make_record):
    """After 7 steps of warm-up, each draw is two steps."""
    record = make_record(findings={"divergences": 2})
    trace = record.trace | {"divergences": np.array([[0, 3], [0, 8], [2, 17]])}
    return core.Run(dataclasses.replace(record, trace=trace))


def test_a_run_flags_the_draws_that_follow_a_divergence(run, make_record):
    assert np.argwhere(run.diverging).tolist() == [[0, 0], [2, 5]]
    assert core.Run(make_record()).diverging is None


def test_netcdf_has_them_as_arviz_expects(run, tmp_path):
    run.export(tmp_path / "run.nc")
    with xr.open_dataset(tmp_path / "run.nc", group="sample_stats") as stats:
        assert stats["diverging"].dtype == bool
        assert np.array_equal(stats["diverging"], run.diverging)


@pytest.mark.parametrize("suffix", [".nc", ".csv", ".npz"])
def test_they_are_read_back(run, suffix, tmp_path):
    chains = core.read_chains(*run.export(tmp_path / f"run{suffix}"))
    assert chains.names == run.names
    assert "2 of 120 transitions diverged" in " ".join(chains.verdict.reasons)
    chains.export(tmp_path / "again.npz")
    with np.load(tmp_path / "again.npz") as again:
        assert np.array_equal(again["diverging"], run.diverging)
