"""A folder or a wildcard in place of the files, and what Stan's divergences mean for trust."""

from pathlib import Path

import numpy as np
import pytest

import core

REAL = Path(__file__).parents[3] / "shared" / "chains"


def write_stan(folder, names, divergences=0):
    draws = np.random.default_rng(0).normal(size=(len(names), 1000))
    for name, chain in zip(names, draws, strict=True):
        table = np.column_stack([np.arange(1000) < divergences, chain])
        header = "# stan_version_major = 2\ndivergent__,mu"
        np.savetxt(folder / name, table, delimiter=",", header=header, comments="")
    return draws[:, :, None]


@pytest.mark.parametrize(
    "pattern", ["out_{}.csv", "fit2-20240131120000_{}.csv", "m-202401311200-{}-3fa9c1.csv"]
)
def test_a_folder_or_a_wildcard_gives_the_chains_in_order(tmp_path, pattern):
    draws = write_stan(tmp_path, [pattern.format(n) for n in range(1, 12)])
    assert np.array_equal(core.read_chains(tmp_path / "*.csv").draws, draws)
    for other in ("model.stan", "data.json", "out_1-stdout.txt", "profile.csv", "._out_1.csv"):
        (tmp_path / other).write_text("no chain")
    chains = core.read_chains(tmp_path)
    assert np.array_equal(chains.draws, draws)
    assert "and 8 more" in chains.summary().notes[0]


def test_a_folder_with_no_run_or_with_two_is_refused(tmp_path):
    with pytest.raises(core.FileError, match="holds no chain files"):
        core.read_chains(tmp_path)
    with pytest.raises(core.FileError, match="No such file"):
        core.read_chains(tmp_path / "*.csv")
    write_stan(tmp_path, [f"m-2024013112000{run}_{n}.csv" for run in (0, 1) for n in (1, 2)])
    with pytest.raises(core.FileError, match="more than one run"):
        core.read_chains(tmp_path)


def test_one_chain_is_told_to_bring_the_others(tmp_path):
    write_stan(tmp_path, ["out_1.csv", "out_2.csv"])
    assert "give them all" in str(core.read_chains(tmp_path / "out_1.csv").summary())
    assert "give them all" not in str(core.read_chains(tmp_path).summary())


@pytest.mark.parametrize("divergences", [0, 30])
def test_divergences_alone_are_a_reason_for_distrust(tmp_path, divergences):
    write_stan(tmp_path, ["out_1.csv", "out_2.csv"], divergences)
    reasons = core.read_chains(tmp_path).verdict.reasons
    assert ["30 of 1,000 transitions diverged" in why for why in reasons] == [True][:divergences]


@pytest.mark.skipif(not REAL.exists(), reason="../shared/chains is absent")
def test_real_folders():
    counts = {"cmdstan_warmup": 4, "cobaya": 2, "coda_jags": 2, "coda_openbugs": 2, "beast2": 1}
    counts |= {"arviz_netcdf": 4, "getdist_montepython": 1}
    assert {name: len(core.read_chains(REAL / name).draws) for name in counts} == counts
