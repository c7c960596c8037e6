"""Evaluations and time to a right answer on the eight posteriors."""

from collections.abc import Callable
from operator import attrgetter
from statistics import geometric_mean

from benchmarks import cases, table
from benchmarks.peers import BOX_DEVIATIONS, LIVE_POINTS, PEERS
from benchmarks.race import ESS, race
from benchmarks.trial import Trial, ours, ratio, sample

CAP_SECONDS = 25
# A slow density gets longer, so that a cap still says something.
CAP_FACTOR = 4

Results = dict[str, dict[str, Trial]]  # by posterior, then by sampler


def contest(case: cases.Case) -> dict[str, Trial]:
    answer = sample(case.target, "auto").flat
    mine = ours(case, "auto")
    cap = max(CAP_SECONDS, CAP_FACTOR * mine.seconds)
    return {"auto": mine} | {name: race(peer, case, answer, cap) for name, peer in PEERS.items()}


def overall(trials: list[Trial]) -> Trial:
    """Geometric means. One cap makes them bounds, and one wrong answer spoils them."""
    errors = [trial.error for trial in trials if not trial.is_capped]
    is_right = all(error <= 1 for error in errors)
    return Trial(
        geometric_mean(trial.seconds for trial in trials),
        round(geometric_mean(trial.evaluations for trial in trials)),
        max(errors, default=0),
        is_right and len(errors) < len(trials),
    )


def print_row(name: str, trials: dict[str, Trial], measure: Callable[[Trial], float]) -> None:
    # A peer that met its cap might yet have been the best, so it stays in as a bound.
    rivals = [trials[peer] for peer in PEERS if trials[peer].counts or trials[peer].is_capped]
    lead = ratio(min(rivals, key=measure), trials["auto"], measure) if rivals else "none"
    table.row(name, *(trial.shown(measure(trial)) for trial in trials.values()), lead)


def main() -> None:
    names = cases.posterior_names()
    if not names:
        raise SystemExit(f"There are no model files in {cases.POSTERIORS}.")
    table.paragraph(
        f"""One core and one seed. `auto` has its defaults, starts cold, and pays for its search,
        warm-up, fitting and stopping rule. The peers pay for no warm-up, and stop at the first look
        that shows a bulk ESS of {ESS:,}, whatever their R-hat. Looks are 5% apart and free. emcee
        (`DEMove`) starts its walkers at draws from the answer. PINTS (Haario-Bardenet) and Cobaya
        start one chain there, and are given the answer's covariance. nautilus has {LIVE_POINTS}
        live points in a box of ±{BOX_DEVIATIONS} standard deviations around the answer, keeps its
        exploration, and stops at its own ESS. Each peer is capped at {CAP_SECONDS} s, or
        {CAP_FACTOR} times our time if that is more. A ratio under 1 means that a peer wins, and one
        marked "over" is only a lower bound."""
    )
    results: Results = {}
    table.header("CPU seconds", "auto", *PEERS, "Best peer ÷ auto")
    for name in names:
        case = cases.posterior(name)
        label = f"{name}, d={case.target.dim}"
        results[label] = contest(case)
        print_row(label, results[label], attrgetter("seconds"))
    means = {who: overall([each[who] for each in results.values()]) for who in ("auto", *PEERS)}
    print_row("Geometric mean", means, attrgetter("seconds"))
    print()
    table.header("Evaluations", "auto", *PEERS, "Best peer ÷ auto")
    for label, trials in (results | {"Geometric mean": means}).items():
        print_row(label, trials, attrgetter("evaluations"))
