import importlib.util
from dataclasses import replace
from operator import attrgetter

import numpy as np
import pytest

import core
from benchmarks.cases import Case
from benchmarks.race import Sample, lengths, race
from benchmarks.sections import SECTIONS
from benchmarks.trial import Trial, ours, ratio

TARGET = core.Target(lambda x: -0.5 * x @ x, dim=2)
NORMAL = Case("normal", TARGET, np.zeros(2), np.ones(2), {})
SECONDS = attrgetter("seconds")


def raced(change=lambda draws: draws, cap=np.inf):
    """The peer draws exactly, and then makes the given change."""

    def peer(course):
        draws = change(np.random.default_rng(1).standard_normal((4, 2000, 2)))
        for length in lengths(50):
            course.log_density(draws[0, length])
            yield lambda length=length: Sample(draws[:, :length])

    return race(peer, NORMAL, np.eye(2), cap)


def test_a_right_peer_stops_once_it_has_the_ess():
    trial = raced()
    assert trial.counts
    assert trial.evaluations < 40  # one for each convergence check


@pytest.mark.parametrize("change", [lambda draws: draws + 0.3, lambda draws: 0.75 * draws])
def test_a_wrong_peer_has_no_speed(change):
    wrong, right = raced(change), Trial(1, 1, 0)
    assert wrong.shown(3) == "wrong (3)"
    wrong = replace(wrong, seconds=1)
    assert ratio(wrong, right, SECONDS) == ratio(right, wrong, SECONDS) == "none"


def test_a_cap_gives_only_a_bound():
    capped, right = replace(raced(cap=-1), seconds=6), Trial(2, 1, 0)
    assert capped.shown(6) == "over 6 (cap)"
    assert ratio(capped, right, SECONDS) == "over 3"
    assert ratio(right, capped, SECONDS) == "under 0.333"


def test_an_error_that_is_not_a_number_is_wrong():
    assert not Trial(1, 1, np.nan).counts


def test_we_are_held_to_the_same_answer():
    assert ours(NORMAL, "fixed", draws=5000).counts
    assert not ours(replace(NORMAL, mean=np.ones(2)), "fixed", draws=5000).counts
    assert ours(NORMAL, "fixed", max_evaluations=100).is_capped


def test_every_section_is_a_module():
    assert all(importlib.util.find_spec(f"benchmarks.{name}") for name in SECTIONS)
