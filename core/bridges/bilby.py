"""A bilby likelihood and its priors, with the posterior and evidence of its nested samplers."""

import copy
import inspect
import math
import re
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from numbers import Real
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from core.bridges.bilby_priors import Coordinates, conditions, coordinates_of
from core.bridges.foreign import ForeignDensity, foreign_target
from core.errors import InputError, library
from core.targets.target import Target

# Prior draws for the mass that constraints leave. With MIN_KEPT inside, its log is good to 0.005.
BATCH, MIN_KEPT, MAX_DRAWS = 50_000, 40_000, 2_000_000

# A likelihood is not copied, since a closure would still read the original. So runs take turns.
_locks: WeakValueDictionary[int, Any] = WeakValueDictionary()


def from_bilby(likelihood: Any, priors: Mapping[str, Any]) -> Target:
    """The posterior of a `bilby.Likelihood` under a `PriorDict`, or a dict of priors and numbers.

    What the priors' conversion function adds becomes derived values.
    """
    bilby = library("bilby")
    if not isinstance(likelihood, bilby.Likelihood):
        raise InputError(f"likelihood must be a bilby.Likelihood, not {likelihood!r:.60}")
    priors = _prior_dict(priors)
    coordinates = coordinates_of(priors)
    _check_likelihood(likelihood, priors, coordinates)
    converted = _converted_names(priors)
    build = partial(_Likelihood, likelihood, priors, coordinates, converted)
    sources = [likelihood, likelihood.log_likelihood, priors.conversion_function, *priors.values()]
    density = ForeignDensity(build, len(coordinates.names), sources)
    target = foreign_target(
        density,
        type(likelihood).__name__,
        list(coordinates.names.values()),
        coordinates.constants,
        priors=coordinates.priors,
        bounds=coordinates.bounds,
        periodic=coordinates.periodic,
        labels={key: label for key in priors if (label := _label(key, priors[key]))},
    )
    if priors.constraint_keys:
        log_mass, error = _mass_within_constraints(priors)
        normalisation = target.prior.normalisation
        normalisation.log_mass += log_mass
        normalisation.error = math.hypot(normalisation.error, error)
    return target


class _Likelihood:
    """Of the coordinates, and −∞ outside the constraints."""

    def __init__(
        self, likelihood: Any, priors: Any, coordinates: Coordinates, converted: list[str]
    ) -> None:
        import bilby

        priors = copy.deepcopy(priors)  # a conditional prior stores its conditions
        self._lock = _locks.setdefault(id(likelihood), threading.RLock())
        self._coordinates, self._converted = coordinates, converted
        self._derived = [key for key, name in coordinates.names.items() if name != key]
        self._rescaled = [
            (k, priors[k].rescale, conditions(priors[k])) for k in coordinates.rescaled
        ]
        self._convert = priors.conversion_function
        self._constraints = [(key, priors[key].prob) for key in priors.constraint_keys]
        self._module = bilby.core.likelihood

        self._likelihood, self._method, self._offset = likelihood, _method_of(likelihood), 0.0
        self._takes_parameters = _takes_parameters(self._method)
        if self._method != likelihood.log_likelihood:
            self._offset = float(np.nan_to_num(likelihood.noise_log_likelihood()))

    def __call__(self, values: list[float]) -> Any:
        coordinates = self._coordinates
        point = dict(zip(coordinates.names, values, strict=True)) | coordinates.constants
        for key, table in coordinates.indexed.items():
            point[key] = table[int(point[key])]
        for key, rescale, given in self._rescaled:
            point[key] = float(rescale(point[key], **{name: point[name] for name in given}))
        derived = {key: float(point[key]) for key in self._derived}
        if self._converted:
            converted = self._convert(point.copy())
            if not all(prob(converted[key]) for key, prob in self._constraints):
                return -math.inf
            derived |= {key: converted[key] for key in self._converted}
        with self._lock:
            log_likelihood = self._log_likelihood(point) + self._offset
        return (log_likelihood, derived) if derived else log_likelihood

    def _log_likelihood(self, point: dict[str, Any]) -> Any:
        # bilby warns at each use of `parameters` as state, even by its own likelihoods.
        if is_warning := getattr(self._module, "PARAMETERS_AS_STATE", None) == "WARN":
            self._module.PARAMETERS_AS_STATE = "TRUE"
        try:
            if self._takes_parameters:
                return self._method(parameters=point)
            return self._through_state(point)
        finally:
            if is_warning:
                self._module.PARAMETERS_AS_STATE = "WARN"

    def _through_state(self, point: dict[str, Any]) -> Any:
        """The older kind of likelihood reads its `parameters`, which are then put back."""
        state = self._likelihood.parameters
        before = dict(state)
        state.update(point)
        try:
            return self._method()
        finally:
            state.clear()
            state.update(before)


