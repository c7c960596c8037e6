"""Runs us beside the peers and prints Markdown tables: python -m benchmarks [SECTION...]"""

import platform
import subprocess
import sys
import time
from importlib.metadata import distributions
from pathlib import Path

import click
import psutil

from benchmarks.sections import SECTIONS

LIBRARIES = (
    "numpy",
    "numba",
    "jax",
    "blackjax",
    "numpyro",
    "nutpie",
    "emcee",
    "pints",
    "cobaya",
    "dynesty",
    "nautilus-sampler",
    "pyvbmc",
    "gpry",
    "arviz-stats",
)


def machine() -> str:
    import numpy  # noqa: F401  (loads the BLAS that is named below)
    from threadpoolctl import threadpool_info

    processor, listing = platform.processor(), Path("/proc/cpuinfo")
    for line in listing.read_text().splitlines() if listing.exists() else []:
        if line.startswith("model name"):
            processor = line.partition(": ")[2]
    installed = {each.name.lower().replace("_", "-"): each.version for each in distributions()}
    facts = [
        f"{processor} with {psutil.cpu_count()} cores",
        f"Python {platform.python_version()}",
        *(f"{name} {installed.get(name, 'missing')}" for name in LIBRARIES),
        *(f"{blas['internal_api']} on {blas.get('architecture')}" for blas in threadpool_info()),
    ]
    return ", ".join(facts) + "."


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(SECTIONS)))
def main(names: tuple[str, ...]) -> None:
    """Run the named sections, or all. The peers come with `pip install '.[benchmarks]'`."""
    click.echo(machine())
    failed = []
    for name in names or SECTIONS:
        click.echo(f"\n## {SECTIONS[name].title}\n")
        began, load = time.perf_counter(), psutil.getloadavg()[0]
        # A process for each, so that none inherits another's threads, memory or compiled code.
        command = [sys.executable, "-u", "-m", "benchmarks.sections", name]
        if subprocess.run(command, cwd=Path(__file__).parents[1]).returncode:
            failed.append(name)
        loads = f"load average {load:.1f} before and {psutil.getloadavg()[0]:.1f} after"
        click.echo(
            f"\n`python -m benchmarks {name}`: {time.perf_counter() - began:.0f} s, {loads}."
        )
    if failed:
        raise click.ClickException(f"these sections failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
