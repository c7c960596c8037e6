"""--start: where the chains of a run begin."""

from typing import Any

import click

import core
from core.errors import InputError

start_option = click.option(
    "--start",
    "starts",
    metavar="POINT",
    multiple=True,
    help="Begin at 0,1.5 or mu=0,tau=1.5. One number stands for every coordinate. "
    "Repeat it for several points.",
)


def start_points(starts: tuple[str, ...], target: "core.Target") -> Any:
    return [_point(text, target.names) for text in starts] or None


def _point(text: str, names: list[str]) -> list[float]:
    pairs = [part.rpartition("=") for part in text.split(",")]
    try:
        numbers = [float(number) for _, _, number in pairs]
    except ValueError:
        raise InputError(f"--start must be like 0,1.5 or mu=0,tau=1.5, not {text!r}") from None
    given = [name.strip() for name, _, _ in pairs]
    if not any(given):
        return full_point(numbers, len(names))
    if sorted(given) != sorted(names):
        raise InputError(f"--start must name each of {', '.join(names[:20])} once, not {text!r}")
    return [numbers[given.index(name)] for name in names]


def full_point(numbers: list[float], dim: int) -> list[float]:
    if len(numbers) not in (1, dim):
        raise InputError(f"--start has {len(numbers)} numbers, but needs one or {dim}")
    return numbers * (dim // len(numbers))