def _check_likelihood(likelihood: Any, priors: Any, coordinates: Coordinates) -> None:
    for key in getattr(likelihood, "marginalized_parameters", ()):
        if key in coordinates.names:
            raise InputError(f"the likelihood is marginalised over {key}, so {key} must be fixed")
    if _takes_parameters(_method_of(likelihood)):
        return
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        state = likelihood.parameters
    if missing := [key for key, value in state.items() if value is None and key not in priors]:
        raise InputError(f"the likelihood has {', '.join(missing)}, with no prior and no value")


def _method_of(likelihood: Any) -> Any:
    """A class may define only its ratio to the noise's likelihood."""
    import bilby

    if getattr(likelihood.log_likelihood, "__func__", None) is bilby.Likelihood.log_likelihood:
        return likelihood.log_likelihood_ratio
    return likelihood.log_likelihood


def _takes_parameters(method: Any) -> bool:
    return "parameters" in inspect.signature(method).parameters


def _prior_dict(given: Any) -> Any:
    from bilby.core.prior import PriorDict

    if not isinstance(given, Mapping):
        raise InputError(f"priors must be a PriorDict or a dict, not {type(given).__name__}")
    priors = copy.deepcopy(given)
    try:
        priors = priors if isinstance(priors, PriorDict) else PriorDict(dict(priors))
    except TypeError as error:
        raise InputError(f"bilby refuses these priors: {error}") from None
    priors.convert_floats_to_delta_functions()
    for prior in priors.values():  # an earlier draw must not change the fingerprint
        if getattr(prior, "least_recently_sampled", None) is not None and not prior.is_fixed:
            prior.least_recently_sampled = None
    return priors


def _label(key: str, prior: Any) -> str | None:
    """To bilby a label without $ signs is plain text, and to a target it is mathematics."""
    label = (prior.latex_label or key) + (f" [{prior.unit}]" if prior.unit else "")
    if label == key:
        return None
    return label if "$" in label else r"\mathrm{" + re.sub(r"[ _%#&]", r"\\\g<0>", label) + "}"


@contextmanager
def _seeded() -> Iterator[None]:
    """bilby draws from one global generator, which is the caller's."""
    from bilby.core.utils.random import Generator

    before, Generator.rng = Generator.rng, np.random.default_rng(0)
    try:
        yield
    finally:
        Generator.rng = before


def _draws(priors: Any, count: int | None) -> dict[str, Any]:
    """Without the constraints."""
    keys = [key for key in priors if key not in priors.constraint_keys]
    return copy.deepcopy(priors).sample_subset(keys, size=count)


def _converted_names(priors: Any) -> list[str]:
    """The numbers that the conversion function adds."""
    with _seeded():
        point = _draws(priors, None)
    added = {
        key: value
        for key, value in priors.conversion_function(dict(point)).items()
        if key not in point and isinstance(np.asarray(value)[()], Real | np.bool_)
    }
    for key in priors.constraint_keys:
        if key not in added:
            raise InputError(
                f"{key} has a Constraint, but the priors' conversion_function gives no number "
                "of that name, so it would constrain nothing"
            )
    return list(added)


def _mass_within_constraints(priors: Any) -> tuple[float, float]:
    """Its log and the error of that. bilby renormalises the priors to this region."""
    kept = drawn = 0
    names = ", ".join(priors.constraint_keys)
    with _seeded():
        while kept < MIN_KEPT and drawn < MAX_DRAWS:
            try:
                converted = priors.conversion_function(_draws(priors, BATCH))
            except (TypeError, ValueError) as error:
                raise InputError(
                    f"to normalise the constraints on {names}, the conversion_function must take "
                    f"arrays, as in bilby: {error}"
                ) from error
            is_inside = np.ones(BATCH, dtype=bool)
            for key in priors.constraint_keys:
                is_inside &= priors[key].prob(converted[key]) > 0
            kept, drawn = kept + int(is_inside.sum()), drawn + BATCH
    if not kept:
        raise InputError(f"none of {drawn:,} draws of the priors meets the constraints on {names}")
    return math.log(kept / drawn), math.sqrt(1 / kept - 1 / drawn)
