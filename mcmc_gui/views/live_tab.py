"""Every run side by side: a trace for each, above the plots that they share."""

from html import escape

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette, QPen
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QLabel, QVBoxLayout, QWidget

import core
from mcmc_gui import theme
from mcmc_gui.child.messages import Frame
from mcmc_gui.views.histogram import Histogram
from mcmc_gui.views.memory import Autocorrelation, AutocorrelationTime
from mcmc_gui.views.plot import Plot
from mcmc_gui.views.trace import Trace
from mcmc_gui.views.tuning import GOOD_RATES, Acceptance, Jump, Scale

SHARED_PLOTS = [Acceptance, Scale, Jump, Histogram, Autocorrelation, AutocorrelationTime]
COLUMNS = 3

# Runs of one method share its colour, and are told apart by these.
LINES = [(Qt.PenStyle.SolidLine, "━━"), (Qt.PenStyle.DashLine, "╍╍"), (Qt.PenStyle.DotLine, "┉┉")]
FIXED_KEYS = [
    (theme.RULE, "■", "warm-up"),
    (theme.BAND_KEY, "■", "{:.2f}–{:.2f}".format(*GOOD_RATES)),
    (theme.INK, "╌╌", str(core.TARGET_RATE)),
    (theme.INK, "──", "true density"),
]


class LiveTab(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.traces: dict[str, Trace] = {}
        self.plots: dict[type[Plot], Plot] = {kind: kind() for kind in SHARED_PLOTS}
        self.legend = QLabel()
        self.legend.setTextFormat(Qt.TextFormat.RichText)
        self.legend.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.legend.setWordWrap(True)
        self._subject: object = None

        self._trace_row = QHBoxLayout()
        grid = QGridLayout()
        for index, plot in enumerate(self.plots.values()):
            grid.addWidget(plot, *divmod(index, COLUMNS))
        column = QVBoxLayout(self)
        column.setContentsMargins(6, 6, 6, 2)
        column.addWidget(self.legend)
        column.addLayout(self._trace_row, stretch=1)
        column.addLayout(grid, stretch=len(SHARED_PLOTS) // COLUMNS)

    def draw(self, frame: Frame) -> None:
        methods = {label: shot.method for label, shot in frame.snapshots.items()}
        if list(methods.items()) != self._subject:
            self._subject = list(methods.items())
            self._lay_out(methods)
        for plot in (*self.traces.values(), *self.plots.values()):
            plot.draw(frame.snapshots)

    def _lay_out(self, methods: dict[str, str]) -> None:
        pens: dict[str, QPen] = {}
        keys = []
        for label, method in methods.items():
            repeats = sum(methods[earlier] == method for earlier in pens)
            style, mark = LINES[repeats % len(LINES)]
            pens[label] = pg.mkPen(theme.colour_of(method), style=style)
            keys.append((theme.colour_of(method), mark, label))
        self.legend.setText(" &nbsp; ".join(_key(*key) for key in keys + FIXED_KEYS))

        for trace in self.traces.values():
            self._trace_row.removeWidget(trace)
            trace.hide()
            trace.deleteLater()
        self.traces = {label: Trace(label) for label in methods}
        for label, trace in self.traces.items():
            trace.reset({label: pg.mkPen(pens[label].color())})
            self._trace_row.addWidget(trace, stretch=1)
        for plot in self.plots.values():
            plot.reset(pens)


def _key(colour: str, mark: str, text: str) -> str:
    return f'<nobr><span style="color:{colour}">{mark}</span> {escape(text)}</nobr>'
