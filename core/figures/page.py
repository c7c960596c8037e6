"""The style, axis labels and ticks that all figures share. Nothing here uses pyplot or rcParams."""

import io
import math
import textwrap
from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.typing import LineStyleType

from core.arrays import Floats
from core.diagnostics.table import as_math
from core.diagnostics.text import printable
from core.figures.subject import Subject
from core.plotdata.widths import FIGURE_WIDTHS

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
DRAWS_COLOUR, REFERENCE_COLOUR = COLOURS[0], COLOURS[5]
INK, WARMUP_SHADE = "#222222", "#E8E8E8"
# Inches across a journal's page, and sizes in points that need no scaling there.
PAGE_WIDTH = FIGURE_WIDTHS["page"]
LABEL_SIZE, SMALL_SIZE = 10, 8
SCREEN_DPI = 130


class NotebookFigure(Figure):
    """A figure that a notebook shows even if pyplot has not registered its own display."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=SCREEN_DPI)
        return image.getvalue()


def new_page(width: float, height: float, title: str, caption: str = "") -> NotebookFigure:
    page = NotebookFigure(figsize=(width, height), dpi=SCREEN_DPI, layout="constrained")
    if heading := "\n".join(filter(None, [printable(title), caption])):
        page.suptitle(heading, fontsize=LABEL_SIZE, parse_math=False, usetex=False)
    return page


def add_caption(page: Figure, text: str) -> None:
    lines = textwrap.wrap(text, letters_across(page.get_figwidth(), 1.1 * LABEL_SIZE))
    heading = "\n".join(filter(None, [page.get_suptitle(), *lines]))
    page.suptitle(heading, fontsize=LABEL_SIZE, parse_math=False, usetex=False)


# A figure narrower than this, in inches, has type of 8 and 7 points, which journals still allow.
NARROW = 5.0
NARROW_SIZES: dict[float, float] = {LABEL_SIZE: 8, SMALL_SIZE: 7}
# In inches for each point of the type's size.
LETTER_WIDTH = 0.0072
# What a legend's mark and gap take beside its text.
HANDLE_LETTERS = 6


def letters_across(width: float, size: float) -> int:
    return int(width / (LETTER_WIDTH * size))


def set_width(page: Figure, width: float) -> None:
    """Lay the figure out again at this width, with type that needs no scaling in print."""
    old_width, height = page.get_size_inches()
    # Text keeps its size, so a figure loses less of its height than of its width.
    ratio = width / old_width
    page.set_size_inches(width, height * (ratio if ratio > 1 else ratio**0.4))
    for legend in list(page.legends):
        legend.remove()
        handles = [each for each in legend.legend_handles if each]
        for handle, text in zip(handles, legend.get_texts(), strict=True):
            handle.set_label(text.get_text())
        legend_below(page, handles)
    if width < NARROW:
        for axes in page.axes:
            axes.tick_params(which="both", labelsize=NARROW_SIZES[SMALL_SIZE])
            if isinstance(locator := axes.xaxis.get_major_locator(), StepTicks):
                locator.set_params(nbins=3)
        for text in page.findobj(Text):
            size = float(text.get_fontsize())
            text.set_fontsize(NARROW_SIZES.get(size, size))
    for heading in page.texts:
        letters = letters_across(width, 1.1 * float(heading.get_fontsize()))
        lines = heading.get_text().splitlines()
        heading.set_text("\n".join(textwrap.fill(line, letters) for line in lines))


def stacked_axes(page: NotebookFigure, count: int) -> list[Axes]:
    """Panels above one another that share the horizontal axis."""
    panels = list(page.subplots(count, sharex=True, squeeze=False)[:, 0])
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=SMALL_SIZE)
    page.align_ylabels()
    return panels


def line_style(index: int) -> tuple[str, LineStyleType]:
    """Colours first, then dashes once the colours run out."""
    dashes: Sequence[LineStyleType] = ("-", "--", ":", "-.")
    return COLOURS[index % len(COLOURS)], dashes[index // len(COLOURS) % len(dashes)]


def legend_below(page: Figure, handles: Sequence[Artist]) -> None:
    if handles:
        page.legend(
            handles=handles,
            loc="outside lower center",
            ncols=min(len(handles), _legend_columns(page.get_figwidth(), handles)),
            frameon=False,
            fontsize=SMALL_SIZE,
        )


def _legend_columns(width: float, handles: Sequence[Artist]) -> int:
    letters = max(len(str(each.get_label())) for each in handles) + HANDLE_LETTERS
    return max(1, min(int(width), letters_across(width, SMALL_SIZE) // letters))


SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# Characters that fit beside the smallest panel.
LINE_LENGTH = 16
# Ticks that would share this many leading digits show the distance from a round offset.
SHARED_DIGITS = 3
END_MARGIN = 0.05


class InnerTicks(MaxNLocator):
    """Round values away from the ends, where a label would run into the next panel's."""

    def tick_values(self, vmin: float, vmax: float) -> list[float]:
        margin = END_MARGIN * (vmax - vmin)
        return [at for at in super().tick_values(vmin, vmax) if vmin + margin < at < vmax - margin]


def label_of(subject: Subject, name: str, line_length: int = LINE_LENGTH) -> str:
    """The parameter's LaTeX, with or without its own $ signs, or else its name as plain text."""
    if typeset := as_math(subject.labels.get(name, "")):
        try:
            MathTextParser("path").parse(typeset)
        except ValueError:
            pass
        else:
            return typeset
    lines = textwrap.wrap(printable(name), line_length, max_lines=3, placeholder="…")
    return "\n".join(lines).replace("$", r"\$")


def label_axis(
    axis: Axis, label: str, limits: tuple[float, float], is_integer: bool = False
) -> None:
    """Put any offset and power of ten in the label. The data keep their own units."""
    low, high = limits
    span, size = high - low, max(abs(low), abs(high))
    offset = 0.0
    if size > span * 10**SHARED_DIGITS and not (is_integer and size < 1e6):
        offset = round((low + high) / 2, -math.ceil(math.log10(span)))
        size = max(abs(low - offset), abs(high - offset))
        label += f"\n{'−' if offset > 0 else '+'} {abs(offset):.15g}"
    power = math.floor(math.log10(size))
    if -2 <= power <= (5 if is_integer else 3):
        power = 0
    else:
        label += f"\n(×10{str(power).translate(SUPERSCRIPTS)})"

    def tick(value: float, _position: int) -> str:
        return f"{round((value - offset) / 10.0**power, 6):zg}".replace("-", "−")

    steps = [1, 2, 5, 10] if is_integer else [1, 2, 2.5, 5, 10]
    axis.set_major_locator(
        InnerTicks(5, steps=steps, integer=is_integer, min_n_ticks=2 - is_integer)
    )
    axis.set_major_formatter(FuncFormatter(tick))
    axis.set_label_text(label, fontsize=LABEL_SIZE, parse_math=True, usetex=False)


class StepTicks(MaxNLocator):
    """Counts of steps, whose long labels need room."""


def label_steps(axis: Axis, label: str = "Step") -> None:
    axis.set_major_formatter("{x:,.0f}")
    axis.set_major_locator(StepTicks(6, integer=True, steps=[1, 2, 5, 10]))
    axis.set_label_text(label, fontsize=LABEL_SIZE)


def mark_divergences(axes: Axes, x: Floats, y: Floats) -> list[Artist]:
    """A cross at each. Returns what the legend needs."""
    if not len(x):
        return []
    return [*axes.plot(x, y, "x", color=INK, ms=3.5, mew=0.8, zorder=5, label="Divergence")]
