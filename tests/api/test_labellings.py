import dataclasses
import json
import math

import numpy as np
import pytest
from rich.console import Console

import core
from core.kernels.symmetry import Symmetry
from core.results.disagreement import disagreements

CENTRE = np.array([-3.0, 3.0, 5.0, 0.0])
# a and b swap, c flips, and d takes no part.
SYMMETRY = Symmetry(
    np.array([[0, 1, 2, 3], [1, 0, 2, 3]] * 2),
    np.array([[1.0, 1, 1, 1]] * 2 + [[1.0, 1, -1, 1]] * 2),
    np.zeros((4, 4)),
    CENTRE,
    np.ones(4),
    np.full(4, -np.inf),
    np.full(4, np.inf),
    np.zeros(4),
)


@pytest.fixture(scope="module")
def record():
    target = core.Target(lambda x: (-0.5 * x @ x, {"sum": x.sum()}), list("abcd"))
    return core.sample(target, "fixed", seed=1, draws=2000).record


def symmetric(record, seed=0, offsets=0.0):
    """A run in random labellings, and its draws in the first. `offsets` move each chain's a."""
    rng = np.random.default_rng(seed)
    cell = CENTRE + 0.5 * rng.standard_normal((4, 2000, 4))
    cell[:, :, 0] += np.reshape(offsets, (-1, 1))
    g = rng.integers(4, size=(4, 2000))
    free = SYMMETRY.signs[g] * np.take_along_axis(cell, SYMMETRY.orders[g], axis=2)
    draws = np.dstack([free, free[:, :, 0] + free[:, :, 1]])
    findings = {"symmetry": SYMMETRY._asdict()}
    return core.Run(dataclasses.replace(record, draws=draws, findings=findings)), cell


def test_the_summary_has_the_draws_and_one_labelling(record):
    run, cell = symmetric(record)
    summary, plain = run.summary(), core.summarize(run.draws, run.names)
    within = core.summarize(cell, list("abcd"))
    np.testing.assert_array_equal(run.relabelled, np.dstack([cell, run.draws[:, :, 4]]))
    assert summary.verdict.ok
    assert summary.relabelled.rows == within.rows
    for row, drawn, folded in zip(summary, plain, within, strict=False):
        assert dataclasses.astuple(row)[:9] == dataclasses.astuple(drawn)[:9]
        assert dataclasses.astuple(row)[9:] == dataclasses.astuple(folded)[9:]
    assert "4 labellings of a symmetry: a and b are swapped; c is flipped." in summary.notes[0]


def test_swaps_do_not_hide_chains_that_disagree(record):
    run, _ = symmetric(record, offsets=[0, 0, 0.2, 0.2])
    assert core.summarize(run.draws[:, :, :4]).verdict.ok
    assert run.summary()["a"].rhat > 1.01
    assert "for a " in run.verdict.reasons[0]


def test_every_form_shows_one_labelling(record, tmp_path):
    run, cell = symmetric(record)
    run.save(tmp_path / "run.mcmc")
    (run,) = core.load(tmp_path / "run.mcmc").runs.values()
    summary, console = run.summary(), Console(width=120)
    with console.capture() as terminal:
        console.print(summary)
    run.export(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    for text in (repr(summary), terminal.get(), summary._repr_html_(), report):
        assert summary.relabelled["c"].cells()[1] in text.partition("In one labelling:")[2]
    assert [row.name for row in summary.tables["In one labelling:"]] == ["a", "b", "c"]
    plain = json.loads(json.dumps(summary.as_dict()))
    assert plain["relabelled"]["a"]["mean"] == pytest.approx(cell[:, :, 0].mean())
    for relabelled in (False, True):
        low, _ = run.plot(parameters=["c"], relabelled=relabelled).axes[0].get_xlim()
        assert (low > 0) == relabelled


def test_with_no_symmetry_nothing_changes(record):
    run = core.Run(record)
    np.testing.assert_array_equal(run.relabelled, run.draws)
    assert run.summary().relabelled is None
    assert "labelling" not in repr(run.summary()) + json.dumps(run.summary().as_dict())


def test_a_run_with_no_draws_has_a_summary(record):
    empty = dataclasses.replace(symmetric(record)[0].record, draws=record.draws[:, :0], thin=2)
    assert "before any draw" in repr(core.Run(empty).summary())


def test_runs_with_a_symmetry_are_compared(record):
    one, same, other = (symmetric(record, *how)[0].record for how in ((0,), (1,), (2, 1.0)))
    assert disagreements({"one": one, "same": same}) == {"one": [], "same": []}
    assert "disagree about a and b" in disagreements({"one": one, "other": other})["one"][0]


def test_a_stored_symmetry_is_checked(record, tmp_path):
    findings = {"symmetry": SYMMETRY._replace(orders=SYMMETRY.orders + 1)._asdict()}
    core.Run(dataclasses.replace(record, findings=findings)).save(tmp_path / "run.mcmc")
    with pytest.raises(core.FileError):
        core.load(tmp_path / "run.mcmc")


def with_evidence(record, value, error, without_prior=(), **changes):
    run, _ = symmetric(record)
    findings = {
        "log_evidence": {"value": value, "error": error},
        "normalisation": {"without_prior": list(without_prior), "with_uniform_priors": None},
    }
    return core.Run(dataclasses.replace(run.record, findings=findings, **changes))


@pytest.mark.filterwarnings("error")
def test_the_bayes_factor(record):
    found = core.log_bayes_factor(with_evidence(record, -3, 0.03), with_evidence(record, -5, 0.04))
    assert (found.value, found.error) == (2, math.hypot(0.03, 0.04))


def test_the_bayes_factor_names_what_is_amiss(record):
    good = with_evidence(record, -3, 0.03)
    with pytest.warns(UserWarning, match="second run has no prior for a and c"):
        core.log_bayes_factor(good, with_evidence(record, 0, 0.1, "ac"))
    with pytest.warns(UserWarning, match="first run is not ok.*A mode is missing"):
        core.log_bayes_factor(with_evidence(record, 0, 0.1, warnings=["A mode is missing."]), good)
    with pytest.raises(core.InputError, match="second run has no log evidence, since 'fixed'"):
        core.log_bayes_factor(good, core.Run(record))
    with pytest.raises(core.InputError, match="must be a Run"):
        core.log_bayes_factor(good.log_evidence, good)
