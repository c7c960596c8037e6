"""The gradient tick, the proposals that need it, and runs with NUTS."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import core
from mcmc_gui.plots.legend import run_entries
from mcmc_gui.views.live_plots import Acceptance
from mcmc_gui.worker.requests import TABS, Mode, Tab


def tick_of(user):
    return user.setup.target.dimension.editors["gradient"]


def test_the_tick_allows_the_proposals_and_is_kept(launch):
    user = launch()
    user.choose("normal", 1001, ["adaptive"])
    user.run()
    assert "5,000 with gradient ticked" in user.app_model.error_message
    user.choose("normal", 10)
    form = user.setup.methods.forms["adaptive"].editors
    form["proposal"].setCurrentText("hamiltonian")
    assert (form["target_rate"].text(), form["target_rate"].placeholderText()) == ("", "0.651")
    assert form["scale"].placeholderText() == "1.90/d^(1/4)"
    user.run()
    assert "needs a gradient: tick it" in user.app_model.error_message

    user.tick(tick_of(user))
    user.run()
    user.wait_until_idle()
    plot = user.tab(Tab.LIVE).plots[Acceptance]
    assert [line.value() for line in plot.rate_lines] == [0.651]
    assert plot.band.getRegion() == core.scaling_law("hamiltonian").good_rates
    user.window.preferences.save()
    setup = launch().setup.chosen()
    assert setup.target.has_gradient
    assert setup.methods["adaptive"].target_rate == 0.651


def test_a_hamiltonian_sweep_has_its_own_line_and_axis(user):
    user.choose("normal", 10)
    user.tick(tick_of(user))
    page = user.tab(Tab.SCALING)
    editors = page.controls.form.editors
    editors["proposal"].setCurrentText("hamiltonian")
    user.type(editors["dimensions"], "16, 81")
    user.type(editors["steps"], 2000)
    user.click(page.controls.button)
    user.wait(lambda: len(user.app_model.frame.sweeps) == 2)
    user.wait_until_idle()
    plot = page.esjd_plot
    assert [line.value() for line in plot.rate_lines] == [0.651]
    assert plot.y_axis.quantity == "ESJD per evaluation / d^(3/4)"
    assert plot.curves[1].yData == pytest.approx(user.app_model.frame.sweeps[1].result.esjd / 27)
    assert plot.adaptive_points.getData()[1] == pytest.approx([1.7, 1.7], rel=0.2)


def test_the_race_gives_each_run_a_colour_and_each_proposal_a_line(user):
    title = core.GRADIENT_EXPERIMENTS["gradient-race"].title
    next(each for each in user.window.menus.examples.actions() if each.text() == title).trigger()
    user.wait_for_steps(1)
    entries = run_entries(user.app_model.frame)
    assert list(entries) == ["walk", "langevin", "hamiltonian", "auto"]
    assert len({entry.colour for entry in entries.values()}) == 4
    assert tick_of(user).isChecked()
    plot = user.tab(Tab.LIVE).plots[Acceptance]
    user.wait(lambda: [line.value() for line in plot.rate_lines] == [0.234, 0.574, 0.651])


def test_a_session_of_nuts_shows_in_every_tab_and_restores_the_tick(user, tmp_path):
    run = core.sample(core.target("normal", 201, gradient=True), draws=40, warmup=60, seed=1)
    assert not {"search", "covariance"} & run.findings.keys()
    run.save(tmp_path / "nuts.mcmc")
    user.drop(tmp_path / "nuts.mcmc")
    user.wait(tick_of(user).isChecked)
    for tab in TABS[Mode.SAMPLE]:
        user.tab(tab)
        assert not user.app_model.error_message
    assert "step size" in user.tab(Tab.LIVE).moves.text()
    assert user.tab(Tab.MIXING).covariance.image.image.shape == (201, 201)


def test_divergences_are_marked(user, tmp_path):
    target = core.Target(
        lambda x: -0.5 * float(x @ x) - 1e8 * max(x[0] - 1, 0) ** 2,
        dim=40,
        gradient=lambda x: -x - 2e8 * max(x[0] - 1, 0) * (np.arange(40) == 0),
    )
    run = core.sample(target, draws=60, warmup=100, seed=1)
    diverging, x1 = run.record.diverging, run.draws[:, :, 0]
    assert diverging[0].any()
    run.save(tmp_path / "cliff.mcmc")
    user.drop(tmp_path / "cliff.mcmc")
    user.wait(lambda: user.app_model.frame.runs)
    steps, values = user.tab(Tab.LIVE).traces[0].divergences.getData()
    assert_array_equal([steps, values], [101 + np.flatnonzero(diverging[0]), x1[0, diverging[0]]])
    assert_array_equal(user.tab(Tab.MIXING).traces.divergences.getData()[1], x1[diverging])
    corner = user.tab(Tab.RESULTS).corner
    user.wait(lambda: corner.shown)
    assert len(corner.divergences.data) == diverging.sum() * len(corner.shown[0].pairs) > 0
