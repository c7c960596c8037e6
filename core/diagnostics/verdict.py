"""Whether draws can be trusted and, if not, which parameter fails, why, and what to try."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from core.arrays import Floats
from core.diagnostics import markup
from core.diagnostics.convergence import Convergence
from core.diagnostics.mixing import Circumstances, poor_mixing
from core.diagnostics.series import MIN_DRAWS, motionless
from core.diagnostics.wording import listed

STUCK_ADVICE = "Try a smaller proposal scale or another start, and check the density near there."


@dataclass(frozen=True, repr=False)
class Verdict:
    """`ok` when there is no reason for distrust. Each reason says what is wrong and what to do."""

    reasons: list[str]

    @property
    def ok(self) -> bool:
        return not self.reasons

    @property
    def headline(self) -> str:
        return "OK: the draws pass every check." if self.ok else "Not OK: do not trust these draws."

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return "\n".join([self.headline, *(f"- {reason}" for reason in self.reasons)])

    def _repr_html_(self) -> str:
        return markup.block(f"<p><b>{self.headline}</b></p>", markup.bullets(self.reasons))


def judge(
    draws: Floats,
    names: Sequence[str],
    found: Convergence,
    constant_ok: Collection[str],
    run: Circumstances,
) -> tuple[list[str], list[str]]:
    """Reasons for distrust, and notes on the parameters that were not judged."""
    chains, length, _ = draws.shape
    if chains * length == 0:
        return ["The run ended before any draw was kept. Allow it more time or evaluations."], []
    if length < MIN_DRAWS:
        return [f"Too few draws to judge: {length} a chain. Run for longer."], []

    still = motionless(draws)
    stuck = still.all(axis=1)
    if stuck.any():
        which = f"{_chains(stuck)} never moved" if not stuck.all() else "No chain ever moved"
        return [f"{which}, so no ESS can be given for {listed(names)}. {STUCK_ADVICE}"], []

    labels = np.array(names, dtype=object)
    excused = np.isin(labels, list(constant_ok))
    constant = still.all(axis=0) & np.all(draws[:, 0] == draws[0, 0], axis=0)
    broken = np.isnan(found.rhat) & ~constant
    # A rare event's indicator may rest in one chain. R-hat and ESS still judge it.
    resting = still.any(axis=0) & ~excused & ~broken
    excused &= not np.all(constant | broken)

    reasons, notes = list(_duplicates(draws)), []
    if np.any(which_ones := constant & excused):
        notes.append(f"Constant, and so not judged: {listed(labels[which_ones])}.")
    if np.any(which_ones := broken & excused):
        notes.append(f"Not always finite, and so not judged: {listed(labels[which_ones])}.")
    if np.any(which_ones := broken & ~excused):
        reasons.append(
            f"Some draws of {listed(labels[which_ones])} are NaN or infinite. "
            "Check the code that computes them."
        )
    if resting.any():
        where = _chains(still[:, resting].any(axis=1)).lower()
        reasons.append(f"{listed(labels[resting])} never moved in {where}. {STUCK_ADVICE}")
    failing = ~(found.passed | constant | broken | resting)
    return [*reasons, *poor_mixing(draws, labels, found, failing, run)], notes


def _chains(which: ArrayLike) -> str:
    numbers = (np.flatnonzero(which) + 1).tolist()
    return f"Chain{'s' * (len(numbers) > 1)} {listed(numbers)}"


def _duplicates(draws: Floats) -> Iterator[str]:
    alike = defaultdict(list)
    for index, chain in enumerate(draws):
        alike[chain[:: len(chain) // 16 + 1].tobytes()].append(index)
    for first, *others in alike.values():
        copies = [i for i in others if np.array_equal(draws[first], draws[i], equal_nan=True)]
        if copies:
            yield (
                f"{_chains(np.isin(range(len(draws)), [first, *copies]))} are identical, so R-hat "
                "and ESS flatter them. Give each chain its own seed, and read each file once."
            )
