"""Labels and tooltips that show text literally. By default Qt guesses whether it is HTML."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QLabel


def plain_label(text: str = "", wrap: bool = False) -> QLabel:
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    return label


def heading(text: str = "") -> QLabel:
    label = plain_label(text)
    font = label.font()
    font.setBold(True)
    label.setFont(font)
    return label


def muted_label(text: str = "") -> QLabel:
    label = plain_label(text, wrap=True)
    label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return label


def tooltip(text: str) -> str:
    """Escaped, and marked as rich text so that Qt wraps it."""
    return f"<qt>{escape(text)}</qt>"


def elided(name: str, max_length: int = 22) -> str:
    """Cut out the middle and keep both ends, since long names often differ only in an index."""
    name = " ".join(name.split())
    tail = min(max(max_length // 3, 5), max_length // 2 + 1)
    return name if len(name) <= max_length else f"{name[: max_length - tail - 1]}…{name[-tail:]}"
