import pickle

import numpy as np
import pytest

import core
from tests.jobs.runs import every_method, model


@every_method
def test_a_snapshot_can_be_taken_at_any_moment(method):
    job = core.start(model(), method, seed=1, draws=3000, paused=True)
    first = job.snapshot()
    assert (first.status.paused, first.status.steps, first.method) == (True, 0, method)
    job.resume()
    counts = [0]
    while not job.join(0.002):
        counts.append(job.snapshot("b").status.evaluations)
    run, last = job.wait(), job.snapshot("sum")
    assert counts == sorted(counts)
    assert (last.status.phase, last.status.evaluations) == ("finished", run.evaluations)
    assert last.efficiency.acceptance_rate == run.acceptance_rate
    np.testing.assert_array_equal(last.parameter.trace.y, run.snapshot("sum").parameter.trace.y)


def test_proposals_tell_what_the_first_chain_did():
    run = core.sample("normal", "fixed", seed=1, draws=1000)
    moves = run.snapshot().proposals
    after = np.where(moves.accepted[:, None], moves.candidates, moves.origins)
    np.testing.assert_array_equal(after, run.draws[0, -len(after) :])


def test_a_snapshot_of_a_long_run_is_small():
    run = core.sample("normal", "fixed", seed=1, ess=None, max_evaluations=5e6)
    assert len(pickle.dumps(run.snapshot())) < 200_000


def test_wrong_requests_leave_the_job_alone():
    job = core.start(model(), "fixed", seed=1, draws=10, paused=True)
    for request in (lambda: job.snapshot("c"), lambda: job.step(0), lambda: job.pace(-1)):
        with pytest.raises(core.InputError):
            request()
    job.resume()
    assert job.wait().record.ending == "draws"
    job.step()
    job.stop()
