"""The methods as users name and set them. Each has a tuner, in the file of its name."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from core.errors import InputError, number_between, one_of, whole_number
from core.scaling_laws import scaling_law
from core.shapes import PROPOSALS, WITH_GRADIENT

MAX_RUNGS = 100
MAX_BATCH = 256

_SHAPE = {
    "help": "Shape of the step. Langevin and Hamiltonian steps need a gradient",
    "type": str,
    "choices": PROPOSALS,
}
_LAWS = [scaling_law(name) for name in ("normal", *WITH_GRADIENT)]
_BEST_SCALES = ", ".join(f"{law.formula} ({law.name})" for law in _LAWS)
_BEST_RATES = ", ".join(f"{law.rate} ({law.name})" for law in _LAWS)


@dataclass(frozen=True)
class Proposal:
    """The user's own proposal: `draw(x, rng)`, and `log_density(to, given)` of that draw."""

    draw: Callable[..., Any]
    log_density: Callable[..., Any]

    def __post_init__(self) -> None:
        if not (callable(self.draw) and callable(self.log_density)):
            raise InputError("a Proposal takes two functions: draw(x, rng), log_density(to, given)")


@dataclass(frozen=True, eq=False)
class Method:
    name: ClassVar[str]
    about: ClassVar[str]
    # Times the default cap on evaluations.
    patience: ClassVar[int] = 1
    # Whether it has another tuner for a target with a gradient.
    follows_gradient: ClassVar[bool] = False
    # Whether its draws follow the density itself. Only such methods are compared unasked.
    is_exact: ClassVar[bool] = True

    @classmethod
    def for_comparison(cls) -> Self:
        """The settings that the method's bare name stands for in `compare` and in the window."""
        return cls()

    def plain(self) -> dict[str, Any]:
        """The settings as a file holds them. The user's own proposal is only named."""
        values = {each.name: getattr(self, each.name) for each in dataclasses.fields(self)}
        return {key: "custom" if isinstance(v, Proposal) else v for key, v in values.items()}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(
            np.array_equal(value, vars(other)[key]) for key, value in vars(self).items()
        )

    def __hash__(self) -> int:
        return hash(self.name)

    def _keep(self, key: str, value: Any) -> None:
        if isinstance(value, np.ndarray):
            value.flags.writeable = False
        object.__setattr__(self, key, value)


@dataclass(frozen=True, eq=False)
class Fixed(Method):
    """Proposes x + σ·L·ε, where L·Lᵀ is `covariance`, and never adapts.

    The Langevin and Hamiltonian proposals take leapfrog steps of size σ in L⁻¹x.
    """

    scale: Any = field(
        default=None, metadata={"help": f"Step size σ; if left out, {_BEST_SCALES}", "type": float}
    )
    covariance: Any = None
    proposal: str | Proposal = field(default="normal", metadata=_SHAPE)

    name = "fixed"
    about = "A random walk with one step size, which never adapts"

    def __post_init__(self) -> None:
        self._keep("scale", _checked_scale(self.scale))
        self._keep("covariance", _checked_covariance(self.covariance))
        if not isinstance(self.proposal, Proposal):
            one_of("proposal", self.proposal, PROPOSALS)
        elif self.scale is not None or self.covariance is not None:
            raise InputError("your own Proposal takes no scale or covariance: put them in draw")


@dataclass(frozen=True, eq=False)
class Adaptive(Method):
    """Robbins-Monro on log σ, with the covariance learned toward Σ.

    If `target_rate` is left out, it becomes the best for the proposal.
    """

    target_rate: Any = field(
        default=None,
        metadata={
            "help": f"Acceptance rate to tune toward; if left out, {_BEST_RATES}",
            "type": float,
        },
    )
    covariance: bool = field(default=True, metadata={"help": "Learn the covariance", "type": bool})
    scale: Any = field(
        default=None,
        metadata={"help": f"First step size σ; if left out, {_BEST_SCALES}", "type": float},
    )
    proposal: str = field(default="normal", metadata=_SHAPE)

    name = "adaptive"
    about = "A random walk that tunes its step size and learns the covariance"

    def __post_init__(self) -> None:
        law = scaling_law(one_of("proposal", self.proposal, PROPOSALS))
        rate = law.rate if self.target_rate is None else self.target_rate
        self._keep("target_rate", number_between("target_rate", rate, 0, 1))
        self._keep("covariance", _checked_switch("covariance", self.covariance))
        self._keep("scale", _checked_scale(self.scale))


