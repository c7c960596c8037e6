"""The data of the Results tab."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import core
from mcmc_gui.worker.frame_cache import FrameCache
from mcmc_gui.worker.requests import Selection, Tab
from mcmc_gui.worker.run_store import StoredRun

# The least time between recomputations during a run.
INTERVAL_SECONDS = 1.0


@dataclass(frozen=True)
class ResultsOptions:
    """What the tab's controls say. It outlives the tab, which a change of theme builds anew."""

    level: float = 0.9
    kind: str = "equal"
    relabelled: bool = False
    corner: tuple[str, ...] = ()  # the parameters of the corner plot, if it is in view
    search: str = ""
    ticked: frozenset[str] = frozenset()
    plot: int = 0


def results_parts(
    cache: FrameCache, entry: StoredRun, draws: core.DrawsView, selection: Selection
) -> dict[str, Any]:
    """Two fields of the Frame, so that a new corner plot does not send the table again."""
    options = selection.options.get(Tab.RESULTS, ResultsOptions())
    wait = INTERVAL_SECONDS if entry.job else 0
    asked = options.level, options.kind, options.relabelled
    view, version = partial(_view, entry.source, *asked), (entry.version, asked)
    parts = {"tab_data": cache.get_async("results", entry.serial, version, view, wait)}
    if options.corner and set(options.corner) <= set(draws.names):
        key = entry.serial, options.corner, options.relabelled
        contours = partial(_corner, entry.run, draws, options)
        parts["corner"] = cache.get_async("corner", key, entry.version, contours, wait)
    return parts


def latex_of(
    view: core.ResultsView, rows: list[core.TableRow], reasons: list[str], _handler: object
) -> str:
    """A request, since the window does not load the library's tables."""
    return core.results_as_latex(view, rows, reasons)


def in_window_words(texts: list[str], source: object) -> list[str]:
    if isinstance(source, core.Chains):  # of the window's controls, only the burn-in applies
        return [core.for_window(text) if "burn-in" in text else text for text in texts]
    return list(filter(None, map(core.for_window, texts)))


def without_continue(texts: list[str]) -> list[str]:
    """Drop the sentences that name Continue, for when it cannot be pressed."""
    split = (re.split(r"(?<=\.) (?=[A-Z])", text) for text in texts)
    kept = (" ".join(each for each in sentences if "Continue" not in each) for sentences in split)
    return list(filter(None, kept))


def _view(
    source: core.Job | core.Run | core.Chains, level: float, kind: str, relabelled: bool
) -> core.ResultsView:
    view = core.results_view(source, level, kind, relabelled)
    return replace(view, notes=in_window_words(view.notes, source))


def _corner(
    run: core.Run | None, draws: core.DrawsView, options: ResultsOptions
) -> core.CornerView:
    if run and options.relabelled:
        draws = replace(draws, draws=run.relabelled)
    return core.corner_view(draws, [draws.names.index(name) for name in options.corner])
