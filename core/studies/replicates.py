"""Replicates: tune a method once, then run many independent chains of its frozen kernel."""

from dataclasses import dataclass, field

import numpy as np

from core.arrays import Floats
from core.diagnostics.text import listed
from core.jobs.config import Config, Plan
from core.jobs.records import target_record
from core.kernels.advance import rows
from core.kernels.constraints import constrain, unconstrain
from core.kernels.state import LOG_TARGET, ChainState, Kernel, new_chains
from core.kernels.symmetry import folded
from core.methods.settings import Method
from core.results.studies import ReplicatesRecord
from core.results.trace import DrawStore
from core.studies.measure import MIN_IACTS, pooled_iact
from core.studies.runner import Stretch, StudyRunner, find_initial_points
from core.targets.start import Start
from core.targets.target import Target

# τ and Var come from about this many numbers, or from this many draws a chain.
KEPT_NUMBERS, MIN_KEPT = 4_000_000, 32
# Chains finish in at least this many lots, so that there is something to watch.
MIN_LOTS = 10
# Starts that share a warm-up run are forgotten over this share of a chain's length.
WARMUP_SHARE = 0.25
# The warm-up run need not give every chain a start of its own, since they are forgotten.
WARMUP_ESS = 1000


@dataclass
class ReplicatesStudy:
    runner: StudyRunner
    target: Target
    method: Method
    count: int
    draws: int
    seed: int

    phase: str = "warm-up"
    warmup_steps: int = 0
    lots: list[tuple[Floats, DrawStore]] = field(default_factory=list)  # means, and draws
    doubts: list[str] = field(default_factory=list)

    @property
    def fraction(self) -> float:
        return sum(len(means) for means, _ in self.lots) / self.count

    def work(self) -> None:
        runner, target, cap = self.runner, self.target, self.count * self.draws
        initial = find_initial_points(runner, target, None, self.seed, WARMUP_ESS, cap)
        seed = np.random.SeedSequence([self.seed, 1])  # apart from the warm-up's streams
        rng, plan = np.random.default_rng(seed), Plan(seed=self.seed, draws=1)
        start = Start(initial.draw(plan.chains, rng)[:, : target.dim])
        tuning = runner.sample(Config(target, self.method, plan, start))
        kernel, tuned = tuning.tuner.kernel, tuning.chains
        self.doubts = initial.doubts or tuning.tuner.improper
        if not target.family or len(kernel.betas) > 1:
            self.warmup_steps = int(np.ceil(WARMUP_SHARE * self.draws))

        self.phase = "sampling"
        values, seeds = initial.draw(self.count, rng), seed.spawn(self.count)
        thin, done = -(-self.draws // max(MIN_KEPT, KEPT_NUMBERS // values.size)), 0
        while done < self.count:
            size = runner.scheduler.affordable((self.warmup_steps + self.draws) * len(kernel.betas))
            size = max(runner.scheduler.workers.count, min(size, self.count // MIN_LOTS))
            lot = slice(done, min(done + size, self.count))
            copies = rows(tuned, np.arange(lot.start, lot.stop) % plan.chains)
            chains = _placed(copies, kernel, seeds[lot], values[lot])
            if steps := self.warmup_steps:
                chains = runner.advance(kernel, chains, steps, steps).chains
            stretch = runner.advance(kernel, chains, self.draws, thin)
            self.lots.append((_means(stretch), stretch.store))
            done = lot.stop
            self.runner.after_chunk()

    def record(self) -> ReplicatesRecord:
        lots, family = list(self.lots), self.target.family
        names = self.target.names + self.runner.derived
        means = np.concatenate([np.empty((0, len(names))), *(means for means, _ in lots)])
        mean, variance, iact, observed, exact = np.full((5, len(names)), np.nan)
        if len(means) > 1:
            store = _together([store for _, store in lots])
            with np.errstate(all="ignore"):
                mean, observed = means.mean(axis=0), means.var(axis=0, ddof=1)
                variance = store.values.var(axis=(0, 1), ddof=1)
                iact = pooled_iact(store.values, store.means, store.thin)
        if family:
            exact = np.array([family.mean(index) for index in range(family.dim)])
        return ReplicatesRecord(
            target=target_record(self.target),
            method=self.method.name,
            settings=self.method.plain(),
            draws=self.draws,
            warmup_steps=self.warmup_steps,
            seed=self.seed,
            evaluations=self.runner.evaluations,
            fraction=len(means) / self.count,
            names=names,
            means=means,
            mean=mean,
            variance=variance,
            iact=iact,
            observed_variance=observed,
            exact_mean=exact,
            doubts=[*self.doubts, *self._warnings_about(len(means), iact)],
        )

    def _warnings_about(self, count: int, iact: Floats) -> list[str]:
        doubts = []
        if count < self.count:
            doubts.append(f"Only {count:,} of the {self.count:,} chains have finished.")
        is_slow = ~(MIN_IACTS * iact[: self.target.dim] < self.draws)
        if count > 1 and is_slow.any():
            doubts.append(
                f"For {listed(np.array(self.target.names)[is_slow])} a chain is shorter than "
                f"{MIN_IACTS} IACTs, so τ and the normal shape are rough: take more draws."
            )
        return doubts


def _placed(
    tuned: ChainState, kernel: Kernel, seeds: list[np.random.SeedSequence], values: Floats
) -> ChainState:
    """Copies of tuned chains, each with its own generator and a new point on its cold rung."""
    in_cell, _ = folded(kernel.symmetry, values[:, : tuned.positions.shape[-1]])
    points = unconstrain(kernel.constraints, in_cell)
    log_targets = values[:, -1] + constrain(kernel.constraints, points)[1]
    fresh = new_chains(seeds, points, values, log_targets)
    tuned.positions[:, 0], tuned.values[:, 0] = points, values
    tuned.log_targets[:, 0, LOG_TARGET] = log_targets
    tuned.gradients[:] = np.nan  # they were those of the old points
    return tuned._replace(generator=fresh.generator, proposal_generator=fresh.proposal_generator)


def _means(stretch: Stretch) -> Floats:
    """Over every step: the whole blocks, and those that came after the last."""
    store = stretch.store
    sums = store.thin * store.means.sum(axis=1) + stretch.chains.block_sums
    return sums[:, :-1] / store.steps


def _together(stores: list[DrawStore]) -> DrawStore:
    """All the chains, without their log densities."""
    values = np.concatenate([store.values[:, :, :-1] for store in stores])
    means = np.concatenate([store.block_means[:, :, :-1] for store in stores])
    return DrawStore(values, means, stores[0].thin, stores[0].steps)
