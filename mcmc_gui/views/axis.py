"""An axis with few, short labels, whose range moves in jumps."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg

from mcmc_gui import theme

PIXELS_PER_LABEL = {"bottom": 52, "left": 30}
ROUND_STEPS = (1, 2, 5, 10)


def _round_up(size: float) -> float:
    decade = 10.0 ** math.floor(math.log10(size))
    return decade * next((step for step in ROUND_STEPS if step * decade >= size), 10)


def _short(value: float) -> str:
    for unit, mark in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if unit <= abs(value) < 1000 * unit and len(f"{abs(value) / unit:.12g}") <= 4:
            return f"{value / unit:g}{mark}".replace("-", "−")
    return f"{value:.12g}".replace("e-0", "e-").replace("-", "−")


class Axis(pg.AxisItem):
    """On a `logarithmic` axis, positions are log10 of the values."""

    def __init__(self, side: str, label: str, logarithmic: bool) -> None:
        super().__init__(side, pen=theme.RULE, textPen=theme.MUTED, maxTickLength=3)
        self.logarithmic = logarithmic
        self._pixels_per_label = PIXELS_PER_LABEL[side]
        self._span: tuple[float, float] | None = None
        self.enableAutoSIPrefix(False)
        self.setStyle(hideOverlappingLabels=False, textFillLimits=[(0, 1.0)])
        self.setLabel(label, color=theme.MUTED)

    def place(self, values: Any) -> Any:
        """Where values lie along the axis. NaN for those that lie nowhere."""
        if not self.logarithmic:
            return np.asarray(values, float)
        return np.log10(np.where(np.greater(values, 0), values, np.nan))

    def cover(self, low: float, high: float) -> tuple[float, float]:
        """A range that holds these positions: the last one, while that still suits.

        A range that followed the data would jitter, and redraw its labels in every frame.
        """
        least = 1.0 if self.logarithmic else max(abs(low) * 1e-10, 1e-300) if high > low else 1.0
        if high - low < least:
            high = low + least
        if self._span is not None:
            start, end = self._span
            if start <= low and high <= end and high - low > 0.6 * (end - start):
                return self._span
        step = _round_up((high - low) / 12)
        self._span = (step * math.floor(low / step), step * math.ceil(high / step))
        return self._span

    def forget(self) -> None:
        self._span = None

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        low, high = sorted((low, high))
        room = max(2.0, size / self._pixels_per_label)
        step = _round_up((high - low) / room)
        if self.logarithmic and step < 1:
            marks = (1, 2, 5) if step < 0.5 else (1, 3)
            decades = range(math.floor(low), math.ceil(high) + 1)
            ticks = [decade + math.log10(mark) for decade in decades for mark in marks]
        else:
            ticks = [step * n for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
        return [(step, [tick for tick in ticks if low <= tick <= high])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [_short(10**value if self.logarithmic else value) for value in values]
