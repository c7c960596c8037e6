"""The toolbar: the most common actions, and the speed slider."""

import math

from PySide6.QtCore import QPointF, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QSizePolicy, QSlider, QToolBar, QWidget

from mcmc_gui import theme
from mcmc_gui.commands.actions import Actions
from mcmc_gui.state.speed import FASTEST, SLOWEST, Speed
from mcmc_gui.text import plain_label, tooltip

TICKS_PER_DECADE = 10


def _tick_of(limit: float) -> int:
    return round(TICKS_PER_DECADE * math.log10(limit))


class SpeedControl(QWidget):
    """A logarithmic slider, which follows the "Start slowly" ramp until the user moves it."""

    def __init__(self, speed: Speed) -> None:
        super().__init__()
        self._speed = speed
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("speed")
        self.slider.setToolTip(tooltip("Steps of each chain a second. The draws do not change."))
        self.slider.setRange(_tick_of(SLOWEST), _tick_of(FASTEST))
        self.slider.setFixedWidth(130)
        self.value_label = plain_label()
        self.value_label.setFixedWidth(self.fontMetrics().horizontalAdvance("888,888 steps/s "))
        self.ramp = QCheckBox("Start slowly")
        self.ramp.setToolTip(tooltip("Each run starts slowly and speeds up, to show the tuning."))

        row = QHBoxLayout(self)
        row.setContentsMargins(8, 0, 8, 0)
        for widget in (plain_label("Speed"), self.slider, self.value_label, self.ramp):
            row.addWidget(widget)
        row.addStretch()
        self.slider.valueChanged.connect(self._slide)
        self.ramp.clicked.connect(self._set_ramping)
        self.refresh()

    def refresh(self) -> None:
        limit = self._speed.limit
        self.ramp.setChecked(self._speed.starts_slowly)
        self.value_label.setText("full speed" if limit is None else f"{limit:,.0f} steps/s")
        with QSignalBlocker(self.slider):
            self.slider.setValue(_tick_of(limit or FASTEST))

    def _slide(self, tick: int) -> None:
        at_end = tick == self.slider.maximum()
        self._speed.choose(None if at_end else 10 ** (tick / TICKS_PER_DECADE))

    def _set_ramping(self, ramping: bool) -> None:
        self._speed.choose(None)
        self._speed.starts_slowly = ramping


Polygon = list[tuple[float, float]]


def _bar(left: float, right: float) -> Polygon:
    return [(left, 1), (right, 1), (right, 11), (left, 11)]


# Icons are polygons in the theme's text colour, since the style's own are always black.
ICON_SIZE, ICON_SCALE = 12, 4
PLAY: list[Polygon] = [[(2, 0.5), (11, 6), (2, 11.5)]]
PAUSE, STOP = [_bar(2, 5), _bar(7, 10)], [_bar(1, 11)]
STEP: list[Polygon] = [[(1, 1), (8, 6), (1, 11)], _bar(8.5, 11)]


class Toolbar(QToolBar):
    def __init__(self, actions: Actions, speed: Speed) -> None:
        super().__init__("Run")
        self.setMovable(False)
        self.toggleViewAction().setVisible(False)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setIconSize(QSize(ICON_SIZE, ICON_SIZE))
        self._shapes = dict(zip(actions.run_group, (PLAY, PAUSE, STEP, STOP), strict=False))
        self.restyle()
        self.addActions(actions.run_group)
        self._separator = self.addSeparator()
        self.speed = SpeedControl(speed)
        self.speed.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(self.speed)
        self.addActions([actions.open, actions.save, actions.export])

        # Wide enough for "Resume", so that the Step button does not move when the text changes.
        button, width = self.widgetForAction(actions.pause), self.fontMetrics().horizontalAdvance
        button.setFixedWidth(button.sizeHint().width() + width("Resume") - width("Pause"))

    def show_run_controls(self, is_shown: bool) -> None:
        """The speed control itself stays, to keep the files' buttons at the right."""
        self._separator.setVisible(is_shown)
        for widget in self.speed.findChildren(QWidget):
            widget.setVisible(is_shown)

    def restyle(self) -> None:
        for action, polygons in self._shapes.items():
            action.setIcon(_icon(polygons))
            action.setIconVisibleInMenu(False)


def _icon(polygons: list[Polygon]) -> QIcon:
    icon = QIcon()
    mode_colours = {QIcon.Mode.Normal: theme.scheme.text, QIcon.Mode.Disabled: theme.scheme.border}
    for mode, colour in mode_colours.items():
        square = QPixmap(ICON_SIZE * ICON_SCALE, ICON_SIZE * ICON_SCALE)
        square.fill(Qt.GlobalColor.transparent)
        with QPainter(square) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(ICON_SCALE, ICON_SCALE)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colour))
            for polygon in polygons:
                painter.drawPolygon([QPointF(*corner) for corner in polygon])
        icon.addPixmap(square, mode)
    return icon
