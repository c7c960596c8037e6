"""Writes a figure as a journal wants it: at its own size, on white, with its fonts embedded."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from core.errors import one_of
from core.writing import PathLike, replacing

SUFFIXES = (".pdf", ".svg", ".png")
PRINT_DPI = 300


def save_figure(figure: Figure, path: PathLike, overwrite: bool = False) -> None:
    """In the format that the suffix names. The file is complete or absent."""
    one_of("figure format", Path(path).suffix.lower(), SUFFIXES)
    # Publishers refuse matplotlib's default Type 3 fonts, and a tight box would change the width.
    with (
        matplotlib.rc_context({"pdf.fonttype": 42, "savefig.bbox": "standard"}),
        replacing(path, overwrite) as partial,
    ):
        figure.savefig(partial, dpi=PRINT_DPI, facecolor="white")
