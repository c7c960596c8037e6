"""What the integral that tempering gives is the integral of."""

import re

import numpy as np
import pytest
from scipy import stats

import core


def log_evidence(likelihood, **words):
    run = core.sample(likelihood, "tempering", seed=1, **words)
    return run.log_evidence, " ".join(run.summary().notes)


@pytest.mark.parametrize(
    "words",
    [
        {"bounds": {"a": (0, None)}},
        {"bounds": {"a": (-0.2, 0.1)}},
        {"bounds": {"a": (9, None)}},
        {"periodic": {"a": (-1, 1)}},
    ],
)
def test_a_prior_that_is_cut_is_renormalised(words):
    evidence, notes = log_evidence(lambda x: 2.0, priors={"a": stats.norm(0, 1)}, **words)
    assert abs(evidence.value - 2) < 4 * evidence.error < 0.2
    assert f"Log evidence {evidence.value:.3f}" in notes


def test_every_prior_that_is_cut_is_renormalised():
    priors, bounds = dict.fromkeys("abc", stats.norm(0, 1)), {"a": (0, None), "b": (-1, 0.5)}
    evidence = log_evidence(lambda x: 2.0, priors=priors, bounds=bounds)[0]
    assert abs(evidence.value - 2) < 4 * evidence.error < 0.2


def test_a_circular_prior_is_whole_on_any_period():
    words = {"priors": {"a": stats.vonmises(2, loc=3)}, "periodic": {"a": (-np.pi, np.pi)}}
    evidence = log_evidence(lambda x: 0.0, **words)[0]
    assert abs(evidence.value) < 4 * evidence.error < 0.2


def test_bounds_alone_are_no_prior():
    bounds = {"a": (-1000, 1000), "b": (-50, 50)}
    evidence, notes = log_evidence(lambda x: -0.5 * x @ x, names=["a", "b"], bounds=bounds)
    assert abs(evidence.value - np.log(2 * np.pi)) < 4 * evidence.error
    assert "Log evidence" not in notes
    assert "integral of your function" in notes
    assert re.search("prior for a(,| and) b", notes)
    uniform = float(re.search(r"uniform priors.* (-[\d.]+)\.", notes)[1])
    assert uniform == pytest.approx(np.log(2 * np.pi / 2e5), abs=4 * evidence.error)


def test_no_uniform_prior_is_offered_on_an_open_range():
    words = {"names": ["a", "b"], "priors": {"a": stats.norm(0, 1)}}
    notes = log_evidence(lambda x: -0.5 * x @ x, **words)[1]
    assert "prior for b." in notes
    assert "uniform" not in notes
