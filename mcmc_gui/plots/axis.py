"""An axis with few, short tick labels, whose range changes only in discrete steps."""

import math
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QApplication

from mcmc_gui import theme
from mcmc_gui.text import elided

# Pixels per tick label on a vertical axis, and per character on a horizontal one.
ROW_PIXELS, LETTER_PIXELS = 26, 8
# The height of a label, and how far one may reach past the end of its axis.
LINE_PIXELS, END_PIXELS = 12, 20
ROUND_STEPS = (1, 2, 5, 10)
SHARED_DIGITS = 3
# A log axis that is zoomed to less than this might hold no tick of 1, 2 or 5.
NEARLY_LINEAR_DECADES = 0.8


def _round_up(size: float) -> float:
    decade = 10.0 ** math.floor(math.log10(size))
    return decade * next((step for step in ROUND_STEPS if step * decade >= size), 10)


def _in_full(value: float) -> str:
    return f"{value:.12g}".replace("e-0", "e-").replace("-", "−")


def _tick_label(value: float) -> str:
    for unit, mark, length in ((1e9, "G", 4), (1e6, "M", 4), (1e3, "k", 3)):
        if unit <= abs(value) < 1000 * unit and len(f"{abs(value) / unit:.12g}") <= length:
            return f"{value / unit:g}{mark}".replace("-", "−")
    return _in_full(value)


def tick_labels(values: Sequence[float]) -> list[str]:
    """Labels in one style: thousands are shortened only if all of them can be."""
    is_mixed = any(1e3 <= abs(each) < 1e12 and _tick_label(each)[-1].isdigit() for each in values)
    return [_in_full(each) if is_mixed else _tick_label(each) for each in values]


def _letter_pixels() -> float:
    return LETTER_PIXELS * theme.scheme.text_scale


def offset_for(low: float, high: float) -> float:
    """A round offset to subtract, if the tick labels would otherwise share many leading digits."""
    if max(abs(low), abs(high)) <= (high - low) * 10**SHARED_DIGITS:
        return 0.0
    return round((low + high) / 2, -math.ceil(math.log10(high - low)))


def offset_suffix(offset: float) -> str:
    """The text after the axis title, such as " − 1M"."""
    return f" {'−' if offset > 0 else '+'} {_tick_label(abs(offset))}" if offset else ""


def ticks_across(
    low: float, high: float, pixels: float, margin: float = 0, is_whole: bool = False
) -> list[float]:
    """Round values whose labels do not overlap. `margin` is the fraction left free at each end."""
    first, last = low + margin * (high - low), high - margin * (high - low)
    step = _round_up((high - low) / max(2, min(10, pixels / (4 * _letter_pixels()))))
    while len(numbers := range(math.ceil(first / step), math.floor(last / step) + 1)) < 2:
        step = _round_up(step / 2.6)
    if is_whole and step < 1:
        step, numbers = 1, range(math.ceil(first), math.floor(last) + 1)
    labels = tick_labels([step * n for n in numbers])
    width = _letter_pixels() * (1 + max(map(len, labels), default=0))
    skip = math.ceil(width / max(pixels * step / (high - low), 1))
    # Multiples of `skip` are the rounder values, but one label alone gives no scale.
    roundest = [n for n in numbers if n % skip == 0]
    return [step * n for n in (roundest if len(roundest) > 1 else numbers[::skip])]


def panel_ticks(low: float, high: float, pixels: float) -> list[tuple[float, str]]:
    """Ticks for a corner plot's panel: each as a fraction of the side, with its label."""
    offset = offset_for(low, high)
    low, high = low - offset, high - offset
    values = ticks_across(low, high, pixels, margin=0.13)
    if low % 1 == high % 1 == 0.5:  # the bins of an integer
        values = [value for value in values if value % 1 == 0] or [low + 0.5]
    places = [(value - low) / (high - low) for value in values]
    return list(zip(places, tick_labels(values), strict=True))


