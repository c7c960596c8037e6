"""Calls the user's function, and turns each outcome into a log density, NaN or an error."""

import math
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from core.arrays import Floats
from core.errors import DensityError, users_traceback
from core.targets.elements import element_names
from core.targets.target import Target
from core.targets.vectorised import split_derived, split_result

Derived = dict[str, float | Floats]

# ValueErrors with these words come from arithmetic in the tails, not from a mistake in the code.
_ARITHMETIC_WORDS = (
    "math domain",
    "expected a positive input",
    "expected a nonnegative input",
    "expected a number",
    "infs or nans",
    "must be finite",
    "positive definite",
    "positive semidefinite",
    "float nan to integer",
)


# In one call of a vectorised density, whose own arrays may be so many times the size of its data.
MAX_ROWS = 512


def _is_arithmetic(error: BaseException) -> bool:
    return isinstance(error, ArithmeticError | np.linalg.LinAlgError) or (
        isinstance(error, ValueError)
        and any(words in str(error).lower() for words in _ARITHMETIC_WORDS)
    )


def by_column(derived: Derived) -> dict[str, float]:
    return {
        column: float(number)
        for name, value in derived.items()
        for column, number in zip(
            element_names(name, np.shape(value)), np.ravel(value), strict=True
        )
    }


class Abandoned(Exception):
    """The run was stopped while a task was running."""


