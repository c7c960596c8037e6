"""What a method does between rounds. A tuner's fields are plain data, so a run can be saved."""

import importlib
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, field
from enum import Enum
from typing import Any, NamedTuple, Self

import numpy as np

from core.arrays import Bools, Floats
from core.checks.audit import Budget
from core.checks.modes import mode_report, unsettled_warnings, weights_are_known
from core.checks.tails import tail_warnings
from core.constants import Tuning
from core.diagnostics.draws import unwrapped
from core.fitting.objective import max_rows
from core.fitting.ordering import CoordinateFlags, coordinate_flags
from core.kernels.constraints import periods_by_name
from core.kernels.state import NEVER, AdaptationTrace, ChainState, Kernel, RoundStatistics
from core.kernels.symmetry import folded, in_one_labelling
from core.methods.settings import Method
from core.search.ask_tell import Evaluator, Search
from core.search.bfgs import Laplace
from core.search.integers.search import find_modes_with_integers
from core.search.multistart import counted, find_modes, first_positions
from core.search.result import SearchReport, SearchResult
from core.targets.target import Target

# Raise this when a tuner's field comes to mean something else. A run that was saved with another
# number goes on from its portable state alone.
SCRATCH_VERSION = 2


class Phase(Enum):
    SEARCH = "search"  # there is no tuner yet
    WARMUP = "warm-up"
    LAST_WARMUP_ROUND = "last round"  # only the scales still adapt
    SAMPLING = "sampling"  # the kernel is frozen, and the draws are kept


class Round(NamedTuple):
    steps: int
    stride: int = NEVER.period  # of the trace


class InitArguments(NamedTuple):
    """What a method has to go on before its first evaluation."""

    target: Target
    start: Floats | None  # the user's, as rows
    chains: int
    rng: np.random.Generator
    guide: Floats | None = None  # rows of an approximate draw and its log density


class Divergences(NamedTuple):
    in_round: int = 0
    kept: int = 0  # since warm-up
    kept_steps: int = 0  # of all chains


class RoundResult(NamedTuple):
    """What the chains met in a round, or in as much of it as there is."""

    trace: AdaptationTrace
    stride: int
    statistics: RoundStatistics
    draws: Floats  # all that were kept, as (chain, draw, free parameter) in the user's coordinates
    divergences: Divergences = Divergences()


class Learned(NamedTuple):
    """All that a tuner needs, besides its frozen kernel, to judge the draws. It is portable."""

    peaks: list[Laplace]
    traces: list[AdaptationTrace]  # of the latest rounds of sampling
    swaps: list[Floats]  # the ladder's statistics, for each round of sampling


@dataclass
class Diagnosis:
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    findings: dict[str, Any] = field(default_factory=dict)  # that take the draws to work out
    wants_more: bool = False  # the run should not stop by itself yet


