"""The priors of the free parameters as one: their density, quantiles, and mass within the rules."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.targets.parameters import Parameters
from core.targets.prior_gradients import gradient_of
from core.targets.priors import IndependentPrior, JointPrior, Prior

# Numbers drawn for a mass that has no formula. It is then good to about 0.2% / √mass.
MONTE_CARLO_NUMBERS = 2_000_000
# Cells for the probability of an order, which is then good to about 1e-5.
CELLS = 4096


@dataclass
class Normalisation:
    """What turns the integral of a target into its evidence."""

    log_mass: float = 0.0  # that bounds and orderings leave of the priors
    log_volume: float = 0.0  # open to the parameters that have no prior
    error: float = 0.0  # of Monte Carlo


class FreePriors:
    def __init__(self, priors: list[Prior], parameters: Parameters) -> None:
        self.parameters, self.dim = parameters, len(parameters.slots)
        fixed = np.delete(np.arange(len(parameters.names)), parameters.slots)
        self._priors: list[tuple[Prior, Ints]] = []  # each with its places in a free point
        self.has_prior = np.zeros(self.dim, dtype=bool)
        for prior in map(copy.copy, priors):
            if isinstance(prior, IndependentPrior):
                prior.leave_out(fixed)
            if len(prior.columns) and prior.columns[0] not in fixed:
                self._priors.append((prior, np.searchsorted(parameters.slots, prior.columns)))
                self.has_prior[self._priors[-1][1]] = True
        self._priors.sort(key=lambda pair: pair[1][0])

    def __getstate__(self) -> dict[str, Any]:
        """Its caches cannot be pickled."""
        return {
            key: value for key, value in vars(self).items() if key not in ("log_pdf", "_slopes")
        }

    def __bool__(self) -> bool:
        return bool(self._priors)

    @cached_property
    def log_pdf(self) -> Callable[[Floats], float]:
        terms = [prior.log_pdf(slots) for prior, slots in self._priors]

        def log_pdf(x: Floats) -> float:
            try:
                total = sum([term(x) for term in terms])
            except (ValueError, ArithmeticError):  # on the very edge of a prior's range
                return -math.inf
            return -math.inf if math.isnan(total) else total

        return log_pdf

    @cached_property
    def _slopes(self) -> list[tuple[Callable[[Floats], Floats], Ints]]:
        return [(gradient_of(p), slots) for p, slots in self._priors if not p.is_discrete]

    def add_gradient(self, x: Floats, gradient: Floats) -> None:
        for slope, slots in self._slopes:
            gradient[slots] += slope(x[slots])

    @property
    def _ends(self) -> Floats:
        """The bounds as two rows, with an integer's half a step further out."""
        limits = self.parameters
        return np.array([limits.lower - limits.integer / 2, limits.upper + limits.integer / 2])

    def quantiles(self, shares: Floats) -> Floats:
        """Of each marginal within its bounds, for rows of shares. NaN where there is no prior."""
        values, ends = np.full(shares.shape, np.nan), self._ends
        for prior, slots in self._priors:
            low, high = prior.cdf(ends[:, slots])
            values[:, slots] = prior.ppf(low + (high - low) * shares[:, slots])
        return values

    def _masses(self, edges: Floats, wanted: Ints) -> Floats:
        """Between successive rows, for the wanted columns. With no prior, the lengths."""
        edges = np.clip(edges, *self._ends)
        with np.errstate(invalid="ignore"):
            masses = np.diff(edges, axis=0)
        for prior, slots in self._priors:
            if isinstance(prior, IndependentPrior) and np.isin(slots, wanted).any():
                # The CDF rounds to 1 in the upper tail, so use the survival function there.
                below, above = prior.cdf(edges[:, slots]), prior.sf(edges[:, slots])
                steps = np.diff(below, axis=0), -np.diff(above, axis=0)
                masses[:, slots] = np.where(below[:-1] < 0.5, *steps)
        return masses[:, wanted]

    @cached_property
    def is_normalised(self) -> Bools:
        """One prior in a simplex is enough, since the rest of it is then uniform."""
        found = self.has_prior.copy()
        for group in self.parameters.simplexes:
            found[group] = found[group].any()
        return found

    @cached_property
    def normalisation(self) -> Normalisation:
        found, limits = Normalisation(), self.parameters
        joint = [(p, slots) for p, slots in self._priors if isinstance(p, JointPrior)]
        taken = {slots[0] for _, slots in joint}
        blocks = [*joint, *((None, group) for group in limits.simplexes if group[0] not in taken)]
        is_alone = np.ones(self.dim, dtype=bool)
        with np.errstate(divide="ignore"):
            for prior, slots in blocks:
                is_alone[slots] = False
                self._add(found, slots, *self._by_monte_carlo(prior, slots))
            alone = np.flatnonzero(is_alone)
            for slot, mass in zip(alone, self._masses(self._ends, alone)[0], strict=True):
                self._add(found, slot, float(np.log(mass)))
            for group in limits.orderings:
                is_weighable = self.has_prior[group] | np.isfinite(self._ends[:, group]).all(axis=0)
                if is_alone[group].all() and is_weighable.all():
                    self._add(found, group, self._log_probability_of_order(group))
                elif is_weighable.all() and not any(np.isin(group, s).all() for _, s in blocks):
                    found.error = math.inf
        return found

    def _add(self, found: Normalisation, slots: Ints, log_mass: float, error: float = 0) -> None:
        if self.is_normalised[slots].all():
            found.log_mass += log_mass
        else:
            found.log_volume += log_mass
        found.error = math.hypot(found.error, error)

    def _log_probability_of_order(self, group: Ints) -> float:
        """Given the bounds. Sᵢ(t) = pᵢ(t)·∫ Sᵢ₋₁ up to t, on cells that follow every prior."""
        from scipy.special import ndtr

        shares = ndtr(np.linspace(-8, 8, CELLS))[:, None]
        low, high = self._ends[:, group]
        quantiles = self.quantiles(np.tile(shares, self.dim))[:, group]
        with np.errstate(invalid="ignore"):
            even = low + (high - low) * np.linspace(0, 1, CELLS)[:, None]
        edges = np.unique(np.where(self.has_prior[group], quantiles, even))
        edges = np.append(edges[np.isfinite(edges)][:: 1 + len(edges) // (8 * CELLS)], [low, high])
        # Of two values in one cell, the first is the lower half of the time, but for ties.
        if are_whole := self.parameters.integer[group[0]]:
            edges = np.floor(edges) + np.array([[-0.5], [0.5]])
        edges = np.unique(edges)
        in_order = 0.5 * (1 - are_whole / np.diff(edges))
        masses = self._masses(np.tile(edges[:, None], self.dim), group)
        masses /= masses.sum(axis=0)
        if not are_whole and np.all(masses == masses[:, :1]):
            return -math.lgamma(len(group) + 1)
        chain, log_probability = masses[:, 0], 0.0
        for column in masses.T[1:]:
            chain = column * (np.cumsum(chain) - (1 - in_order) * chain)
            log_probability += float(np.log(chain.sum()))
            chain /= chain.sum() or 1
        return log_probability

    def _by_monte_carlo(self, prior: JointPrior | None, slots: Ints) -> tuple[float, float]:
        """The log mass and its error, of a joint prior or else of a simplex."""
        limits, count = self.parameters, MONTE_CARLO_NUMBERS // len(slots)
        orderings = [group for group in limits.orderings if np.isin(group, slots).all()]
        if prior and not orderings and np.array_equal(prior.support.T, self._ends[:, slots]):
            return 0.0, 0.0
        rng = np.random.default_rng(0)
        draws = prior.draws(count) if prior else rng.dirichlet(np.ones(len(slots)), count)
        log_mass = 0.0 if prior else -math.lgamma(len(slots))
        log_weights, place = np.zeros(count), dict(zip(slots, range(len(slots)), strict=True))
        for group in orderings:
            columns, tried = [place[slot] for slot in group], draws[:8].copy()
            tried[:, columns] = np.sort(tried[:, columns])
            log_pdf = prior.log_pdf(np.arange(len(slots))) if prior else lambda _: 0.0
            if np.allclose([*map(log_pdf, tried)], [*map(log_pdf, draws[:8])], rtol=1e-12):
                draws[:, columns] = np.sort(draws[:, columns])  # all orders are equally likely
                log_mass -= math.lgamma(len(group) + 1)
            log_weights[np.any(np.diff(draws[:, columns]) <= 0, axis=1)] = -np.inf
        is_outside = (draws < limits.lower[slots]) | (draws > limits.upper[slots])
        log_weights[is_outside.any(axis=1)] = -np.inf
        for own, places in self._priors:
            if isinstance(own, IndependentPrior) and (inside := np.isin(places, slots)).any():
                rows = draws[:, [place.get(slot, 0) for slot in places]]
                log_weights += own.log_pdfs(rows)[:, inside].sum(axis=1)
        if (top := log_weights.max()) == -np.inf:
            return 0.0, math.inf
        weights = np.exp(log_weights - top)
        error = weights.std() / weights.mean() / math.sqrt(count)
        return log_mass + top + math.log(weights.mean()), float(error)
