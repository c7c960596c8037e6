"""The audit at the end of warm-up: whether each marginal ends where the mass does, or where q does.

Chains see only what q proposes, so no check of their draws can tell. Both ends of each marginal are
probed past the draws. Where π is not as q has it, the ridge is followed and weighed without q.
"""

from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.checks.ridges import RidgeFollower, Slice, mass_of
from core.checks.tails import trace_funnels
from core.constants import Tuning
from core.diagnostics.text import listed
from core.fitting.em import laplace_component
from core.fitting.objective import TrainingSet
from core.kernels.constraints import Constraints, unconstrain
from core.kernels.state import CURRENT_LOG_TARGET, AdaptationTrace, Kernel
from core.proposal.component import Component, as_mixture
from core.proposal.mixture import draws_from, log_pdf
from core.search.ask_tell import Evaluator, Search
from core.search.symmetries import into_cell


@dataclass
class Audit:
    slices: list[Slice] = field(default_factory=list)
    unfinished: list[tuple[int, int]] = field(default_factory=list)  # a coordinate and a side
    draws_share: float = 1.0  # of the mass, in the region that the audited draws covered

    def anchors(self, components: list[Component]) -> list[Component]:
        """A component for each slice that these fail to cover, with the mass that they lack.

        One ridge is the end of several marginals, so an anchor may cover later slices too.
        """
        anchors: list[Component] = []
        for _, ridge in groupby(self.slices, lambda each: (each.coordinate, each.side)):
            mixture = as_mixture([*components, *anchors])
            for each in ridge:
                if (lacking := each.lacking_in(mixture)) > Tuning.LEAST_MASS / 2:
                    anchors.append(replace(laplace_component(each.laplace), weight=lacking))
        return anchors

    def added_to(self, training: TrainingSet) -> TrainingSet:
        """Slices that are known only by their maxima make poor anchors, so the fit gets those."""
        tops = [
            each.laplace
            for each in self.slices
            if len(each.masses) == 1 and each.masses[0] > Tuning.LEAST_MASS
        ]
        return training._replace(
            positions=np.vstack([training.positions, *(top.centre for top in tops)]),
            log_targets=np.append(training.log_targets, [top.log_target for top in tops]),
            weights=np.pad(training.weights, (0, len(tops))),
        )

    def lost_variance(self, components: list[Component]) -> float:
        """The largest share of a coordinate's variance that lies beyond the components' reach."""
        mixture, lost = as_mixture(components), np.zeros(len(components[0].order))
        for each in self.slices:
            lost[each.coordinate] += each.lacking_in(mixture) * (1 + each.distance**2)
        return float(lost.max())

    def warnings(
        self, constraints: Constraints, draws: Floats, trace: AdaptationTrace, names: list[str]
    ) -> list[str]:
        """Of ridges that were not followed to their ends, by the audit or by the chains."""
        if not (self.slices and draws.size):
            return []
        ends = dict.fromkeys(self.unfinished)
        # The trace is thinned, and the draws have lost the sum of each simplex.
        both = unconstrain(constraints, draws), trace.positions[:, :, 0]
        positions = np.concatenate(both, axis=1).reshape(-1, len(names))
        for end in dict.fromkeys((each.coordinate, each.side) for each in self.slices):
            coordinate, side = end
            reach = np.max(side * positions[:, coordinate], initial=-np.inf)
            beyond = sum(
                each.masses.sum()
                for each in self.slices
                if (each.coordinate, each.side) == end
                and side * (each.laplace.centre - each.laplace.axes[0])[coordinate] > reach
            )
            if beyond > Tuning.MATTERS:
                ends[end] = None
        if not ends:
            return []
        places = [f"{'high' if side > 0 else 'low'} {names[index]}" for index, side in ends]
        return [
            f"A ridge or a funnel runs on past the draws, toward {listed(places)}, and mass lies "
            "along it. Reparameterise so that the data fix each parameter by itself."
        ]


class CellEvaluator(Evaluator):
    """Sees the density as the chains do, for which it is zero in every other labelling."""

    def __init__(self, kernel: Kernel, noise_sd: float) -> None:
        super().__init__(kernel.constraints, noise_sd)
        self.symmetry = kernel.symmetry

    def log_targets(self, positions: Floats) -> Search[Floats]:
        log_targets = yield from super().log_targets(positions)
        is_outside = into_cell(self.constraints, self.symmetry, positions)[1] > 0
        return np.where(is_outside, -np.inf, log_targets)


class Budget(NamedTuple):
    """In evaluations."""

    usual: float  # for ends that prove to hold nothing new
    most: float


