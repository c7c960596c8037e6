"""The window's colours and type."""

from PySide6.QtGui import QColor, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

import core

PAPER = "#ffffff"
PANEL = "#f3f4f6"
INK = "#1f2430"
MUTED = "#5f6775"
RULE = "#c9ced6"
SHADE = "#e9ebef"
BAND = "#e2f2e4"
BAND_KEY = "#a9d8b0"
TRUTH = "#dfe3ea"
GOOD = "#1b7a3d"
BAD = "#b3261e"
BAD_PAPER = "#fdecea"

STYLE_SHEET = f"""
QLabel#heading {{ font-weight: bold; }}
QLabel#aside {{ color: {MUTED}; }}
QLabel#problem {{ color: {BAD}; background: {BAD_PAPER}; padding: 6px 10px; }}
"""


def apply(app: QApplication) -> None:
    """One light look on every system, since the plots' colours are chosen for white."""
    app.setStyle("Fusion")
    palette = QPalette(QColor(PANEL), QColor(PANEL))
    palette.setColor(QPalette.ColorRole.AlternateBase, QColor(PANEL))
    palette.setColor(QPalette.ColorRole.PlaceholderText, QColor("#8a919e"))
    app.setPalette(palette)
    app.setStyleSheet(STYLE_SHEET)


def colour_of(method: str) -> str:
    """A file from another version may name a method that this one lacks."""
    return core.COLOURS.get(method, MUTED)


def swatch(colour: str) -> QIcon:
    square = QPixmap(10, 10)
    square.fill(QColor(colour))
    return QIcon(square)
