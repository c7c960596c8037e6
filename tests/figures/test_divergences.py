import numpy as np
import pytest
from numpy.testing import assert_array_equal

import core


def cliff(x):
    return -0.5 * float(x @ x) - 1e8 * max(x[0] - 1, 0) ** 2


def gradient(x):
    return -x - 2e8 * max(x[0] - 1, 0) * (np.arange(len(x)) == 0)


@pytest.fixture(scope="module")
def run():
    return core.sample(core.Target(cliff, dim=40, gradient=gradient), draws=60, warmup=100, seed=1)


def crosses(page):
    return [line for axes in page.axes for line in axes.lines if line.get_marker() == "x"]


def test_a_trace_and_a_corner_plot_mark_each_divergence(run):
    chains, draws = np.nonzero(run.record.diverging)
    assert len(draws)
    (marks,) = crosses(run.plot("trace", parameters=["x2"]))
    assert_array_equal(marks.get_xdata(), 101 + draws)
    assert_array_equal(marks.get_ydata(), run.draws[chains, draws, 1])
    page = run.plot("corner", parameters=["x1", "x3"])
    assert_array_equal(crosses(page)[0].get_xydata(), run.draws[chains, draws][:, [0, 2]])
    assert "Divergence" in [text.get_text() for text in page.legends[0].get_texts()]


def test_a_job_shows_the_divergences_that_its_run_will_have(run):
    job = core.start(core.Target(cliff, dim=40, gradient=gradient), draws=60, warmup=100, seed=1)
    job.wait()
    assert_array_equal(core.draws_view(job).diverging, run.record.diverging)


def test_the_tuning_figure_of_nuts_has_no_scale_of_a_walk(run):
    assert [axes.get_ylabel() for axes in run.plot("tuning").axes] == ["Acceptance rate", "ESJD"]


def test_another_samplers_divergences_follow_its_burn_in(tmp_path):
    rows = np.column_stack([np.isin(range(40), [3, 25]), np.arange(40.0), np.cos(range(40))])
    np.savetxt(tmp_path / "out.csv", rows, "%g", ",", header="divergent__,a,b", comments="")
    view = core.draws_view(core.read_chains(tmp_path / "out.csv", burn_in=10))
    assert_array_equal(core.corner_view(view, [0, 1]).divergences[:, 0], [25])
