"""Every chain against its steps, with the warm-up shaded."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from core.arrays import Floats
from core.figures.labels import label_axis, label_of, label_steps
from core.figures.limits import spanning
from core.figures.page import (
    COLOURS,
    INK,
    PAGE_WIDTH,
    WARMUP_SHADE,
    legend_below,
    line_style,
    new_page,
    stacked_axes,
)
from core.figures.reference import Reference
from core.figures.subject import Subject

MAX_PARAMETERS = 6
# A longer chain is drawn by the extremes of this many stretches, so that no excursion is lost.
STRETCHES = 700


def trace_figure(subject: Subject, reference: Reference) -> Figure:
    warmup = subject.draws[:, :0] if subject.warmup_draws is None else subject.warmup_draws
    if warmup.size == 0:
        subject.require_draws("trace")
    columns, caption = subject.shown(MAX_PARAMETERS, slowest=True)
    warmup_steps = subject.warmup_steps or warmup.shape[1] * subject.warmup_thin
    steps = np.concatenate(
        [
            subject.warmup_thin * np.arange(1, warmup.shape[1] + 1),
            warmup_steps + subject.thin * np.arange(1, subject.draws.shape[1] + 1),
        ]
    )
    page = new_page(PAGE_WIDTH, 1.3 + 1.1 * len(columns), subject.title, caption)
    panels = stacked_axes(page, len(columns))
    for axes, column in zip(panels, columns, strict=True):
        name = subject.names[column]
        chains = np.hstack([warmup[..., column], subject.draws[..., column]])
        for index, chain in enumerate(chains):
            kept = _extremes(chain)
            axes.plot(steps[kept], chain[kept], color=line_style(index)[0], lw=0.5, alpha=0.7)
        if warmup.size:
            axes.axvspan(0, warmup_steps, color=WARMUP_SHADE, linewidth=0, zorder=0)
        # The way in from a distant start would flatten all the rest.
        settled = chains[:, warmup.shape[1] // 2 :]
        limits = spanning([settled, _overlay(axes, name, reference)], margin=0.05)
        axes.set_ylim(limits)
        label_axis(axes.yaxis, label_of(subject, name), limits)
    panels[-1].set_xlim(0 if warmup.size else warmup_steps, steps[-1])
    label_steps(
        panels[-1].xaxis, "Step" if subject.weights is None else "Draw, resampled by weight"
    )
    legend_below(page, _legend(len(subject.draws), bool(warmup.size), reference))
    return page


def _extremes(chain: Floats) -> np.ndarray:
    """Where the chain is lowest and highest in each stretch, in order."""
    length = -(-len(chain) // STRETCHES)
    stretches = np.pad(chain, (0, -len(chain) % length), mode="edge").reshape(-1, length)
    starts = np.arange(0, len(chain), length)
    return np.union1d(starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1))


def _overlay(axes: Axes, name: str, reference: Reference) -> Floats:
    """Mark a true value, or the 5%, 50% and 95% points of other draws, and return their heights."""
    heights = np.array([reference.values[name]] if name in reference.values else [])
    if name in reference.draws and np.any(finite := np.isfinite(reference.draws[name])):
        heights = np.quantile(reference.draws[name][finite], [0.05, 0.5, 0.95])
    for height in heights:
        axes.axhline(height, color=INK, linewidth=1, linestyle="--")
    return heights


def _legend(chains: int, has_warmup: bool, reference: Reference) -> list[Artist]:
    handles: list[Artist] = []
    if 1 < chains <= len(COLOURS):
        handles += [Line2D([], [], color=COLOURS[i], label=f"Chain {i + 1}") for i in range(chains)]
    if has_warmup:
        handles.append(Patch(color=WARMUP_SHADE, label="Warm-up"))
    if reference.values or reference.draws:
        label = "Reference 5, 50, 95%" if reference.draws else "Reference"
        handles.append(Line2D([], [], color=INK, linewidth=1, linestyle="--", label=label))
    return handles
