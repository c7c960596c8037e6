"""Calls the user's function, and turns each outcome into a log density, NaN or an error."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from core.arrays import Floats
from core.errors import DensityError, InputError, users_traceback
from core.targets.elements import element_names
from core.targets.gradient import RENAME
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
        self._of_rows = target.bound_as_written() if target.vectorize else None
        self._log_prior = target.prior.log_pdf if target.prior else None
        self._target, self._dim, self._derived = target, target.dim, derived
        self._shapes: list[Any] = []  # of the derived values, if they came in the columns' order
        self._function = self._within_priors(target.bound_function())

    def evaluate(
        self, value: Floats, function: Callable[[Floats], Any] | None = None
    ) -> tuple[float, Derived]:
        if self.failure:
            raise self.failure
        try:
            result = (function or self._function)(value.copy())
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

    def rows_with_gradients(self, points: Floats) -> tuple[Floats, list[Derived]]:
        """Rows of the log density and then its gradient."""
        found, derived = np.zeros((len(points), 1 + self._dim)), []
        function = self._writing_gradient(gradient := np.zeros(self._dim))
        for row, point in zip(found, points, strict=True):
            row[0], numbers = self.evaluate(point, function)
            row[1:] = gradient
            derived.append(numbers)
        return found, derived

    def _writing_gradient(self, out: Floats) -> Callable[[Floats], Any]:
        """The function, which on the way writes its gradient and the priors' to `out`."""
        both, prior = self._target.bound_with_gradient(), self._target.prior or None

        def function(x: Floats) -> Any:
            result, out[:] = both(x.copy() if prior else x)
            if prior:
                prior.add_gradient(x, out)
            return result

        return self._within_priors(function)

    def _within_priors(self, function: Callable[[Floats], Any]) -> Callable[[Floats], Any]:
        """An angle has no bounds, so it can leave its prior's support."""
        if (prior := self._log_prior) and self._target.parameters.periodic.any():
            return lambda x: function(x) if prior(x) > -math.inf else -math.inf
        return function

    def has_derived(self, derived: list[Derived]) -> bool:
        return bool(self._derived) or any(derived)

    def reader(self, buffer: Floats, gradient: Floats | None = None) -> Callable[[], float]:
        """The density at the start of `buffer`, as a callback. It may also fill `gradient`."""
        return self.callback(self._log_densities(buffer, gradient))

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

    def _log_densities(self, buffer: Floats, gradient: Floats | None) -> Iterator[float]:
        function = self._function if gradient is None else self._writing_gradient(gradient)
        value, infinity = buffer[: self._dim], math.inf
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
        gradient, is_ours = self._target.gradient, type(error) in (DensityError, InputError)
        if is_ours and self._target.model_file and gradient not in (False, "jax"):
            raise DensityError(f"{error}. {RENAME}") from None
        if isinstance(error, KeyboardInterrupt) or (is_ours and (gradient or self._of_rows)):
            raise error
        is_arithmetic = _is_arithmetic(error)
        if is_arithmetic and self.arithmetic_error:
            return math.nan
        how = ", given as one row since vectorize=True" * bool(self._of_rows)
        what = "log_density" + " or its gradient" * callable(gradient)
        message = f"{what} failed at {self.describe(value)}{how}:\n{users_traceback(error)}"
        if not is_arithmetic:
            message += f"\n{RENAME}" * bool(self._target.model_file and callable(gradient))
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
