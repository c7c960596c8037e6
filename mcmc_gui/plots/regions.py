"""Credible regions as filled shapes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath
from PySide6.QtWidgets import QGraphicsPathItem

import core
from mcmc_gui import theme
from mcmc_gui.plots.legend import AREA, LegendEntry

# The opacity of the fill of each credible region, innermost first.
OPACITIES = (0.6, 0.22)


class RegionItem(QGraphicsPathItem):
    def paint(self, painter: QPainter, *rest: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        super().paint(painter, *rest)


def region_entries(colour: str, suffix: str = "") -> list[LegendEntry]:
    pairs = zip(core.CREDIBLE_LEVELS, OPACITIES, strict=True)
    return [
        LegendEntry(_tint(colour, each), AREA, f"{share:.0%} {suffix}".strip())
        for share, each in pairs
    ]


def region_items(
    regions: core.Regions, colour: str, place: Callable[[Any], Any] = lambda points: points
) -> list[RegionItem]:
    """The outermost first, so that the inner ones lie on top."""
    items = []
    for lines, entry in zip(regions.outlines, region_entries(colour), strict=False):
        path = QPainterPath()
        path.setFillRule(Qt.FillRule.OddEvenFill)
        for line in lines:
            path.addPath(pg.arrayToQPath(*place(line).T))
        item = RegionItem(path)
        item.setBrush(QColor(entry.colour))
        item.setPen(pg.mkPen(colour))
        items.append(item)
    return items[::-1]


def _tint(colour: str, opacity: float) -> str:
    """The opaque colour that `colour` gives at this opacity over the background."""
    fronts, backs = (pg.colorTuple(QColor(each)) for each in (colour, theme.scheme.background))
    pairs = zip(fronts, backs, strict=True)
    return QColor(*(round(opacity * front + (1 - opacity) * back) for front, back in pairs)).name()