@dataclass(kw_only=True)
class Tuner(ABC):
    kernel: Kernel
    names: list[str]
    chain_count: int
    phase: Phase = Phase.WARMUP
    warmup_steps: int = 0
    improper: list[str] = field(default_factory=list)  # reasons why no more steps would help
    search: SearchReport | None = None  # of a method that searches for modes
    noise_sd: float = 0.0  # of the log density, where the chains are

    @classmethod
    def check(cls, method: Any, target: Target) -> None:
        """Refuse settings that do not suit the target."""
        return

    @classmethod
    @abstractmethod
    def init(cls, method: Any, arguments: InitArguments) -> Search[tuple[Self, Floats]]:
        """Find a first position for each chain, in the coordinates of the tuner's kernel."""

    @classmethod
    @abstractmethod
    def frozen(cls, method: Any, learned: Learned, **fields: Any) -> Self:
        """A tuner for a run that another version warmed up. `fields` are those of this class."""

    @abstractmethod
    def learned(self) -> Learned: ...

    @abstractmethod
    def init_state(self, chains: ChainState) -> ChainState:
        """Give new chains their scales and rungs."""

    @abstractmethod
    def warmup_round(self, left: float) -> Round:
        """The next round. `left` is how many steps the warm-up may still take."""

    @abstractmethod
    def update(self, chains: ChainState, result: RoundResult, left: float) -> ChainState:
        """Retune after a round of warm-up, and set the phase to sampling if that is enough."""

    def probe(self, budget: Budget, is_last: bool, rng: np.random.Generator) -> Search[None]:
        """After `update`, evaluate points of the tuner's own choosing."""
        yield from ()

    def after_probe(self, chains: ChainState) -> ChainState:
        """The chains as the next round needs them."""
        return chains

    @abstractmethod
    def finalize(self, chains: ChainState, result: RoundResult) -> ChainState:
        """End the warm-up, whether or not it is enough."""

    @abstractmethod
    def sampling_round(self, steps_so_far: int) -> Round:
        """The next round after warm-up. `monitor` follows it."""

    @abstractmethod
    def monitor(self, result: RoundResult, may_restart: bool) -> None:
        """Look over a round of sampling. If it may restart, it can set the phase to warm-up."""

    @abstractmethod
    def findings(self, chains: ChainState, statistics: RoundStatistics) -> dict[str, Any]:
        """What the method has learned so far. Quick enough for a live view."""

    @abstractmethod
    def diagnose(self, result: RoundResult) -> Diagnosis:
        """What the method has to say of the draws. It changes nothing."""

    def _diagnose_modes(self, modes: list[Laplace], draws: Floats) -> Diagnosis:
        """What the search and the draws say of peaks and labellings."""
        diagnosis, symmetry = Diagnosis(), self.kernel.symmetry
        if len(symmetry.orders) > 1:
            draws, labellings = folded(symmetry, draws)
            diagnosis.findings["symmetry"] = symmetry._asdict()
            diagnosis.wants_more = not weights_are_known(labellings)
        is_product = self.search.is_product if self.search else len(modes) > Tuning.MAX_MODES
        report = mode_report(self.kernel.constraints, modes, draws, self.names, is_product)
        diagnosis.warnings, diagnosis.notes = report.warnings, report.notes
        diagnosis.wants_more |= not report.is_precise
        diagnosis.findings |= {"modes": report.modes} if report.modes else {}
        if self.search:
            diagnosis.findings["search"] = asdict(self.search)
            diagnosis.warnings[:0] = unsettled_warnings(self.search)
        return diagnosis

    def why_unfinished(self, draws: Floats, evaluations: int) -> str | None:
        """The cause, if the method can tell, of a run that met its cap with too few draws."""
        return None

    def as_judged(self, draws: Floats) -> Floats:
        """As ESS and R-hat need them: in one labelling, and with angles unwrapped."""
        periods = periods_by_name(self.kernel.constraints, self.names)
        return unwrapped(in_one_labelling(self.kernel.symmetry, draws), self.names, periods)

    def _tail_warnings(self, trace: AdaptationTrace, draws: Floats) -> list[str]:
        return tail_warnings(trace, draws, self.names, self.kernel.constraints.rules.integers)

    def _is_judged(self, draws: Floats) -> Bools:
        """All but the integers that have one value in every draw, which is their answer."""
        is_constant = np.all(draws == draws[:1, :1], axis=(0, 1))
        return ~(self.kernel.constraints.rules.is_integer & is_constant)

    def _round(self, steps: int) -> Round:
        """A round whose trace has no more rows than a fit can use, yet some for each chain."""
        stride = 1 + steps * self.chain_count // max_rows(self.dim)
        return Round(steps, min(stride, max(1, steps // 8)))

    @property
    def calls_per_step(self) -> int:
        """Of one chain, as a rule."""
        return len(self.kernel.betas)

    @property
    def is_sampling(self) -> bool:
        return self.phase is Phase.SAMPLING

    @property
    def dim(self) -> int:
        return len(self.names)


def tuner_for(method: Method | type[Method], target: Target) -> type[Tuner]:
    name = method.name + "_gradient" * bool(method.follows_gradient and target.gradient)
    module = importlib.import_module(f"core.methods.{name}")
    return getattr(module, f"{name.title().replace('_', '')}Tuner")


def search_for_modes(
    arguments: InitArguments, effort: bool | int
) -> Search[tuple[SearchResult, Floats, CoordinateFlags]]:
    """How `auto` and `tempering` begin: the modes, and a position near them for each chain."""
    target, start, count, rng, _ = arguments
    find = find_modes_with_integers if target.parameters.integer.any() else find_modes
    found = yield from counted(find(target, start, rng, effort))
    evaluator = Evaluator(found.constraints)
    positions = yield from first_positions(found, count, rng)
    flags = yield from coordinate_flags(evaluator, positions[0], found.modes[0].axes)
    return found, positions, flags
