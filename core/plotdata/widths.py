"""The widths at which a figure can be drawn, in inches."""

from core.errors import InputError, one_of

# One column and two, as most journals set them.
FIGURE_WIDTHS = {"column": 3.4, "page": 7.0}
# Below the first, labels leave no room for the axes.
FIGURE_WIDTH_LIMITS = (2.5, 20.0)


def checked_width(width: float | str) -> float:
    if isinstance(width, str):
        return FIGURE_WIDTHS[one_of("width", width, FIGURE_WIDTHS)]
    low, high = FIGURE_WIDTH_LIMITS
    if not (isinstance(width, int | float) and low <= width <= high):
        raise InputError(
            f"width must be 'column', 'page' or from {low:g} to {high:g} inches, not {width!r}"
        )
    return float(width)
