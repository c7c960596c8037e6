"""Runs of one target that disagree beyond their errors."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np

from core.arrays import Bools, Floats
from core.diagnostics.autocorrelation import mean_ess
from core.diagnostics.text import listed
from core.results.record import RunRecord
from core.results.summary import exact_warnings

# Runs are compared by the fraction of draws below these quantiles, since a mean may not exist.
QUANTILES = (0.1, 0.5, 0.9)
# Standard errors. With a thousand parameters a false alarm is still rarer than one in a thousand.
THRESHOLD = 5.5
# Below this the error is itself unknown, and the run's own verdict says so.
MIN_ESS = 30
MAX_DRAWS = 4000
# A run's warnings name this many others, which is all of a comparison of the four methods.
MAX_NAMED = 3


def disagreements(records: Mapping[str, RunRecord]) -> dict[str, list[str]]:
    """Warnings by label, from a two-proportion z-test of each pair of runs, with ESS for n."""
    rivals: dict[str, dict[str, Bools]] = {label: {} for label in records}
    for group in _by_target(records):
        for label, differing in _differences(group):
            rivals[label] |= differing

    is_wrong = cache(lambda label: bool(exact_warnings(records[label])))
    warnings: dict[str, list[str]] = {label: [] for label in records}
    places = {label: place for place, label in enumerate(records)}
    for label, differing in rivals.items():
        # Where the exact answer shows which is wrong, only that one gets the warning.
        others = [other for other in differing if is_wrong(label) or not is_wrong(other)]
        for other in others[:MAX_NAMED]:
            first, second = sorted([label, other], key=places.__getitem__)
            names = [records[label].names[index] for index in np.flatnonzero(differing[other])]
            warnings[label].append(
                f"{first} and {second} disagree about {listed(names)} beyond their errors, so at "
                "least one has missed part of the target: trust the one that found more of it."
            )
        if rest := others[MAX_NAMED:]:
            warnings[label].append(f"{label} also disagrees with {listed(rest)}.")
    return warnings


def _by_target(records: Mapping[str, RunRecord]) -> Iterator[dict[str, RunRecord]]:
    """Groups of several runs. One with no fingerprint joins each group that is otherwise alike."""
    kinds: list[tuple[object, ...]] = []
    groups: dict[int, dict[str, dict[str, RunRecord]]] = defaultdict(lambda: defaultdict(dict))
    for label, record in records.items():
        target = record.target
        if (kind := (target.title, target.free, target.builtin, target.model_file)) not in kinds:
            kinds.append(kind)
        if record.draws.shape[1] >= MIN_ESS:
            groups[kinds.index(kind)][target.fingerprint][label] = record
    for by_fingerprint in groups.values():
        unknown = by_fingerprint.pop("", {})
        merged = [known | unknown for known in by_fingerprint.values()] or [unknown]
        yield from (group for group in merged if len(group) > 1)


def _differences(group: Mapping[str, RunRecord]) -> Iterator[tuple[str, dict[str, Bools]]]:
    """For each run, the others that it differs from, and in which parameters.

    All runs are cut at the same values, so that each one's draws are read once and not once a pair.
    """
    target = next(iter(group.values())).target
    draws = {
        label: record.draws[:, :: 1 + record.draws.shape[1] // MAX_DRAWS, : len(target.free)]
        for label, record in group.items()
    }
    sizes = _known_sizes(draws, np.isin(target.free, target.integers))
    sizes = {label: ess.clip(max=group[label].most_ess + 1) for label, ess in sizes.items()}
    if len(labels := list(sizes)) < 2:
        return
    cuts = np.median([np.quantile(draws[each], QUANTILES, axis=(0, 1)) for each in labels], axis=0)
    found = [[_fraction_below(draws[each], cut, sizes[each]) for cut in cuts] for each in labels]
    fractions, ess = np.moveaxis(np.array(found), 2, 0)  # each is (run, cut, parameter)
    for label, own, own_ess in zip(labels, fractions, ess, strict=True):
        pooled = (own + fractions) / 2
        error = np.sqrt(pooled * (1 - pooled) * (1 / own_ess + 1 / ess))
        differs = (np.abs(own - fractions) > THRESHOLD * error).any(axis=1)
        yield label, {labels[run]: differs[run] for run in np.flatnonzero(differs.any(axis=1))}


def _known_sizes(draws: Mapping[str, Floats], is_integer: Bools) -> dict[str, Floats]:
    """Each parameter's ESS, for the runs in which it can be trusted."""
    sizes = {label: mean_ess(each) for label, each in draws.items()}
    # If one parameter has hardly moved, the others' ESS cannot be trusted either.
    sizes = {
        label: ess
        for label, ess in sizes.items()
        if np.all((ess >= MIN_ESS) | (np.isnan(ess) & is_integer))
    }
    # An integer that held one value has no ESS of its own, so it takes the least of any other.
    fewest = min(each[..., 0].size for each in draws.values())
    least = np.fmin.reduce([*sizes.values()], axis=None, initial=fewest)
    return {label: np.where(np.isnan(ess), least, ess) for label, ess in sizes.items()}


def _fraction_below(draws: Floats, cut: Floats, ess: Floats) -> tuple[Floats, Floats]:
    below = (draws <= cut).astype(float)
    return below.mean(axis=(0, 1)), np.fmin(mean_ess(below), ess)
