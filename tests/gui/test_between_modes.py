"""What each mode shows of logs and fits, and what it leaves behind in the others."""

import re

import numpy as np
import pytest

import core
from mcmc_gui.worker.requests import Mode, Tab

LONG_NAMES = [f"treeLikelihood.{part}" for part in ("1stpos", "2ndpos", "noncoding")]


@pytest.fixture
def log(tmp_path):
    path, table = tmp_path / "beast.log", np.random.default_rng(1).normal(-5000, 1, (500, 4))
    table[:, 0] = 1000 * np.arange(500)
    np.savetxt(path, table, "%.4f", "\t", header="\t".join(["Sample", *LONG_NAMES]), comments="")
    return path


def test_one_log_shows_its_ess_and_no_ranks(user, log):
    user.drop(log)
    user.wait_until_idle()
    table = user.window.results.parameters
    shown = [each for n, each in enumerate(table.table.headings) if not table.isColumnHidden(n)]
    assert shown == ["name", "median", "ESS bulk", "R-hat"]
    mixing = user.tab(Tab.MIXING)
    assert mixing.traces.isVisible()
    assert not mixing.ranks.isVisible()


def test_chains_leave_nothing_behind_in_other_modes(user, log, write_model):
    user.drop(log)
    user.wait_until_idle()
    assert user.window.figures.save.isEnabled()
    user.app_model.set_mode(Mode.FIT)
    user.wait_until_idle()
    assert "Open a table" in user.window.status.label.text()
    assert not user.window.figures.save.isEnabled()

    user.app_model.set_mode(Mode.CHAINS)
    user.drop(write_model(top="1 / 0"))
    user.wait(lambda: user.window.error_banner.text)
    assert user.setup.isVisible()
    assert user.actions.run.isVisible()


def test_the_dotted_names_of_cmdstan_make_arrays(tmp_path):
    names = ["z.1.1", "z.2.1", "z.1.2", "z.2.2", "rate.1990", "rate.2020", "a", "a.1", "a.2"]
    path, table = tmp_path / "out.csv", np.random.default_rng(1).normal(size=(100, len(names)))
    np.savetxt(path, table, delimiter=",", header=",".join(names), comments="")
    arrays = core.results_view(core.read_chains(path)).arrays
    assert arrays == {"z": ["z.1.1", "z.1.2", "z.2.1", "z.2.2"]}


def test_results_say_at_the_top_that_a_formula_misses_its_data(user, tmp_path):
    x = np.linspace(0, 4, 40)
    data = {"x": x, "y": x**2 + np.random.default_rng(1).normal(0, 0.1, 40)}
    runs = {
        label: core.sample(core.from_formula(formula, data), seed=1)
        for label, formula in {"line": "y ~ a + b * x", "square": "y ~ a + b * x**2"}.items()
    }
    core.Session(runs).save(tmp_path / "fits.mcmc")
    user.drop(tmp_path / "fits.mcmc")
    user.wait_until_idle()
    for label, run in runs.items():
        user.app_model.select(run=label)
        results, goodness = user.tab(Tab.RESULTS), core.goodness_of_fit(run)
        assert goodness.ok == (label == "square")
        assert (str(goodness) in results.verdict.toPlainText()) == (label == "line")
        assert "does not fit" not in results.findings.toPlainText()
        assert re.findall(r"Moves of (\w+)", user.tab(Tab.LIVE).moves.text()) == [label]
