"""Axis labels and ticks that stay legible whatever a parameter's name, size or offset."""

import math
import textwrap

from matplotlib.axis import Axis
from matplotlib.mathtext import MathTextParser
from matplotlib.ticker import FuncFormatter, MaxNLocator

from core.diagnostics.paper import as_math
from core.diagnostics.wording import printable
from core.figures.page import LABEL_SIZE
from core.figures.subject import Subject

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


def label_of(subject: Subject, name: str) -> str:
    """The parameter's LaTeX, with or without its own $ signs, or else its name as plain text."""
    if typeset := as_math(subject.labels.get(name, "")):
        try:
            MathTextParser("path").parse(typeset)
        except ValueError:
            pass
        else:
            return typeset
    lines = textwrap.wrap(printable(name), LINE_LENGTH, max_lines=3, placeholder="…")
    return "\n".join(lines).replace("$", r"\$")


def label_axis(axis: Axis, label: str, limits: tuple[float, float]) -> None:
    """Put any offset and power of ten in the label. The data keep their own units."""
    low, high = limits
    span, size = high - low, max(abs(low), abs(high))
    offset = 0.0
    if size > span * 10**SHARED_DIGITS:
        offset = round((low + high) / 2, -math.ceil(math.log10(span)))
        size = max(abs(low - offset), abs(high - offset))
        label += f"\n{'−' if offset > 0 else '+'} {abs(offset):.15g}"
    power = math.floor(math.log10(size))
    if -2 <= power <= 3:
        power = 0
    else:
        label += f"\n(×10{str(power).translate(SUPERSCRIPTS)})"

    def tick(value: float, _position: int) -> str:
        return f"{round((value - offset) / 10.0**power, 6):zg}".replace("-", "−")

    axis.set_major_locator(InnerTicks(5, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(tick))
    axis.set_label_text(label, fontsize=LABEL_SIZE, parse_math=True, usetex=False)


def label_steps(axis: Axis, label: str = "Step") -> None:
    axis.set_major_formatter("{x:,.0f}")
    axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axis.set_label_text(label, fontsize=LABEL_SIZE)
