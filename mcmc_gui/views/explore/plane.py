"""A chain's latest moves in the plane of two parameters, over the density's contours."""

from __future__ import annotations

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent

import core
from mcmc_gui import theme
from mcmc_gui.views.legend import DASHED, Key
from mcmc_gui.views.plot import Plot, bounds
from mcmc_gui.views.regions import Shape, region_keys, shapes

# Older steps leave only their accepted points, since their lines would bury all else.
LINKED_STEPS = 60
MARGIN = 0.35


class Plane(Plot):
    title = "Proposals"
    about = (
        "The first chain's latest steps. The thick line is the last proposal, and a rejected one "
        "leaves the chain where it was. The dashed outline is a step of two standard deviations. "
        "Click anywhere to start a walk from there."
    )
    clicked = Signal(float, float)

    def __init__(self) -> None:
        super().__init__()
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._refused = theme.look.muted  # any hue would be some method's
        self.strays = self.line(pg.mkPen(theme.faded(self._refused, 0.35)), 1)
        self.rejected = self.dots(self._refused, 8, "x")
        self.path = self.line(None, 2)
        self.accepted = self.dots(None, 5)
        self.outline = self.line(pg.mkPen(theme.look.ink, dash=(4, 3)), 3, antialias=True)
        self.latest = self.line(None, 4, antialias=True)
        self.position = self.dots(theme.look.ink, 9)
        self.position.setZValue(5)
        self.regions: core.Regions | None = None
        self._shapes: list[Shape] = []

    def draw(
        self, moves: core.Moves, regions: core.Regions | None, colour: str, flat: bool
    ) -> None:
        """`flat` says that there is one parameter, with the steps going up."""
        self._underlay(regions)
        self.x_axis.name(moves.names[0])
        self.y_axis.name(moves.names[1])
        shown = slice(-LINKED_STEPS if flat else 0, None)
        origins, accepted = moves.origins[shown], moves.accepted[shown]
        path = np.vstack([origins, moves.position])
        self.path.setData(*path[-LINKED_STEPS - 1 :].T, pen=pg.mkPen(colour))
        self.accepted.setData(pos=moves.candidates[shown][accepted], brush=pg.mkBrush(colour))
        self.position.setData(pos=moves.position[None])

        pairs = np.stack([moves.origins, moves.candidates], axis=1)[-LINKED_STEPS:]
        strays = pairs[~moves.accepted[-LINKED_STEPS:]]
        self.strays.setData(*strays.reshape(-1, 2).T, connect="pairs")
        self.rejected.setData(pos=strays[:, 1])
        last = pg.mkPen(colour if accepted[-1] else self._refused, width=3)
        self.latest.setData(*pairs[-1].T, pen=last, antialias=True)
        outline = np.empty((0, 2)) if moves.outline is None else moves.outline
        self.outline.setData(*outline.T, antialias=True)

        keys = [Key(colour, "●", "accepted"), Key(self._refused, "✕", "rejected")]
        keys += [Key(theme.look.ink, DASHED, "proposal")] * bool(len(outline))
        if regions:
            inner, outer = region_keys(theme.look.rule)
            whose = "target" if regions.is_exact else "draws"
            keys += [inner, outer._replace(text=f"{outer.text} of the {whose}")]
        self.show_keys(keys)
        # The contours with a margin, so that the view holds still while the chain roams in them.
        lines = regions.outlines[-1] if regions and regions.outlines else []
        edge = np.vstack(lines) if lines else pairs[-LINKED_STEPS:, 1]
        edge = edge + MARGIN * bool(lines) * (edge - (edge.min(axis=0) + edge.max(axis=0)) / 2)
        self.cover(bounds(path[:, 0], edge[:, 0]), bounds(path[:, 1], edge[:, 1]))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = self.canvas.mapToScene(self.canvas.mapFrom(self, event.position().toPoint()))
        is_inside = self.canvas.isVisible() and self.box.sceneBoundingRect().contains(place)
        if event.button() == Qt.MouseButton.LeftButton and is_inside:
            point = self.box.mapSceneToView(place)
            self.clicked.emit(point.x(), point.y())

    def _underlay(self, regions: core.Regions | None) -> None:
        if regions is not self.regions:
            for shape in self._shapes:
                self.box.removeItem(shape)
            self.regions = regions
            self._shapes = shapes(regions, theme.look.rule) if regions else []
            for shape in self._shapes:
                self.add(shape, -1)
