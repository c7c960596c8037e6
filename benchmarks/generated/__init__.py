"""Random hard posteriors, with answers from quadrature or exact draws and not from a sampler."""

import zlib
from itertools import count as integers
from itertools import islice

import numpy as np

from benchmarks.cases import Case
from benchmarks.disguise import Disguise
from benchmarks.generated import peaks, ridges, signals, walls
from benchmarks.generated.problem import Problem

KINDS = {
    "period": signals.period,
    "aliases": signals.aliases,
    "phase": signals.phase,
    "line": signals.line,
    "two-lines": signals.two_lines,
    "decays": ridges.decays,
    "ordered-decays": ridges.ordered_decays,
    "means": peaks.means,
    "sign": signals.sign,
    "product": ridges.product,
    "bound": ridges.bound,
    "shelf": ridges.shelf,
    "funnel": ridges.funnel,
    "floor": walls.floor,
    "penalty": walls.penalty,
    "noisy": walls.noisy,
}
SHAPES = tuple(peaks.SHAPES)


def seeds(count: int, held_out: bool = False) -> list[int]:
    """Multiples of three are held out: tune on the others, and report on these."""
    return list(islice((seed for seed in integers() if (seed % 3 == 0) == held_out), count))


def problem(kind: str, seed: int) -> Problem:
    return KINDS[kind](_generator(kind, seed))


def case(kind: str, seed: int) -> Case:
    plain = problem(kind, seed)
    disguise = Disguise.random(_generator(f"{kind} disguise", seed), len(plain.names), plain.blocks)
    return plain.case(f"{kind} #{seed}", disguise)


def mixture(seed: int, shape: str = "normal") -> Case:
    """A seed has the same centres, widths and weights in every shape."""
    plain = peaks.mixture(_generator("mixture", seed), shape)
    return plain.case(f"{shape} mixture #{seed}", Disguise.none(len(plain.names)))


def _generator(name: str, seed: int) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(name.encode()), seed])
