"""What release 0.1.0 stored opens whole, and its runs go on."""

import json
import shutil
import zipfile
from pathlib import Path

import numba
import numpy as np
import pytest

import core
from core.proposal.marginals import Marginals, log_reference
from core.proposal.mixture import Mixture, workspace
from core.proposal.transport import Maps
from tests.released import models
from tests.released.shown import shown

with zipfile.ZipFile(Path(__file__).with_name("format-1.zip")) as archive:
    SHOWN = json.loads(archive.read("shown.json"))
METHODS = ("auto", "adaptive", "fixed", "tempering")


def assert_shows(found, expected, where=""):
    """Equal, but for the last digits of what is computed afresh. Later versions may show more."""
    if isinstance(expected, dict):
        for key, item in expected.items():
            assert_shows(found[key], item, f"{where}/{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for pair in zip(found, expected, strict=True):
            assert_shows(*pair, where)
    elif isinstance(expected, float) and "summary" in where:
        assert found == pytest.approx(expected, rel=1e-9, nan_ok=True), where
    else:
        assert found == expected or (found != found and expected != expected), where


def assert_right(run, exact):
    assert run.verdict.ok, run.verdict.reasons
    for name, (mean, sd) in exact.items():
        row = run.summary()[name]
        assert abs(row.mean - mean) < 4 * row.mcse
        assert row.sd == pytest.approx(sd, rel=0.15)


def assert_begins_with(longer, shorter):
    count = shorter.draws.shape[1]
    assert longer.draws.shape[1] > count
    np.testing.assert_array_equal(longer.draws[:, :count], shorter.draws)
    np.testing.assert_array_equal(longer.warmup_draws, shorter.warmup_draws)


@pytest.mark.parametrize("name", SHOWN)
def test_it_opens_whole_and_survives_saving_again(released, name):
    before = (released / name).read_bytes()
    session = core.load(released / name)
    assert_shows(shown(session), SHOWN[name])
    assert (released / name).read_bytes() == before
    session.save(released / "again.mcmc")
    assert_shows(shown(core.load(released / "again.mcmc")), SHOWN[name])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("phase", ["search", "warm-up", "sampling"])
def test_an_unfinished_run_goes_on_to_a_right_answer(released, method, phase):
    path = released / f"{method}-{phase}.mcmc"
    before = core.load(path).runs[method]
    run = core.sample(models.curved_target(), before.method, chains=2, checkpoint=path)
    assert_right(run, models.CURVED)
    assert run.evaluations > before.evaluations
    assert (phase == "sampling") != (f"its {phase} started again" in str(run.summary().notes))
    if phase == "sampling":
        assert_begins_with(run, before)
    np.testing.assert_array_equal(core.load(path).runs[method].draws, run.draws)


@pytest.mark.parametrize("method", METHODS)
def test_a_warm_up_that_started_again_can_be_interrupted_again(released, method):
    path, target = released / f"{method}-warm-up.mcmc", models.curved_target()
    settings, words = core.load(path).runs[method].method, {"chains": 2, "draws": 50}
    whole = core.sample(target, settings, checkpoint=shutil.copy(path, released / "b"), **words)
    for cap in (1, 60):
        run = core.load(path, target).runs[method].extend(max_evaluations=cap, checkpoint=path)
    run = core.sample(target, settings, checkpoint=path, **words)
    np.testing.assert_array_equal(run.draws, whole.draws)


@pytest.mark.parametrize("method", METHODS)
def test_a_finished_run_extends(released, method):
    run = core.load(released / f"{method}-end.mcmc", models.curved_target()).runs[method]
    longer = run.extend(ess=1000)
    assert_begins_with(longer, run)
    assert_right(longer, models.CURVED)
    assert longer.findings.keys() >= run.findings.keys()


@pytest.mark.parametrize("method", ["auto", "tempering"])
def test_modes_are_still_known_and_weighed(released, method):
    run = core.load(released / f"{method}-modes.mcmc", models.two_modes_target()).runs[method]
    longer = run.extend(ess=3000)
    assert_right(longer, models.TWO_MODES)
    assert [mode["weight"] for mode in longer.findings["modes"]] == pytest.approx(
        [0.7, 0.3], abs=0.04
    )


@numba.njit
def log_reference_at(marginals, mixture, weight, position, work):
    return log_reference(marginals, mixture, weight, position, work)


@pytest.mark.parametrize("name", ["tempering-sampling", "tempering-modes", "evidence"])
def test_the_migrated_reference_gives_the_log_densities_that_were_stored(released, name):
    """Any reference gives right draws, but the bridge sums so far hold for this one alone."""
    sampler = core.load(released / f"{name}.mcmc").runs["tempering"].record.state["sampler"]
    kernel, positions = sampler["kernel"], sampler["chains"]["positions"]
    mixture = Mixture(Maps(**kernel["maps"]), **kernel["mixture"])
    reference = Marginals(**kernel["marginals"]), mixture, kernel["reference_weight"]
    work = workspace(mixture, positions.shape[-1])
    found = [[log_reference_at(*reference, y, work) for y in chain] for chain in positions]
    np.testing.assert_allclose(found, sampler["chains"]["log_reference"], rtol=1e-9)


def test_the_evidence_says_which_meaning_it_has(released):
    run = core.load(released / "evidence.mcmc", models.cut_prior_target()).runs["tempering"]
    assert abs(run.log_evidence.value - np.log(0.5)) < 4 * run.log_evidence.error
    assert "did not normalise" in str(run.summary().notes)
    longer = run.extend(draws=300)
    assert abs(longer.log_evidence.value) < 4 * longer.log_evidence.error < 0.2
    assert "did not normalise" not in str(longer.summary().notes)


def test_a_finished_checkpoint_is_only_read(released):
    path = released / "converged.mcmc"
    before = path.read_bytes()
    run = core.sample("funnel", dim=3, chains=2, ess=400, checkpoint=path)
    assert_shows(shown(core.Session({"auto": run})), SHOWN[path.name])
    assert path.read_bytes() == before
    assert_begins_with(run.extend(ess=1500), run)


@pytest.mark.parametrize(
    ("name", "method", "words"),
    [
        ("killed", "adaptive", {"warmup": 200}),
        ("own-proposal", models.own_proposal(), {"warmup": 50, "thin": 3}),
    ],
)
def test_a_killed_run_and_a_proposal_of_ones_own_go_on(released, name, method, words):
    path = released / f"{name}.mcmc"
    [before] = core.load(path).runs.values()
    run = core.sample(models.curved_target(), method, chains=2, checkpoint=path, **words)
    assert_begins_with(run, before)
    assert_right(run, models.CURVED)


def test_one_run_of_a_comparison_goes_on_and_the_others_stay(released):
    path = released / "comparison.mcmc"
    core.sample("normal", "fixed", dim=2, chains=2, checkpoint=path)
    found, expected = shown(core.load(path)), dict(SHOWN[path.name])
    assert found["fixed"]["evaluations"] > expected.pop("fixed")["evaluations"]
    assert_shows(found, expected)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("high", [0.9, 1.3])
def test_a_changed_cut_is_refused(released, method, high):
    def cut_elsewhere(x):
        return models.curved(np.array([x[0], x[1], x[2] / high]))

    run = core.load(released / f"{method}-sampling.mcmc", models.curved_target(cut_elsewhere))
    with pytest.raises(core.InputError, match="have changed"):
        run.runs[method].extend()


def test_the_earliest_file_extends():
    run = core.load(Path(__file__).parents[1] / "formats" / "version-1.mcmc").runs["fixed"]
    longer = run.extend(ess=1000)
    assert_begins_with(longer, run)
    assert_right(longer, {"x1": (0, 1)})
