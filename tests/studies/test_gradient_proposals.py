"""Langevin and Hamiltonian proposals, against their scaling laws."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import core

NORMAL = core.target("normal", 20, gradient=True)
both = pytest.mark.parametrize("proposal", ["langevin", "hamiltonian"])


def normal(gradient, dim=3):
    return core.Target(lambda x: -0.5 * float(x @ x), dim=dim, gradient=gradient)


@pytest.mark.parametrize("proposal", ["normal", "langevin", "hamiltonian"])
def test_a_laws_constants_are_those_of_its_curve(proposal):
    law, curve = core.scaling_law(proposal), core.limit_curve(proposal)
    assert curve.x[curve.y.argmax()] == pytest.approx(law.rate, abs=0.003)
    assert law.length_at(law.rate) == pytest.approx(law.length, abs=0.005)
    shares = np.interp([*law.good_rates, *law.poor_rates], curve.x, curve.y / curve.y.max())
    assert np.all((shares[:2] > 0.9) & (shares[:2] < 0.95))
    assert np.all((shares[2:] > 0.4) & (shares[2:] < 0.52))


@pytest.mark.parametrize(
    ("proposal", "rate", "exponent"), [("langevin", 0.574, 1 / 6), ("hamiltonian", 0.651, 1 / 4)]
)
def test_the_best_step_follows_its_law(proposal, rate, exponent):
    few, many = (
        core.sweep(core.target("normal", dim, gradient=True), 12, proposal, 6000, seed=1)
        for dim in (100, 800)
    )
    assert not many.doubts
    # At d = 800 the rate is still about 0.01 short of its limit, and the ESJD up to a tenth over.
    assert abs(many.best.acceptance_rate - rate) < 0.01 + 3 * many.best.acceptance_error
    assert many.best.esjd == pytest.approx(many.limit.y.max(), rel=0.12)
    slope = np.log(few.best.scale / many.best.scale) / np.log(8)
    error = np.hypot(*(each.best.scale_error / each.best.scale for each in (few, many))) / np.log(8)
    assert abs(slope - exponent) < 0.015 + 3 * error < 1 / 12  # which parts the two laws
    assert many.given_away < 0.01
    assert f"Tuning to {rate}" in repr(many)

    jumps = few.plot(many).axes[0]
    assert ("per evaluation" in jumps.get_ylabel()) == (proposal == "hamiltonian")
    assert "d^" in jumps.get_ylabel()
    assert [line.get_xdata()[0] for line in jumps.lines if line.get_linestyle() == "--"] == [rate]


def test_a_hamiltonian_sweep_counts_evaluations():
    scale = np.pi / 20  # ten leapfrog steps, nearly always accepted
    found = core.sweep(NORMAL, [scale], "hamiltonian", 4000, seed=1)
    assert (found.esjd[0], found.iact[0]) == pytest.approx((2 * 20 / 10, 10), rel=0.1)
    run = core.sample(NORMAL, core.Fixed(scale, proposal="hamiltonian"), draws=1000, seed=1)
    assert core.point_on_sweep(found, run.record)[1] == pytest.approx(found.esjd[0], rel=0.05)


def test_trajectories_that_always_leave_the_bounds_are_explained():
    cube = core.target("hypercube", 10, gradient=True)
    assert "leave its bounds" in core.sweep(cube, 5, "hamiltonian", 200, seed=1).doubts[0]
    run = core.sample(cube, core.Fixed(1e-4, proposal="hamiltonian"), draws=5, warmup=0, seed=1)
    assert any("cut short" in note for note in run.summary().notes)


@both
def test_the_defaults_follow_the_proposal(proposal):
    law, target = core.scaling_law(proposal), core.target("normal", 200, gradient=True)
    fixed = core.sample(target, core.Fixed(proposal=proposal), draws=1000, seed=1)
    assert fixed.acceptance_rate == pytest.approx(law.rate, abs=0.04)
    for given, rate in ((None, law.rate), (0.234, 0.234)):
        method = core.Adaptive(given, covariance=False, proposal=proposal)
        run = core.sample(NORMAL, method, draws=2000, seed=1)
        assert run.acceptance_rate == pytest.approx(rate, abs=0.04)
        again = {}
        exec(core.as_python({"run": run}), again)
        assert_array_equal(again["runs"]["run"].draws, run.draws)
    assert core.Adaptive() == core.Adaptive(0.234)


@both
def test_adaptive_learns_a_covariance_for_its_trajectories(proposal):
    target = core.target("ill-conditioned", 10, gradient=True)
    run = core.sample(target, core.Adaptive(proposal=proposal), seed=1)
    assert run.verdict.ok
    assert run.evaluations < 40_000
    assert core.sample(target, run.proposal, start=run.draws[:, -1], seed=2).verdict.ok


def test_equal_scales_act_as_one():
    one, each = (
        core.sample(NORMAL, core.Fixed(scale, proposal="hamiltonian"), draws=20, warmup=0, seed=1)
        for scale in (0.3, [0.3] * 20)
    )
    assert_allclose(each.draws, one.draws, atol=1e-9)


@both
def test_workers_and_a_checkpoint_change_no_draw(proposal, tmp_path):
    method, words = core.Adaptive(proposal=proposal), {"draws": 200, "seed": 1}
    whole = core.sample(NORMAL, method, workers=1, **words)
    job = core.start(NORMAL, method, checkpoint=tmp_path / "run.mcmc", paused=True, **words)
    job.step(150)
    job.stop()
    assert not job.wait().record.steps
    resumed = core.sample(NORMAL, method, checkpoint=tmp_path / "run.mcmc", workers=2, **words)
    assert_array_equal(resumed.draws, whole.draws)


@both
def test_a_comparison_spends_its_budget(proposal):
    methods = [core.Fixed(0.1, proposal=proposal), core.Adaptive(proposal=proposal)]
    for run in core.compare(NORMAL, methods, 20_000, seed=1).runs.values():
        assert 19_500 < run.evaluations <= 20_000
        assert run.record.steps


CALLS = {
    "sample": lambda target, name: core.sample(target, core.Adaptive(proposal=name), seed=1),
    "compare": lambda target, name: core.compare(target, [core.Fixed(proposal=name)], seed=1),
    "sweep": lambda target, name: core.sweep(target, [1], name, starts=[[0, 0, 1]], seed=1),
    "replicate": lambda target, name: core.replicate(target, core.Fixed(proposal=name), seed=1),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=list(CALLS))
def test_a_missing_or_wrong_gradient_is_refused(call):
    with pytest.raises(core.InputError, match=r"core.target\('normal', 3, gradient=True\)"):
        call(core.target("normal", 3), "langevin")
    with pytest.raises(core.InputError, match="give gradient="):
        call(normal(None), "hamiltonian")
    with pytest.raises(core.DensityError, match="gradient is wrong"):
        call(normal(lambda x: -2 * x), "langevin")


def test_a_covariance_of_thousands_of_parameters_is_refused():
    with pytest.raises(core.InputError, match="covariance to False"):
        core.sample(core.target("normal", 1001, gradient=True), "adaptive")


@pytest.mark.parametrize(("proposal", "scale"), [("langevin", 0.25), ("hamiltonian", 0.2)])
def test_advice_on_the_step_size_follows_the_law(proposal, scale):
    run = core.sample(NORMAL, core.Fixed(scale, proposal=proposal), draws=60, seed=1)
    factor = int(" ".join(run.verdict.reasons).split("scale about ")[1].split()[0])
    assert factor * scale == pytest.approx(core.scaling_law(proposal).scale(20), rel=0.35)
    healthy = core.sample(NORMAL, core.Fixed(0.7, proposal=proposal), draws=30, seed=1)
    assert healthy.acceptance_rate > 0.7
    assert not healthy.verdict.ok
    assert "step size" not in repr(healthy.verdict)


@pytest.mark.parametrize(
    "method", [core.Fixed(proposal="langevin"), core.Adaptive(proposal="hamiltonian"), core.Auto()]
)
def test_replicates_spread_as_predicted(method):
    found = core.replicate(core.target("normal", 60, gradient=True), method, 100, 200, seed=1)
    assert found.ratio.mean() == pytest.approx(1, abs=0.1)
    assert found.variance.mean() == pytest.approx(1, abs=0.01)


def test_a_sweep_begins_a_simplex_with_its_jacobian():
    target = core.Target(
        lambda x: float(np.log(x).sum()),
        ["p", "q", "r"],
        simplex=[("p", "q", "r")],
        gradient=np.reciprocal,
    )
    assert core.sweep(target, [0.01], "langevin", 400, seed=1).acceptance_rates[0] > 0.98
