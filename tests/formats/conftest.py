import dataclasses

import numpy as np
import pytest

from core.results.record import History, RunRecord, TargetRecord
from core.results.trace import RunTrace


@pytest.fixture(scope="session")
def make_record():
    """Builds the record of a made-up run. Keywords replace its fields."""

    def make(names=("mu", "tau"), chains=3, length=40, warmup=7, **changes):
        rng = np.random.default_rng(1)
        dim = len(names)
        record = RunRecord(
            target=TargetRecord("model", list(names), np.full(dim, -np.inf), np.full(dim, np.inf)),
            method="adaptive",
            settings={"target_rate": 0.234, "covariance": True, "scale": None},
            plan={"chains": chains, "seed": 2**127 + 1},
            versions={"mcmc-tuner": "0.1.0", "numpy": "2.0.0"},
            names=list(names),
            draws=rng.normal(size=(chains, length, dim)) * np.logspace(-9, 9, dim),
            log_density=rng.normal(size=(chains, length)),
            thin=2,
            warmup_draws=rng.normal(size=(chains, warmup, dim)),
            warmup_log_density=rng.normal(size=(chains, warmup)),
            warmup_thin=1,
            steps=2 * length,
            warmup_steps=warmup,
            evaluations=chains * (2 * length + warmup),
            seconds=0.1,
            acceptance_rate=0.25,
            esjd=float("nan"),
            iact=np.full(dim, 3.0),
            history=History(*rng.random((5, 4))),
            ending="draws",
            warnings=[],
            notes=["σ was chosen for you"],
            findings={"covariance": np.eye(dim)},
            trace={},
            state={"generators": [{"words": np.array([2**64 - 1, 0], np.uint64)}]},
            scratch={},
        )
        record = dataclasses.replace(record, **changes)
        tracks = RunTrace.empty(len(record.draws), len(record.target.free), dim + 1, record.thin)
        return dataclasses.replace(record, trace=tracks.besides_draws())

    return make
