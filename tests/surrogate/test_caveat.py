"""Whatever shows a surrogate's draws says that they are approximate."""

import numpy as np
import pytest
import xarray

import core

CAVEAT = "approximate: they come from a stand-in for the density, and no wide search"


@pytest.fixture(scope="module")
def run():
    return core.sample("correlated", "surrogate", dim=2, seed=1)


def test_summaries(run, tmp_path):
    summary = run.summary()
    texts = [str(summary), summary._repr_html_(), str(summary.as_dict())]
    for suffix in (".tex", ".md", ".csv", ".json"):
        texts.append(summary.export(tmp_path / f"summary{suffix}")[0].read_text())
    view = core.results_view(run, 0.9)
    texts += [core.results_as_latex(view, view.rows, []), str(core.Session({"a": run}))]
    assert [CAVEAT in text for text in texts] == [True] * len(texts)


@pytest.mark.parametrize("kind", ["corner", "forest", "trace", "acf", "tuning"])
@pytest.mark.parametrize("width", [None, "column"])
def test_figures(run, kind, width):
    assert CAVEAT in " ".join(run.plot(kind, width=width).get_suptitle().split())


@pytest.mark.parametrize("suffix", [".nc", ".npz", ".txt", ".csv"])
def test_exports_say_so_and_still_open(run, suffix, tmp_path):
    path, *_ = run.export(tmp_path / f"run{suffix}")
    if suffix == ".nc":
        assert CAVEAT in xarray.load_dataset(path, group="posterior").attrs["caveat"]
    elif suffix == ".npz":
        assert CAVEAT in str(np.load(path)["caveat"])
    else:
        assert (CAVEAT if suffix == ".txt" else "approximate__") in path.read_text()
    chains = core.read_chains(path)
    assert chains.names == run.names
    np.testing.assert_array_equal(chains.draws, run.draws)
    assert chains.verdict.ok
    assert CAVEAT in str(chains.summary())


@pytest.mark.parametrize("suffix", [".nc", ".npz", ".txt", ".csv"])
def test_draws_that_did_not_pass_are_not_ok_when_read_back(run, suffix, tmp_path):
    early = core.sample(
        "correlated", "surrogate", dim=2, seed=1, max_evaluations=run.evaluations - 9
    )
    chains = core.read_chains(early.export(tmp_path / f"run{suffix}")[0])
    assert chains.names == run.names
    assert any("did not pass its audit" in reason for reason in chains.verdict.reasons)


def test_a_race_has_it_only_when_asked():
    assert "surrogate" not in core.compare("normal", evaluations=500, seed=1).runs
    runs = core.compare("normal", ["auto", "surrogate"], evaluations=5000, seed=1).runs
    assert [run.verdict.ok for run in runs.values()] == [True, True]
    assert runs["surrogate"].evaluations < 200
    assert not runs["auto"].verdict.caveat
