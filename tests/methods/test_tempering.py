"""Tempering as a second opinion: the leg to the fixed reference, and the textbook baseline."""

import numpy as np
import pytest
from scipy import stats

import core
from benchmarks import multimodal
from core.fitting.marginals import fixed_reference
from core.kernels.constraints import constrain, remove_bounds
from core.methods import tempering

CENTRES = np.array([[-6.0, 2.0, 5.0], [7.0, -8.0, -3.0]])
TWO_PEAKS = multimodal.normal_mixture("two peaks", CENTRES, np.array([0.8, 0.4]), [0.3, 0.7])
LOG_INTEGRAL = 1.5 * np.log(2 * np.pi)
BOUNDS = dict.fromkeys(TWO_PEAKS.target.names, (-15, 15))


def two_peaks(method, seed, bounds=BOUNDS, **words):
    words |= {"dim": 3, "bounds": bounds, "start": CENTRES[0], "seed": seed}
    return core.sample(TWO_PEAKS.target.function, method, **words)


def assert_right(run):
    assert run.verdict.ok, run.verdict.reasons
    assert TWO_PEAKS.error(run.flat) < 0.07
    assert abs(run.log_evidence.value - LOG_INTEGRAL) < 4 * run.log_evidence.error


@pytest.fixture
def one_climb(monkeypatch):
    """The search sees only the peak that it starts on."""
    search = tempering.search_for_modes
    monkeypatch.setattr(tempering, "search_for_modes", lambda given, _: search(given, False))


@pytest.mark.usefixtures("one_climb")
@pytest.mark.parametrize("bounds", [BOUNDS, None], ids=["bounded", "free"])
@pytest.mark.parametrize("seed", range(2))
def test_a_peak_that_the_search_missed_is_found_and_weighed(seed, bounds):
    run = two_peaks("tempering", seed, bounds)
    assert_right(run)
    assert run.findings["ladder"]["fixed"]["round_trips"] >= 50
    assert [mode["weight"] for mode in run.findings["modes"]] == pytest.approx([0.7, 0.3], abs=0.07)


@pytest.mark.usefixtures("one_climb")
def test_control_one_leg_misses_it_and_says_that_it_is_no_second_opinion(monkeypatch):
    monkeypatch.setattr(tempering, "MAX_BARRIER_TIMES_DIM", 0)
    run = two_peaks("tempering", 0)
    assert TWO_PEAKS.error(run.flat) > 0.5
    assert "no second opinion" in " ".join(run.summary().notes)


def test_the_verdict_needs_round_trips_on_the_fixed_leg():
    run = core.sample(core.target("normal", 5), "tempering", draws=200, seed=1)
    assert run.findings["ladder"]["round_trips"] >= 50
    assert "round trips were made to the fixed reference" in run.verdict.reasons[0]


def test_a_leg_that_would_cost_too_much_is_left_out():
    run = core.sample(core.target("normal", 30), "tempering", seed=1)
    assert run.verdict.ok
    assert "fixed" not in run.findings["ladder"]
    assert "no second opinion" in " ".join(run.summary().notes)


def test_a_leg_that_proves_too_dear_is_given_up(monkeypatch):
    monkeypatch.setattr(tempering, "MAX_TRIP_COST", 20)
    run = core.sample(core.target("normal", 3), "tempering", seed=1)
    assert run.verdict.ok
    assert "no second opinion" in " ".join(run.summary().notes)


def test_the_textbook_baseline_has_no_search_and_one_ladder():
    run = two_peaks(core.Tempering(learn=False), 1)
    assert_right(run)
    assert run.record.state["search_evaluations"] == 8  # each chain's start, twice
    assert run.findings["ladder"].keys() == {"betas", "swap_rates", "barrier", "round_trips"}
    probabilities = run.record.state["sampler"]["kernel"]["probabilities"]
    assert np.all(probabilities["walk"][:-1] == 1)


@pytest.mark.usefixtures("one_climb")
@pytest.mark.parametrize("learn", [True, False])
def test_a_run_that_is_resumed_makes_the_same_draws(learn, tmp_path):
    method, path = core.Tempering(learn=learn), tmp_path / "run.mcmc"
    whole = two_peaks(method, 1, draws=300)
    for share in (0.3, 0.95):
        cap = int(share * whole.evaluations)
        two_peaks(method, 1, draws=300, max_evaluations=cap, checkpoint=path)
    run = two_peaks(method, 1, draws=300, checkpoint=path)
    np.testing.assert_array_equal(run.draws, whole.draws)
    assert run.log_evidence == whole.log_evidence


def test_the_evidence_counts_every_labelling():
    def log_density(x):
        return -0.5 * np.sum((np.sort(x) - [-5, 0, 5]) ** 2) / 0.3**2

    run = core.sample(
        log_density, "tempering", names=[*"abc"], bounds=dict.fromkeys("abc", (-9, 9)), seed=1
    )
    truth = np.log(6) + 1.5 * np.log(2 * np.pi * 0.3**2)
    assert run.verdict.ok, run.verdict.reasons
    assert len(run.findings["symmetry"]["orders"]) == 6
    assert run.findings["ladder"]["fixed"]["round_trips"] >= 50
    assert abs(run.log_evidence.value - truth) < 4 * run.log_evidence.error < 0.2
    assert sorted(row.mean for row in run.summary().relabelled) == pytest.approx(
        [-5, 0, 5], abs=0.05
    )
    assert np.mean(run["a"] > 2.5) == pytest.approx(1 / 3, abs=0.05)


def test_the_fixed_reference_follows_priors_and_bounds():
    priors = {"a": stats.norm(1e6, 1e-3), "b": stats.gamma(3), "c": stats.norm()}
    bounds = {"c": (1, 2), "d": (-3, 40)}
    target = core.Target(lambda x: 0.0, [*"abcd"], priors=priors, bounds=bounds)
    constraints = remove_bounds(target.parameters)
    tables, levels = fixed_reference(target, constraints), np.linspace(0.02, 0.98, 25)
    edges = np.linspace(-1, 1, tables.cumulative.shape[1])
    v = np.column_stack([np.interp(levels, row, edges) for row in tables.cumulative])
    values = constrain(constraints, tables.centres + tables.widths * v / (1 - np.abs(v)))[0]
    exact = priors["a"], priors["b"], stats.truncnorm(1, 2), stats.uniform(-3, 43)
    for column, distribution in zip(values.T, exact, strict=True):
        np.testing.assert_allclose(distribution.cdf(column), levels, atol=0.01)


def test_learn_must_be_a_switch():
    with pytest.raises(core.InputError, match="learn must be True or False"):
        core.Tempering(learn="no")
