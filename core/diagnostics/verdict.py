"""Whether draws can be trusted and, if not, which parameter fails, why, and what to try."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from core.arrays import Bools, Floats, Ints
from core.diagnostics.autocorrelation import iact
from core.diagnostics.convergence import MAX_RHAT, MIN_ESS_PER_CHAIN, Convergence
from core.diagnostics.draws import MIN_DRAWS, never_moved
from core.diagnostics.text import count, html_block, html_list, listed, printable
from core.scaling_laws import WALK_LAW, ScalingLaw

IMPROPER_ADVICE = (
    " If it drifts without end, the density may be improper and need bounds or a prior."
)
STUCK_ADVICE = "Try a smaller proposal scale or another start, and check the density near there."


@dataclass(frozen=True, repr=False)
class Verdict:
    """`ok` when there is no reason for distrust. Each reason says what is wrong and what to do."""

    reasons: list[str]
    caveat: str = ""  # of draws that are approximate, however well they do

    @property
    def ok(self) -> bool:
        return not self.reasons

    @property
    def headline(self) -> str:
        return "OK: the draws pass every check." if self.ok else "Not OK: do not trust these draws."

    def as_dict(self) -> dict[str, object]:
        caveat = {"caveat": self.caveat} if self.caveat else {}
        return {"ok": self.ok, "reasons": list(self.reasons), **caveat}

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        lines = [self.headline, *(f"- {reason}" for reason in self.reasons), self.caveat]
        return "\n".join(filter(None, lines))

    def _repr_html_(self) -> str:
        caveat = f"<p>{self.caveat}</p>" * bool(self.caveat)
        return html_block(f"<p><b>{self.headline}</b></p>", html_list(self.reasons) + caveat)


@dataclass(frozen=True)
class RunContext:
    """What is known of the run beyond its draws. It selects the advice that the verdict gives."""

    is_tempered: bool = False
    is_unfinished: bool = False  # another reason says to run for longer
    is_explained: bool = False  # another reason gives the cause of all that the draws show
    is_bounded: bool = False  # on both sides of every parameter
    is_discrete: bool = False  # only integers were sampled
    has_advice: bool = False  # another reason says what to do, and more draws may not help
    walk_acceptance: float = math.nan  # of a run with one proposal, which follows this law
    law: ScalingLaw = WALK_LAW


NO_CONTEXT = RunContext()


def judge(
    draws: Floats,
    names: Sequence[str],
    found: Convergence,
    constant_ok: Collection[str],
    run: RunContext,
    integers: Collection[str] = (),
) -> tuple[list[str], list[str]]:
    """Reasons for distrust, and notes on the parameters that were not judged.

    The sampler keeps proposing other values of `integers`, so one that stays put is not stuck.
    """
    chains, length, _ = draws.shape
    if run.is_explained:
        return [], []
    if chains * length == 0:
        return ["The run ended before any draw was kept. Allow it more time or evaluations."], []
    # With integers alone there may be no ESS to show that the chains are short.
    if length < MIN_DRAWS or (
        run.is_discrete and length < MIN_ESS_PER_CHAIN and np.isnan(found.ess_bulk).all()
    ):
        return [f"Too few draws to judge: {length} a chain. Run for longer."], []

    still = never_moved(draws)
    stuck = still.all(axis=1)
    if stuck.any() and not run.is_discrete:
        which = f"{_chains(stuck)} never moved" if not stuck.all() else "No chain ever moved"
        return [f"{which}, so no ESS can be given for {listed(names)}. {STUCK_ADVICE}"], []

    labels = np.array(names, dtype=object)
    excused = np.isin(labels, list(constant_ok))
    constant = still.all(axis=0) & np.all(draws[:, 0] == draws[0, 0], axis=0)
    is_integer = np.isin(labels, list(integers))
    # R-hat is also unknown if a rare value came only in the middle draw, which splitting drops.
    unjudged = np.isnan(found.rhat) & ~constant
    non_finite = unjudged.copy()
    non_finite[unjudged] = ~np.isfinite(draws[:, :, unjudged]).all(axis=(0, 1))
    # A rare value may be missing from one chain. R-hat and ESS still judge it.
    stuck_in_some = still.any(axis=0) & ~excused & ~non_finite & ~is_integer
    separate = is_integer & still.all(axis=0) & ~constant
    excused &= run.is_discrete or not np.all(constant | non_finite)

    reasons, notes = list(_duplicates(draws, np.flatnonzero(~stuck))), []
    if np.any(certain := constant & is_integer):
        values = zip(labels[certain], draws[0, 0, certain], strict=True)
        notes.append(
            f"Every draw has {listed(f'{name} = {value:z.0f}' for name, value in values)}: "
            "other values were proposed and rejected."
        )
    if separate.any():
        reasons.append(
            f"The chains sit at different values of {listed(labels[separate])} and never leave "
            f"them, so their probabilities are unknown: {_remedy(run)}."
        )
    if np.any(which_ones := constant & excused):
        notes.append(f"Constant, and so not judged: {listed(labels[which_ones])}.")
    if np.any(which_ones := non_finite & excused):
        notes.append(f"Not always finite, and so not judged: {listed(labels[which_ones])}.")
    if np.any(which_ones := non_finite & ~excused):
        reasons.append(
            f"Some draws of {listed(labels[which_ones])} are NaN or infinite. "
            "Check the code that computes them."
        )
    if stuck_in_some.any():
        where = _chains(still[:, stuck_in_some].any(axis=1)).lower()
        reasons.append(f"{listed(labels[stuck_in_some])} never moved in {where}. {STUCK_ADVICE}")
    failing = ~(found.passed | constant | unjudged | stuck_in_some | separate)
    return [*reasons, *poor_mixing(draws, labels, found, failing, run)], notes


def _chains(which: ArrayLike) -> str:
    numbers = (np.flatnonzero(which) + 1).tolist()
    return f"Chain{'s' * (len(numbers) > 1)} {listed(numbers)}"


def _remedy(run: RunContext) -> str:
    return "give the ladder more rungs" if run.is_tempered else "try tempering"


def _duplicates(draws: Floats, moving_chains: Ints) -> Iterator[str]:
    alike = defaultdict(list)
    for index in moving_chains:
        alike[draws[index, :: draws.shape[1] // 16 + 1].tobytes()].append(index)
    for first, *others in alike.values():
        copies = [i for i in others if np.array_equal(draws[first], draws[i], equal_nan=True)]
        if copies:
            yield (
                f"{_chains(np.isin(range(len(draws)), [first, *copies]))} are identical, so R-hat "
                "and ESS flatter them. Give each chain its own seed, and read each file once."
            )


# A chain shorter than this many autocorrelation times underestimates its own IACT.
MIN_IACTS = 50
# Chains that each mix well and still have this R-hat are probably in different modes.
SEPARATE_RHAT = 1.1


def poor_mixing(
    draws: Floats, names: np.ndarray, found: Convergence, failing: Bools, run: RunContext
) -> Iterator[str]:
    """One reason for each remedy, naming the worst parameters first."""
    chains, length, _ = draws.shape
    # Chains in different modes also have a tiny ESS, but then each alone has a short IACT.
    slow = failing & (found.ess_bulk < MIN_IACTS * chains)
    # A chain that holds one value has none, and shows no sign of being short.
    alone = np.nan_to_num([iact(chain[None][:, :, slow]) for chain in draws])
    short = slow.copy()
    short[slow] = ~(np.median(alone, axis=0) * MIN_IACTS < length)
    apart = failing & ~short & (found.rhat >= SEPARATE_RHAT)
    remedy = _remedy(run)
    too_short = "The chains are too short" if chains > 1 else "The chain is too short"

    if apart.any():
        who, worst, whose = _worst_first(names, apart, found.rhat)
        subject = "The chains" if chains > 1 else "The two halves of the chain"
        yield (
            f"{subject} cover different regions of {who} (R-hat {found.rhat[worst]:.2f}{whose}). "
            f"There may be several modes: {remedy}, and look at the trace."
        )
    if run.is_unfinished:
        return
    if short.any():
        longer = f"Run for much longer. If the trace jumps between modes, {remedy}."
        longer += "" if run.is_bounded else IMPROPER_ADVICE
        who, worst, whose = _worst_first(names, short, -found.ess_bulk)
        yield (
            f"{too_short} to estimate the IACT of {who} (ESS {count(found.ess_bulk[worst])} and "
            f"R-hat {found.rhat[worst]:.2f}{whose}).{_advice(run, longer)}"
        )
    elif (rest := failing & ~apart).any():
        signs, factor = _shortfall(names, found, rest)
        yield f"{too_short} for {signs}.{_advice(run, f'Run about {factor} times as long.')}"


def _advice(run: RunContext, otherwise: str) -> str:
    """One piece. The acceptance rate gives the length ℓ of the steps, whose best is known."""
    rate, law = run.walk_acceptance, run.law
    if law.poor_rates[1] < rate < 1:
        factor = law.length / law.length_at(rate)
        return (
            f" The step size is too small: {rate:.0%} of the steps were accepted. Make the scale "
            f"about {count(round(factor))} times as large."
        )
    if rate < law.poor_rates[0]:
        return (
            f" The step size is too large: {rate:.1%} of the steps were accepted. Lower the scale."
        )
    return "" if run.has_advice else f" {otherwise}"


def _shortfall(names: np.ndarray, found: Convergence, which: Bools) -> tuple[str, str]:
    """The signs, and how many times as long a run would pass."""
    ess, factors = np.minimum(found.ess_bulk, found.ess_tail), found.length_factors
    signs = []
    if (found.rhat[which] >= MAX_RHAT).any():
        _, worst, whose = _worst_first(names, which, found.rhat)
        signs.append(f"R-hat {found.rhat[worst]:.3f}{whose}, and it should be under {MAX_RHAT}")
    if (ess[which] < found.min_ess).any():
        _, worst, whose = _worst_first(names, which, -ess)
        part = "bulk" if ess[worst] == found.ess_bulk[worst] else "tail"
        signs.append(
            f"{part} ESS {count(ess[worst])}{whose}, and it should reach {found.min_ess:,}"
        )
    who, worst, _ = _worst_first(names, which, factors)
    factor = count(np.floor(factors[worst]) + 1)
    return f"{who} ({'; '.join(signs)})", factor


def _worst_first(names: np.ndarray, which: Bools, badness: Floats) -> tuple[str, int, str]:
    """The names as a list, the index of the worst, and its name again if there are several."""
    indices = np.flatnonzero(which)[np.argsort(-badness[which], kind="stable")]
    whose = f" for {printable(names[indices[0]])}" if len(indices) > 1 else ""
    return listed(names[indices]), indices[0], whose


MIN_DRAWS_FOR_BURN_IN = 40
# A start is distant if it is outside the range of the latter halves by this fraction of that range.
MARGIN = 0.5
# One distant draw may come from a heavy tail, so the first this many must all be distant.
MIN_FAR = 3


def burn_in_advice(draws: Floats, names: Sequence[str], dropped: int = 0) -> str | None:
    """Suggest a burn-in if there is an initial transient. `dropped` draws were already cut."""
    length = draws.shape[1]
    if length < MIN_DRAWS_FOR_BURN_IN:
        return None
    low, high = draws[:, length // 2 :].min(axis=(0, 1)), draws[:, length // 2 :].max(axis=(0, 1))
    arrivals = np.array([_arrivals(chain, low, high) for chain in draws]).max(axis=0)
    if not arrivals.any():
        return None
    worst_first = [names[i] for i in np.argsort(-arrivals, kind="stable") if arrivals[i]]
    # Doubled, since other parameters may converge later than the one whose transient is visible.
    wanted = dropped + min(2 * int(arrivals.max()), length // 2)
    unit = 10 ** max(0, len(str(wanted)) - 2)
    burn_in = unit * math.ceil(wanted / unit)
    return (
        f"The first draws of {listed(worst_first)} lie far from the rest. Leave them out with a "
        f"burn-in: burn_in={burn_in} in Python, or --burn-in {burn_in} in the terminal."
    )


def _arrivals(chain: Floats, low: Floats, high: Floats) -> Floats:
    """The first draw at which each parameter crosses the latter half's median, or else 0."""
    half = len(chain) // 2
    arrivals = np.zeros(chain.shape[1])
    with np.errstate(invalid="ignore"):
        outside = np.maximum(low - chain[:MIN_FAR], chain[:MIN_FAR] - high).min(axis=0)
        is_far = (outside > MARGIN * (high - low)) & (low < high)
    for index in np.flatnonzero(is_far):
        offsets = chain[:half, index] - np.median(chain[half:, index])
        arrivals[index] = np.argmax(offsets * np.sign(offsets[0]) <= 0)
    return arrivals
