"""The errors that users meet, and the checks of single values that raise them."""

import difflib
import importlib
import math
import traceback
from collections.abc import Collection
from numbers import Integral, Real
from pathlib import Path
from types import ModuleType
from typing import Any


class InputError(ValueError):
    """Something given cannot be used. One line says what it was and what is expected."""


class FileError(InputError):
    """A file cannot be read or written. The message names the file and the cause.

    If that ended a run, `run` holds what was drawn.
    """

    run: Any = None


class DensityError(RuntimeError):
    """The log density failed. The message has the point and the user's own traceback.

    `run` holds what was drawn before the failure, and in a comparison `session` holds all runs.
    """

    run: Any = None
    session: Any = None


def whole_number(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    """Check a count. A float such as 1e6 is welcome if it is whole."""
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not is_whole or not least <= value <= most:
        span = f"of at least {least}" if most == math.inf else f"from {least} to {int(most):,}"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}")
    return int(value)


def number_between(name: str, value: Any, low: float = 0, high: float = math.inf) -> float:
    """Check a number that lies strictly between `low` and `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        span = f"above {low:g}" if high == math.inf else f"between {low:g} and {high:g}"
        raise InputError(f"{name} must be a finite number {span}, not {value!r}")
    return float(value)


def one_of(kind: str, value: Any, choices: Collection[str]) -> str:
    """Check a name, and suggest the nearest when it is unknown."""
    if isinstance(value, str) and value in choices:
        return value
    near = difflib.get_close_matches(str(value), list(choices), n=1)
    hint = f" (did you mean {near[0]!r}?)" if near else ""
    listed = ", ".join(list(choices)[:20]) + (", ..." if len(choices) > 20 else "")
    raise InputError(f"unknown {kind} {value!r}{hint}: choose from {listed or 'none'}")


def library(name: str, user: str = "") -> ModuleType:
    """An optional one, which `user` or else the bridge of its name needs."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise InputError(
            f"{user or f'from_{name}'} needs {name}, which cannot be imported ({error}): "
            f"pip install 'mcmc-tuner[{name}]'"
        ) from None


_PACKAGE = Path(__file__).parent


def users_traceback(error: BaseException) -> str:
    frames = error.__traceback__
    while frames and Path(frames.tb_frame.f_code.co_filename).is_relative_to(_PACKAGE):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()
