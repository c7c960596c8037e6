"""gradient="jax": a JAX function, compiled and differentiated in double precision."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from core.arrays import Floats
from core.errors import DensityError, library, users_traceback
from core.targets.vectorised import split_derived

_compiled: WeakKeyDictionary[Any, Callable[[Floats], tuple[Any, Floats]]] = WeakKeyDictionary()


def forget_compiled(target: Any) -> None:
    """Before a run. Compiled code holds a copy of the data, which the user may have changed."""
    _compiled.pop(target, None)
    if target.program:
        with target.in_model_folder():
            target.program.refresh()


def differentiated(
    target: Any, function: Callable[[Any], Any]
) -> Callable[[Floats], tuple[Any, Floats]]:
    """Gives the function's result and its gradient. It compiles at its first call."""

    def with_gradient(x: Floats) -> tuple[Any, Floats]:
        if (ready := _compiled.get(target)) is None:
            ready = _compiled[target] = _compile(function, len(x))
        return ready(x)

    return with_gradient


def double_precision() -> Any:
    """A context, which leaves JAX's own setting as it was."""
    return _jax().enable_x64(True)


def _jax() -> Any:
    jax = library("jax", 'gradient="jax"')
    # Handing each call to another thread doubles its time. This counts only until JAX has started.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    return jax


def _compile(function: Callable[[Any], Any], dim: int) -> Callable[[Floats], tuple[Any, Floats]]:
    jax = _jax()
    shapes: dict[Any, tuple[int, ...]] = {}

    def with_derived(x: Any) -> tuple[Any, list[Any]]:
        value, derived = split_derived(function(x))
        shapes.update({name: np.shape(each) for name, each in derived.items()})
        return jax.numpy.reshape(value, ()), [*derived.values()]

    # One array, since each that comes back from JAX costs microseconds.
    def flat(x: Any) -> Any:
        (value, derived), gradient = jax.value_and_grad(with_derived, has_aux=True)(x)
        return jax.numpy.hstack([value, gradient, *map(jax.numpy.ravel, derived)])

    try:
        with jax.enable_x64(True):
            compiled = jax.jit(flat).lower(np.zeros(dim)).compile()
    except Exception as error:
        raise DensityError(
            f'with gradient="jax", log_density must use jax.numpy and have no "if" on a parameter. '
            f"JAX could not compile it:\n{users_traceback(error)}"
        ) from error
    unpack = unpacker(dim, shapes)

    def call(x: Floats) -> tuple[Any, Floats]:
        with jax.enable_x64(True):
            value, gradient, derived = unpack(np.asarray(compiled(x)))
        return (value, derived) if derived else value, gradient

    return call


def unpacker(
    dim: int, shapes: dict[Any, tuple[int, ...]]
) -> Callable[[Floats], tuple[float, Floats, dict[Any, Any]]]:
    """Splits one array into a value, its gradient and derived values of these shapes."""
    ends = 1 + dim + np.cumsum([0, *(np.prod(shape, dtype=int) for shape in shapes.values())])
    places = [*zip(shapes.items(), ends.tolist(), ends[1:].tolist(), strict=False)]

    def unpack(found: Floats) -> tuple[float, Floats, dict[Any, Any]]:
        derived = {
            name: found[first:last].reshape(shape) if shape else found.item(first)
            for (name, shape), first, last in places
        }
        return found.item(0), found[1 : 1 + dim], derived

    return unpack
