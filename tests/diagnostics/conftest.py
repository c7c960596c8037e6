import numpy as np
import pytest
from scipy.signal import lfilter


@pytest.fixture
def ar1():
    """Makes stationary AR(1) draws of unit variance, whose IACT is (1 + ρ)/(1 − ρ)."""
    rng = np.random.default_rng(1)

    def make(rho, chains=4, length=1000, dim=1):
        noise = rng.standard_normal((chains, length, dim))
        noise[:, 1:] *= np.sqrt(1 - rho**2)
        return lfilter([1], [1, -rho], noise, axis=1)

    return make
