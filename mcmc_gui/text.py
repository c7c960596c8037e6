"""Text that stays text. Qt reads a string as markup whenever it looks like some."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel


def plain_label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """`role` picks a rule of the theme's style sheet."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setObjectName(role)
    label.setWordWrap(wrap)
    return label


def tooltip(text: str) -> str:
    """Escaped, and marked as rich text so that Qt wraps it."""
    return f"<qt>{escape(text)}</qt>"
