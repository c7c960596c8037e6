"""The look that all figures share. Nothing here touches pyplot or matplotlib's settings."""

import io
from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.typing import LineStyleType

from core.diagnostics.wording import printable

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
DRAWS_COLOUR, REFERENCE_COLOUR = COLOURS[0], COLOURS[5]
INK, WARMUP_SHADE = "#222222", "#E8E8E8"
# Inches across a journal's page, and sizes in points that need no scaling there.
PAGE_WIDTH = 7.0
LABEL_SIZE, SMALL_SIZE = 10, 8
SCREEN_DPI = 130


class Page(Figure):
    """A figure that a notebook shows even if pyplot has not registered its own display."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=SCREEN_DPI)
        return image.getvalue()


def new_page(width: float, height: float, title: str, caption: str = "") -> Page:
    page = Page(figsize=(width, height), dpi=SCREEN_DPI, layout="constrained")
    if heading := "\n".join(filter(None, [printable(title), caption])):
        page.suptitle(heading, fontsize=LABEL_SIZE, parse_math=False, usetex=False)
    return page


def stacked_axes(page: Page, count: int) -> list[Axes]:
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


def legend_below(page: Page, handles: Sequence[Artist]) -> None:
    if handles:
        page.legend(
            handles=handles,
            loc="outside lower center",
            ncols=min(len(handles), int(page.get_figwidth())),
            frameon=False,
            fontsize=SMALL_SIZE,
        )
