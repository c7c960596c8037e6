"""In an export a parameter keeps its name, and our own columns make way."""

from collections.abc import Container


def free_name(name: str, taken: Container[str]) -> str:
    """`name`, with as many underscores after it as it takes to differ from all in `taken`."""
    while name in taken:
        name += "_"
    return name
