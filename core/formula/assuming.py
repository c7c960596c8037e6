"""What is assumed where the user gave no prior, and where the sampler starts."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from core.arrays import Floats
from core.diagnostics.text import listed
from core.errors import InputError
from core.formula.families import DOF, NOISE
from core.formula.guesses import Guesser
from core.formula.labelling import Labelling
from core.formula.least_squares import SEARCH_DOF, Points, Problem
from core.formula.model import Model
from core.formula.multistart import find_optima
from core.formula.ranges import (
    DROP,
    MAX_LOG,
    covariance_at,
    profile_ranges,
    redundant,
    rounded_outward,
)
from core.formula.words import target_with

# The noise is log-uniform from its estimate over this to its estimate times this.
NOISE_RANGE = 100
# Juárez and Steel's: it allows both heavy tails and all but normal ones.
DOF_PRIOR = "gamma(2, scale=10)"
# Optima within these distances of the best, in log mass, get room in the ranges, and
# must be found among the draws.
RIVAL, CLOSE_RIVAL = 7, 3
# A rival gets this many of its standard errors, unless it is FAR times larger or vaguer than the
# best: a uniform prior would then favour it for its size alone.
RIVAL_ROOM, FAR = 8, 30
# A far rival whose terms are this many times larger draws the same curve by cancelling them, as two
# peaks can be a tall one less a narrower one. It is worth a note, and is no reason for distrust.
CANCELLING = 2
# The sampler squares its parameters.
HUGE = 1e150


def assumptions(model: Model, words: Mapping[str, Any]) -> dict[str, Any]:
    """The parts of a fit's record that come from the least-squares search."""
    given = target_with(model, words)
    problem, limits = Problem(model, given, words["fixed"]), given.parameters
    unknown = [name for name in given.names if name not in (*words["priors"], DOF)]
    if len(model.y) < len(unknown):
        raise InputError(
            f"{len(model.y)} rows cannot determine {len(unknown)} parameters ({listed(unknown)}): "
            "give more data, or fix some, or give them priors"
        )
    found: dict[str, Any] = {"ranges": {}, "priors": {}, "edges": {}, "optimum": {}}
    found |= {"periodic": {}, "ordered": [], "positive": [], "rivals": []}
    theta = _assume_for_curve(problem, words, found) if problem.dim else np.empty(0)
    found["optimum"] = dict(zip(problem.names, theta.tolist(), strict=True))
    for at, name in list(enumerate(given.names))[problem.dim :]:
        low, high = limits.lower[at], limits.upper[at]
        best = problem.noise(problem.curves(theta[None])[0]).item() if name == NOISE else SEARCH_DOF
        if not low < best < high:
            inset = 1e-3 * min(high - low, best)
            best = float(np.clip(best, low + inset, high - inset))
        found["optimum"][name] = best
        if name in words["priors"] or math.isfinite(high):
            continue
        ends = (float(f"{best * NOISE_RANGE**power:.2g}") for power in (-1, 1))
        found["priors"][name] = "loguniform({}, {})".format(*ends) if name == NOISE else DOF_PRIOR
    found["is_exact"] = bool(found["optimum"].get(NOISE, math.inf) < 2 * problem.noise_floor)
    return found


