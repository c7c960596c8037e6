"""The compiled loop's data: the kernel that it reads, the chains that it moves, and its output."""

from typing import NamedTuple

import numpy as np

from core.arrays import Bools, Floats, Ints, Words
from core.kernels.constraints import Constraints
from core.kernels.moves import INDEPENDENT, INTEGER, MOVES, NUTS, REFERENCE, WALK
from core.kernels.symmetry import Symmetry, no_symmetry
from core.proposal.marginals import Marginals, no_marginals
from core.proposal.mixture import Mixture, no_mixture
from core.proposal.sparse_map import SparseMap
from core.rng import seeded
from core.shapes import NORMAL

# Columns of ChainState.log_targets. Both are densities of the unconstrained position.
LOG_TARGET, LOG_REFERENCE = range(2)
# Columns of RoundStatistics.moves, .pairs and .totals.
TRIED, ACCEPTED, LOG_SCALE = range(3)
SWAPS, REJECTION, BRIDGE_UP, BRIDGE_DOWN, ROUND_TRIPS = range(5)
EVALUATIONS, COLD_ACCEPTED, SQUARED_JUMP, INVALID = range(4)
# The history follows the first three totals, and the walk's scale.
FOLLOWED = 3
# A replica on its way from a reference to the target is marked with that leg, 1 or 2.
NO_LEG = 0
# In place of a candidate's log density, which can never be this.
NOT_EVALUATED = np.inf
# What one trajectory of NUTS may spend on steps that it has to halve.
CALLS_FOR_HALVING = 256


class Candidate(NamedTuple):
    """Without constraints or a symmetry, `position` may be the start of `value`."""

    position: Floats  # unconstrained
    value: Floats  # the constrained point, its derived numbers and its log density


class Step(NamedTuple):
    move: int
    log_target: float  # of the candidate
    probability: float  # of accepting it
    has_diverged: bool


class Dynamics(NamedTuple):
    """The coordinates in which trajectories run. They have under 2^max_depth steps."""

    sparse_map: SparseMap
    max_depth: int


class Kernel(NamedTuple):
    """Rung 0 is the target itself. Only tempering has more rungs, in one or two legs.

    Along each leg β falls to 0. The first leads to the reference of `marginals` and `mixture`.
    The last `fixed_rungs` are a second leg, which leads from rung 0 to `fixed_reference`.
    """

    constraints: Constraints
    betas: Floats
    probabilities: Floats  # (rung, move)
    factors: Floats  # (rung, d or 1, d): the walk's Lᵀ, or its diagonal
    shape: int
    target_rates: Floats  # of each move; 0 freezes its scale
    max_scales: Floats
    marginals: Marginals
    mixture: Mixture
    reference_weight: float  # of the mixture in the reference; the marginals have the rest
    bridge_offsets: Floats  # typical log π/ρ between neighbours, which keeps the sums in range
    symmetry: Symmetry
    fixed_rungs: int
    fixed_reference: Marginals
    dynamics: Dynamics | None = None  # if any move uses the gradient


def walk_kernel(constraints: Constraints, factor: Floats, shape: int = NORMAL) -> Kernel:
    """A frozen random walk on one rung, from which the other kernels are derived."""
    # A flat target accepts every step, and its scale would grow until no digit was left.
    largest = np.ones(len(MOVES))
    largest[WALK] = 100 * max(1, constraints.periods.max()) if constraints.periods.all() else 1e100
    return Kernel(
        constraints=constraints,
        betas=np.ones(1),
        probabilities=np.eye(len(MOVES))[[WALK]],
        factors=np.array([factor], dtype=float, order="C"),
        shape=shape,
        target_rates=np.zeros(len(MOVES)),
        max_scales=largest,
        marginals=no_marginals(),
        mixture=no_mixture(),
        reference_weight=0.0,
        bridge_offsets=np.zeros(1),
        symmetry=no_symmetry(),
        fixed_rungs=0,
        fixed_reference=no_marginals(),
    )


def with_integer_jumps(kernel: Kernel) -> Kernel:
    """They take the place of some walks: half of the integers' share of the coordinates."""
    probabilities = kernel.probabilities.copy()
    probabilities[:, INTEGER] = (
        probabilities[:, WALK] * kernel.constraints.rules.is_integer.mean() / 2
    )
    probabilities[:, WALK] -= probabilities[:, INTEGER]
    return kernel._replace(probabilities=probabilities)


def draws_ahead(kernel: Kernel) -> bool:
    """Whether it has independent proposals. Those that miss a symmetry's cell on a fixed leg are
    drawn again, after any move, so there none can be foreseen."""
    is_redrawn = kernel.fixed_rungs and len(kernel.symmetry.orders)
    has_any = kernel.probabilities[:, [INDEPENDENT, REFERENCE]].any()
    return bool(has_any and not (is_redrawn or kernel.dynamics))


def most_calls(kernel: Kernel) -> int:
    """Of the density, in one step of one chain."""
    if not kernel.dynamics:
        return len(kernel.betas)
    return 2**kernel.dynamics.max_depth + (1 + CALLS_FOR_HALVING) * bool(
        kernel.probabilities[0, NUTS]
    )


class RoundStatistics(NamedTuple):
    """Running sums since the round began."""

    moves: Floats  # (chain, rung, move, column)
    pairs: Floats  # (chain, rung, column): row r is of rung r + 1 and its colder neighbour
    totals: Floats  # (chain, column)


