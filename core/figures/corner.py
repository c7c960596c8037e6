"""Each parameter's histogram, and 68% and 95% credible regions for each pair."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from core.arrays import Floats
from core.diagnostics.draws import is_whole
from core.errors import InputError
from core.figures.page import (
    DRAWS_COLOUR,
    LABEL_SIZE,
    LINE_LENGTH,
    REFERENCE_COLOUR,
    SMALL_SIZE,
    label_axis,
    label_of,
    legend_below,
    letters_across,
    mark_divergences,
    new_page,
)
from core.figures.subject import Reference, Subject
from core.plotdata.density import (
    central_range,
    credible_surface,
    histogram,
    smoothing_ess,
    spanning,
)
from core.plotdata.integers import BAR_OFFSETS, has_bars, whole_limits
from core.plotdata.types import CREDIBLE_LEVELS, Limits, divergent_draws

# With more panels than this across, none can be read at the width of a page.
MAX_PARAMETERS = 8
# In inches: the least panel that holds its ticks, and what the labels beside the panels take.
MIN_PANEL, LABEL_ROOM = 0.65, 0.65
OPACITIES = (0.7, 0.25)
# More draws than this change nothing that can be seen.
MAX_DRAWS = 200_000


@dataclass(frozen=True)
class DrawSet:
    """One set of draws, by name. The subject's is filled and the reference's is an outline."""

    columns: dict[str, Floats]  # each (chain, draw)
    ess: dict[str, float]
    filled: bool


def corner_figure(subject: Subject, reference: Reference) -> Figure:
    subject.require_draws("corner")
    room = int((subject.width - LABEL_ROOM) / MIN_PANEL) if subject.width else math.inf
    columns, caption = subject.shown(int(min(MAX_PARAMETERS, room)))
    if len(columns) > room:
        raise InputError(
            f"a corner plot of {len(columns)} parameters cannot be read at this width: "
            f"choose at most {room}, or a wider figure"
        )
    names = [subject.names[column] for column in columns]
    samples = [
        _sample({subject.names[column]: subject.draws[..., column] for column in columns}, True),
        _sample({n: draws[None] for n, draws in reference.draws.items() if n in names}, False),
    ]
    is_integer = {name: is_whole(samples[0].columns[name]) for name in names}
    limits = {name: _limits(name, samples, reference, is_integer[name]) for name in names}
    divergent = subject.draws[divergent_draws(subject.diverging)]
    diverged, crosses = dict(zip(names, divergent[:, columns].T, strict=True)), list[Artist]()

    count = len(names)
    side = subject.width or max(3.4, 1.6 + 1.05 * count)
    letters = letters_across((side - LABEL_ROOM) / count, LABEL_SIZE) if subject.width else math.inf
    labels = {name: label_of(subject, name, int(min(letters, LINE_LENGTH))) for name in names}
    page = new_page(side, side, subject.title, caption)
    page.set_layout_engine("constrained", wspace=0, hspace=0)
    grid = page.add_gridspec(count, count)
    for row, up in enumerate(names):
        for column, across in enumerate(names[: row + 1]):
            axes = page.add_subplot(grid[row, column])
            axes.tick_params(labelsize=SMALL_SIZE, direction="in")
            if row == column:
                _marginal(axes, across, samples, limits[across])
                if count == 1:
                    crosses = mark_divergences(axes, diverged[up], np.zeros(len(divergent)))
            else:
                _pair(axes, across, up, samples, (limits[across], limits[up]))
                crosses = mark_divergences(axes, diverged[across], diverged[up])
                label_axis(axes.yaxis, labels[up], limits[up], is_integer[up])
                if up in reference.values:
                    axes.axhline(reference.values[up], color=REFERENCE_COLOUR, linewidth=1)
            if across in reference.values:
                axes.axvline(reference.values[across], color=REFERENCE_COLOUR, linewidth=1)
            axes.set_xlim(limits[across])
            label_axis(axes.xaxis, labels[across], limits[across], is_integer[across])
            axes.tick_params(axis="x", labelrotation=90 if count > 3 or side < 1.2 * count else 0)
            axes.label_outer()
    page.align_labels()
    legend_below(page, _legend(count, reference) + crosses)
    return page


def _sample(chains: dict[str, Floats], filled: bool) -> DrawSet:
    kept = {name: draws[:, :: draws.size // MAX_DRAWS + 1] for name, draws in chains.items()}
    return DrawSet(kept, {name: smoothing_ess(draws) for name, draws in kept.items()}, filled)


def _limits(name: str, samples: list[DrawSet], reference: Reference, is_integer: bool) -> Limits:
    parts = [central_range(sample.columns[name]) for sample in samples if name in sample.columns]
    if is_integer:
        ends = np.concatenate([*parts, [reference.values.get(name, parts[0][0])]])
        return whole_limits((ends.min(), ends.max()))
    low, high = spanning(parts)
    value = reference.values.get(name, low)
    if low <= value <= high:
        return low, high
    return spanning([*parts, np.array([value])], margin=0.05)


def _marginal(axes: Axes, name: str, samples: list[DrawSet], limits: Limits) -> None:
    for sample in samples:
        if name not in sample.columns:
            continue
        bins = histogram(sample.columns[name], limits)
        if sample.filled and has_bars(sample.columns[name], limits):
            shade, width = to_rgba(DRAWS_COLOUR, OPACITIES[1]), np.ptp(BAR_OFFSETS)
            axes.bar(bins.x[1:] - 0.5, bins.y, width, color=shade, edgecolor=DRAWS_COLOUR, lw=0.6)
        elif sample.filled:
            axes.stairs(bins.y, bins.x, fill=True, color=DRAWS_COLOUR, alpha=OPACITIES[1])
            axes.stairs(bins.y, bins.x, color=DRAWS_COLOUR)
        else:
            axes.stairs(bins.y, bins.x, color=REFERENCE_COLOUR, linestyle="--")
    axes.set_yticks([])
    axes.spines[["top", "right", "left"]].set_visible(False)


def _pair(
    axes: Axes, across: str, up: str, samples: list[DrawSet], limits: tuple[Limits, Limits]
) -> None:
    for sample in samples:
        if across not in sample.columns or up not in sample.columns:
            continue
        x, y = sample.columns[across].ravel(), sample.columns[up].ravel()
        ess = max(sample.ess[across], sample.ess[up])
        colour = DRAWS_COLOUR if sample.filled else REFERENCE_COLOUR
        surface = credible_surface(x, y, limits, ess)
        if surface is None:
            axes.plot(x[:: len(x) // 500 + 1], y[:: len(x) // 500 + 1], ".", color=colour, ms=3)
            continue
        *grid, levels = surface
        if sample.filled:
            shades = [to_rgba(colour, opacity) for opacity in OPACITIES[: len(levels)]]
            axes.contourf(*grid, levels=[*levels, 2], colors=shades[::-1])
        width, dashes = (0.6, "solid") if sample.filled else (1.0, "dashed")
        axes.contour(*grid, levels=levels, colors=colour, linewidths=width, linestyles=dashes)
    axes.set_ylim(limits[1])


def _legend(count: int, reference: Reference) -> list[Artist]:
    handles: list[Artist] = [
        Patch(facecolor=DRAWS_COLOUR, alpha=opacity, label=f"{mass:.0%}")
        for mass, opacity in zip(CREDIBLE_LEVELS, OPACITIES, strict=True)
        if count > 1
    ]
    if reference.values or reference.draws:
        dashes = "--" if reference.draws else "-"
        handles.append(Line2D([], [], color=REFERENCE_COLOUR, ls=dashes, lw=1, label="Reference"))
    return handles
