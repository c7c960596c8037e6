"""The probabilities of integers, and the verdict on them."""

import numpy as np
import pytest

import core
from tests.api.test_arrays import with_draws

SHAPE = (4, 1001)


@pytest.fixture(scope="module")
def certain():
    target = core.Target(lambda x: -100 * (x[0] - 7) ** 2, ["k"], integer=["k"], bounds=[(0, 20)])
    return core.sample(target, seed=1)


@pytest.fixture
def run_of(certain):
    def make(k, beside_another=True):
        columns = [k, np.random.default_rng(1).normal(size=SHAPE)][: 1 + beside_another]
        draws = np.stack(columns, axis=2).astype(float)
        return with_draws(certain, draws, ["k", "x"][: len(columns)], integers=["k"])

    return make


def test_an_integer_that_is_certain_is_an_answer(certain, run_of, tmp_path):
    for run in (certain, run_of(np.full(SHAPE, 7))):
        assert run.verdict.ok, run.verdict
        assert "Every draw has k = 7" in str(run.summary())
        assert run.summary().probabilities["k"][7].probability == 1
        assert run.interval("k") == (7, 7)
    assert "<img" in certain.export(tmp_path / "report.html")[0].read_text()


@pytest.mark.parametrize("beside_another", [False, True])
def test_chains_that_hold_one_value(run_of, beside_another):
    k = np.zeros(SHAPE)
    k[:2, 5::170] = 1
    k[1] = np.roll(k[1], 3)
    assert run_of(k, beside_another).verdict.ok

    k[0, 300:600] = 1  # one long visit says little of how often they come
    (reason,) = run_of(k, beside_another).verdict.reasons
    assert "R-hat" in reason

    k[:2] = 1
    (reason,) = run_of(k, beside_another).verdict.reasons
    assert "sit at different values of k" in reason

    k[:] = 0
    k[0, 500] = 1  # in the draw that splitting drops
    assert run_of(k, beside_another).verdict.ok


def test_runs_that_are_certain_of_different_values_disagree(run_of):
    def verdicts(one, other):
        runs = {"a": run_of(np.full(SHAPE, one)), "b": run_of(np.full(SHAPE, other))}
        return core.Session(runs).verdicts

    assert "disagree about k" in str(verdicts(3, 4)["a"])
    assert verdicts(3, 3)["a"].ok


def test_errors_of_probabilities_cover_the_truth():
    rng, truth = np.random.default_rng(0), np.array([0.6, 0.3, 0.1])
    draws = rng.choice(3, (4, 1000, 200), p=truth)
    for step in range(1, 1000):  # an IACT of 9
        stays = rng.random((4, 200)) < 0.8
        draws[:, step][stays] = draws[:, step - 1][stays]
    summary = core.summarize(draws)
    found = np.array([list(each.values()) for each in summary.probabilities.values()])
    assert np.std((found[..., 0] - truth) / found[..., 1]) == pytest.approx(1, abs=0.12)
    assert np.median([row.ess_bulk for row in summary]) == pytest.approx(4000 / 9, rel=0.1)


def test_many_flags_and_a_wide_range_stay_compact():
    rng = np.random.default_rng(0)
    chances = np.where(np.arange(500) == 321, 0.9, 0.05)
    draws = np.dstack([rng.random((4, 300, 500)) < chances, rng.integers(0, 5000, (4, 300))])
    summary = core.summarize(draws, [*(f"on[{i}]" for i in range(500)), "N"])
    assert len(str(summary).splitlines()) < 35
    assert "on[321]" in str(summary).partition("Probabilities:")[2]
    cuts = np.quantile(draws[..., -1], [0.05, 0.5], method="inverted_cdf")
    assert [summary["N"].q05, summary["N"].median] == cuts.tolist()
    saved = summary.as_dict()["probabilities"]
    assert saved["on[321]"]["1"]["probability"] == draws[..., 321].mean()
    assert sum(each["probability"] for each in saved["N"].values()) == pytest.approx(1)
