"""A PyMC model's log joint density and its gradient, by the model's own variables."""

import math
import threading
from collections.abc import Callable
from typing import Any

import joblib
import numpy as np

from core.arrays import Floats
from core.bridges.program import Outline, Support, derived_keys, program_target
from core.errors import InputError, library
from core.targets.autodiff import unpacker
from core.targets.start import checked_start
from core.targets.target import Target

# PyTensor's settings belong to the whole process.
_compiling = threading.RLock()


def from_pymc(model: Any) -> Target:
    """The posterior of a `pymc.Model`, with its names, shapes, dims, coords and deterministics."""
    pymc = library("pymc")
    from core.bridges.pymc_graph import outline_of
    from core.bridges.pymc_variables import is_made_of

    if not isinstance(model, pymc.Model):
        raise InputError(f"model must be a pymc.Model, not {model!r:.60}")
    with _compiling:
        outline, initial = outline_of(model)
    density = _Density(model, outline)
    target = program_target(density, outline, model.name or "pymc", gradient=density.build())
    try:
        density(initial)  # compiles it, which a run's `max_time` should not pay for
    except Exception as error:
        raise InputError(f"the model fails at its initial point: {error!s:.500}") from error
    # Random starts serve as well, unless the user knew better or much within the bounds is void.
    has_initval = any(each is not None for each in model.rvs_to_initial_values.values())
    has_integers = any(each.support is Support.INTEGERS for each in outline.variables)
    has_correlations = any(is_made_of(model, rv, ("_LKJCorr", "LKJCorr")) for rv in model.free_RVs)
    if has_initval or has_integers or has_correlations:
        target.start = checked_start(initial, target.parameters)
    return target


class _Density:
    """It reads the model's data at each call. A worker is sent the model, and compiles it."""

    def __init__(self, model: Any, outline: Outline) -> None:
        self._model, self._outline, self._digest = model, outline, ""
        self._function: Callable[[Floats], Floats] | None = None
        self._is_compiled = False
        self._lock = threading.Lock()  # a PyTensor function stores its arguments

    def contents(self) -> str:
        from core.bridges.pymc_graph import contents_of

        return str(joblib.hash(list(map(_plain, contents_of(self._model)))))

    def refresh(self) -> None:
        from core.bridges.pymc_graph import outline_of

        if self._function and self.contents() != self._digest:
            with _compiling:
                self._outline.check_same(outline_of(self._model)[0], "from_pymc")
            self.build()

    def build(self) -> bool:
        """Returns whether there is a gradient. Numba's part is left to the first call."""
        from core.bridges.pymc_graph import compiled

        shapes = self._outline.axes.derived_shapes
        dim = sum(math.prod(each.shape) for each in self._outline.variables)
        with _compiling:
            function, self._has_gradient = compiled(self._model, self._outline)
        keys = {key: shapes[name] for name, key in derived_keys(shapes).items()}
        self._unpack = unpacker(dim * self._has_gradient, keys)
        self._function, self._is_compiled, self._digest = function, False, self.contents()
        return self._has_gradient

    def __call__(self, x: Floats) -> Any:
        x = np.ascontiguousarray(x, dtype=float)
        with self._lock:
            found = self._function(x) if self._is_compiled and self._function else self._first(x)
        value, gradient, derived = self._unpack(found)
        if value == math.inf:  # from rounding far in the tails, as in LKJCholeskyCov
            value = math.nan
        return (value, gradient, derived) if self._has_gradient else (value, derived)

    def _first(self, x: Floats) -> Floats:
        from core.bridges.pymc_graph import exact_sums

        if self._function is None:
            self.build()
        assert self._function
        with _compiling, exact_sums():
            found = self._function(x)
        self._is_compiled = True
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        return _Density, (self._model, self._outline)


def _plain(item: Any) -> Any:
    """A pickle tells a string that is repeated from an equal one, and bytes made afresh are not."""
    return item.encode() if isinstance(item, str) else item
