"""Figures along the chains: traces, autocorrelation, adaptation and the running mean."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from core.arrays import Floats
from core.diagnostics.autocorrelation import acf, iact
from core.diagnostics.draws import is_whole
from core.errors import InputError
from core.figures.page import (
    COLOURS,
    DRAWS_COLOUR,
    INK,
    LABEL_SIZE,
    PAGE_WIDTH,
    REFERENCE_COLOUR,
    SMALL_SIZE,
    WARMUP_SHADE,
    label_axis,
    label_of,
    label_steps,
    legend_below,
    line_style,
    mark_divergences,
    new_page,
    stacked_axes,
)
from core.figures.subject import Reference, Subject
from core.plotdata.density import spanning
from core.plotdata.integers import whole_limits
from core.plotdata.types import divergent_draws
from core.results.snapshot import RunningMean

MAX_PARAMETERS = 6
# A longer chain is drawn by the extremes of this many segments, so that no excursion is lost.
SEGMENTS = 700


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
    diverged, crosses = divergent_draws(subject.diverging), list[Artist]()
    for axes, column in zip(panels, columns, strict=True):
        name = subject.names[column]
        chains = np.hstack([warmup[..., column], subject.draws[..., column]])
        is_integer = is_whole(chains)
        style = "steps-post" if is_integer else "default"
        for index, chain in enumerate(chains):
            kept = _extremes(chain)
            colour, _ = line_style(index)
            axes.plot(steps[kept], chain[kept], color=colour, lw=0.5, alpha=0.7, drawstyle=style)
        at = steps[warmup.shape[1] + diverged[1]]
        crosses = mark_divergences(axes, at, subject.draws[..., column][diverged])
        if warmup.size:
            axes.axvspan(0, warmup_steps, color=WARMUP_SHADE, linewidth=0, zorder=0)
        # The transient from a distant start would compress the rest of the axis.
        after_transient = chains[:, warmup.shape[1] // 2 :]
        limits = spanning([after_transient, _overlay(axes, name, reference)], margin=0.05)
        limits = whole_limits(limits) if is_integer else limits
        axes.set_ylim(limits)
        label_axis(axes.yaxis, label_of(subject, name), limits, is_integer)
    panels[-1].set_xlim(0 if warmup.size else warmup_steps, steps[-1])
    label_steps(
        panels[-1].xaxis, "Step" if subject.weights is None else "Draw, resampled by weight"
    )
    legend_below(page, _legend(len(subject.draws), bool(warmup.size), reference) + crosses)
    return page


def _extremes(chain: Floats) -> np.ndarray:
    """Where the chain is lowest and highest in each segment, in order."""
    length = -(-len(chain) // SEGMENTS)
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


# An exponential decay has fallen to 0.2% after this many IACTs.
IACTS_SHOWN = 3
MIN_LAGS = 10


def acf_figure(subject: Subject, reference: Reference) -> Figure:
    reference.refuse("acf")
    subject.require_draws("acf")
    columns, caption = subject.shown(len(COLOURS), slowest=True)
    draws = subject.draws[..., columns]
    reach = np.nanmax([MIN_LAGS, *(IACTS_SHOWN * iact(draws))])
    max_lag = int(min(reach, draws.shape[1] // 2))
    lags = subject.thin * np.arange(max_lag + 1)

    page = new_page(PAGE_WIDTH, 3.2, subject.title, caption)
    (axes,) = stacked_axes(page, 1)
    curves = []
    for index, rho in enumerate(acf(draws, max_lag).T):
        colour, dashes = line_style(index)
        curves += axes.plot(lags, rho, color=colour, linestyle=dashes, linewidth=1.2)
    axes.axhline(0, color=INK, linewidth=0.5)
    axes.set_xlim(0, lags[-1])
    axes.set_ylabel("Autocorrelation", fontsize=LABEL_SIZE)
    label_steps(axes.xaxis, "Lag in steps")
    legend = axes.legend(
        curves,
        ["curve"] * len(curves),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=len(curves) // 14 + 1,
        frameon=False,
        fontsize=SMALL_SIZE,
    )
    # Set afterwards, since some versions of matplotlib drop a label that begins with "_".
    for text, column in zip(legend.get_texts(), columns, strict=True):
        text.set(text=label_of(subject, subject.names[column]), usetex=False)
    return page


# Values that span more than this factor get a log axis.
WIDE = 50


def tuning_figure(subject: Subject, reference: Reference) -> Figure:
    reference.refuse("tuning")
    history = subject.history
    if history is None or not np.any(history.steps > 0):
        raise InputError("these draws have no tuning history: try the 'trace' plot")
    curves = {
        "Acceptance rate": history.acceptance_rate,
        "Scale σ": history.scale,
        "ESJD": history.esjd,
    }
    if np.isnan(history.scale).all():
        del curves["Scale σ"]
    page = new_page(PAGE_WIDTH, 5.0, subject.title)
    panels = stacked_axes(page, len(curves))
    handles: list[Artist] = []
    for axes, (label, values) in zip(panels, curves.items(), strict=True):
        marker = "." if len(values) < 50 else ""
        axes.plot(history.steps, values, color=DRAWS_COLOUR, linewidth=1.2, marker=marker)
        axes.set_ylabel(label, fontsize=LABEL_SIZE)
        positive = values[np.isfinite(values) & (values > 0)]
        if axes is panels[0]:
            axes.set_ylim(-0.02, 1.02)
        elif positive.size and positive.max() > WIDE * positive.min():
            axes.set_yscale("log", nonpositive="mask")
        elif positive.size:
            axes.set_ylim(0, 1.1 * positive.max())
        if subject.warmup_steps:
            shade = axes.axvspan(0, subject.warmup_steps, color=WARMUP_SHADE, lw=0, zorder=0)
            shade.set_label("Warm-up")
            handles = [shade]
    if subject.target_rate is not None:
        label = f"Target rate {subject.target_rate:g}"
        handles.append(panels[0].axhline(subject.target_rate, c=INK, lw=1, ls="--", label=label))

    first, last = history.steps[history.steps > 0][[0, -1]]
    label_steps(panels[-1].xaxis)
    panels[-1].set_xlim(0, last)
    # Tuning happens early, and a linear axis would squeeze it against the edge.
    if last > WIDE * first:
        panels[-1].set(xlim=(first, last), xscale="log")
    legend_below(page, handles)
    return page


# The first draws swing too widely to share an axis with the rest.
FIRST_SHARE = 0.01


def running_mean_figure(running: RunningMean, label: str, title: str = "") -> Figure:
    """Bands reach two standard errors to each side."""
    page = new_page(PAGE_WIDTH, 3.4, title)
    (axes,) = stacked_axes(page, 1)
    shown = running.counts >= FIRST_SHARE * running.counts[-1]
    counts = running.counts[shown]
    handles: list[Artist] = []
    for name, means, errors, colour in (
        ("MCMC", running.means, running.errors, DRAWS_COLOUR),
        ("Independent", running.independent_means, running.independent_errors, REFERENCE_COLOUR),
    ):
        if means is not None and errors is not None:
            low, high = (means - 2 * errors)[shown], (means + 2 * errors)[shown]
            axes.fill_between(counts, low, high, color=colour, alpha=0.2, linewidth=0)
            handles += axes.plot(counts, means[shown], c=colour, lw=1.2, label=f"{name} ± 2 errors")
    if running.exact is not None and np.isfinite(running.exact):
        handles.append(axes.axhline(running.exact, color=INK, lw=0.8, ls="--", label="Exact"))
    axes.set(xscale="log", xlim=counts[[0, -1]])
    axes.set_xlabel("Draws", fontsize=LABEL_SIZE)
    low, high = axes.get_ylim()
    label_axis(axes.yaxis, f"Running mean of {label}", (low, high))
    legend_below(page, handles)
    return page
