"""Every feature through `core`, the command line and the window, at two sizes.

`python -m benchmarks.features [TEXT]` runs only the rows whose title has that text.
"""

import os
import tempfile
import time
from contextlib import chdir
from importlib import import_module

import psutil

from benchmarks import table
from benchmarks.features.feature import Feature
from benchmarks.trial import timed

# Modules, and how often to try each row. In this process a first try pays for imports.
WAYS = {"In `core`": ("in_core", 2), "Command": ("in_terminal", 1), "Window": ("in_window", 1)}


def cpu_seconds() -> float:
    """Of this process and all that it has started, whether or not they have ended."""
    living = sum(sum(each.cpu_times()[:4]) for each in psutil.Process().children(recursive=True))
    return time.process_time() + sum(os.times()[2:4]) + living


def seconds(feature: Feature, size: int) -> float:
    with tempfile.TemporaryDirectory() as folder, chdir(folder), feature.prepared(size) as work:
        return timed(work, cpu_seconds)[0]


def main(only: str = "") -> None:
    table.paragraph(
        """CPU seconds on one core, of all processes, at a usual size and at ten times that. The
        goal is a ratio of at most 12. Runs have fixed budgets, so their answers are not judged.
        A time in `core` is the better of two. A command pays for starting Python. The window is
        already up, and goes through each of its tabs."""
    )
    for way, (module, repeats) in WAYS.items():
        table.header(way, "Usual size", "Usual", "Ten times", "Ratio")
        for feature in import_module(f"{__package__}.{module}").FEATURES:
            if only in f"{way} {feature.title}":
                usual, large = (
                    min(seconds(feature, times * feature.size) for _ in range(repeats))
                    for times in (1, 10)
                )
                size = f"{feature.size:,} {feature.unit}"
                table.row(feature.title, size, usual, large, large / usual)
        print()
