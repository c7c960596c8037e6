"""ACF, IACT and ESJD against the closed forms of an AR(1) process."""

import numpy as np
import pytest

from core.diagnostics.autocorrelation import acf, esjd, iact, mean_ess, thinned_iact

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("rho", [-0.3, 0, 0.5, 0.9])
def test_ar1_has_its_known_acf_iact_and_esjd(ar1, rho):
    draws = ar1(rho, length=50_000, dim=2)
    np.testing.assert_allclose(acf(draws, 5)[:, 1], rho ** np.arange(6.0), atol=0.02)
    assert iact(draws) == pytest.approx((1 + rho) / (1 - rho), rel=0.1)
    assert mean_ess(draws) == pytest.approx(200_000 / iact(draws))
    assert esjd(draws) == pytest.approx(2 * 2 * (1 - rho), rel=0.02)


@pytest.mark.parametrize("length", [16_384, 50_001])
def test_stretches_count_each_pair_once(ar1, length):
    draws = ar1(0.99, chains=1, length=length)
    x = draws.ravel() - draws.mean()
    direct = [x[: length - lag] @ x[lag:] / (x @ x) for lag in range(301)]
    np.testing.assert_allclose(acf(draws, 300)[:, 0], direct, atol=1e-6)


@pytest.mark.parametrize(("truth", "thin"), [(3, 1), (3, 256), (90, 256), (90, 8)])
def test_thinning_does_not_hide_the_iact(ar1, truth, thin):
    steps = ar1((truth - 1) / (truth + 1), length=256 * 2000)
    block_means = steps.reshape(4, -1, thin, 1).mean(axis=2)
    estimate = thinned_iact(steps[:, thin - 1 :: thin], block_means, thin)
    assert estimate == pytest.approx(iact(steps), rel=0.15)


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1e-3, 1e6)])
def test_units_do_not_matter(ar1, scale, shift):
    draws = ar1(0.8)
    assert iact(shift + scale * draws) == pytest.approx(iact(draws), rel=1e-4)


@pytest.mark.parametrize("shape", [(4, 0, 2), (4, 1, 2), (0, 50, 2), (1, 9, 2)])
def test_too_few_draws_give_nan(ar1, shape):
    draws = ar1(0.5, *shape)
    for estimate in (iact(draws), mean_ess(draws), thinned_iact(draws, draws, 4)):
        np.testing.assert_array_equal(estimate, [np.nan, np.nan])
    assert acf(draws, 20).shape == (21, 2)
    assert np.isnan(acf(draws, 20)[-1]).all()
    assert np.isnan(esjd(draws[:, :1]))


def test_a_constant_or_infinite_parameter_spoils_only_itself(ar1):
    draws = ar1(0.5, dim=3)
    draws[..., 0], draws[2, 7, 1] = 0.1, np.inf
    np.testing.assert_allclose(iact(draws), [np.nan, np.nan, *iact(draws[..., 2:])], rtol=1e-5)
