"""The names that the window offers for the files that it writes."""

import re

MAX_LENGTH = 60


def suggested_name(title: str, what: str = "") -> str:
    """With no suffix, and safe on every system: "line.py" and "corner" give "line-corner"."""
    stem = re.sub(r"\.[A-Za-z]\w{0,4}(\.gz)?( and \d+ more)?$", "", title).replace("d = ", "d")
    words = re.findall(r"\w+", f"{stem[:MAX_LENGTH] or 'results'} {what}")
    return "-".join(words) or "results"
