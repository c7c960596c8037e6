"""Quick versions of benchmarks/scaling.py, and whether the error bars are honest."""

import numpy as np
import pytest

import core
from benchmarks import scaling


def assert_met(checks):
    assert [check for check in checks if not check.is_met] == []


def test_the_quadrature_gives_the_known_optima():
    assert scaling.exact_best(1) == pytest.approx((0.439, 0.744), abs=1e-3)
    assert scaling.exact_best(10) == pytest.approx((0.259, 1.228), abs=1e-3)


def test_the_limit_peaks_at_0234():
    limit = core.limit_curve()
    assert limit.x[limit.y.argmax()] == pytest.approx(0.234, abs=2e-3)
    assert limit.y.max() == pytest.approx(1.3257, abs=1e-4)


@pytest.mark.parametrize("dim", [1, 20])
def test_the_normal(dim):
    assert_met(scaling.normal_checks(dim, steps=80_000))


@pytest.mark.parametrize("row", [row for row in scaling.PUBLISHED if row.dim <= 10], ids=str)
def test_published_rows(row):
    assert_met(scaling.published_checks(row, steps=80_000))


def test_replicates_follow_the_central_limit_theorem():
    assert_met(scaling.replicate_checks())


def test_bactrian_steps_beat_normal_ones():
    assert_met(scaling.bactrian_checks())


def test_error_bars_at_a_scale_are_honest():
    """Nearly equal scales are independent repeats, and d=1 has a closed form."""
    found = core.sweep(core.target("normal", 1), 2 + 1e-9 * np.arange(150), steps=8000, seed=1)
    for values, errors, exact in (
        (found.acceptance_rates, found.acceptance_errors, 0.5),
        (found.esjd, found.esjd_errors, 2 - 4 / np.pi),
        (found.iact, found.iact_errors, found.iact.mean()),
    ):
        assert np.sqrt(np.mean((values - exact) ** 2) / np.mean(errors**2)) == pytest.approx(
            1, abs=0.25
        )


def test_error_bars_of_the_best_point_are_honest():
    scales, (rate, esjd) = np.geomspace(0.6, 2, 8), scaling.exact_best(5)
    sweeps = [core.sweep(core.target("normal", 5), scales, steps=8000, seed=s) for s in range(30)]
    bests = [found.best for found in sweeps]
    assert np.mean([abs(b.esjd - esjd) < 2 * b.esjd_error for b in bests]) > 0.8
    assert np.mean([abs(b.acceptance_rate - rate) < 2 * b.acceptance_error for b in bests]) > 0.8


def test_the_peak_of_long_jumps_between_modes_is_found():
    found = core.sweep(core.target("mixture", 2), steps=40_000, seed=1)
    assert found.best.scale > 7  # within a mode the best is 1.7, with an ESJD of 0.95
    assert found.given_away == pytest.approx(1 - 0.88 / found.best.esjd, abs=0.05)
