"""The data of the Fit tab: the selected fit's bands, and another fit to compare it with."""

from __future__ import annotations

from functools import partial

import core
from mcmc_gui.worker.fit_types import FitOptions, FitTabData, ShownFit
from mcmc_gui.worker.frame_cache import FrameCache
from mcmc_gui.worker.requests import Selection, Tab
from mcmc_gui.worker.run_store import StoredRun

# The least time between recomputations of a band during a run.
BAND_INTERVAL_SECONDS = 0.12
# A chain needs this many before it has estimates.
MIN_DRAWS = 8


def fit_tab_data(
    cache: FrameCache, entries: dict[str, StoredRun], selection: Selection
) -> FitTabData | None:
    fits = {label: entry for label, entry in entries.items() if entry.fit}
    if (label := selection.run) not in fits:
        return None
    asked = selection.options.get(Tab.FIT, FitOptions()).rival
    serials = [entry.serial for entry in fits.values()]
    if asked is None or asked == label or (asked and asked not in fits):
        asked = cache.get("usual rival", (label, serials), partial(_usual_rival, fits, label))
    pair = {name: fits[name] for name in (label, asked) if name}
    shown = [_shown(cache, name, entry) for name, entry in pair.items()]
    comparison = None
    if asked:
        sources = {name: entry.fit for name, entry in pair.items() if entry.fit}
        key = [entry.serial for entry in pair.values()]
        version = [entry.run and entry.version for entry in pair.values()]
        compare = partial(core.compare_fits, sources)
        comparison = cache.get_async("fit comparison", key, version, compare)

    def gathered() -> FitTabData:
        if comparison is None:
            return FitTabData(shown[0], asked)
        rival = shown[1] if comparison.is_same_data else None
        return FitTabData(shown[0], asked, rival, comparison.text, comparison.needs_priors)

    return cache.get("fit tab", (asked, [*map(_Same, shown)], _Same(comparison)), gathered)


class _Same:
    """Equal to another that holds the very same object."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.value is self.value


def _usual_rival(fits: dict[str, StoredRun], label: str) -> str:
    """The latest fit of another formula or family to the same data, or "" if there is none."""
    sources = {name: entry.fit for name, entry in fits.items() if entry.fit}

    def model(name: str) -> list[str]:
        arguments = core.fit_arguments(sources[name])
        return [arguments["formula"].replace(" ", ""), arguments["family"]]

    for other in sorted(fits, key=lambda name: -fits[name].serial):
        pair = {name: sources[name] for name in (label, other)}
        if model(other) != model(label) and core.compare_fits(pair).is_same_data:
            return other
    return ""


def _shown(cache: FrameCache, label: str, entry: StoredRun) -> ShownFit | None:
    source, run = entry.fit, entry.run
    assert source
    sampled = entry.source
    draws = core.draws_view(sampled).draws

    def compute() -> ShownFit:
        view = core.fit_view(source, draws)
        results = core.results_view(sampled, view.level) if draws.shape[1] >= MIN_DRAWS else None
        if run is None:
            return ShownFit(label, view, results)
        goodness = core.goodness_of_fit(run)
        return ShownFit(label, view, results, str(goodness), not goodness.ok)

    interval = BAND_INTERVAL_SECONDS * bool(entry.job)
    return cache.get_async(("fit", label), entry.serial, entry.version, compute, interval)
