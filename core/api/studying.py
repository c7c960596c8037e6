"""`sweep` and `replicate`: the two experiments of the scaling laboratory."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from core.api.conducting import conduct
from core.api.studies import Replicates, Sweep
from core.arrays import Floats
from core.errors import InputError, number_between, one_of, whole_number
from core.jobs.crew import Crew
from core.jobs.plan import MOST_STEPS, Plan, fresh_seed
from core.jobs.setup import Setup
from core.jobs.size import most_chains
from core.jobs.workers import Workers, is_compiled
from core.methods.settings import Fixed, Method, as_method
from core.methods.tuner import tuner_for
from core.shapes import PROPOSALS
from core.studies.bench import Bench
from core.studies.experiments import REPLICATE_COUNT, REPLICATE_DRAWS, SWEEP_SCALES
from core.studies.gauge import LEAST_DRAWS as GAUGE_DRAWS
from core.studies.replicating import LEAST_KEPT, Replicating
from core.studies.sweeping import LEAST_CHAINS, Sweeping
from core.targets.coercion import as_target, split_target_words
from core.targets.start import checked_start
from core.targets.target import Target

# The first pins the best acceptance rate to about ±0.003. A Python density gets ±0.01.
COMPILED_STEPS, PYTHON_STEPS = 200_000, 20_000
LEAST_STEPS = 100
MOST_SCALES = MOST_STARTS = 1000
MOST_REPLICATES = 10**6
# An IACT takes this many draws to estimate at all.
LEAST_DRAWS = 10


def sweep(
    target: Any,
    scales: Any = None,
    proposal: str = "normal",
    steps: int | None = None,
    starts: Any = None,
    *,
    seed: int | None = None,
    workers: int | None = None,
    isolate: bool = False,
    progress: bool | None = None,
    on_update: Callable[[Sweep], Any] | None = None,
    **words: Any,
) -> Sweep:
    """Measure the walk x + σ·ε at many scales σ, and find the one with the highest ESJD.

    scales      a list of σ; or a whole number of them, chosen to bracket the peak
    steps       in all at each scale: 200,000, or 20,000 for a Python density
    starts      points to warm up from, each of which also gets its own curve; or how many to draw
    on_update   gets the `Sweep` so far, which may be empty, and stops it by returning False

    After Ctrl-C, the scales that were finished come back.
    """
    starts = LEAST_CHAINS if starts is None else starts
    is_count = isinstance(starts, Integral)
    model = _checked_target(target, None if is_count else starts, words)
    tuner_for(Fixed).check(Fixed(proposal=one_of("proposal", proposal, PROPOSALS)), model)
    most = min(MOST_STARTS, most_chains(model.dim, GAUGE_DRAWS))
    if is_count:
        starts = whole_number(f"in dimension {model.dim}, starts", starts, most=most)
    else:
        starts = checked_start(starts, model.parameters).points
        whole_number(f"in dimension {model.dim}, the number of starts", len(starts), most=most)
    if steps is None:
        steps = COMPILED_STEPS if is_compiled(model) else PYTHON_STEPS
    study = Sweeping(
        bench=Bench(Crew(Workers(model, workers, isolate=isolate))),
        target=model,
        proposal=proposal,
        scales=_checked_scales(scales),
        steps=whole_number("steps", steps, LEAST_STEPS, MOST_STEPS),
        starts=starts,
        seed=_checked_seed(seed),
    )
    return conduct(study, lambda: Sweep.of(study.record()), "sweep", progress, on_update)


def replicate(
    target: Any,
    method: str | Method = "fixed",
    count: int = REPLICATE_COUNT,
    draws: int = REPLICATE_DRAWS,
    *,
    seed: int | None = None,
    workers: int | None = None,
    isolate: bool = False,
    progress: bool | None = None,
    on_update: Callable[[Replicates], Any] | None = None,
    **words: Any,
) -> Replicates:
    """Run `count` independent chains, and set the spread of their means against τ·Var/N.

    The method is tuned once, and every chain takes N = `draws` steps of the frozen kernel. On a
    built-in they begin at exact draws. `on_update` and Ctrl-C work as in `sweep`.
    """
    model, method = _checked_target(target, None, words), as_method(method)
    tuner_for(method).check(method, model)
    most = min(MOST_REPLICATES, most_chains(model.dim, LEAST_KEPT))
    proposal = Setup(model, method, Plan(), None).proposal
    study = Replicating(
        bench=Bench(Crew(Workers(model, workers, proposal, isolate))),
        target=model,
        method=method,
        count=whole_number(f"in dimension {model.dim}, count", count, 2, most),
        draws=whole_number("draws", draws, LEAST_DRAWS, MOST_STEPS),
        seed=_checked_seed(seed),
    )
    return conduct(study, lambda: Replicates.of(study.record()), "replicate", progress, on_update)


def _checked_target(given: Any, start: Any, words: dict[str, Any]) -> Target:
    target_words, others = split_target_words(words)
    for word in others:
        one_of("keyword", word, ["seed", "workers", "progress", "on_update", "dim", "names"])
    return as_target(given, start, **target_words)


def _checked_seed(seed: int | None) -> int:
    return fresh_seed() if seed is None else whole_number("seed", seed, 0)


def _checked_scales(scales: Any) -> Floats | int:
    if scales is None:
        return SWEEP_SCALES
    if isinstance(scales, Integral):
        return whole_number("the number of scales", scales, 5, MOST_SCALES)
    listed = list(scales) if np.iterable(scales) and not isinstance(scales, str) else [scales]
    if not 1 <= len(listed) <= MOST_SCALES:
        raise InputError(f"scales must hold from 1 to {MOST_SCALES:,} numbers, not {len(listed):,}")
    return np.unique([number_between("each scale", each) for each in listed])
