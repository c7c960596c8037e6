"""Features as a Python program uses them."""

from functools import partial

import core
from benchmarks.features import inputs
from benchmarks.features.bridged import BRIDGES
from benchmarks.features.feature import Feature
from benchmarks.trial import SEED

QUIET = {"seed": SEED, "progress": False}
# What grows, its usual size and unit, and the run.
LONG = "long run", 10_000, "draws", inputs.long_run
WIDE = "array", 100, "elements", inputs.wide_run
DERIVED = "derived array", 200, "elements", inputs.derived_run
INTEGERS = "integers", 20, "integers", inputs.integer_run
FIT = "fit", 1000, "rows", inputs.fit_run


def sample_file(source: str, method: str, size: int) -> core.Run:
    return inputs.short_run(core.load_model(inputs.model_file(source, size)), method)


def draw(kind: str, run: core.Run) -> None:
    core.save_figure(run.plot(kind), "figure.png")


def sampling(title: str, size: int, unit: str, source: str, method: str) -> Feature:
    return Feature(f"`{method}`: {title}", size, unit, int, partial(sample_file, source, method))


def on_runs(title: str, work, *runs: tuple) -> list[Feature]:
    return [Feature(f"{title}: {what}", *rest, work) for what, *rest in runs]


def export(suffix: str, run: core.Run) -> None:
    run.export(f"draws{suffix}")


def save_and_load(result: core.Run | core.Session) -> None:
    result.save("run.mcmc")
    core.load("run.mcmc")


def sweep(points: int) -> str:
    return repr(core.sweep("normal", scales=points, **QUIET))


def replicate(count: int) -> str:
    return repr(core.replicate("normal", "fixed", count=count, draws=1000, **QUIET))


FEATURES = [
    sampling("array", 10, "elements", inputs.ARRAY, "auto"),
    sampling("array", 10, "elements", inputs.ARRAY, "adaptive"),
    sampling("array", 10, "elements", inputs.ARRAY, "tempering"),
    sampling("derived array", 200, "elements", inputs.DERIVED, "auto"),
    sampling("integers", 3, "integers", inputs.INTEGERS, "auto"),
    sampling("simplex", 5, "elements", inputs.SIMPLEX, "auto"),
    *(
        Feature(
            f"`fixed` on {name}", 5, "parameters", int, lambda d, m=make: inputs.short_run(m(d))
        )
        for name, make in BRIDGES.items()
    ),
    Feature("Sweep", 5, "scales", int, sweep),
    Feature("Replicates", 100, "chains", int, replicate),
    Feature("Read a table", 10_000, "rows", inputs.decay_file, core.read_table),
    Feature("Make a fit", 1000, "rows", inputs.decay, partial(core.from_formula, inputs.FORMULA)),
    Feature(
        "`auto`: fit",
        1000,
        "rows",
        lambda rows: core.from_formula(inputs.FORMULA, inputs.decay(rows)),
        partial(inputs.short_run, method="auto"),
    ),
    *on_runs("Summary", lambda run: repr(run.summary()), LONG, WIDE, DERIVED, INTEGERS, FIT),
    *on_runs("Results view", core.results_view, LONG, WIDE, DERIVED, INTEGERS),
    *on_runs("Table for LaTeX", lambda run: run.summary().export("table.tex"), WIDE),
    *on_runs("Save and load", save_and_load, LONG, DERIVED),
    Feature("Save and load: session", 10, "runs", inputs.session, save_and_load),
    Feature("Print a session", 10, "runs", inputs.session, repr),
    Feature("Export `.html`: session", 1, "run", inputs.session, partial(export, ".html")),
    *(
        feature
        for suffix in core.EXPORTS
        for feature in on_runs(f"Export `{suffix}`", partial(export, suffix), LONG, WIDE)
    ),
    *on_runs("Export `.nc`", partial(export, ".nc"), DERIVED, FIT),
    *(
        Feature(
            f"Read `{suffix}`: {what}", size, unit, inputs.exported(run, suffix), core.read_chains
        )
        for suffix in (".nc", ".csv", ".txt", ".npz")
        for what, size, unit, run in (LONG, WIDE)
    ),
    Feature("Read logs", 10, "files", inputs.chain_files, core.read_chains),
    *(
        feature
        for kind in ("corner", "forest", "trace", "acf")
        for feature in on_runs(f"Figure `{kind}`", partial(draw, kind), LONG, WIDE)
    ),
    *on_runs("Figure `tuning`", partial(draw, "tuning"), LONG),
    *on_runs("Figure `fit`", partial(draw, "fit"), FIT),
]
