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
from mcmc_gui.views.legend import AREA, Key

# Of the colour over the paper, for each share.
STRENGTHS = (0.6, 0.22)


class Shape(QGraphicsPathItem):
    def paint(self, painter: QPainter, *rest: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        super().paint(painter, *rest)


def region_keys(colour: str, words: str = "") -> list[Key]:
    pairs = zip(core.CREDIBLE_SHARES, STRENGTHS, strict=True)
    return [Key(_tint(colour, each), AREA, f"{share:.0%} {words}".strip()) for share, each in pairs]


def shapes(
    regions: core.Regions, colour: str, place: Callable[[Any], Any] = lambda points: points
) -> list[Shape]:
    """The outermost first, so that the inner ones lie on top."""
    items = []
    for lines, key in zip(regions.outlines, region_keys(colour), strict=False):
        path = QPainterPath()
        path.setFillRule(Qt.FillRule.OddEvenFill)
        for line in lines:
            path.addPath(pg.arrayToQPath(*place(line).T))
        item = Shape(path)
        item.setBrush(QColor(key.colour))
        item.setPen(pg.mkPen(colour))
        items.append(item)
    return items[::-1]


def _tint(colour: str, strength: float) -> str:
    pairs = zip(pg.colorTuple(QColor(colour)), pg.colorTuple(QColor(theme.look.paper)), strict=True)
    return QColor(*(round(strength * own + (1 - strength) * paper) for own, paper in pairs)).name()
