"""A run that another version saved: its results, its portable state, and its tuner's scratch."""

import dataclasses

import numpy as np
import pytest

import core
from core.formats.session import schema, state_schema
from tests.jobs.runs import assert_same, banana, every_exact_method, every_method, model


def saved_with(run, path, **changes):
    core.Run(dataclasses.replace(run.record, **changes)).save(path)
    return path


@every_exact_method
def test_a_frozen_kernel_needs_no_scratch(method, tmp_path):
    short = core.sample(model(), method, seed=1, draws=300)
    path = saved_with(short, tmp_path / "run.mcmc", scratch={"version": "other", "tuner": [1]})
    longer = core.sample(model(), method, draws=900, checkpoint=path)
    assert_same(longer, core.sample(model(), method, seed=1, draws=900))


@every_method
def test_scratch_that_cannot_be_read_restarts_the_warm_up(method, tmp_path):
    job = core.start(model(), method, seed=1, paused=True)
    job.step(40)
    job.stop()
    early = job.wait()
    path = saved_with(early, tmp_path / "run.mcmc", scratch=early.record.scratch | {"tuner": {}})
    calls = []
    run = core.sample(model(lambda x: calls.append(x) or banana(x)), method, checkpoint=path)
    assert run.verdict.ok
    assert "warm-up started again" in str(run.summary().notes)
    assert 0 < len(calls) - (run.evaluations - early.evaluations) <= 200  # the check's calls


def test_a_search_that_has_changed_is_never_given_another_points_value(tmp_path, monkeypatch):
    words = {"seed": 1, "draws": 100}
    core.sample(model(), checkpoint=tmp_path / "run.mcmc", max_evaluations=150, **words)
    monkeypatch.setattr("core.constants.Tuning.SPAN", 0.2)
    run = core.sample(model(), checkpoint=tmp_path / "run.mcmc", **words)
    whole = core.sample(model(), **words)
    np.testing.assert_array_equal(run.draws, whole.draws)
    assert whole.evaluations < run.evaluations < whole.evaluations + 150  # some were used again


@pytest.mark.parametrize(
    "changes",
    [
        {"method": "retired"},
        {"settings": {"retired": 1}},
        {"state": {}},
        {"state": {"sampler": {"chains": [1]}}},
    ],
)
def test_results_open_whatever_became_of_the_method(tmp_path, changes):
    run = core.sample("normal", "adaptive", seed=1, draws=100)
    [opened] = core.load(saved_with(run, tmp_path / "run.mcmc", **changes)).runs.values()
    assert_same(opened, run)
    assert opened.snapshot().status == run.snapshot().status
    with pytest.raises(core.InputError, match="cannot go on"):
        opened.extend(draws=1)


def test_state_of_the_wrong_shape_never_reaches_the_loop(tmp_path):
    run = core.sample("normal", "fixed", dim=3, seed=1, draws=10)
    run.record.state["sampler"]["kernel"]["walk_factors"] = np.ones((1, 1, 2))
    with pytest.raises(core.InputError, match="walk_factors"):
        run.extend(draws=1)


def test_the_schema_names_every_stored_field():
    """So a field that is renamed or added fails here, and gets its migration."""

    def assert_listed(value, listed):
        value = vars(value) if dataclasses.is_dataclass(value) else value
        if isinstance(listed, schema.OrNone) and value is not None:
            assert_listed(value, listed.schema)
        if isinstance(listed, dict) and listed != schema.RUN["plan"]:
            assert value.keys() == listed.keys()
            for key, item in value.items():
                assert_listed(item, listed[key])

    record = core.sample(model(), "tempering", seed=1, draws=100, warmup=100).record
    assert_listed(record, schema.RUN)
    assert_listed(record.state, state_schema.STATE)
    assert_listed(core.sweep("normal", 5, steps=400, seed=1).record, schema.SWEEP)
    assert_listed(core.replicate("normal", count=4, draws=20, seed=1).record, schema.REPLICATES)
