"""The advice on other programs' chains that began far away."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import lfilter

import core

BEAST = Path(__file__).parents[3] / "shared" / "chains" / "beast2" / "primate-mtDNA.log"


def suggested(chains):
    found = re.search(r"burn_in=(\d+)", str([chains.verdict.reasons, chains.summary().notes]))
    return found and int(found[1])


@pytest.fixture
def write(tmp_path):
    def write(noise, memory):
        np.save(tmp_path / "chains.npy", lfilter([1], [1, -memory], noise, axis=1))
        return tmp_path / "chains.npy"

    return write


def test_the_suggested_burn_in_mends_the_verdict(write):
    noise = np.random.default_rng(0).normal(size=(4, 8000, 2))
    noise[:, 0, 1] = 1e40
    path = write(noise, 0.8)
    chains = core.read_chains(path)
    assert not chains.verdict.ok
    assert f"draws of {chains.names[1]} lie far" in chains.verdict.reasons[0]
    mended = core.read_chains(path, suggested(chains))
    assert mended.verdict.ok
    assert not suggested(mended)
    for too_little in (100, 0.01):
        assert 400 < suggested(core.read_chains(path, too_little)) < 1000


@pytest.mark.parametrize("memory", [0, 0.9])
@pytest.mark.parametrize("degrees", [3, 100])
def test_stationary_chains_get_no_advice(write, memory, degrees):
    noise = np.random.default_rng(0).standard_t(degrees, (4, 1000, 50))
    assert not suggested(core.read_chains(write(noise, memory)))


def test_a_drift_without_end_is_no_transient(write):
    noise = np.random.default_rng(0).normal(1, 1, (4, 1000, 1))
    assert not suggested(core.read_chains(write(noise, 1)))


@pytest.mark.skipif(not BEAST.exists(), reason="../shared/chains is absent")
def test_a_real_transient():
    assert "burn-in" in core.read_chains(BEAST).verdict.reasons[0]
