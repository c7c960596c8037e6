import numpy as np
import pytest

import core


@pytest.fixture
def agrees():
    """Holds a run's means and log evidence to four of their own standard errors."""

    def check(run, log_evidence=None, **means):
        assert run.verdict.ok, run.verdict.reasons
        for name, exact in means.items():
            column = run.names.index(name)
            found = run.expectation(lambda draw, column=column: draw[column])
            assert abs(found.value - exact) < 4 * found.error, name
        if log_evidence is not None:
            assert core.evidence_label(run.findings) == "log evidence"
            assert run.log_evidence.error < 0.05
            assert abs(run.log_evidence.value - log_evidence) < 4 * run.log_evidence.error

    return check


@pytest.fixture
def derived_at():
    return lambda target, *x: target.bound_function()(np.array(x, dtype=float))[1]