class Guard:
    def __init__(self, target: Target, derived: list[str]) -> None:
        self.failure: BaseException | None = None  # once set, the function is not called
        self.arithmetic_error: str | None = None  # the traceback of the first
        self.describe = target.parameters.describe
        self._function = target.bound_function()
        self._of_rows = target.bound_as_written() if target.vectorize else None
        self._log_prior = target.prior.log_pdf if target.prior else None
        self._dim, self._derived = target.dim, derived
        self._shapes: list[Any] = []  # of the derived values, if they came in the columns' order
        # An angle has no bounds, so it can leave its prior's support.
        if target.prior and target.parameters.periodic.any():
            function, prior = self._function, target.prior.log_pdf
            self._function = lambda x: function(x) if prior(x) > -math.inf else -math.inf

    def evaluate(self, value: Floats) -> tuple[float, Derived]:
        if self.failure:
            raise self.failure
        try:
            result = self._function(value.copy())
        except BaseException as error:
            return self._classify(error, value), {}
        return self._read(result, value)

    def evaluate_rows(self, points: Floats) -> tuple[Floats, list[Derived]]:
        if self._of_rows and len(points) > MAX_ROWS:
            (one, first), (other, rest) = map(self.evaluate_rows, np.array_split(points, 2))
            return np.append(one, other), first + rest
        if self._of_rows and len(points) and (found := self._together(points)):
            return found
        results = [self.evaluate(point) for point in points]
        return np.array([value for value, _ in results]), [derived for _, derived in results]

    def _together(self, points: Floats) -> tuple[Floats, list[Derived]] | None:
        """None if a point needs a call to itself, to be named in an error or rejected alone."""
        assert self._of_rows
        if self.failure:
            raise self.failure
        log_priors = np.array([*map(self._log_prior, points)]) if self._log_prior else np.zeros(1)
        if log_priors.min() == -math.inf:
            return None
        try:
            result = self._of_rows(points.copy())
        except Exception as error:
            if not _is_arithmetic(error):
                for point in points:
                    self.evaluate(point)
                message = f"with vectorize=True, log_density failed on {len(points)} rows, though"
                raise DensityError(f"{message} on none alone:\n{users_traceback(error)}") from error
            return None
        values, derived = split_result(result, len(points))
        if not (derived or np.any(values == math.inf)):
            return values + log_priors, [{}] * len(points)
        rows = [
            self._read((value, {name: array[row] for name, array in derived.items()}), points[row])
            for row, value in enumerate(values.tolist())
        ]
        return np.array([value for value, _ in rows]), [numbers for _, numbers in rows]

    def has_derived(self, derived: list[Derived]) -> bool:
        return bool(self._derived) or any(derived)

    def reader(self, buffer: Floats) -> Callable[[], float]:
        """The density at the start of `buffer`, as a callback."""
        return self.callback(self._log_densities(buffer))

    def callback(self, values: Iterator[float]) -> Callable[[], float]:
        """A function that gives the next of these values, or +inf, and never raises.

        If it raised, its C caller would read an undefined result. A signal's exception is raised
        as Python resumes: before a function enters its `try`, but inside a generator's.
        """

        def guarded() -> Iterator[float]:
            try:
                yield math.nan
                yield from values
            except GeneratorExit:
                return
            except BaseException as error:
                self.failure = self.failure or error
            while True:
                yield math.inf

        next(results := guarded())
        return results.__next__

    def _log_densities(self, buffer: Floats) -> Iterator[float]:
        function, value, infinity = self._function, buffer[: self._dim], math.inf
        copy, is_simple = value.copy, not (self._log_prior or self._derived)
        while not self.failure:
            try:
                result = function(copy())
            except BaseException as error:
                result = self._classify(error, value)
            if not (is_simple and isinstance(result, float) and result != infinity):
                result, derived = self._read(result, value)
                if result > -infinity:
                    buffer[self._dim : -1] = self.in_order(derived, value)
            yield result

    def in_order(self, derived: Derived, value: Floats) -> list[float] | Floats:
        if list(derived) == self._derived and all(type(v) is float for v in derived.values()):
            return [*derived.values()]  # type: ignore[list-item]
        shapes = [(name, np.shape(each)) for name, each in derived.items()]
        if shapes and shapes == self._shapes:
            return np.concatenate([np.ravel(each) for each in derived.values()])
        columns = by_column(derived)
        if columns.keys() != set(self._derived):
            raise DensityError(
                f"log_density must return the same derived names and shapes everywhere, but gave "
                f"{self._derived!r:.200} at first and {list(columns)!r:.200} at "
                f"{self.describe(value)}"
            )
        self._shapes = shapes if list(columns) == self._derived else []
        return [columns[name] for name in self._derived]

    def _classify(self, error: BaseException, value: Floats) -> float:
        if isinstance(error, KeyboardInterrupt) or (self._of_rows and type(error) is DensityError):
            raise error
        is_arithmetic = _is_arithmetic(error)
        if is_arithmetic and self.arithmetic_error:
            return math.nan
        how = ", given as one row since vectorize=True" * bool(self._of_rows)
        message = f"log_density failed at {self.describe(value)}{how}:\n{users_traceback(error)}"
        if not is_arithmetic:
            raise DensityError(message) from error
        self.arithmetic_error = message
        return math.nan

    def _read(self, result: Any, value: Floats) -> tuple[float, Derived]:
        result, derived = split_derived(result)
        log_density = self._number(result, "log_density must return", value)
        if self._log_prior and log_density > -math.inf:
            log_density += self._log_prior(value)
        if log_density == math.inf:
            raise DensityError(
                f"log_density is +inf at {self.describe(value)}: no density can be that high"
            )
        if not log_density > -math.inf:
            return log_density, {}
        return log_density, {
            str(name): given if type(given) is float else self._numbers(given, name, value)
            for name, given in derived.items()
        }

    def _numbers(self, given: Any, name: Any, value: Floats) -> float | Floats:
        with suppress(Exception):  # another library's object may raise any error
            if (array := np.asanyarray(given)).size > 1 and array.dtype.kind in "fiub":
                return np.array(np.ma.filled(array.astype(float, copy=False), np.nan))
        return self._number(given, f"the derived value {name!r} must be an array or", value)

    def _number(self, given: Any, demand: str, value: Floats) -> float:
        if isinstance(given, float):
            return float(given)
        if isinstance(given, complex):  # Python's power of a negative number
            return math.nan
        try:
            array = np.asanyarray(given)
            if array.size == 1 and array.dtype.kind in "fiub":
                return math.nan if np.ma.is_masked(array) else float(array.item())
            what = f"an array of shape {array.shape}" if array.size > 1 else f"{given!r:.80}"
        except Exception:
            what = f"{given!r:.80}"
        raise DensityError(f"{demand} one number, but gave {what} at {self.describe(value)}")


_warnings_by_thread: dict[int, dict[str, str]] = {}
_warnings_lock = threading.Lock()
_original_showwarning: list[Any] = [None]


def _route_warning(message: Any, category: type, filename: str, line: int, *rest: Any) -> None:
    collection = _warnings_by_thread.get(threading.get_ident())
    if collection is None:
        _original_showwarning[0](message, category, filename, line, *rest)
    else:
        collection.setdefault(f"{category.__name__} at {Path(filename).name}:{line}", str(message))


@contextmanager
def collected_warnings() -> Iterator[dict[str, str]]:
    """Yields the first message of each kind, by where it arose. NumPy's own are switched off."""
    with _warnings_lock:
        outer = _warnings_by_thread.get(thread := threading.get_ident())  # a density may sample too
        collection = _warnings_by_thread[thread] = {}
        if warnings.showwarning is not _route_warning:
            _original_showwarning[0], warnings.showwarning = warnings.showwarning, _route_warning  # type: ignore[assignment]
    try:
        with np.errstate(all="ignore"):
            yield collection
    finally:
        with _warnings_lock:
            del _warnings_by_thread[thread]
            if outer is not None:
                _warnings_by_thread[thread] = outer
            if not _warnings_by_thread and warnings.showwarning is _route_warning:
                warnings.showwarning = _original_showwarning[0]