def _assume_for_curve(problem: Problem, words: Mapping[str, Any], found: dict[str, Any]) -> Floats:
    names = problem.names
    spoken = [name for word in ("bounds", "periodic", "priors", "start") for name in words[word]]
    spoken += [name for group in words["ordered"] for name in group]
    is_plain = ~np.isin(names, spoken) & ~problem.is_integer
    is_assumed = ~np.isin(names, [*words["priors"]]) & np.isinf(problem.upper - problem.lower)
    optima = find_optima(problem, words["start"], is_plain)
    theta, rng = optima.theta[0], np.random.default_rng(0)
    cycles = dict.fromkeys(problem.columns, np.array([1.0, 3.0]))
    guesses = Guesser(problem, cycles, np.ones(len(problem.y)), rng).guesses(64, {})
    sizes = np.median(np.abs(guesses), axis=0)
    near = theta * (1 + 0.02 * rng.normal(size=(2, problem.dim)))
    if alike := redundant(problem, np.vstack([theta, near]), is_assumed):
        raise InputError(
            f"these data cannot tell {listed(alike)} apart, since a change in one is undone by "
            "the rest: fix one of them, give it a prior, or simplify the formula"
        )
    sds = np.sqrt(np.diag(covariance_at(problem, theta, sizes)))
    labelling = Labelling.near(problem, theta, sds, is_plain)
    theta = _nearest_to_start(problem, labelling.readable(theta), words["start"])
    covariance = covariance_at(problem, theta, sizes)

    walls = np.array([problem.lower, problem.upper])
    walls[0, [at for at in labelling.positive if theta[at] > 0]] = 0
    periods = {at: period for at in labelling.phases if (period := labelling.period(theta, at)[0])}
    for at, period in periods.items():
        walls[:, at] = theta[at] + np.array([-0.5, 0.5]) * period
    ends, is_log = profile_ranges(problem, theta, covariance, is_assumed, walls)
    is_wall = ends == walls
    rivals = _rivals(problem, optima, labelling, theta, covariance, sizes, ends, found)
    for point, room in rivals:
        is_log &= point > 0
        below = np.where(is_log, point * np.exp(-np.minimum(room / point, MAX_LOG)), point - room)
        ends = np.clip([np.minimum(ends[0], below), np.maximum(ends[1], point + room)], *walls)
    for at in np.flatnonzero(is_assumed):
        name, places = names[at], [theta[at], *(point[at] for point, _ in rivals)]
        if not np.abs(ends[:, at]).max() < HUGE:
            raise InputError(
                f"{name} runs off to {theta[at]:.0e}: measure the predictor from an origin near "
                "the data, as in exp(-(t - 2000) / tau), or give bounds"
            )
        if is_log[at] and at not in periods:
            low, high = (float(f"{end:.2g}") for end in ends[:, at])
            found["priors"][name] = f"loguniform({low:g}, {high:g})"
            found["edges"][name] = np.sqrt([low * min(places), high * max(places)]).tolist()
            continue
        low, high = np.clip(rounded_outward(*ends[:, at]), *walls[:, at]).tolist()
        if problem.is_integer[at]:
            low, high = (
                max(math.floor(low) - 1, walls[0, at]),
                min(math.ceil(high) + 1, walls[1, at]),
            )
        found["ranges"][name] = [float(low), float(high)]
        # Halfway from the outermost optimum to each end that is no natural limit.
        halfway = (low + min(places)) / 2, (high + max(places)) / 2
        sides = zip(halfway, (ends == walls)[:, at], strict=True)
        found["edges"][name] = [None if is_natural else float(edge) for edge, is_natural in sides]
        if at in periods and is_wall[:, at].all() and labelling.has_fixed_period(theta, at):
            found["periodic"][name] = found["ranges"][name]
    found["positive"] = [names[at] for at in labelling.positive if walls[0, at] == 0]
    for keys in (block[:, 0] for block in labelling.blocks):
        if np.all(np.diff(theta[keys]) > 0):
            found["ordered"].append([names[at] for at in keys])
    return theta


def _nearest_to_start(problem: Problem, theta: Floats, start: Mapping[str, float]) -> Floats:
    """The optimum that the user's start leads to, if that is as good: it has their labelling."""
    if not start:
        return theta
    begun = np.array([[start.get(name, at) for name, at in zip(problem.names, theta, strict=True)]])
    theirs = problem.descended(problem.screened(problem.allowed(begun)).theta, 300, 1e-7)
    is_as_good = theirs.costs[0] < problem.costs(theta[None])[0] + 1e-3
    return theirs.theta[0] if is_as_good and not problem.is_integer.any() else theta


def _rivals(
    problem: Problem,
    optima: Points,
    labelling: Labelling,
    theta: Floats,
    covariance: Floats,
    sizes: Floats,
    ends: Floats,
    found: dict[str, Any],
) -> list[tuple[Floats, Floats]]:
    """Other optima that the ranges should hold, each with its room. Close ones are recorded."""
    sds, rooms = np.sqrt(np.diag(covariance)), []
    for other, fall in zip(optima.theta[1:], optima.costs[1:] - optima.costs[0], strict=True):
        if fall > DROP:
            break
        other = labelling.readable(other)
        if np.all(np.abs(other - theta) < 2 * sds):
            continue
        own = covariance_at(problem, other, sizes)
        spread = np.sqrt(np.diag(own))
        is_near = np.all(
            (np.abs(other) < FAR * np.maximum(np.abs(theta), sds)) & (spread < FAR * sds)
        )
        # Laplace's mass, in which a far optimum gets no credit for its width.
        log_width = (np.linalg.slogdet(own)[1] - np.linalg.slogdet(covariance)[1]) / 2
        deficit = fall - (log_width if is_near else min(log_width, 0))
        if is_near and min(fall, deficit) < RIVAL:
            rooms.append((other, RIVAL_ROOM * spread))
        if deficit < CLOSE_RIVAL and (is_near or np.any((other < ends[0]) | (other > ends[1]))):
            values = dict(zip(problem.names, other.tolist(), strict=True))
            cancels = not is_near and _terms(problem, other) > CANCELLING * _terms(problem, theta)
            found["rivals"].append({"values": values, "sds": spread.tolist(), "cancels": cancels})
    return rooms


def _terms(problem: Problem, theta: Floats) -> float:
    """The greatest sum of the linear terms' magnitudes in any row."""
    linear = np.flatnonzero(problem.is_linear)
    return float(np.max(np.abs(theta[linear]) @ np.abs(problem.curves(theta[None], linear)[1][0])))