class Axis(pg.AxisItem):
    """On a `logarithmic` axis, positions are log10 of the values."""

    def __init__(self, side: str, label: str, logarithmic: bool) -> None:
        # A projector washes out grey text.
        self._colour = theme.scheme.text if theme.scheme.is_teaching else theme.scheme.muted
        super().__init__(side, pen=theme.scheme.border, textPen=self._colour, maxTickLength=3)
        self.logarithmic = logarithmic
        self.is_whole = False  # ticks are at whole numbers only
        self._span: tuple[float, float] | None = None
        self.enableAutoSIPrefix(False)
        self.setStyle(hideOverlappingLabels=False, textFillLimits=[(0, 1.0)])
        if side == "bottom":  # by default pyqtgraph leaves a gap above the title
            self.setHeight(2 * QFontMetrics(QApplication.font()).height() + 4)
        self.quantity, self._name, self._offset = "", "", 0.0
        self.name(label, max_length=40)

    def name(self, text: str, max_length: int = 18) -> None:
        if text:
            self.quantity, self._name = text, elided(text, max_length)
            self._relabel()

    def tick_like(self, values: Any) -> None:
        """Put ticks at whole numbers only, if these values are those of an integer."""
        values = np.asarray(values)
        is_whole = bool(values.size and np.all(values == np.round(values)))
        if is_whole != self.is_whole:
            self.is_whole, self.picture = is_whole, None
            self.update()

    def update_offset(self, span: tuple[float, float]) -> None:
        """Give the axis an offset if this range needs one."""
        self._offset = 0.0 if self.logarithmic else offset_for(*span)
        self._relabel()

    def _relabel(self) -> None:
        name = elided(self._name, 10) if self._offset else self._name
        if (text := escape(name + offset_suffix(self._offset))) != self.labelText:
            self.setLabel(text, color=self._colour)

    def to_position(self, values: Any) -> Any:
        """Axis coordinates of the values. NaN for those that are not positive on a log axis."""
        if not self.logarithmic:
            return np.asarray(values, float)
        return np.log10(np.where(np.greater(values, 0), values, np.nan))

    def include(self, low: float, high: float) -> tuple[float, float]:
        """A round range that contains [low, high]. The last one is kept while the data fill 60% of
        it.

        A range that followed the data would jitter, and redraw its labels in every frame.
        """
        min_span = max(abs(low) * 1e-10, 1e-300) if high > low else abs(low) / 10 or 1.0
        min_span = 1.0 if self.logarithmic else min_span
        if high - low < min_span:
            high = low + min_span
        if self._span is not None:
            start, end = self._span
            if start <= low and high <= end and high - low > 0.6 * (end - start):
                return self._span
        step = _round_up((high - low) / 12)
        self._span = (step * math.floor(low / step), step * math.ceil(high / step))
        return self._span

    def boundingRect(self) -> QRectF:
        """Leave room for the labels at both ends, or pyqtgraph drops them when text is large."""
        extra = END_PIXELS * max(theme.scheme.text_scale - 1, 0)
        across, up = (extra, 0.0) if self.orientation == "bottom" else (0.0, extra)
        return super().boundingRect().adjusted(-across, -up, across, up)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        low, high = sorted((low - self._offset, high - self._offset))
        is_across = self.orientation == "bottom"
        if is_across and not self.logarithmic:
            ticks = ticks_across(low, high, size, is_whole=self.is_whole)
            return [(high - low, [self._offset + tick for tick in ticks])]
        room = size / (4.8 * LETTER_PIXELS if is_across else ROW_PIXELS) / theme.scheme.text_scale
        step = _round_up((high - low) / max(2.5, min(room, 10)))
        while not self.logarithmic and math.floor(high / step) <= math.ceil(low / step):
            step = _round_up(step / 2.6)  # one label alone gives no scale
        if self.is_whole:
            step = max(step, 1)
        if self.logarithmic and high - low < NEARLY_LINEAR_DECADES:
            ticks = [math.log10(tick) for tick in ticks_across(10**low, 10**high, size)]
        elif self.logarithmic and step < 1:
            marks = (1, 2, 5) if step < 0.5 else (1, 3)
            decades = range(math.floor(low), math.ceil(high) + 1)
            ticks = [decade + math.log10(mark) for decade in decades for mark in marks]
        else:
            ticks = [step * n for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
        ticks = [tick for tick in ticks if low <= tick <= high]
        if not is_across and len(ticks) > 2:  # leave out labels that would overlap
            gap = min(np.diff(ticks)) / (high - low) * size
            ticks = ticks[:: math.ceil(LINE_PIXELS * theme.scheme.text_scale / max(gap, 1))]
        return [(step, [self._offset + tick for tick in ticks])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self._offset:  # subtracting it leaves rounding error in the last digits
            return tick_labels([float(f"{value - self._offset:.4g}") for value in values])
        if self.logarithmic:
            values = [float(f"{10**value:.10g}") for value in values]
        return tick_labels(values)
