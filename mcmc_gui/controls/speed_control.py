"""A slider for the speed, which moves by itself until it is touched."""

import math

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QSlider, QWidget

from mcmc_gui.state.speed import FASTEST, SLOWEST, Speed
from mcmc_gui.text import plain_label, tooltip

NOTCHES_PER_DECADE = 10


def _notch(limit: float) -> int:
    return round(NOTCHES_PER_DECADE * math.log10(limit))


class SpeedControl(QWidget):
    def __init__(self, speed: Speed) -> None:
        super().__init__()
        self._speed = speed
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("speed")
        self.slider.setToolTip(tooltip("Steps of each chain a second. The draws do not change."))
        self.slider.setRange(_notch(SLOWEST), _notch(FASTEST))
        self.slider.setFixedWidth(130)
        self.reading = plain_label()
        self.reading.setFixedWidth(self.fontMetrics().horizontalAdvance("888,888 steps/s "))
        self.ramp = QCheckBox("Start slowly")
        self.ramp.setToolTip(tooltip("Each run starts slowly and speeds up, to show the tuning."))

        row = QHBoxLayout(self)
        row.setContentsMargins(8, 0, 8, 0)
        for widget in (plain_label("Speed"), self.slider, self.reading, self.ramp):
            row.addWidget(widget)
        row.addStretch()
        self.slider.valueChanged.connect(self._slide)
        self.ramp.clicked.connect(self._set_ramping)
        self.refresh()

    def refresh(self) -> None:
        limit = self._speed.limit
        self.ramp.setChecked(self._speed.starts_slowly)
        self.reading.setText("full speed" if limit is None else f"{limit:,.0f} steps/s")
        with QSignalBlocker(self.slider):
            self.slider.setValue(_notch(limit or FASTEST))

    def _slide(self, notch: int) -> None:
        at_end = notch == self.slider.maximum()
        self._speed.choose(None if at_end else 10 ** (notch / NOTCHES_PER_DECADE))

    def _set_ramping(self, ramping: bool) -> None:
        self._speed.choose(None)
        self._speed.starts_slowly = ramping
