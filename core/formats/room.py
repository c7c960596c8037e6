"""Whether a file's numbers fit in memory, asked before they are read."""

import psutil


class NoRoomError(ValueError):
    """Whoever catches it adds the file's name."""


def check_room(numbers: float, copies: int = 2) -> None:
    """Refuse before the work begins, since the system would swap, or kill us, without a word."""
    needed, free = 8 * numbers * copies, psutil.virtual_memory().available
    if needed > free:
        raise NoRoomError(
            f"it needs about {needed / 1e9:,.1f} GB of memory and {free / 1e9:,.1f} GB are free: "
            "thin it, or keep fewer parameters"
        )
