import itertools
import json

import numpy as np
import pytest

import core
from core.results import disagreement
from tests.jobs.runs import assert_same, banana, model


def two_modes(x):
    return np.logaddexp(-0.5 * (x[0] - 20) ** 2, -0.5 * (x[0] + 20) ** 2)


def test_every_method_spends_the_budget(tmp_path):
    session = core.compare("normal", evaluations=200_000, seed=1)
    assert list(session.runs) == list(core.EXACT_METHODS)
    assert session.runs["tempering"].method == core.Tempering(learn=False)
    for label, run in session.runs.items():
        assert 199_900 < run.evaluations <= 200_000
        assert run.verdict.ok
        assert label in repr(session)
    json.dumps(session.table().as_dict(), allow_nan=False)
    session.save(tmp_path / "all.mcmc")
    for label, run in core.load(tmp_path / "all.mcmc").runs.items():
        assert_same(run, session.runs[label])


def test_labels():
    methods = [core.Fixed(0.1), core.Fixed(1), "adaptive"]
    assert list(core.compare(model(), methods, 500).runs) == ["fixed", "fixed 2", "adaptive"]
    assert "&lt;b&gt;" in core.compare(model(), {"<b>": "fixed"}, 500)._repr_html_()


def test_runs_that_disagree_both_get_a_warning():
    runs = {
        side: core.sample(two_modes, core.Fixed(2), start=[start], seed=1)
        for side, start in (("left", -20), ("right", 20))
    }
    assert all(run.verdict.ok for run in runs.values())
    for verdict in core.Session(runs).verdicts.values():
        assert "left and right disagree about x1" in verdict.reasons[0]


def test_many_runs_are_each_read_once_and_get_few_warnings(monkeypatch):
    def run(start, seed):
        return core.sample(two_modes, core.Fixed(2), start=[start], seed=seed, draws=2000)

    runs = {f"left {seed}": run(-20, seed) for seed in range(8)} | {"right": run(20, 1)}
    calls, mean_ess = [], disagreement.mean_ess
    monkeypatch.setattr(disagreement, "mean_ess", lambda draws: calls.append(1) or mean_ess(draws))
    verdicts = core.Session(runs).verdicts
    assert len(calls) <= 4 * len(runs)
    *named, rest = verdicts.pop("right").reasons
    assert len(named) == 3
    assert rest.startswith("right also disagrees with left 3, left 4")
    for label, verdict in verdicts.items():
        [reason] = verdict.reasons
        assert reason.startswith(f"{label} and right disagree about x1")


def test_the_exact_answer_settles_a_disagreement():
    methods = [core.Fixed(1), "tempering"]
    session = core.compare("mixture", methods, 400_000, seed=1, start=[15, 0])
    assert any("disagree" in reason for reason in session.verdicts["fixed"].reasons)
    assert session.verdicts["tempering"].ok


def test_right_runs_and_runs_of_other_targets_do_not_disagree():
    runs = {str(seed): core.sample(model(), "adaptive", seed=seed) for seed in range(6)}
    runs |= {name: core.sample(name, "adaptive", seed=1) for name in ("normal", "gamma")}
    assert all(core.Session(runs).verdicts.values())


def centred_on(centre):
    return lambda x: -0.5 * (x[0] - centre) ** 2


def about(x, centre):
    return -0.5 * (x[0] - centre[0]) ** 2


@pytest.mark.parametrize(
    "targets",
    [
        [core.Target(centred_on(centre), dim=1) for centre in (0, 3)],
        [core.Target(about, dim=1, args=[np.array([centre])]) for centre in (0, 3)],
        [core.Target(f, dim=1) for f in (lambda x: -(x[0] ** 2), lambda x: -((x[0] - 3) ** 2))],
    ],
    ids=["closure", "data", "code"],
)
def test_densities_that_share_only_a_name_do_not_disagree(targets, tmp_path):
    runs = {str(n): core.sample(each, "adaptive", seed=1) for n, each in enumerate(targets)}
    core.Session(runs).save(tmp_path / "both.mcmc")
    assert all(core.load(tmp_path / "both.mcmc").verdicts.values())


def test_a_run_that_has_hardly_moved_brings_no_warning_on_a_good_one():
    methods = [core.Fixed(0.0707107), "auto"]
    session = core.compare(core.target("banana", 4), methods, 60_000, seed=1)
    assert [verdict.ok for verdict in session.verdicts.values()] == [False, True]


def test_a_failure_keeps_the_runs_so_far():
    calls = itertools.count()
    target = model(lambda x: banana(x) if next(calls) < 3000 else x.typo)
    with pytest.raises(core.DensityError) as error:
        core.compare(target, ["fixed", "adaptive", "auto"], 2500, seed=1)
    assert list(error.value.session.runs) == ["fixed", "adaptive"]


@pytest.mark.parametrize(
    "words", [{"methods": []}, {"methods": ["slice"]}, {"evaluations": 0}, {"draws": 5}]
)
def test_wrong_input(words):
    with pytest.raises(core.InputError):
        core.compare("normal", **words)
