"""Ten times the steps, draws or chains must not take much more than ten times as long."""

from functools import partial
from operator import attrgetter
from typing import Any

from benchmarks import table
from benchmarks.compiled_cases import compiled
from benchmarks.trial import fastest, load, ours, ratio

DIM = 10
# What grows, the keyword that grows it, and the smaller run.
GROWTHS: list[tuple[str, str, dict[str, Any]]] = [
    ("steps", "thin", {"chains": 4, "draws": 10_000, "thin": 10}),
    ("draws", "draws", {"chains": 4, "draws": 100_000, "thin": 1}),
    ("chains", "chains", {"chains": 40, "draws": 1000, "thin": 10}),
]


def main() -> None:
    table.paragraph(
        f"""CPU seconds on one core for a normal with d={DIM}. The smaller run takes 400,000 steps
        after warm-up. The goal is a ratio of at most 12."""
    )
    table.header("Method", "Ten times the", "Before", "After", "Ratio")
    case = compiled("normal", DIM)
    for method in ("fixed", "adaptive", "auto"):
        load(case.target, method)
        for what, word, plan in GROWTHS:
            small, large = (
                fastest(partial(ours, case, method, workers=1, **words), repeats=2)
                for words in (plan, plan | {word: 10 * plan[word]})
            )
            seconds = (trial.shown(trial.seconds) for trial in (small, large))
            table.row(method, what, *seconds, ratio(large, small, attrgetter("seconds")))
