"""A Cobaya input. Its own `Model` computes the likelihoods, external priors and derived values."""

import copy
import logging
import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from core.arrays import Floats
from core.bridges.foreign import ForeignDensity, foreign_target
from core.errors import FileError, InputError, library, one_of
from core.targets.target import Target

# The blocks that define the posterior. The rest say how Cobaya samples it and where it writes.
MODEL_BLOCKS = ("likelihood", "theory", "prior", "params", "auto_params")
MODEL_OPTIONS = ("packages_path", "stop_at_error")
# Draws from `ref` that are offered as starts, and the tries for each to fall inside the priors.
STARTS, MAX_TRIES = 8, 1000


def from_cobaya(info: Mapping[str, Any] | str | os.PathLike[str]) -> Target:
    """The posterior of a Cobaya input: a dict, the path of a YAML file, or YAML text.

    Its `sampler` and `output` are ignored, and nothing is written.
    """
    library("cobaya")
    from cobaya.input import update_info

    with _quietly():
        full = update_info(_copied(_model_blocks(info)))
        evaluator = _Likelihood(full)
        model = evaluator.model
        start = _starts(model.prior, model.parameterization.sampled_params_info())
    parameters, sampled = model.parameterization, list(model.prior.params)
    described = parameters.sampled_params_info() | parameters.derived_params_info()
    ranges = dict(zip(sampled, map(tuple, model.prior.bounds()), strict=True))

    leaves = [*_leaves({block: full.get(block) for block in MODEL_BLOCKS})]
    density = ForeignDensity(
        partial(_Likelihood, full), len(sampled), sorted(leaves, key=lambda x: not callable(x))
    )
    density.add(evaluator)
    return foreign_target(
        density,
        "+".join(model.likelihood),
        sampled,
        {key: value for key, value in parameters.constant_params().items() if key not in described},
        priors=dict(zip(sampled, model.prior.pdf, strict=True)),
        periodic={name: ranges[name] for name in sampled if described[name].get("periodic")},
        start=start,
        labels={name: each["latex"] for name, each in described.items() if each.get("latex")},
    )


class _Likelihood:
    """With the external priors. Those of single parameters are the target's own `priors`."""

    def __init__(self, info: dict[str, Any]) -> None:
        from cobaya.model import Model

        # `get_model` would also take over the root logger and `sys.excepthook`.
        info = _copied(info)
        with _quietly():
            self.model = Model(
                info["params"],
                info["likelihood"],
                info.get("prior"),
                info.get("theory"),
                **{option: info[option] for option in MODEL_OPTIONS if option in info},
            )
        parameters = self.model.parameterization
        self._derived = [
            (place, name)
            for place, name in enumerate(parameters.derived_params())
            if name not in parameters.sampled_params()
        ]

    def __call__(self, values: list[float]) -> Any:
        model, log_prior = self.model, 0.0
        if model.prior.external:
            log_prior = sum(model.prior.logps_external(model.parameterization.to_input(values)))
            if not log_prior > -math.inf:
                return log_prior
        log_likelihoods, found = model.loglikes(values)
        log_density = log_prior + sum(log_likelihoods.tolist())
        if not self._derived:
            return log_density
        return log_density, {
            name: math.nan if found[place] is None else found[place]
            for place, name in self._derived
        }


@contextmanager
def _quietly() -> Iterator[None]:
    """Cobaya logs each step of building a model, and each error before it raises it."""
    from cobaya.log import LoggedError

    before = logging.root.manager.disable
    logging.disable(max(before, logging.ERROR))
    try:
        yield
    except LoggedError as error:
        raise InputError(f"Cobaya refuses this input: {error}") from None
    finally:
        logging.disable(before)


def _model_blocks(given: Any) -> dict[str, Any]:
    from cobaya.input import load_input_dict
    from cobaya.typing import InputDict
    from cobaya.yaml import InputSyntaxError

    if not isinstance(given, Mapping | str | os.PathLike):
        raise InputError(f"info must be a dict or a YAML file's path, not {type(given).__name__}")
    try:
        info = load_input_dict(given)
    except (OSError, ValueError, InputSyntaxError) as error:
        raise FileError(f"cannot read the Cobaya input {str(given)!r:.200}: {error}") from None
    for block in info:
        one_of("block of a Cobaya input:", block, [*MODEL_BLOCKS, *InputDict.__annotations__])
    if info.get("post"):
        raise InputError(
            "the block post reweights Cobaya's chains, and cannot carry over: move what it adds "
            "into likelihood, prior and params, or remove it"
        )
    if not info.get("likelihood"):
        raise InputError("the Cobaya input has no likelihood block")
    return {key: info[key] for key in (*MODEL_BLOCKS, *MODEL_OPTIONS) if info.get(key)}


def _copied(block: Any) -> Any:
    """Cobaya writes to its input, and to any instance of a Likelihood or Theory in it."""
    from cobaya.theory import Theory

    if isinstance(block, Mapping):
        return {key: _copied(value) for key, value in block.items()}
    if not isinstance(block, Theory):
        return block
    try:
        return copy.deepcopy(block)
    except Exception as error:
        raise InputError(
            f"this instance of {type(block).__name__} cannot be copied ({error}): give its class"
        ) from None


def _leaves(block: Any) -> Iterator[Any]:
    if isinstance(block, Mapping):
        for value in block.values():
            yield from _leaves(value)
    elif isinstance(block, type):  # the fingerprint knows a class only by its name
        yield from (block, *(each for name, each in vars(block).items() if name[:2] != "__"))
    else:
        yield block


def _starts(prior: Any, sampled: Mapping[str, Any]) -> Floats | None:
    """As Cobaya draws them: from `ref`, and from the prior of a parameter that has none."""
    if all(each.get("ref") is None for each in sampled.values()):
        return None
    draw = partial(prior.reference, max_tries=MAX_TRIES, random_state=np.random.default_rng(0))
    return np.array([draw() for _ in range(1 if prior.reference_is_pointlike else STARTS)])
