"""A NumPyro model's log joint density, by its own sites, for JAX to differentiate."""

import pickle
from collections.abc import Callable
from typing import Any

import cloudpickle
import numpy as np

from core.bridges.program import Outline, Support, derived_keys, program_target
from core.errors import InputError, library, users_traceback
from core.targets.autodiff import double_precision
from core.targets.target import Target


def from_numpyro(model: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Target:
    """The posterior of `model(*args, **kwargs)`, with its sites' names, shapes and plates."""
    library("numpyro")
    if not callable(model):
        raise InputError(f"model must be a function with NumPyro's primitives, not {model!r:.60}")
    density = _Density(model, args, kwargs)
    title = getattr(model, "__name__", "numpyro")
    return program_target(density, density.outline, title, gradient="jax")


class _Density:
    """JAX traces it afresh for each run."""

    def __init__(
        self,
        model: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        outline: Outline | None = None,
    ) -> None:
        self._model, self._args, self._kwargs = model, args, kwargs
        self.outline = outline or self._traced_outline()

    @property
    def func(self) -> Any:
        """As on a `functools.partial`: workers are sent the module that defines this."""
        return getattr(self._model, "func", self._model)

    def contents(self) -> list[Any]:
        return [self._model, *self._args, *self._kwargs.items()]

    def refresh(self) -> None:
        self.outline.check_same(self._traced_outline(), "from_numpyro")

    def _run_model(self) -> None:
        self._model(*_widened(self._args), **_widened(self._kwargs))

    def _traced_outline(self) -> Outline:
        with double_precision():
            from core.bridges.numpyro_sites import outline_of

            try:
                return outline_of(self._run_model)
            except InputError:
                raise
            except Exception as error:
                raise InputError(
                    "JAX could not trace the model with these arguments. It must use jax.numpy, "
                    f'draw no random numbers and have no "if" on a site:\n{users_traceback(error)}'
                ) from error

    def __call__(self, x: Any) -> tuple[Any, dict[str, Any]]:
        import jax.numpy as jnp
        from numpyro import handlers
        from numpyro.distributions import biject_to
        from numpyro.infer.util import log_density

        supports = {each.name: each.support for each in self.outline.variables}
        parts = dict(zip(supports, self.outline.parts(x), strict=True))

        def value_of(site: dict[str, Any]) -> Any:
            if site["type"] != "sample" or (name := site["name"]) not in parts:
                return None
            if supports[name] is Support.OTHER:
                return biject_to(site["fn"].support)(parts[name])
            return parts[name].astype(int if supports[name] is Support.INTEGERS else float)

        total, sites = log_density(handlers.substitute(self._run_model, None, value_of), (), {}, {})
        # Added here, where no mask or scale of the model's applies to them.
        for name, support in supports.items():
            constraint, value = sites[name]["fn"].support, sites[name]["value"]
            if support is Support.OTHER:
                total += biject_to(constraint).log_abs_det_jacobian(parts[name], value).sum()
            elif support is Support.INTEGERS:
                total = jnp.where(jnp.all(constraint(value)), total, -jnp.inf)
        total = jnp.where(total == jnp.inf, jnp.nan, total)  # from rounding, far in the tails
        keys = derived_keys(self.outline.axes.derived_shapes)
        return total, {key: jnp.asarray(sites[name]["value"]) for name, key in keys.items()}

    def __reduce__(self) -> tuple[Any, ...]:
        return _loaded, (cloudpickle.dumps((self._model, self._args, self._kwargs, self.outline)),)


def _loaded(pickled: bytes) -> _Density:
    """Otherwise JAX would round its arrays to single precision as they are unpickled."""
    with double_precision():
        return _Density(*pickle.loads(pickled))


def _widened(given: Any) -> Any:
    """Arguments in double precision, since a scan's carry must keep its type."""
    import jax

    if type(given) in (tuple, list):
        return type(given)(map(_widened, given))
    if type(given) is dict:
        return {key: _widened(each) for key, each in given.items()}
    if not (isinstance(given, jax.Array | np.ndarray) and given.dtype == np.float32):
        return given
    with jax.ensure_compile_time_eval():
        return given.astype(float)
