"""Still figures for a notebook or a paper. To add one, write its file and list it here."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from matplotlib.figure import Figure

from core.diagnostics.weighted import resampled
from core.errors import InputError, one_of
from core.figures.chains import acf_figure, trace_figure, tuning_figure
from core.figures.corner import corner_figure
from core.figures.fit import fit_figure
from core.figures.forest import forest_figure
from core.figures.page import add_caption, set_width
from core.figures.subject import Reference, Subject, checked_reference
from core.plotdata.widths import checked_width

__all__ = ["PLOTS", "Subject", "figure"]

PLOTS: dict[str, Callable[[Subject, Reference], Figure]] = {
    "corner": corner_figure,
    "forest": forest_figure,
    "trace": trace_figure,
    "acf": acf_figure,
    "tuning": tuning_figure,
    "fit": fit_figure,
}


def figure(
    kind: str,
    subject: Subject,
    reference: Any = None,
    parameters: Sequence[str] | None = None,
    width: float | str | None = None,
) -> Figure:
    """Draw one of `PLOTS`.

    `reference` is laid over a corner, forest or trace plot: true values, as a dict or a sequence,
    or other draws, as an (n, d) array or a run. `parameters` names those to show; otherwise as
    many as fit. With a `width` the figure is for print, and has no title.
    """
    draw = PLOTS[one_of("plot", kind, PLOTS)]
    if width is not None:
        subject = replace(subject, width=checked_width(width), title="")
    if parameters is not None:
        wanted = [parameters] if isinstance(parameters, str) else parameters
        chosen = [one_of("parameter", name, subject.names) for name in wanted]
        subject = replace(subject, chosen=list(dict.fromkeys(chosen)))
    if subject.weights is not None and kind != "forest":
        if kind == "acf":
            raise InputError("weighted samples have no acf plot: use 'corner' or 'trace'")
        subject = replace(subject, draws=resampled(subject.draws, subject.weights), diverging=None)
    page = draw(subject, checked_reference(reference, subject.names))
    if subject.caveat:
        add_caption(page, subject.caveat)
    if subject.width:
        set_width(page, subject.width)
    return page
