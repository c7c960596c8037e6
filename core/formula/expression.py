"""An expression as a tree, with its value and its derivatives."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

Values = Mapping[str, Any]  # of columns and parameters: NumPy's numbers, or arrays that broadcast
Gradient = dict[str, Any]  # by parameter; those left out are zero


class Function(NamedTuple):
    value: Callable[..., Any]
    slopes: tuple[Callable[..., Any], ...]  # one for each argument, given the value and arguments


def _function(value: Callable[..., Any], *slopes: Callable[..., Any]) -> Function:
    return Function(value, slopes)


def _erf_slope(_: Any, x: Any) -> Any:
    return 2 / math.sqrt(math.pi) * np.exp(-x * x)


FUNCTIONS = {
    "exp": _function(np.exp, lambda f, x: f),
    "expm1": _function(np.expm1, lambda f, x: f + 1),
    "log": _function(np.log, lambda f, x: 1 / x),
    "log10": _function(np.log10, lambda f, x: 1 / (x * math.log(10))),
    "log2": _function(np.log2, lambda f, x: 1 / (x * math.log(2))),
    "log1p": _function(np.log1p, lambda f, x: 1 / (1 + x)),
    "sqrt": _function(np.sqrt, lambda f, x: 0.5 / f),
    "abs": _function(np.abs, lambda f, x: np.sign(x)),
    "sin": _function(np.sin, lambda f, x: np.cos(x)),
    "cos": _function(np.cos, lambda f, x: -np.sin(x)),
    "tan": _function(np.tan, lambda f, x: 1 + f * f),
    "asin": _function(np.arcsin, lambda f, x: 1 / np.sqrt(1 - x * x)),
    "acos": _function(np.arccos, lambda f, x: -1 / np.sqrt(1 - x * x)),
    "atan": _function(np.arctan, lambda f, x: 1 / (1 + x * x)),
    "atan2": _function(
        np.arctan2, lambda f, y, x: x / (x * x + y * y), lambda f, y, x: -y / (x * x + y * y)
    ),
    "sinh": _function(np.sinh, lambda f, x: np.cosh(x)),
    "cosh": _function(np.cosh, lambda f, x: np.sinh(x)),
    "tanh": _function(np.tanh, lambda f, x: 1 - f * f),
    "erf": _function(special.erf, _erf_slope),
    "erfc": _function(special.erfc, lambda f, x: -_erf_slope(f, x)),
    "logistic": _function(special.expit, lambda f, x: f * (1 - f)),
    "gamma": _function(special.gamma, lambda f, x: f * special.digamma(x)),
    "sign": _function(np.sign, lambda f, x: 0.0),
    "step": _function(lambda x: np.heaviside(x, 1.0), lambda f, x: 0.0),
    "min": _function(np.minimum, lambda f, a, b: 1.0 * (a <= b), lambda f, a, b: 1.0 * (a > b)),
    "max": _function(np.maximum, lambda f, a, b: 1.0 * (a >= b), lambda f, a, b: 1.0 * (a < b)),
    "pow": _function(np.power, lambda f, a, b: b * a ** (b - 1), lambda f, a, b: f * np.log(a)),
}
PERIODIC_FUNCTIONS = ("sin", "cos", "tan")


@dataclass(frozen=True)
class Node:
    kind: str  # "number", "column", "parameter", "sum", "product", or one of FUNCTIONS
    children: tuple["Node", ...] = ()
    signs: tuple[int, ...] = ()  # −1 for a term that is subtracted, or a factor that divides
    name: str = ""
    number: float = 0.0

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def _names(self, kind: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.name for node in self.walk() if node.kind == kind))

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """In the order in which they are written, as are the columns."""
        return self._names("parameter")

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return self._names("column")

    def angles(self) -> list["Node"]:
        """The arguments of its periodic functions."""
        return [node.children[0] for node in self.walk() if node.kind in PERIODIC_FUNCTIONS]


def evaluate(node: Node, values: Values) -> Any:
    if not node.children:
        return values[node.name] if node.name else np.float64(node.number)
    return _combined(node, [evaluate(child, values) for child in node.children])


def _combined(node: Node, parts: list[Any]) -> Any:
    if not node.signs:
        return FUNCTIONS[node.kind].value(*parts)
    total, rest = parts[0], zip(node.signs[1:], parts[1:], strict=True)
    if node.kind == "sum":
        total = total if node.signs[0] > 0 else -total
        for sign, part in rest:
            total = total + part if sign > 0 else total - part
    else:
        total = total if node.signs[0] > 0 else 1 / total
        for sign, part in rest:
            total = total * part if sign > 0 else total / part
    return total


def differentiate(node: Node, values: Values, wanted: Collection[str]) -> tuple[Any, Gradient]:
    """The value and its derivatives, in forward mode: no step size, so any scale will do."""
    if not node.children:
        return evaluate(node, values), {node.name: 1.0} if node.name in wanted else {}
    pairs = [differentiate(child, values, wanted) for child in node.children]
    parts = [part for part, _ in pairs]
    value = _combined(node, parts)
    gradient: Gradient = {}
    for index, (_, inner) in enumerate(pairs):
        outer = _partial(node, index, value, parts) if inner else 0
        for name, slope in inner.items():
            term = outer * slope
            gradient[name] = gradient[name] + term if name in gradient else term
    return value, gradient


def _partial(node: Node, index: int, value: Any, parts: list[Any]) -> Any:
    if node.kind == "sum":
        return node.signs[index]
    if node.kind != "product":
        return FUNCTIONS[node.kind].slopes[index](value, *parts)
    if node.signs[index] < 0:
        return -value / parts[index]
    return _combined(node, [*parts[:index], np.float64(1), *parts[index + 1 :]])


def degree(node: Node, names: Collection[str]) -> float:
    """As a polynomial in these parameters together; infinite if it is none."""
    if not node.children:
        return float(node.name in names)
    degrees = [degree(child, names) for child in node.children]
    if node.kind == "sum":
        return max(degrees)
    divides = any(d and sign < 0 for d, sign in zip(degrees, node.signs, strict=False))
    if node.kind == "product" and not divides:
        return sum(degrees)
    return math.inf if any(degrees) else 0.0


def linear_parameters(node: Node, candidates: Collection[str]) -> list[str]:
    """A set in which the expression is linear jointly, and to which no other can be added."""
    found: list[str] = []
    for name in candidates:
        if degree(node, [*found, name]) == 1:
            found.append(name)
    return found
