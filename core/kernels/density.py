"""A target made callable from the compiled loop, by the quickest way that it allows."""

import ctypes
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from core.arrays import Floats, Ints, Words
from core.kernels.leapfrog import GradientCallbacks
from core.kernels.moves.custom import CustomStep
from core.kernels.moves.move import Callbacks
from core.kernels.native import (
    differentiate_natively,
    evaluate_natively,
    give_up_on,
    gradient_address,
    native_function,
)
from core.targets.guard import Derived, Guard
from core.targets.target import Target
from core.targets.vectorised import check_rows_are_independent

_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_double)


class Density:
    """For one thread at a time. `guard` holds what the user's code did besides its values."""

    def __init__(self, target: Target, derived: list[str], proposal: Any = None) -> None:
        self.guard = Guard(target, derived)
        self._native = native_function(target)
        self._constants = target.args[0] if target.family else np.empty(0)
        self._target, self._dim, self._proposal = target, target.dim, proposal

    @property
    def is_native(self) -> bool:
        """Whether the loop runs with no Python in it."""
        return self._native is not None and self._proposal is None

    @property
    def has_proposal(self) -> bool:
        return self._proposal is not None

    @property
    def takes_batches(self) -> bool:
        return self._target.vectorize and not self.has_proposal

    @contextmanager
    def callbacks(
        self, buffer: Floats, proposal_generator: Words
    ) -> Iterator[tuple[Callbacks, GradientCallbacks]]:
        custom = CustomStep(self._proposal, self.guard, buffer[: self._dim], proposal_generator)
        # These objects own the code at the addresses, so they must outlive the loop.
        density = _CALLBACK(self.guard.reader(buffer))
        proposal = _CALLBACK(self.guard.callback(iter(custom.propose, None)))
        address = self._native.address if self._native else _address(density)
        gradient = np.zeros(self._dim)
        both = _CALLBACK(self.guard.reader(buffer, gradient))
        of_gradient = GradientCallbacks(_address(both), 0, gradient)
        if self._native and self._target.gradient:
            of_gradient = GradientCallbacks(address, gradient_address(self._target), gradient)
        callbacks = address, _address(proposal), buffer, self._constants, not self.is_native
        yield Callbacks(*callbacks), of_gradient
        custom.save_generator()

    def explain_failure(self) -> None:
        """Raise the cause. Compiled code cannot tell it, so a second try goes through Python."""
        if self.guard.failure:
            raise self.guard.failure
        give_up_on(self._target)
        self._native = None

    def evaluate(self, values: Floats) -> tuple[Floats, list[Derived]]:
        """The log density at each row, and its derived numbers. NaN is left as it is."""
        if self._native:
            log_densities = np.empty(len(values))
            evaluate_natively(self._native.address, values.copy(), self._constants, log_densities)
            if not np.any(log_densities == math.inf):
                return log_densities, [{}] * len(values)
        return self.guard.evaluate_rows(values)

    def evaluate_with_gradients(self, values: Floats) -> tuple[Floats, list[Derived]]:
        """Rows of the log density and then its gradient."""
        if not self._native:
            return self.guard.rows_with_gradients(values)
        (log_densities, derived), gradients = self.evaluate(values), np.empty(values.shape)
        address = gradient_address(self._target)
        differentiate_natively(address, values.copy(), self._constants, gradients)
        return np.column_stack([log_densities, gradients]), derived

    def completed(self, values: Floats) -> Floats:
        """Rows of a point, its derived numbers and its log density, from such rows with points."""
        points, values = values[:, : self._dim], values.copy()
        values[:, -1], derived = self.evaluate(points)
        for row in (
            np.flatnonzero(values[:, -1] > -np.inf) if self.guard.has_derived(derived) else []
        ):
            values[row, self._dim : -1] = self.guard.in_order(derived[row], points[row])
        return values

    def fill_in(self, values: Floats, awaited: Ints, queued: Ints) -> None:
        rows = np.concatenate([awaited, queued])
        values[rows] = self.completed(values[rows])

    def check_vectorised(self, points: Floats) -> int:
        return check_rows_are_independent(lambda rows: self.evaluate(rows)[0], points)


def _address(callback: Any) -> int:
    return ctypes.cast(callback, ctypes.c_void_p).value or 0
