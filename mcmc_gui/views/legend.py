"""What a plot's colours and lines stand for."""

from html import escape
from typing import NamedTuple

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QPen
from PySide6.QtWidgets import QLabel, QSizePolicy

from mcmc_gui import theme
from mcmc_gui.child.messages import Frame
from mcmc_gui.text import shortened

SOLID, DASHED, DOTTED, AREA = "━━", "╍╍", "┉┉", "■"
STYLES = {SOLID: Qt.PenStyle.SolidLine, DASHED: Qt.PenStyle.DashLine, DOTTED: Qt.PenStyle.DotLine}


class Key(NamedTuple):
    colour: str
    mark: str
    text: str

    @property
    def pen(self) -> QPen:
        return pg.mkPen(self.colour, style=STYLES[self.mark])


def run_keys(frame: Frame) -> dict[str, Key]:
    """Runs of one method share its colour, and are told apart by their lines."""
    keys: dict[str, Key] = {}
    for label, run in frame.runs.items():
        repeats = sum(frame.runs[earlier].method == run.method for earlier in keys)
        keys[label] = Key(theme.colour_of(run.method), list(STYLES)[repeats % len(STYLES)], label)
    return keys


class Legend(QLabel):
    """Outside the plot, where it hides no data."""

    def __init__(self) -> None:
        super().__init__()
        self.keys: list[Key] = []
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setWordWrap(True)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def show_keys(self, keys: list[Key]) -> None:
        if keys != self.keys:
            self.keys = keys
            self.setText(" &nbsp;".join(map(_entry, keys)))


def _entry(key: Key) -> str:
    text = escape(shortened(key.text, 32)).replace(" ", "&nbsp;")
    return f'<nobr><span style="color:{key.colour}">{key.mark}</span>&nbsp;{text}</nobr>'