def audited(
    evaluator: Evaluator,
    components: list[Component],
    factor: Floats,
    mode: Floats,
    trace: AdaptationTrace,
    budget: Budget,
    rng: np.random.Generator,
) -> Search[Audit]:
    """`trace` holds the latest draws, and `factor` is of their covariance.

    The search has followed each integer to its ends, so here they are held as at the `mode`.
    """
    positions = trace.positions[:, :, 0].reshape(-1, trace.candidates.shape[-1])
    log_targets, mixture = trace.info[..., CURRENT_LOG_TARGET].ravel(), as_mixture(components)
    ratios = log_targets - log_pdf(mixture, positions)[0]
    low, log_evidence, high = np.quantile(ratios, [0.16, 0.5, 0.84])
    sd, audit = (high - low) / 2 + evaluator.noise_sd, Audit()
    if not np.isfinite(sd) or not np.all(positions.std(axis=0) > 0):
        return audit

    is_integer, probes = (
        evaluator.constraints.rules.is_integer,
        _probes(components, positions.mean(axis=0), rng),
    )
    probes[..., is_integer] = mode[is_integer]
    rows = probes.reshape(-1, probes.shape[-1])
    at_probes = yield from evaluator.log_targets(rows)
    # Far out q is so low that π may dwarf it and still hold nothing.
    is_far = np.arange(len(rows)) % probes.shape[1] >= Tuning.PROBES
    at_probes[is_far & (at_probes < log_targets.max() - Tuning.NEGLIGIBLE)] = -np.inf
    at_probes -= log_evidence
    follower = RidgeFollower(
        evaluator, positions, log_targets, factor, mode, log_evidence, budget.most, rng
    )
    # A fit knows only as much of a funnel as the chains have seen, so its neck is always followed.
    is_neck = (trace_funnels(trace)[:, None] == [-1, 1]).ravel()
    is_open, fruitful = np.repeat(~is_integer, 2), 0
    while is_open.any() and evaluator.spent < budget.most:
        anchors, before = audit.anchors(components), evaluator.spent
        mixture = as_mixture([*components, *anchors])
        strays = _strays((at_probes - log_pdf(mixture, rows)[0]).reshape(len(probes), -1), sd)
        strays[is_neck] = np.inf
        end = int(np.where(is_open, strays, -np.inf).argmax())
        # The stronger the sign, the more it may cost to find that it was a false one.
        allowed = budget.usual * min(strays[end] / Tuning.TOLERANCE / 2, 5)
        if not strays[end] > Tuning.TOLERANCE or evaluator.spent - fruitful > allowed:
            break
        is_open[end], coordinate, side = False, end // 2, 2 * (end % 2) - 1
        slices, has_ended = yield from follower.follow(coordinate, side)
        # Z was reckoned from the draws, so it lacks the mass that they missed.
        growth = max(1.0, mass_of(slices))
        audit.slices = [each.rescaled(growth) for each in [*audit.slices, *slices]]
        slices = audit.slices[len(audit.slices) - len(slices) :]
        audit.draws_share /= growth
        follower.log_evidence += np.log(growth)
        if sum(each.lacking_in(mixture) for each in slices) > Tuning.MATTERS:
            fruitful += evaluator.spent - before
        if not has_ended and slices and slices[-1].lacking_in(mixture) > Tuning.LEAST_MASS:
            audit.unfinished.append((coordinate, side))
    return audit


def _probes(components: list[Component], centre: Floats, rng: np.random.Generator) -> Floats:
    """(end, probe, d): draws from q at nearly one depth, and two far ones for a low plateau."""
    main_layers = as_mixture([replace(each, defensive_weight=1e-9) for each in components])
    draws = draws_from(main_layers, int(2 * Tuning.PROBES / Tuning.PROBE_TAIL), rng)
    draws = draws[np.isfinite(draws).all(axis=1)]
    ranks, order = 3 * Tuning.PROBES // 2 + np.arange(Tuning.PROBES), draws.argsort(axis=0)
    near = draws[np.stack([order[ranks].T, order[-1 - ranks].T], axis=1).reshape(-1, len(ranks))]
    means = near.mean(axis=1, keepdims=True)
    own = np.eye(len(centre)).repeat(2, axis=0)[:, None]
    return np.concatenate([near, 2 * means - centre, means + 2 * own * (means - centre)], axis=1)


def _strays(ratios: Floats, sd: float) -> Floats:
    """For each end, from log π − log q − log Z at its probes, and its sd among the draws.

    Where the mass ends, these fall alike. Where q has left the ridge they scatter, and where its
    tail is too light they rise. At a wall, some are −inf.
    """
    ratios = np.clip(np.nan_to_num(ratios, nan=-np.inf), -1e3, 1e3)
    near, far = np.split(ratios, [Tuning.PROBES], axis=1)
    scatter = np.where(near.max(axis=1) > -1e3, near.std(axis=1, ddof=1), 1e3)
    return np.max(
        [scatter - 2 * sd, 2 * (near.mean(axis=1) - sd), far.max(axis=1) - 2 * sd], axis=0
    )
