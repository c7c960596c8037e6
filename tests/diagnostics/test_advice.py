"""What a summary puts first, and the one thing that a verdict advises."""

import re

import numpy as np
import pytest

import core


def test_the_estimate_and_its_interval_come_before_the_monte_carlo_error():
    summary = core.summarize(np.random.default_rng(1).normal(5, 2, (4, 1000, 1)), ["a"])
    headings, cells = (line.split() for line in str(summary).splitlines()[:2])
    assert headings[:6] == ["mean", "sd", "5%", "median", "95%", "mcse"]
    row = summary["a"]
    expected = [row.mean, row.sd, row.q05, row.median, row.q95, row.mcse]
    assert [*map(float, cells[1:7])] == pytest.approx(expected, abs=0.01)
    assert re.search(r"95%</th><th>mcse", summary._repr_html_())


def walk(scale):
    return core.sample(core.target("normal", 10), core.Fixed(scale=scale), draws=3000, seed=1)


def test_the_verdict_names_a_step_size_and_its_advice_works():
    (reason,) = walk(0.08).verdict.reasons
    assert "step size is too small" in reason
    assert "Run " not in reason
    factor = float(re.search(r"about (\d+) times", reason)[1])
    assert walk(0.08 * factor).acceptance_rate == pytest.approx(0.25, abs=0.06)
    assert "step size is too large" in str(walk(1.8).verdict)


def test_divergences_are_not_met_with_a_call_for_more_draws(tmp_path):
    rows = np.column_stack([np.random.default_rng(1).normal(size=300).cumsum(), np.arange(300) < 9])
    np.savetxt(tmp_path / "a.csv", rows, delimiter=",", header="mu,divergent__", comments="")
    verdict = str(core.read_chains(tmp_path / "a.csv").summary().verdict)
    assert "More draws will not" in verdict
    assert "too short" in verdict
    assert "longer" not in verdict


def test_nan_far_from_the_draws_gets_a_short_note_that_the_window_leaves_out():
    def notes(edge):
        run = core.sample(lambda x: np.nan if x[0] > edge else -x @ x / 2, dim=2, seed=1)
        return [note for note in run.summary().notes if "NaN" in note]

    (far,), (near,) = notes(8), notes(1)
    assert not re.search(r"\d{6}", far)
    assert core.for_window(far) == ""
    assert core.for_window(near) == near


@pytest.mark.parametrize("method", ["adaptive", "auto", core.Auto(search=False)])
@pytest.mark.parametrize("cap", [300, 1500, 4000])
def test_the_window_is_told_of_its_own_controls(method, cap):
    summary = core.sample(core.target("banana", 6), method, max_evaluations=cap, seed=1).summary()
    text = " ".join(map(core.for_window, [*summary.verdict.reasons, *summary.notes]))
    assert not re.search(r"\w=|max_evaluations|run\.\w|Extend|Run for", text)
    assert "Continue" in text or summary.verdict.ok


def test_only_a_walk_is_shown_a_target_rate():
    def legend(method):
        figure = core.sample(core.target("normal", 3), method, draws=200, seed=1).plot("tuning")
        return [text.get_text() for text in figure.legends[0].get_texts()]

    assert "Target rate 0.234" in legend("adaptive")
    assert legend("auto") == ["Warm-up"]


def test_a_run_that_ends_with_a_round_knows_its_moves_rates():
    run = core.sample(core.target("normal", 3), draws=200, seed=1)
    assert run.findings["moves"]["independent"]["acceptance_rate"] > 0.8
