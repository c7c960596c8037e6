"""The moves that `auto` mixes: what they are made from, and how often each is tried."""

from dataclasses import dataclass, field, replace

import numpy as np

from core.arrays import Floats
from core.checks.audit import Audit
from core.constants import Tuning
from core.fitting.em import laplace_components, refitted, with_modes
from core.fitting.marginals import tabulated
from core.fitting.objective import training_set
from core.fitting.ordering import CoordinateFlags
from core.kernels.advance import joined
from core.kernels.moves import INDEPENDENT, INTEGER, MARGINAL, MOVES, REFERENCE, TPCN, WALK
from core.kernels.state import AdaptationTrace, Kernel
from core.proposal.component import Component, as_mixture
from core.search.bfgs import Laplace
from core.search.result import SearchResult
from core.tuning.move_weights import PERFECT, implied_iact, probabilities_from


@dataclass
class MoveMixture:
    """What the moves are made from, and how well each of them did in the last round."""

    peaks: list[Laplace]
    components: list[Component]
    flags: CoordinateFlags
    scores: Floats  # of each move
    uses_tables: bool
    is_product: bool = False  # each coordinate has its own modes, too many in all to list
    has_integers: bool = False
    audit: Audit = field(default_factory=Audit)

    @classmethod
    def first(cls, found: SearchResult, flags: CoordinateFlags) -> "MoveMixture":
        peaks, scores = found.modes, np.zeros(len(MOVES))
        scores[[WALK, INDEPENDENT, TPCN]] = 0.3, 1, 0.6
        kinds = found.report.is_product, bool(len(found.constraints.rules.integers))
        return cls(peaks, laplace_components(peaks), flags, scores, len(peaks) > 1, *kinds)

    @property
    def is_near_perfect(self) -> bool:
        is_promising = len(self.peaks) == 1 and self.scores.max() > 0.4 * PERFECT
        return bool(is_promising and self.components[0].residual_sd < Tuning.NEAR_PERFECT)

    @property
    def _is_separable(self) -> bool:
        """Whether the tables do so much better than the mixture that fitting it is a waste."""
        dim = len(self.components[0].order)
        to_beat = max(5 * self.scores[[INDEPENDENT, TPCN]].max(), 0.3 / dim)
        return bool(len(self.peaks) > Tuning.MAX_MODES and self.scores[MARGINAL] > to_beat)

    def learned(self, kernel: Kernel, traces: list[AdaptationTrace]) -> Kernel:
        """Refit to the latest rounds. The first, and all but the last three, are not draws."""
        first_trusted = max(len(traces) - 3, min(1, len(traces) - 1))
        positions = joined(traces[first_trusted:], axis=1).positions
        draws = positions.reshape(-1, positions.shape[-1])
        is_done = draws.shape[1] > Tuning.COSTLY_DIM and self.scores[INDEPENDENT] > 0.6 * PERFECT
        if not (self._is_separable or is_done):
            training = self.audit.added_to(training_set(traces, first_trusted))
            is_slow = len(traces) > 2 and bool(self.scores.max() < 0.4 * PERFECT)
            self.components = refitted(self.components, training, draws, self.flags, is_slow)
        if self.is_near_perfect:
            self.scores[INDEPENDENT] = max(self.scores.max(), 0.9 * PERFECT)
        is_suspect = len(traces) > 2 and self.expected_iact() > Tuning.SUSPICIOUS_IACT
        self.uses_tables = len(self.peaks) > 1 or is_suspect
        if self.uses_tables:
            marginals = tabulated(self.peaks, draws, Tuning.DEFENSIVE_WEIGHT)
            kernel = kernel._replace(marginals=marginals)
        heaviest = max(self.components, key=lambda component: component.weight)
        return kernel._replace(factors=heaviest.factor[None].copy())

    def expected_iact(self) -> float:
        """The steps for each effective draw that the scores promise after warm-up."""
        return implied_iact(self.scores, self._probabilities(in_warmup=False))

    def without_anchors(self) -> list[Component]:
        return with_modes(self.components, [] if self.is_product else self.peaks)

    def leans_on_anchors(self) -> bool:
        return self.audit.lost_variance(self.without_anchors()) > Tuning.LOST_VARIANCE

    def kernel_with_moves(self, kernel: Kernel, noise_sd: float, in_warmup: bool) -> Kernel:
        """q has the fitted components, and anchors for the mass that they do not reach."""
        # Where noise is larger, log π mostly comes out too low, and so does the fitted q.
        least = Tuning.DEFENSIVE_WEIGHT * min(2 * noise_sd, 1.5)
        components = [
            replace(each, defensive_weight=max(each.defensive_weight, least))
            for each in self.without_anchors()
        ]
        anchors = self.audit.anchors(components)
        # In warm-up the anchors bring the next fit its points, however light they are.
        floor = in_warmup * Tuning.DEFENSIVE_WEIGHT / max(len(anchors), 1)
        anchors = [replace(each, weight=2 * each.weight + floor) for each in anchors]
        mixture = as_mixture([*components, *anchors])
        return kernel._replace(probabilities=self._probabilities(in_warmup)[None], mixture=mixture)

    def _probabilities(self, in_warmup: bool) -> Floats:
        floors = np.array(
            [m.min_warmup_probability if in_warmup else m.min_probability for m in MOVES]
        )
        if self.uses_tables:
            floors[[MARGINAL, REFERENCE]] = (0.12 if len(self.peaks) > 1 else 0.03), 0.02
        if self.has_integers:
            floors[INTEGER] = 0.15 if in_warmup else 0.06
        if self._is_separable:
            floors[[INDEPENDENT, TPCN]] = 0
        return probabilities_from(self.scores, floors)
