"""What a plot's colours and lines stand for."""

from html import escape
from typing import NamedTuple

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QPen
from PySide6.QtWidgets import QLabel, QSizePolicy

import core
from mcmc_gui import theme
from mcmc_gui.text import elided
from mcmc_gui.worker.replies import Frame

SOLID, DASHED, DOTTED, AREA = "━━", "╍╍", "┉┉", "■"
STYLES = {SOLID: Qt.PenStyle.SolidLine, DASHED: Qt.PenStyle.DashLine, DOTTED: Qt.PenStyle.DotLine}


class LegendEntry(NamedTuple):
    colour: str
    mark: str
    text: str

    @property
    def pen(self) -> QPen:
        return pg.mkPen(self.colour, style=STYLES[self.mark])


def divergence_entry() -> LegendEntry:
    return LegendEntry(theme.scheme.text, "✕", "divergence")


def rate_entry(law: core.ScalingLaw) -> LegendEntry:
    """The dashed line at a proposal's best acceptance rate."""
    if not law.uses_gradient:
        return LegendEntry(theme.scheme.text, DASHED, str(law.rate))
    return LegendEntry(theme.colour_of(law.name), DASHED, str(law.rate))


def run_entries(frame: Frame) -> dict[str, LegendEntry]:
    """The first run of a method or a proposal has its colour. Others take spares, then dashes."""
    entries: dict[str, LegendEntry] = {}
    spares = 0
    for label, run in frame.runs.items():
        colour, mark = (
            theme.colour_of(run.proposal if run.proposal in core.COLOURS else run.method),
            SOLID,
        )
        while any(entry[:2] == (colour, mark) for entry in entries.values()):
            colour = theme.spare(spares)
            mark = list(STYLES)[spares // len(theme.SPARE) % len(STYLES)]
            spares += 1
            if spares > len(theme.SPARE) * len(STYLES):  # all are taken
                break
        entries[label] = LegendEntry(colour, mark, label)
    return entries


class Legend(QLabel):
    """Outside the plot, where it hides no data."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[LegendEntry] = []
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setWordWrap(True)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def set_entries(self, entries: list[LegendEntry]) -> None:
        if entries != self.entries:
            self.entries = entries
            self.setText(" &nbsp;".join(map(_html, entries)))


def _html(entry: LegendEntry) -> str:
    text = escape(elided(entry.text, 32)).replace(" ", "&nbsp;")
    return f'<nobr><span style="color:{entry.colour}">{entry.mark}</span>&nbsp;{text}</nobr>'
