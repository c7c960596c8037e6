"""The Explore tab's controls: which two parameters, and σ."""

import math

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHBoxLayout, QSlider, QWidget

from mcmc_gui.child.messages import Frame
from mcmc_gui.controls.chooser import Chooser
from mcmc_gui.state.wording import figure
from mcmc_gui.state.workbench import Workbench
from mcmc_gui.text import plain_label, tooltip

NOTCHES_PER_DECADE = 20
DECADES = (-3, 2)


class Steering(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self.across, self.up = Chooser("parameter across"), Chooser("parameter up")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("σ")
        self.slider.setToolTip(tooltip("Drag to send a fixed walk of this σ on from here."))
        self.slider.setRange(*(NOTCHES_PER_DECADE * decade for decade in DECADES))
        self.reading = plain_label()
        self.reading.setMinimumWidth(self.fontMetrics().horizontalAdvance("0.00888"))
        self._scale = 1.0

        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        for words, widget in (("Across", self.across), ("Up", self.up), ("  Drag σ", self.slider)):
            row.addWidget(plain_label(words))
            row.addWidget(widget, stretch=widget is self.slider)
        row.addWidget(self.reading)
        self.across.chosen.connect(lambda name: bench.attend(parameter=name))
        self.up.chosen.connect(lambda name: bench.attend(partner=name))
        self.slider.valueChanged.connect(self._slide)

    def draw(self, frame: Frame) -> None:
        run, focus = frame.runs[frame.focus.run], frame.focus
        self.across.offer(run.names, focus.parameter)
        self.up.offer([n for n in run.names[: run.free] if n != focus.parameter], focus.partner)
        self.slider.setEnabled(bool(run.snapshot and run.snapshot.status.steps))
        scale = run.snapshot.efficiency.scale if run.snapshot else math.nan
        if scale > 0 and not (self.slider.isSliderDown() or self._bench.is_steering):
            self._show(scale)
            with QSignalBlocker(self.slider):
                self.slider.setValue(round(NOTCHES_PER_DECADE * math.log10(scale)))

    def start_at(self, x: float, y: float) -> None:
        focus = self._bench.frame.focus
        self._bench.steer(self._scale, {focus.parameter: x, focus.partner: y})

    def _slide(self, notch: int) -> None:
        self._show(10 ** (notch / NOTCHES_PER_DECADE))
        self._bench.steer(self._scale, {})

    def _show(self, scale: float) -> None:
        self._scale = scale
        self.reading.setText(figure(scale))
