"""Whatever users pass for a target, as a `Target`."""

import inspect
import os
from typing import Any

from core.errors import InputError
from core.targets.model_file import load_model
from core.targets.target import Target, target

TARGET_WORDS = set(inspect.signature(Target).parameters) - {"log_density", "start"}


def split_target_words(words: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords that belong to `Target`, and the rest."""
    own = {word: value for word, value in words.items() if word in TARGET_WORDS}
    return own, {word: value for word, value in words.items() if word not in TARGET_WORDS}


def as_target(given: Any, start: Any = None, **words: Any) -> Target:
    """From a target, a function, a built-in's name or the path of a model file."""
    if isinstance(given, str) and not given.lower().endswith(".py") and words.keys() <= {"dim"}:
        return target(given, **words)
    if not isinstance(given, Target | str | os.PathLike):
        return Target(given, start=start, **words)
    if words:
        raise InputError(f"{', '.join(words)} can go only with a function: this target has its own")
    return given if isinstance(given, Target) else load_model(given)