def empty_statistics(chains: int, rungs: int) -> RoundStatistics:
    moves = np.zeros((chains, rungs, len(MOVES), 3))
    return RoundStatistics(moves, np.zeros((chains, rungs, 5)), np.zeros((chains, 4)))


class ChainState(NamedTuple):
    """Every array has a row for each chain. The loop gets one chain's rows."""

    generator: Words
    proposal_generator: Words  # for independent proposals, or the user's own
    positions: Floats  # (chain, rung, d), unconstrained
    values: Floats  # (chain, rung, ·): the constrained point, derived numbers, log density
    log_targets: Floats  # (chain, rung, column)
    scales: Floats  # (chain, rung, move)
    gain_counts: Floats  # (chain, rung, move): Robbins-Monro's k
    replicas: Ints  # (chain, rung, 2): which replica is there, and its mark: see NO_LEG
    block_sums: Floats  # of the values since the last draw
    since_mark: Floats  # the followed totals, since the history's last entry
    invalid_value: Floats  # the last place where the density was not a number
    # Of the log target, if any move needs them. The first is NaN while they are unknown.
    gradients: Floats


def new_chains(
    seeds: list[np.random.SeedSequence], positions: Floats, values: Floats, log_targets: Floats
) -> ChainState:
    """One rung for each chain."""
    count = len(seeds)
    return ChainState(
        generator=np.array([seeded(seed) for seed in seeds]),
        proposal_generator=np.array([seed.generate_state(7, np.uint64)[3:] for seed in seeds]),
        positions=positions[:, None].copy(),
        values=values[:, None].copy(),
        log_targets=np.stack([log_targets, np.zeros(count)], axis=-1)[:, None].copy(),
        scales=np.ones((count, 1, len(MOVES))),
        gain_counts=np.zeros((count, 1, len(MOVES))),
        replicas=np.zeros((count, 1, 2), dtype=np.int64),
        block_sums=np.zeros(values.shape),
        since_mark=np.zeros((count, FOLLOWED)),
        invalid_value=np.full(positions.shape, np.nan),
        gradients=np.empty((count, 0)),
    )


def with_gradients(chains: ChainState) -> ChainState:
    """Chains that can take moves with gradients."""
    return chains._replace(gradients=np.full(chains.invalid_value.shape, np.nan))


def with_rungs(chains: ChainState, sources: Ints) -> ChainState:
    """Chains on a new ladder, each of whose rungs begins as a copy of an old one."""
    by_rung = ("positions", "values", "log_targets", "scales", "gain_counts", "replicas")
    copies = {name: getattr(chains, name).take(sources, axis=1) for name in by_rung}
    copies["replicas"][:, :, 0] = np.arange(len(sources))
    copies["replicas"][:, 1:, 1] *= np.diff(sources) != 0  # so that no trip is counted twice
    return chains._replace(**copies)


# Columns of AdaptationTrace.info, which are about the cold rung.
CURRENT_LOG_TARGET, CANDIDATE_LOG_TARGET, ACCEPTANCE, MOVE = range(4)


class Schedule(NamedTuple):
    """Something that happens every `period` steps, `phase` of which have passed."""

    period: int
    phase: int

    def count_in(self, steps: int) -> int:
        return (self.phase + steps) // self.period


NEVER = Schedule(2**62, 0)


class Request(NamedTuple):
    """How many steps to take, and which of them to write down."""

    first_step: int
    steps: int
    draw: Schedule
    trace: Schedule
    marks: Ints  # the steps at which the history gets an entry, counted from the run's start
    recent: int  # how many of the last steps to write down
    proposed: int  # and of the last candidates


class AdaptationTrace(NamedTuple):
    """What tuning learns from: steps as they began, and what was proposed from there."""

    positions: Floats  # (chain, step, rung, d)
    candidates: Floats  # (chain, step, d)
    info: Floats  # (chain, step, column)
    gradients: Floats  # at the positions, as in `ChainState`


class Output(NamedTuple):
    draws: Floats  # (chain, draw, value)
    block_means: Floats  # over the steps up to each draw; none if every step is a draw
    recent: Floats  # the values after each of the last steps
    proposed: Floats  # the last candidates' values; see NOT_EVALUATED
    replicas: Ints  # (chain, step, rung), after each of those steps
    marks: Floats  # (chain, mark, ·): the followed totals since the mark before, then the scale
    divergent: Bools  # (chain, step), if the chains have gradients


def empty_output(chains: ChainState, request: Request) -> tuple[Output, AdaptationTrace]:
    count, rungs, _ = chains.positions.shape
    width, steps = chains.values.shape[-1], request.steps
    draws, kept = request.draw.count_in(steps), request.trace.count_in(steps)
    output = Output(
        draws=np.empty((count, draws, width)),
        block_means=np.empty((count, draws if request.draw.period > 1 else 0, width)),
        recent=np.empty((count, min(steps, request.recent), width)),
        proposed=np.empty((count, min(steps, request.proposed), width)),
        replicas=np.empty((count, min(steps, request.proposed), rungs), dtype=np.int64),
        marks=np.empty((count, len(request.marks), FOLLOWED + 1)),
        divergent=np.zeros((count, steps if chains.gradients.size else 0), dtype=bool),
    )
    return output, empty_trace(chains, kept)


def empty_trace(chains: ChainState, steps: int) -> AdaptationTrace:
    count, rungs, dim = chains.positions.shape
    shapes = (rungs, dim), (dim,), (4,), chains.gradients.shape[1:]
    return AdaptationTrace._make(np.empty((count, steps, *shape)) for shape in shapes)
