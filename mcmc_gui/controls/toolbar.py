"""The row of the commonest verbs, and the speed."""

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QSizePolicy, QToolBar

from mcmc_gui import theme
from mcmc_gui.controls.speed_control import SpeedControl
from mcmc_gui.controls.verbs import Verbs
from mcmc_gui.state.speed import Speed

Polygon = list[tuple[float, float]]


def _bar(left: float, right: float) -> Polygon:
    return [(left, 1), (right, 1), (right, 11), (left, 11)]


# On a square of SIDE, drawn in the theme's ink since the style's own icons are always black.
SIDE, SHARPNESS = 12, 4
PLAY: list[Polygon] = [[(2, 0.5), (11, 6), (2, 11.5)]]
PAUSE, STOP = [_bar(2, 5), _bar(7, 10)], [_bar(1, 11)]
STEP: list[Polygon] = [[(1, 1), (8, 6), (1, 11)], _bar(8.5, 11)]


class Toolbar(QToolBar):
    def __init__(self, verbs: Verbs, speed: Speed) -> None:
        super().__init__("Run")
        self.setMovable(False)
        self.toggleViewAction().setVisible(False)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setIconSize(QSize(SIDE, SIDE))
        self._shapes = {verbs.run: PLAY, verbs.pause: PAUSE, verbs.step: STEP, verbs.stop: STOP}
        self.restyle()
        self.addActions([*self._shapes, verbs.go_on, verbs.pin])
        self.addSeparator()
        self.speed = SpeedControl(speed)
        self.speed.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(self.speed)
        self.addActions([verbs.open, verbs.save, verbs.export])

        # Sized for the longer of its two words, so that Step never moves from under the pointer.
        button, width = self.widgetForAction(verbs.pause), self.fontMetrics().horizontalAdvance
        button.setFixedWidth(button.sizeHint().width() + width("Resume") - width("Pause"))

    def restyle(self) -> None:
        for verb, polygons in self._shapes.items():
            verb.setIcon(_icon(polygons))
            verb.setIconVisibleInMenu(False)


def _icon(polygons: list[Polygon]) -> QIcon:
    icon = QIcon()
    inks = {QIcon.Mode.Normal: theme.look.ink, QIcon.Mode.Disabled: theme.look.rule}
    for mode, ink in inks.items():
        square = QPixmap(SIDE * SHARPNESS, SIDE * SHARPNESS)
        square.fill(Qt.GlobalColor.transparent)
        with QPainter(square) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(SHARPNESS, SHARPNESS)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(ink))
            for polygon in polygons:
                painter.drawPolygon([QPointF(*corner) for corner in polygon])
        icon.addPixmap(square, mode)
    return icon
