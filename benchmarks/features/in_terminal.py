"""Features as commands."""

from collections.abc import Callable
from functools import partial

from benchmarks.command import mcmc_tune
from benchmarks.features import inputs
from benchmarks.features.feature import Feature

BUDGET = " ".join(f"--{name} {value}" for name, value in inputs.BUDGET.items()) + " --seed 1"


def command(what: str, line: str, size: int, unit: str, make: Callable[[int], object]) -> Feature:
    """What `make` returns takes the place of the braces in `line`."""
    title = f"`{line.split()[0]}`: {what}"
    return Feature(title, size, unit, make, lambda made: mcmc_tune(line.format(made)))


def model(what: str, size: int, unit: str, source: str) -> Feature:
    line = f"run {{}} -m adaptive -o run.mcmc {BUDGET}"
    return command(what, line, size, unit, partial(inputs.model_file, source))


def logs(count: int) -> str:
    return " ".join(map(str, inputs.chain_files(count)))


LONG = 10_000, "draws", inputs.saved(inputs.long_run)
FEATURES = [
    model("array", 10, "elements", inputs.ARRAY),
    model("derived array", 200, "elements", inputs.DERIVED),
    model("integers", 3, "integers", inputs.INTEGERS),
    command(
        "with its figure",
        f"fit {{}} {inputs.FORMULA.replace(' ', '')} --plot fit.png {BUDGET}",
        1000,
        "rows",
        inputs.decay_file,
    ),
    command("four methods", "compare normal --seed 1 --evaluations {}", 50_000, "evaluations", int),
    command("normal", "sweep normal --seed 1 --points {}", 5, "scales", int),
    command("normal", "replicate normal -m fixed --draws 1000 --count {}", 100, "chains", int),
    command("long run", "diagnose {}", *LONG),
    command("array", "diagnose {}", 100, "elements", inputs.saved(inputs.wide_run)),
    command("session", "export {} draws.npz", 10, "runs", inputs.saved(inputs.session)),
    command("logs", "diagnose {}", 10, "files", logs),
    command("corner", "plot {} -o figure.png", *LONG),
    command("netCDF", "export {} draws.nc", *LONG),
]
