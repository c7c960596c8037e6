"""ESS, R-hat and the Monte Carlo error against arviz-stats."""

import numpy as np
import pytest
from arviz_stats.base import array_stats as arviz

from core.diagnostics import draws as series
from core.diagnostics.convergence import convergence, sorted_rows
from core.diagnostics.summary import summarize

pytestmark = pytest.mark.filterwarnings("error")

CASES = {
    "independent": lambda ar1: ar1(0, dim=3),
    "antithetic": lambda ar1: ar1(-0.7, dim=3),
    "slow": lambda ar1: ar1(0.995, dim=3),
    "odd and short": lambda ar1: ar1(0.5, length=21, dim=20),
    "shortest": lambda ar1: ar1(0.5, length=10, dim=20),
    "long": lambda ar1: ar1(0.9, length=20_001, dim=2),
    "in stretches": lambda ar1: ar1(0.9, chains=2, length=70_003, dim=2),
    "in stretches, and slow": lambda ar1: ar1(0.999, chains=2, length=70_003, dim=2),
    "rejections": lambda ar1: np.repeat(ar1(0.5, length=300, dim=3), 5, axis=1),
    "integers": lambda ar1: np.round(ar1(0.8, dim=3)),
    "rare event": lambda ar1: 1.0 * (ar1(0.8, dim=3) > 2),
    "heavy tails": lambda ar1: ar1(0.8, dim=3) / ar1(0.8, dim=3),
    "apart": lambda ar1: ar1(0.5, dim=3) + np.arange(4)[:, None, None],
    "unequal spreads": lambda ar1: ar1(0.5, dim=3) * np.arange(1, 5)[:, None, None],
    "offset": lambda ar1: 1e6 + 1e-3 * ar1(0.5, dim=3),
    "one chain": lambda ar1: ar1(0.5, chains=1, dim=3),
}


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_arviz(ar1, case):
    draws = CASES[case](ar1)
    for row, column in zip(summarize(draws), draws.transpose(2, 0, 1), strict=True):
        tail = arviz.ess(column, method="tail", prob=(0.05, 0.95))
        assert row.ess_bulk == pytest.approx(arviz.ess(column, method="bulk"), rel=1e-3)
        assert row.ess_tail == pytest.approx(tail, rel=1e-3)
        assert row.mcse == pytest.approx(arviz.mcse(column), rel=1e-3)
        if len(draws) > 1:
            assert row.rhat == pytest.approx(arviz.rhat(column), rel=1e-4)


def test_one_chain_is_judged_by_its_halves(ar1):
    draws = ar1(0, chains=1, dim=500)
    assert convergence(draws).passed.mean() > 0.99
    assert convergence(draws + np.linspace(0, 2, 1000)[:, None]).rhat.min() > 1.05


def test_good_draws_are_ok_and_no_others(ar1):
    sets = [ar1(0.75, dim=2) for _ in range(40)]
    good = [convergence(draws).good for draws in sets]
    assert good == [summarize(draws).verdict.ok for draws in sets]
    assert set(good) == {True, False}


def test_values_that_differ_in_their_last_bits_are_sorted(ar1):
    rows = 1 + 1e-14 * ar1(0)[..., 0]
    rows[:, 0] = -1e3
    ordered, places = sorted_rows(rows)
    np.testing.assert_array_equal(ordered, np.sort(rows))
    np.testing.assert_array_equal(rows.take(places), ordered)


def test_threads_change_nothing(ar1, monkeypatch):
    draws = ar1(0.5, dim=40)
    alone = summarize(draws)
    monkeypatch.setattr(series, "THREADED_VALUES", 0)
    monkeypatch.setattr(series, "_usable_cores", lambda: 2)
    assert summarize(draws) == alone
