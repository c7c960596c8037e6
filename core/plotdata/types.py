"""The plain data of each plot. The window imports this, so it loads nothing heavier than NumPy."""

import csv
import io
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.results.record import History, Plain
from core.results.snapshot import Curve, ParameterView
from core.writing import spreadsheet_text

# The probabilities that credible regions hold, innermost first.
CREDIBLE_LEVELS = (0.68, 0.95)
MAX_LAG = 200

Limits = tuple[float, float]


@dataclass(frozen=True)
class Regions:
    """Credible regions of two parameters."""

    limits: tuple[Limits, Limits]
    outlines: list[
        list[Floats]
    ]  # for each credible level, closed lines as (point, 2); holes among them
    is_exact: bool  # of the target itself, and not of a run's draws


@dataclass(frozen=True)
class CornerView:
    names: list[str]
    histograms: list[Curve]  # bin edges, which span the parameter's axis, and densities
    pairs: dict[tuple[int, int], Regions]  # by (across, up), with across < up
    divergences: Floats  # (draw, parameter)


@dataclass(frozen=True)
class ChainView:
    """One parameter, chain by chain."""

    name: str
    chains: int  # in all; only the first few are shown
    steps: Floats
    traces: Floats  # (chain, point)
    ranks: Floats  # (chain, bin): 1 throughout if the chains agree
    divergences: Curve  # of every chain: the step, and the value


@dataclass(frozen=True)
class Correlations:
    names: list[str]
    matrix: Floats
    is_learned: bool  # the proposal's own, and not that of the draws


@dataclass(frozen=True)
class MovesView:
    """The first chain's latest proposals in a plane, oldest first."""

    names: tuple[str, str]
    origins: Floats  # (step, 2)
    candidates: Floats
    accepted: Bools
    position: Floats
    outline: Floats | None  # a walk's step of two standard deviations from `position`


@dataclass(frozen=True)
class LagView:
    """One parameter's lag plot and autocorrelation."""

    name: str
    lag: int
    pairs: Curve  # each value, and the one `lag` steps later
    correlation: float
    acf: Curve


@dataclass(frozen=True)
class TableRow:
    """A parameter's line, by column heading."""

    name: str
    cells: dict[str, str]
    numbers: dict[str, float]
    failing: frozenset[str]


def rows_as_text(rows: list[TableRow]) -> str:
    """With tabs and every digit, to paste into a spreadsheet."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(["name", *row.numbers] for row in rows[:1])
    writer.writerows([spreadsheet_text(row.name), *row.numbers.values()] for row in rows)
    return text.getvalue()


@dataclass(frozen=True)
class DrawsView:
    """The draws of a job, a run or other chains, as (chain, draw, parameter), with no copy."""

    names: list[str]
    draws: Floats  # in warm-up, its latter half; of weighted samples, resampled
    thin: int
    recent: Floats  # every one of the last steps
    diverging: Bools | None = None  # (chain, draw)

    def stride(self, max_draws: int) -> int:
        """The thinning that leaves at most `max_draws` a chain."""
        return max(1, -(-self.draws.shape[1] // max_draws))


# More crosses than this would only hide the draws.
MAX_DIVERGENCES = 1000


def divergent_draws(diverging: np.ndarray | None) -> tuple[Ints, Ints]:
    """The chain and the number of each draw to mark."""
    chains, draws = np.nonzero(np.empty((0, 0)) if diverging is None else diverging)
    some = slice(None, None, len(draws) // MAX_DIVERGENCES + 1)
    return chains[some], draws[some]


def divergence_curve(
    view: DrawsView, index: int, chains: int | None = None, start: int = 0
) -> Curve:
    """Where the first `chains` diverged: the step, counted from `start`, and one parameter."""
    chain, draw = divergent_draws(None if view.diverging is None else view.diverging[:chains])
    return Curve(start + (draw + 1.0) * view.thin, view.draws[chain, draw, index])


def shown_history(history: History, findings: Plain) -> History:
    """Without the walk's scale, if NUTS has taken the place of the walk."""
    moves = findings.get("moves", {})
    is_unused = "nuts" in moves and "walk" not in moves
    return replace(history, scale=np.full(len(history.steps), np.nan)) if is_unused else history


def blank_view(name: str) -> ParameterView:
    empty = Curve(np.empty(0), np.empty(0))
    return ParameterView(name, empty, empty, None, empty, empty)


# Each entry ends this many times further on than the one before, if the history is that fine.
GROWTH = 1.2


def pooled_history(history: History, first_scale: float | None = None) -> History:
    """Average the history over geometrically longer intervals, so that its trend shows.

    `first_scale` is shown at step 1, since the scale changes most before the first entry.
    """
    steps = history.steps
    if not len(steps):
        return history
    group = np.floor(np.log(steps) / np.log(GROWTH))
    firsts = np.flatnonzero(np.diff(group, prepend=-1))
    lasts = np.append(firsts[1:], len(steps)) - 1
    weights = np.diff(steps, prepend=0)
    rate, esjd = (
        np.add.reduceat(each * weights, firsts) / np.add.reduceat(weights, firsts)
        for each in (history.acceptance_rate, history.esjd)
    )
    entries = np.array([steps[lasts], history.evaluations[lasts], rate, history.scale[lasts], esjd])
    if first_scale is not None and steps[0] > 1:
        entries = np.column_stack([[1, 0, np.nan, first_scale, np.nan], entries])
    return History(*entries)
