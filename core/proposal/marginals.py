"""A product of tabulated marginals: tempering's reference, and a proposal for one coordinate.

A table has equal bins in v = t / (1 + |t|), where t = (y − centre) / width. So it covers the
whole line, with tails as heavy as a Cauchy's.
"""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Words
from core.compiling import compiled_loop, inlined, outlined
from core.proposal.mixture import Mixture, Workspace, draw_mixture, log_mixture
from core.rng import uniform


class Marginals(NamedTuple):
    centres: Floats
    widths: Floats
    cumulative: Floats  # (coordinate, bin + 1), from 0 to 1
    log_heights: Floats  # (coordinate, bin): the density of v, over the width


def no_marginals() -> Marginals:
    return Marginals(np.empty(0), np.empty(0), np.empty((0, 0)), np.empty((0, 0)))


@inlined
def _log_marginal(tables: Marginals, index: int, y: float) -> float:
    t = (y - tables.centres[index]) / tables.widths[index]
    if not abs(t) < math.inf:
        return -math.inf
    bins = tables.log_heights.shape[1]
    bin_index = min(int(0.5 * (1 + t / (1 + abs(t))) * bins), bins - 1)
    return tables.log_heights[index, bin_index] - 2 * math.log(1 + abs(t))


@outlined
def _draw_marginal(generator: Words, tables: Marginals, index: int) -> float:
    cumulative, u = tables.cumulative[index], uniform(generator)
    low, high = 0, len(cumulative) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if cumulative[middle] <= u else (low, middle)
    v = 2 * (low + uniform(generator)) / (len(cumulative) - 1) - 1
    return tables.centres[index] + tables.widths[index] * v / (1 - abs(v))


@outlined
def log_product(tables: Marginals, position: Floats) -> float:
    total = 0.0
    for index in range(len(position)):
        total += _log_marginal(tables, index, position[index])
    return total


@outlined
def draw_product(generator: Words, tables: Marginals, candidate: Floats) -> None:
    for index in range(len(candidate)):
        candidate[index] = _draw_marginal(generator, tables, index)


@outlined
def propose_marginal(
    generator: Words, tables: Marginals, position: Floats, candidate: Floats
) -> float:
    """Redraw one coordinate from its table. Returns the log Hastings term."""
    for index in range(len(position)):
        candidate[index] = position[index]
    index = int(uniform(generator) * len(position))
    candidate[index] = _draw_marginal(generator, tables, index)
    before = _log_marginal(tables, index, position[index])
    return before - _log_marginal(tables, index, candidate[index])


@outlined
def log_reference(
    marginals: Marginals, mixture: Mixture, mixture_weight: float, position: Floats, work: Workspace
) -> float:
    """log ρ, where ρ = mixture_weight · q + (1 − mixture_weight) · the product of marginals."""
    product = log_product(marginals, position)
    if mixture_weight == 0 or product == -math.inf:
        return product
    product += math.log1p(-mixture_weight)
    learned = math.log(mixture_weight) + log_mixture(mixture, position, work)
    return max(product, learned) + math.log1p(math.exp(-abs(product - learned)))


@outlined
def draw_reference(
    generator: Words,
    marginals: Marginals,
    mixture: Mixture,
    mixture_weight: float,
    candidate: Floats,
    work: Workspace,
) -> None:
    if mixture_weight > 0 and uniform(generator) < mixture_weight:
        draw_mixture(generator, mixture, candidate, work)
    else:
        draw_product(generator, marginals, candidate)


@compiled_loop
def _log_products(tables: Marginals, positions: Floats, out: Floats) -> None:
    for row in range(len(positions)):
        out[row] = log_product(tables, positions[row])


def log_products(tables: Marginals, positions: Floats) -> Floats:
    out = np.empty(len(positions))
    _log_products(tables, np.array(positions, order="C"), out)
    return out
