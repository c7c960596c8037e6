"""Each way in which chains go wrong is caught, and explained."""

import numpy as np
import pytest

from core.diagnostics.summary import summarize, summary_of
from core.diagnostics.verdict import RunContext

pytestmark = pytest.mark.filterwarnings("error")


def only_reason(summary):
    assert not summary.verdict.ok
    assert not summary.verdict
    (reason,) = summary.verdict.reasons
    return reason


def test_no_chain_moved(ar1):
    summary = summarize(np.repeat(ar1(0, length=1, dim=2), 500, axis=1))
    assert "No chain ever moved" in only_reason(summary)
    assert np.isnan([summary["x1"].ess_bulk, summary["x1"].ess_tail, summary["x1"].mcse]).all()


def test_one_chain_did_not_move(ar1):
    draws = ar1(0, dim=2)
    draws[2] = 0
    assert "Chain 3 never moved" in only_reason(summarize(draws))
    assert np.isnan(summarize(draws)["x1"].ess_bulk)


@pytest.mark.parametrize(("value", "words"), [(0.1, "never moved"), (np.nan, "NaN or infinite")])
def test_a_constant_or_missing_column_is_judged_unless_excused(ar1, value, words):
    draws = ar1(0, dim=2)
    draws[..., 1] = value
    reason = only_reason(summary_of(draws, ["mu", "k"]))
    assert words in reason
    assert "mu" not in reason
    excused = summary_of(draws, ["mu", "k"], constant_ok=["k"])
    assert excused.verdict.ok
    assert excused.notes[0].endswith("not judged: k.")
    assert not summary_of(draws[..., 1:], ["k"], constant_ok=["k"]).verdict.ok


@pytest.mark.parametrize("chains", [1, 4])
def test_too_short_for_its_iact(ar1, chains):
    reason = only_reason(summarize(ar1(0.99, chains, 500), ["tau"]))
    assert "too short to estimate the IACT of tau" in reason


def test_chains_in_separate_modes_are_reported_together(ar1):
    draws = ar1(0.5, dim=50) + np.array([-10, 10, -10, 10])[:, None, None]
    reason = only_reason(summarize(draws))
    assert "47 more" in reason
    assert "several modes" in reason


def test_too_few_effective_draws(ar1):
    # Every half of a chain holds the same values in another order, so only the ESS falls short.
    values, rng = ar1(0, chains=1, length=30).ravel(), np.random.default_rng(2)
    draws = rng.permuted(np.tile(values, (8, 1)), axis=1).reshape(4, 60, 1)
    assert "it should reach 400" in only_reason(summarize(draws))


def test_alternating_draws_have_a_finite_ess():
    row = summarize(np.arange(1000).reshape(1, -1, 1) % 2)["x1"]
    assert 0 < row.ess_bulk <= 3000.001
    assert 0 < row.ess_tail <= 3000.001


def test_identical_chains(ar1):
    draws = ar1(0, dim=2)
    draws[3] = draws[1]
    assert "Chains 2 and 4 are identical" in only_reason(summarize(draws))


@pytest.mark.parametrize(("length", "words"), [(0, "before any draw"), (1, "Too few draws")])
def test_hardly_any_draws(ar1, length, words):
    summary = summarize(ar1(0, chains=1, length=length))
    assert words in only_reason(summary)
    assert words in str(summary)


def test_warnings_count_and_notes_do_not(ar1):
    draws = ar1(0)
    assert only_reason(summary_of(draws, ["a"], warnings=["A warning."])) == "A warning."
    noted = summary_of(draws, ["a"], notes=["A note."])
    assert noted.verdict.ok
    assert "A note." in str(noted)


@pytest.mark.parametrize("slowest", [0.5, 0.99])
def test_a_run_that_is_merely_too_short_gets_one_reason(ar1, slowest):
    draws = np.concatenate([ar1(slowest, 4, 200), ar1(0.5, 4, 200, dim=30)[..., 1:]], axis=2)
    assert only_reason(summarize(draws)).startswith("The chains are too short")


@pytest.mark.parametrize(("memory", "gap"), [(0.99, 0), (0, 10)])
def test_a_tempered_run_is_not_told_to_try_tempering(ar1, memory, gap):
    draws = ar1(memory, 4, 500) + gap * np.arange(4)[:, None, None]
    assert "try tempering" in only_reason(summarize(draws))
    tempered = RunContext(is_tempered=True, is_unfinished=False)
    assert "more rungs" in only_reason(summary_of(draws, ["a"], run=tempered))


def test_r_hat_must_be_under_1_01(ar1):
    """One chain is ever wider, which raises R-hat and leaves the bulk ESS alone."""
    draws = ar1(0)
    rhats = []
    for spread in np.linspace(1, 1.8, 41):
        summary = summarize(draws * np.array([1, 1, 1, spread])[:, None, None])
        [row] = summary
        if min(row.ess_bulk, row.ess_tail) >= 400:
            assert summary.verdict.ok == (row.rhat < 1.01)
            rhats.append(row.rhat)
    assert np.histogram(rhats, [1.008, 1.01, 1.012])[0].all()


@pytest.mark.parametrize("part", ["bulk", "tail"])
def test_each_ess_must_reach_100_a_chain(ar1, part):
    """Both halves of the chain hold the same values, so that R-hat has no say."""
    sizes = []
    for length in range(100, 1000, 10):
        half = ar1(0.8 if part == "bulk" else 0.95, chains=1, length=length)
        if part == "tail":  # only the lowest tenth keep their autocorrelation
            is_rest = half > np.quantile(half, 0.1)
            half[is_rest] = np.random.default_rng(length).permutation(half[is_rest])
        summary = summarize(np.hstack([half, half]))
        [row] = summary
        ess, other = (row.ess_bulk, row.ess_tail)[:: 1 if part == "bulk" else -1]
        if other >= 100:
            assert summary.verdict.ok == (ess >= 100)
            sizes.append(ess)
    assert np.histogram(sizes, [85, 100, 115])[0].all()