@dataclass(frozen=True, eq=False)
class Tempering(Method):
    """Non-reversible parallel tempering, which also gives the evidence."""

    rungs: int | None = field(
        default=None, metadata={"help": "Number of rungs; chosen if left out", "type": int}
    )
    # False is the textbook baseline: random walks on one ladder to a fixed, broad reference.
    learn: bool = field(
        default=True, metadata={"help": "Search for modes, and learn a reference", "type": bool}
    )

    name = "tempering"
    about = "Walks on a ladder of temperatures, which cross between modes and give the evidence"
    patience = 4

    def __post_init__(self) -> None:
        if self.rungs is not None:
            self._keep("rungs", whole_number("rungs", self.rungs, 2, MAX_RUNGS))
        self._keep("learn", _checked_switch("learn", self.learn))

    @classmethod
    def for_comparison(cls) -> Self:
        """One that learns shares the search and the proposal of `auto`, so a race shows little."""
        return cls(learn=False)


@dataclass(frozen=True, eq=False)
class Auto(Method):
    """Finds its own start, learns a proposal like the target, and mixes the moves that pay."""

    # True, False, or the least number of evaluations to spend on it.
    search: bool | int = field(
        default=True, metadata={"help": "Look for other modes", "type": bool}
    )

    name = "auto"
    about = "Learns a proposal that resembles the target, and needs the fewest evaluations"
    follows_gradient = True

    def __post_init__(self) -> None:
        if isinstance(self.search, bool | np.bool_):
            self._keep("search", bool(self.search))
        else:
            self._keep("search", whole_number("search, if not True or False,", self.search))


@dataclass(frozen=True, eq=False)
class Surrogate(Method):
    """Learns a stand-in for a slow density, audits it, and samples the stand-in."""

    batch: int | None = field(
        default=None,
        metadata={"help": "Fewest points in a batch, to keep many workers busy", "type": int},
    )

    name = "surrogate"
    about = "For slow densities: approximate draws from a few hundred evaluations"
    is_exact = False
    search: ClassVar[bool] = False  # of the stand-in

    def __post_init__(self) -> None:
        if self.batch is not None:
            self._keep("batch", whole_number("batch", self.batch, most=MAX_BATCH))


METHODS: dict[str, type[Method]] = {
    kind.name: kind for kind in (Auto, Adaptive, Fixed, Tempering, Surrogate)
}
EXACT_METHODS = tuple(name for name, kind in METHODS.items() if kind.is_exact)
DEFAULT_METHOD = "auto"
# From Okabe and Ito's palette, which colour-blind people can tell apart.
COLOURS = {"auto": "#009E73", "adaptive": "#0072B2", "fixed": "#E69F00", "tempering": "#CC79A7"}
COLOURS["surrogate"] = "#56B4E9"
# A run with one of these proposals has its colour, and not its method's.
COLOURS |= {"langevin": "#D55E00", "hamiltonian": "#7B4FC6"}


def as_method(method: Any) -> Method:
    if isinstance(method, type) and issubclass(method, Method):
        return method()
    return method if isinstance(method, Method) else METHODS[one_of("method", method, METHODS)]()


def _checked_switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r:.60}")
    return bool(value)


def _checked_scale(scale: Any) -> Any:
    if scale is None:
        return None
    if isinstance(scale, np.ndarray):
        scale = scale.tolist()
    if isinstance(scale, list | tuple) and scale:
        return np.array([number_between("each scale", each) for each in scale])
    return number_between("scale", scale)


def _checked_covariance(given: Any) -> Any:
    if given is None:
        return None
    try:
        matrix = np.atleast_2d(np.array(given, dtype=float))
    except (TypeError, ValueError):
        matrix = np.empty((0, 1))
    if isinstance(given, bool) or matrix.shape != (len(matrix),) * 2:
        raise InputError(f"covariance must be a square matrix of numbers, not {given!r:.60}")
    variances = np.diag(matrix)
    if not (np.isfinite(matrix).all() and np.all(variances > 0)):
        raise InputError("covariance must be finite, with a positive diagonal")
    correlation = matrix / np.outer(np.sqrt(variances), np.sqrt(variances))
    if not np.allclose(correlation, correlation.T, atol=1e-6):
        raise InputError("covariance must be symmetric")
    if np.linalg.eigvalsh(correlation)[0] < -1e-9:
        raise InputError("covariance must be positive definite")
    return matrix
