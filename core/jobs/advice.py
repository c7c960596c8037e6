"""What would shorten a run of `auto` that its first evaluations show to be very long."""

from core.jobs.config import Config
from core.methods.settings import Auto
from core.parallel.scheduler import ADVISED_WORKERS, Scheduler
from core.surrogate.learner import MAX_DIM

HOUR = 3600
# The first call may compile or load something, so it is left out of these.
MIN_CALLS = 2


def long_run_advice(config: Config, scheduler: Scheduler) -> str:
    """The evaluations are those of the real posteriors in docs/benchmarks.md, roughly."""
    dim, workers, (seconds, calls) = config.target.dim, scheduler.workers.count, scheduler.timed
    if not isinstance(config.method, Auto) or calls < MIN_CALLS:
        return ""
    each, needed = seconds / calls, 3000 + 400 * dim
    if each * needed / workers < HOUR:
        return ""
    text = (
        f"At {each:.2g} s a call, auto needs about {_duration(each * needed / workers)} for its "
        f"{needed:,} or so evaluations."
    )
    if dim <= MAX_DIM and not config.target.parameters.integer.any():
        fewer = round(100 + 8 * dim**2, -1)
        text += (
            f' The method "surrogate" gives approximate draws from about {fewer:,}, in '
            f"{_duration(each * fewer / min(workers, ADVISED_WORKERS))}."
        )
    more = max(ADVISED_WORKERS, 2 * workers)
    return (
        text + f" With workers={more}, auto would need {_duration(each * needed / more)} at best."
    )


def _duration(seconds: float) -> str:
    if seconds < 1.5 * HOUR:
        return f"{max(1, round(seconds / 60))} min"
    return f"{seconds / HOUR:.0f} hours" if seconds < 48 * HOUR else f"{seconds / 86400:,.0f} days"
