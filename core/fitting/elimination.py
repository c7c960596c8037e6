"""The triangular part of the sparse map: which coordinates depend on which, and how.

The last coordinate's gradient is that of its conditional, so it can be fitted alone. With it held
in the map's coordinates, the others' gradients are those of their marginal, and so it goes on.
"""

import numpy as np

from core.arrays import Floats, Ints
from core.constants import GradientTuning
from core.fitting.conditional import (
    CHANNEL,
    ONE,
    OTHER,
    Conditional,
    Data,
    unconditional,
    with_best_mean,
)
from core.fitting.stepwise import fitted
from core.proposal.sparse_map import LOG_SD, SWITCH, SparseMap, diagonal_map


class _Fitter:
    """Fits conditionals, and lets each gain from those before it."""

    def __init__(self, features: Floats, slopes: Floats, children: Ints) -> None:
        self.features, self.slopes, self.children = features, slopes, children
        self.remaining = np.arange(len(features)) > 0
        self._screened = np.array([features, features**2 - 1], dtype=np.float32)
        self._screened /= np.linalg.norm(self._screened, axis=2, keepdims=True) + 1e-30
        self._pattern: Conditional | None = None  # the best so far that has a switch
        self._losses: list[float] = []

    def _data(self, own: int) -> Data:
        may_be_parent = self.remaining & (np.arange(len(self.features)) != own)
        least = max(3, self.children.max() / GradientTuning.HUB_RATIO)
        hubs = np.flatnonzero(may_be_parent & (self.children >= least))
        hubs = hubs[np.argsort(-self.children[hubs])[: GradientTuning.HUBS]]
        least_gain, slope = GradientTuning.LEAST_GAIN / len(self.features), self.slopes[own].copy()
        data = Data(self.features, own, slope, self._screened, may_be_parent, hubs, least_gain)
        usual = float(np.median(unconditional(data).residuals ** 2))
        return data._replace(outlying=data.outlying * max(1, usual))

    def fit(self, own: int, hints: list[int], before: Conditional | None = None) -> Conditional:
        """From its earlier fit or a sibling's, and afresh unless that does as well as usual."""
        data, likely = self._data(own), np.array(hints, dtype=np.int64)
        fits = [unconditional(data)]
        if before and np.all(self.remaining[before.parents]):
            fits.append(fitted(Conditional(data, before.terms, before.coefficients), likely))
        elif (pattern := self._pattern) and np.isin(pattern.scales, data.hubs).all():
            is_shared = np.isin(pattern.terms[:, ONE:], [0, *data.hubs]).all(axis=1)
            start = Conditional(data, pattern.terms[is_shared], pattern.coefficients[is_shared])
            fits.append(fitted(with_best_mean(start), likely))
        usual = np.median(self._losses[-GradientTuning.PILOTS :] or 0)
        enough = data.least_gain if before else max(2 * usual, fits[-1].least_gain)
        if len(fits) == 1 or not fits[1].loss < enough:
            fits.append(fitted(fits[0], likely))
        best = min(fits, key=lambda each: each.loss if np.isfinite(each.loss) else np.inf)
        self._losses.append(best.loss)
        if best.has_switch and not (self._pattern and self._pattern.loss < best.loss):
            self._pattern = best
        return best


def triangular_map(earlier: SparseMap, positions: Floats, gradients: Floats) -> SparseMap:
    """From rows of distinct positions and their gradients, with no linear part yet."""
    columns = earlier.columns
    centres, widths = positions[:, columns].mean(axis=0), positions[:, columns].std(axis=0)
    features = np.vstack([np.ones(len(positions)), ((positions[:, columns] - centres) / widths).T])
    slopes = np.vstack([np.zeros(len(positions)), (gradients[:, columns] * widths).T])
    linked, fits = _links(earlier), {}
    fitter = _Fitter(features, slopes, np.array([len(each) for each in linked]) // 2)
    pilots = np.linspace(len(columns), 1, min(len(columns), GradientTuning.PILOTS)).astype(int)
    for own in [*pilots.tolist(), *range(len(columns), 0, -1)]:  # each given all the others
        fits[own] = fitter.fit(own, linked[own][: GradientTuning.SHORTLIST])
        fitter.children[fits[own].parents] += 1
    order, neighbours = _elimination_order(fits), {own: {*fits[own].parents} for own in fits}
    remaining, is_stale = fitter.remaining, ~fitter.remaining
    for own in order:
        if is_stale[own] or not np.all(remaining[fits[own].parents]):
            hints = sorted(each for each in neighbours[own] if remaining[each])
            fits[own] = fitter.fit(own, hints[: GradientTuning.SHORTLIST], fits[own])
        _pass_on(fits[own], slopes)
        remaining[own], is_stale[fits[own].parents] = False, True
        for parent in fits[own].parents:
            neighbours[parent].update(fits[own].parents)
    return _assembled([fits[own] for own in order[::-1]], columns, centres, widths)


def _links(sparse: SparseMap) -> list[list[int]]:
    """Each feature's parents and children."""
    owners = np.arange(1, len(sparse.columns) + 1).repeat(np.diff(sparse.first_terms))
    links: list[list[int]] = [[] for _ in range(len(sparse.columns) + 1)]
    for child, parent in np.unique(
        np.column_stack([owners, sparse.terms[:, ONE]]), axis=0
    ).tolist():
        if parent:
            links[child].append(parent)
            links[parent].append(child)
    return links


def _elimination_order(fits: dict[int, Conditional]) -> list[int]:
    """First those that are nearly normal given a few others, and that few others depend on."""
    costs = np.array([np.inf, *(fits[own].loss for own in sorted(fits))])
    costs += GradientTuning.COST_OF_A_SCALE * np.log10(np.maximum(costs, 1e-8))  # if it is exact
    for own, fit in fits.items():
        costs[own] += GradientTuning.COST_OF_A_PARENT * len(fit.parents)
        costs[fit.parents] += GradientTuning.COST_OF_A_PARENT
        scales = np.isin(fit.terms[:, CHANNEL], (LOG_SD, SWITCH))
        costs[fit.terms[scales, ONE]] += GradientTuning.COST_OF_A_SCALE
        costs[fit.terms[:, OTHER]] += GradientTuning.COST_OF_A_SCALE
    return np.argsort(costs, kind="stable")[:-1].tolist()


def _pass_on(fit: Conditional, slopes: Floats) -> None:
    """Add to each parent's gradient what x adds by following it, and the log sd's own."""
    by_mean, features = fit.data.gradient, fit.data.features
    by_channel = fit.by_channel(by_mean, by_mean * fit.offsets + 1)
    for (channel, one, other), coefficient in zip(fit.terms, fit.coefficients, strict=True):
        slopes[one] += coefficient * by_channel[channel] * features[other]
        slopes[other] += coefficient * by_channel[channel] * features[one]


def _assembled(
    fits: list[Conditional], columns: Ints, centres: Floats, widths: Floats
) -> SparseMap:
    order = np.array([fit.data.own - 1 for fit in fits])
    places = np.append(0, np.argsort(order) + 1)
    terms = np.vstack([fit.terms for fit in fits])
    return diagonal_map(columns[order], centres[order], widths[order])._replace(
        first_terms=np.cumsum([0, *(len(fit.terms) for fit in fits)]),
        terms=np.column_stack([terms[:, CHANNEL], places[terms[:, ONE:]]]),
        coefficients=np.concatenate([fit.coefficients for fit in fits]),
    )
