"""Where a window opens."""

from PySide6.QtCore import QMargins, QRect, QSize

SIZE = QSize(1440, 860)
# Room for the title bar and borders, whose size is not known until the window is shown.
FRAME = QMargins(8, 44, 8, 8)


def first_geometry(available: QRect) -> QRect:
    """The window's inside: in the middle of the screen, with its frame on the screen too."""
    room = available.marginsRemoved(FRAME)
    geometry = QRect(room.topLeft(), SIZE.boundedTo(room.size()))
    geometry.moveCenter(room.center())
    return geometry
