"""In an export a parameter keeps its name, and our own columns make way."""

import re
from collections.abc import Container


def free_name(name: str, taken: Container[str]) -> str:
    """`name`, with as many underscores after it as it takes to differ from all in `taken`."""
    while name in taken:
        name += "_"
    return name


def single_words(names: list[str]) -> list[str]:
    """Distinct names for GetDist and Cobaya, which split at spaces and give `*?#` a meaning."""
    words: list[str] = []
    taken = set(names)
    for name in names:
        word = re.sub(r"[\s*?#]", "_", name)
        words.append(name if word == name else free_name(word, taken))
        taken.add(words[-1])
    return words
