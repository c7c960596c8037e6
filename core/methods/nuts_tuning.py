"""What NUTS learns in warm-up: its map, its step size, and when more would not pay."""

from dataclasses import dataclass, field

import numpy as np

from core.arrays import Floats
from core.checks.divergences import are_too_many
from core.constants import GradientTuning, Tuning
from core.fitting.fisher import divergences, fitted_map, step_size_for
from core.kernels.constraints import Constraints
from core.kernels.moves import MOVES, NUTS
from core.kernels.state import EVALUATIONS, TRIED, ChainState, Dynamics, Kernel
from core.methods.tuner import RoundResult
from core.proposal.sparse_map import SparseMap, linear_map
from core.search.ask_tell import Evaluator, Search
from core.search.newton import newton_axes
from core.tuning.move_weights import PERFECT, move_scores


def most_rows(dim: int) -> int:
    """For a fit: enough for a dense matrix, if that many fit in memory."""
    return min(max(GradientTuning.MIN_ROWS, 2 * dim), GradientTuning.MAX_NUMBERS // dim)


@dataclass
class NutsTuning:
    sparse_map: SparseMap
    max_depth: int = GradientTuning.FIRST_DEPTH
    target_rate: float = MOVES[NUTS].target_rate
    calls_per_step: float = 2.0**GradientTuning.FIRST_DEPTH
    calls: float = 0.0  # of all chains, in warm-up
    draws: int = 0  # likewise
    rounds: list[Floats] = field(default_factory=list)  # (point, position or gradient, ·)
    costs: list[float] = field(default_factory=list)  # evaluations an effective draw, by round
    divergent_rounds: int = 0  # in a row
    misfit: float = 0.0  # the Fisher divergence of the last fit
    fresh_points: int = 0  # when a fresh fit was last due
    is_refit_due: bool = False
    has_new_map: bool = False  # whose step size is yet to be set

    def in_kernel(self, kernel: Kernel, share: float, in_warmup: bool) -> Kernel:
        """NUTS takes that share of the steps from the other moves."""
        probabilities = kernel.probabilities * (np.arange(len(MOVES)) != NUTS)
        probabilities *= (1 - share) / (probabilities.sum() or 1)
        probabilities[0, NUTS] = share
        rates, largest = kernel.target_rates.copy(), kernel.max_scales.copy()
        rates[NUTS], largest[NUTS] = self.target_rate * in_warmup, GradientTuning.MAX_STEP_SIZE
        usual = int(np.log2(self.calls_per_step)) + GradientTuning.SPARE_DEPTH
        depth = self.max_depth if in_warmup else min(usual, GradientTuning.MAX_DEPTH)
        return kernel._replace(
            probabilities=probabilities,
            target_rates=rates,
            max_scales=largest,
            dynamics=Dynamics(self.sparse_map, depth),
        )

    def measure(self, result: RoundResult) -> None:
        """Keep a round's points, and note what an effective draw cost in it."""
        trace, tried = result.trace, result.statistics.moves[:, 0, :, TRIED].sum(axis=0)
        rows = np.stack([trace.positions[:, :, 0], trace.gradients], axis=2).swapaxes(0, 1)
        rows = rows.reshape(-1, *rows.shape[2:])
        self.rounds = [*self.rounds[-2:], rows[np.isfinite(rows).all(axis=(1, 2))]]
        calls = result.statistics.totals[:, EVALUATIONS].sum() - tried.sum() + tried[NUTS]
        self.calls, self.draws = self.calls + calls, self.draws + int(tried[NUTS])
        self.calls_per_step = max(1, calls / max(tried[NUTS], 1))
        score = move_scores(trace)[NUTS] if trace.info.shape[1] > 1 else 0
        self.costs.append(self.calls_per_step * max(1, 2 * PERFECT / max(score, 1e-3) - 1))
        has_diverged = are_too_many(result.divergences.in_round, tried[NUTS])
        self.divergent_rounds = self.divergent_rounds + 1 if has_diverged else 0

    def is_tuned(self) -> bool:
        """Whether the last round's map and step size will do."""
        if self.draws < GradientTuning.MIN_DRAWS or len(self.costs) < 3 or self.is_refit_due:
            return False
        is_overdue = self.draws > GradientTuning.MAX_DRAWS
        if self.divergent_rounds and self.target_rate < GradientTuning.MAX_RATE:
            return is_overdue
        saving = Tuning.USUAL_ESS * (self.costs[-1] - GradientTuning.LEAST_COST)
        has_stalled = self.costs[-1] > Tuning.PROGRESS * self.costs[-3]
        share = Tuning.WARMUP_COST_RATIO / (GradientTuning.IMPATIENCE if has_stalled else 1)
        return is_overdue or self.calls > share * saving

    def next_draws(self) -> float:
        """In the next round. After sampling it is short, so that the fit still has those points."""
        grown = Tuning.GROWTH * min(self.draws, most_rows(len(self.sparse_map.columns)))
        return max(GradientTuning.FIRST_DRAWS, 0 if self.is_refit_due else grown)

    def be_more_careful(self) -> None:
        self.target_rate = min((1 + self.target_rate) / 2, GradientTuning.MAX_RATE)

    def _points(self) -> Floats:
        """Distinct positions, and their gradients. The first rounds were the way to the mass."""
        rows = np.concatenate(self.rounds[-(len(self.costs) // 2 + 1) :])
        rows = rows[-most_rows(rows.shape[-1]) :]
        return rows[np.sort(np.unique(rows[:, 0], True, axis=0)[1])].swapaxes(0, 1)

    def refit(self) -> None:
        self.max_depth = min(self.max_depth + 1, GradientTuning.MAX_DEPTH)
        if self.divergent_rounds > 1 and self.draws > GradientTuning.MIN_DRAWS:
            self.be_more_careful()
        (positions, gradients), sparse = self._points(), self.sparse_map
        count, dim = positions.shape
        is_due = self.is_refit_due or count > GradientTuning.OUTGROWN * self.fresh_points
        self.has_new_map, self.is_refit_due = True, False
        if count < GradientTuning.FEW_POINTS or not positions[:, sparse.columns].std(axis=0).all():
            return
        # A poor map is not kept for want of new points.
        tolerable = 0 if is_due else min(GradientTuning.OUTGROWN * self.misfit, dim)
        self.fresh_points = count if is_due else self.fresh_points
        self.sparse_map, self.misfit = fitted_map(sparse, positions, gradients, tolerable)

    def try_hessian(self, constraints: Constraints) -> Search[None]:
        """A dense covariance takes d draws to learn, and its Hessian only d evaluations."""
        (positions, gradients), columns = self._points(), np.sort(self.sparse_map.columns)
        is_affordable = len(positions) < len(columns) <= GradientTuning.MAX_HESSIAN_DIM
        is_poor = self.misfit > len(columns) and not len(self.sparse_map.terms)
        if not (is_affordable and is_poor and len(self.costs) > 1):
            return
        centre, axes = positions.mean(axis=0), np.diag(positions.std(axis=0))[columns]
        evaluator = Evaluator(constraints, has_gradient=True)
        if found := (yield from newton_axes(evaluator, centre, axes)):
            sparse = linear_map(columns, centre + found.gradient @ found.axes, found.axes)
            if (misfit := divergences(sparse, positions, gradients).mean()) < self.misfit:
                self.sparse_map, self.misfit = sparse, float(misfit)

    def with_step_size(self, chains: ChainState) -> ChainState:
        """One to suit the map, from which Robbins-Monro starts again."""
        scales, counts, points = chains.scales.copy(), chains.gain_counts.copy(), self._points()
        counts[:, :, NUTS], self.has_new_map = 0, False
        is_known = points.shape[1] >= GradientTuning.FEW_POINTS
        if is_known and np.isfinite(size := step_size_for(self.sparse_map, *points)):
            caution = np.sqrt((1 - self.target_rate) / (1 - MOVES[NUTS].target_rate))
            scales[:, :, NUTS] = max(caution * size, 1e-100)
        return chains._replace(scales=scales, gain_counts=counts)
