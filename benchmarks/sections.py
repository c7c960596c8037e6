"""The list of sections. Each is a module of this package with a `main()` that prints its table."""

import importlib
import os
import runpy
import sys
from typing import NamedTuple

import psutil


class Section(NamedTuple):
    title: str
    is_one_core: bool = False
    is_script: bool = False  # it also runs alone, and prints plain text


SECTIONS = {
    "posteriors": Section("Eight real posteriors, against gradient-free peers", is_one_core=True),
    "answers": Section("Evaluations to a right answer, and false trust"),
    "hard": Section("Never ok and wrong: hard models, and generated ones"),
    "modes": Section("Several modes, and the evidence"),
    "curves": Section("Curves from a table and a formula alone", is_one_core=True),
    "ablation": Section("What each mechanism of auto is worth"),
    "nuts": Section("With a gradient, against nutpie and NumPyro", is_one_core=True),
    "hierarchies": Section("With a gradient, against exact answers", is_one_core=True),
    "gradients": Section("With no gradient, against NUTS", is_one_core=True),
    "steps": Section("Raw steps a second", is_one_core=True),
    "overhead": Section("Our own cost on a Python density", is_one_core=True),
    "summary": Section("The summary", is_one_core=True),
    "cores": Section("Two cores against one"),
    "vectorised": Section("Vectorised densities", is_one_core=True),
    "slow_density": Section("A slow density on 32 workers"),
    "surrogate": Section("The surrogate"),
    "surrogate_peers": Section("The surrogate, against PyVBMC and GPry"),
    "startup": Section("Start-up"),
    "memory": Section("A billion steps"),
    "tenfold": Section("Ten times the work", is_one_core=True),
    "features": Section("Every feature, at ten times the size", is_one_core=True),
    "checkpoints": Section("Checkpoints", is_one_core=True),
    "breadth": Section("Every method, from 2 to 1,000 dimensions"),
    "scaling": Section("Sweeps and replicates, against theory", is_script=True),
    "window": Section("The window", is_script=True),
}


def keep_to_one_core() -> None:
    """Before any library starts its threads. Without pinning, CPU time counts them all."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    process = psutil.Process()
    if hasattr(process, "cpu_affinity"):
        busy = psutil.cpu_percent(0.2, percpu=True)
        process.cpu_affinity([min(process.cpu_affinity(), key=busy.__getitem__)])


def run_script(module: str) -> None:
    is_headless = not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
    if sys.platform == "linux" and is_headless:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    print("```")
    try:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    finally:
        print("```")


def run(name: str) -> None:
    section, module = SECTIONS[name], f"benchmarks.{name}"
    if section.is_one_core:
        keep_to_one_core()
    if section.is_script:
        run_script(module)
    else:
        importlib.import_module(module).main()


if __name__ == "__main__":
    run(sys.argv.pop())
