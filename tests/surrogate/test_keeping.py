"""No evaluation of a slow density is lost or repeated, and an exact run starts from the fit."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest

import core
from core.jobs.learning import CHECKED_POINTS
from tests.jobs.runs import assert_same, banana, model, until

# The full trial is KILLS=20.
KILLS = int(os.environ.get("KILLS", "2"))

LOGGED = """
import time

def log_density(x):
    time.sleep(0.02)
    with open("calls.txt", "a") as file:
        file.write(f"{x.tobytes().hex()}\\n")
    return -0.5 * x[0] ** 2 - 2 * (x[1] - 0.3 * x[0] ** 2) ** 2

names = ["a", "b"]
"""
VICTIM = "import core; core.sample('model.py', 'surrogate', seed=1, workers=2, checkpoint='{}')"


def counted():
    calls = []
    return model(lambda x: calls.append(x) or banana(x)), calls


def known(path):
    stored = core.load(path).runs["surrogate"].record.state["surrogate"]
    return {x.tobytes().hex() for x in stored["points"][stored["is_known"]]}


@pytest.mark.timeout(60 * KILLS + 60)
def test_a_kill_costs_only_the_calls_in_flight(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.py").write_text(LOGGED)
    log, whole = tmp_path / "calls.txt", core.sample("model.py", "surrogate", seed=1)
    for kill, share in enumerate(np.random.default_rng(1).random(KILLS)):
        log.write_text("")
        path, count = tmp_path / f"{kill}.mcmc", 5 + share * (whole.evaluations - 5)
        with subprocess.Popen([sys.executable, "-c", VICTIM.format(path.name)]) as victim:
            until(lambda count=count: len(log.read_text().split()) >= count)
            victim.kill()
        time.sleep(0.1)  # for the workers' last lines
        kept = known(path)
        assert len(set(log.read_text().split()) - kept) <= 2
        log.write_text("")
        assert_same(core.sample("model.py", "surrogate", checkpoint=path), whole)
        assert sum(call in kept for call in log.read_text().split()) <= CHECKED_POINTS


def test_an_error_loses_no_other_call_in_hand(tmp_path):
    def log_density(x):
        if len([*tmp_path.glob("returned *")]) == 3 and not (flag := tmp_path / "failed").exists():
            flag.touch()
            raise RuntimeError("the licence server is down")
        time.sleep(0.3)
        (tmp_path / f"returned {x.tobytes().hex()}").touch()
        return -x @ x

    path = tmp_path / "run.mcmc"
    with pytest.raises(core.DensityError, match="licence server"):
        core.sample(log_density, "surrogate", dim=2, workers=2, checkpoint=path)
    returned = {each.name.split()[1] for each in tmp_path.glob("returned *")}
    assert returned == known(path) != set()


def test_a_cap_gives_the_draws_so_far_which_a_better_stand_in_replaces():
    (target, calls), whole = counted(), core.sample(model(), "surrogate", seed=1)
    capped = core.sample(target, "surrogate", seed=1, max_evaluations=whole.evaluations - 10)
    assert capped.evaluations == len(calls) == whole.evaluations - 10
    assert capped.record.ending == "max_evaluations"
    assert capped.draws.size
    assert "not passed its audit yet" in capped.verdict.reasons[0]
    assert_same(capped.extend(max_evaluations=100), whole)


def test_more_draws_cost_no_evaluation():
    target, calls = counted()
    run = core.sample(target, "surrogate", seed=1)
    longer = run.extend(ess=8000)
    assert longer.evaluations == run.evaluations >= len(calls) - CHECKED_POINTS
    np.testing.assert_array_equal(longer.draws[:, : run.draws.shape[1]], run.draws)
    assert longer.summary()["a"].ess_bulk > 8000


def test_another_version_learns_again_from_the_evaluations(tmp_path, monkeypatch):
    path = tmp_path / "run.mcmc"
    first = core.sample(model(), "surrogate", seed=1, max_evaluations=60, checkpoint=path)
    before = known(path)
    monkeypatch.setattr("core.jobs.portable._scratch_version", lambda kind: "another")
    run = core.sample(model(), "surrogate", checkpoint=path)
    assert run.verdict.ok
    assert before < known(path)
    assert run.findings["audit"]["learned_from"] > first.findings["audit"]["learned_from"]
    assert "learned again" in str(run.summary().notes)


def test_a_model_that_never_gave_a_value_can_be_mended(tmp_path):
    words = {"checkpoint": tmp_path / "run.mcmc", "seed": 1}
    core.sample(model(lambda x: -np.inf), "surrogate", max_evaluations=20, **words)
    assert len(known(words["checkpoint"])) == 20
    assert_same(
        core.sample(model(), "surrogate", **words), core.sample(model(), "surrogate", seed=1)
    )


def test_a_batch_has_at_least_the_points_asked_for():
    sizes = []

    def log_density(rows):
        sizes.append(len(rows))
        return -0.5 * np.sum(rows**2, axis=1)

    run = core.sample(log_density, core.Surrogate(batch=32), dim=2, vectorize=True, seed=1)
    assert run.verdict.ok
    assert run.evaluations == sum(sizes)
    assert sum(size for size in sizes if size >= 32) > 0.8 * run.evaluations


def test_the_exact_run_starts_from_the_fit_and_is_kept_beside_it(tmp_path):
    path, target = tmp_path / "run.mcmc", core.target("banana", 4)
    approximate = core.sample(target, "surrogate", seed=1, checkpoint=path)
    exact, cold = approximate.extend(method="auto"), core.sample(target, seed=1)
    assert exact.verdict.ok
    assert not exact.verdict.caveat
    assert exact.record.warmup_steps < cold.record.warmup_steps
    np.testing.assert_allclose(
        exact.log_density[0, :50], [target.log_density(x) for x in exact.draws[0, :50]]
    )
    session = core.load(path)
    assert all(verdict.ok for verdict in session.verdicts.values())
    assert_same(session.runs["surrogate"], approximate)
    assert_same(session.runs["auto"], exact)
    # The same lines again only read the file.
    again = core.sample(target, "surrogate", seed=1, checkpoint=path)
    assert again.extend(method="auto").record.seconds == exact.record.seconds


def test_the_exact_run_of_a_target_with_a_gradient():
    target = core.Target(lambda x: -0.5 * x @ x, dim=3, gradient=lambda x: -x)
    assert core.sample(target, "surrogate", seed=1).extend(method="auto").verdict.ok


def test_an_interrupted_exact_run_goes_on_as_an_unbroken_one(tmp_path):
    run = core.sample(model(), "surrogate", seed=1)
    run.extend(method="auto", max_evaluations=200, checkpoint=tmp_path / "run.mcmc")
    assert_same(core.sample(model(), checkpoint=tmp_path / "run.mcmc"), run.extend(method="auto"))


def test_only_a_surrogate_changes_its_method():
    with pytest.raises(core.InputError, match="Only a surrogate"):
        core.sample("normal", "fixed", draws=10).extend(method="auto")
    with pytest.raises(core.InputError, match='method="auto"'):
        core.sample("normal", "surrogate").extend(method="fixed")


def test_auto_says_once_what_would_shorten_a_run_of_hours(capsys, monkeypatch):
    monkeypatch.setattr("core.jobs.advice.HOUR", 60)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)  # another test may have loaded it

    def slow(x):
        time.sleep(0.05)
        return -x @ x

    run = core.sample(slow, dim=2, max_evaluations=30)
    [said] = capsys.readouterr().err.splitlines()
    assert '"surrogate"' in said
    assert "workers=8" in said
    assert said in run.summary().notes
    core.sample(lambda x: -x @ x, dim=2)
    assert not capsys.readouterr().err
