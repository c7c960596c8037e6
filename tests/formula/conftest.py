import numpy as np
import pytest

import core


@pytest.fixture(scope="session")
def decay():
    t = np.linspace(0, 10, 40)
    noise = np.random.default_rng(1).normal(0, 0.1, len(t))
    return {"t": t, "y": 5 * np.exp(-t / 2.5) + noise, "dy": np.full(len(t), 0.1)}


@pytest.fixture(scope="session")
def decay_run(decay):
    return core.sample(core.from_formula("y ~ a * exp(-t / tau)", decay), seed=1)


@pytest.fixture
def estimates():
    def of(*arguments, **words):
        target = core.from_formula(*arguments, **words)
        return {each.name: each.estimate for each in core.fit_parameters(target)}

    return of
