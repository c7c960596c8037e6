"""The window's colours, light and dark."""

from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

import core


@dataclass(frozen=True)
class Look:
    paper: str  # under plots and tables
    panel: str
    ink: str
    muted: str
    rule: str
    shade: str  # warm-up
    truth: str  # a true density
    band: str  # good acceptance rates
    good: str
    bad: str
    bad_paper: str
    note_paper: str
    brightness: int  # of the methods' colours, in percent


LOOKS = {
    "light": Look(
        paper="#ffffff",
        panel="#f3f4f6",
        ink="#1f2430",
        muted="#59616f",
        rule="#b9c0cb",
        shade="#e6e8ed",
        truth="#dfe3ea",
        band="#dcefdf",
        good="#1b7a3d",
        bad="#b3261e",
        bad_paper="#fdecea",
        note_paper="#e0ecfa",
        brightness=100,
    ),
    "dark": Look(
        paper="#17191e",
        panel="#2a2e36",
        ink="#e6e8ec",
        muted="#a3aab7",
        rule="#5a6270",
        shade="#30343d",
        truth="#333944",
        band="#25452f",
        good="#6fd392",
        bad="#ff948a",
        bad_paper="#452220",
        note_paper="#1d3147",
        brightness=130,
    ),
}
CHOICES = ("system", *LOOKS)
# Okabe and Ito's palette, which colour-blind people can tell apart.
SERIES = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")

look = LOOKS["light"]
_applied: Look | None = None


def apply(choice: str) -> None:
    """Dress the whole application."""
    global look, _applied
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    look = LOOKS.get(choice, LOOKS["dark" if is_dark else "light"])
    if look is _applied:
        return
    if _applied is None:
        app.setStyle("Fusion")
    _applied = look
    app.setPalette(_palette())


def colour_of(method: str) -> str:
    """Chains from a file have no method, and a file may name one that this version lacks."""
    return _lit(core.COLOURS.get(method, SERIES[4]))


def series(index: int) -> str:
    return _lit(SERIES[index % len(SERIES)])


def faded(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def swatch(colour: str) -> QIcon:
    square = QPixmap(10, 10)
    square.fill(QColor(colour))
    return QIcon(square)


def _lit(colour: str) -> str:
    base = QColor(colour)
    return (base.lighter(look.brightness) if base.value() < 200 else base).name()


def _palette() -> QPalette:
    """Labels take their colours from its roles, so a change of theme reaches them unaided."""
    role = QPalette.ColorRole
    palette = QPalette(QColor(look.panel), QColor(look.panel))
    colours: list[tuple[Any, ...]] = [
        (look.ink, role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        (look.paper, role.Base, role.ToolTipBase),
        (look.panel, role.AlternateBase),
        (look.muted, role.PlaceholderText),
        (SERIES[0], role.Highlight, role.Accent),
        (LOOKS["light"].paper, role.HighlightedText),
    ]
    for colour, *roles in colours:
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded(look.ink, 0.35))
    return palette
