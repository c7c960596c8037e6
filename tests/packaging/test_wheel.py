"""The built wheel, away from the checkout, on a console that knows only ASCII."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]

# Runs a command as its installed script would, and makes sure that the wheel's code answered.
LAUNCH = """
import sys
from importlib.metadata import distributions
import core, mcmc_gui

site, name = sys.argv.pop(1), sys.argv.pop(1)
assert core.__file__.startswith(site) and mcmc_gui.__file__.startswith(site)
[wheel] = distributions(path=[site])
sys.exit(wheel.entry_points[name].load()())
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "mes paquets é")
    return folder / "mes paquets é"


@pytest.fixture
def command(site, tmp_path):
    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-c", LAUNCH, site, *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(site), "PYTHONIOENCODING": "ascii"},
            capture_output=True,
        )

    return run


def files_in(folder):
    return {
        file.relative_to(folder)
        for package in ("core", "mcmc_gui")
        for file in (folder / package).rglob("*.*")
        if "__pycache__" not in file.parts and not file.name.startswith(".")
    }


def test_it_holds_both_packages_whole_and_nothing_else(site):
    manual = {Path("mcmc_gui/resources", file.relative_to(ROOT)) for file in ROOT.glob("docs/*")}
    assert files_in(site) == files_in(ROOT) | manual
    assert {path.name for path in site.iterdir() if not path.suffix} == {"core", "mcmc_gui"}


@pytest.mark.parametrize("words", ["mcmc-tune --version", "mcmc-tune run -h", "mcmc-gui -h"])
def test_its_commands_start(command, words):
    result = command(*words.split())
    assert result.returncode == 0, result.stderr


def test_it_judges_a_file_of_chains(command, tmp_path):
    draws = np.random.default_rng(1).normal(size=(4, 1000, 2))
    np.savez(tmp_path / "mes chaînes.npz", draws=draws, names=["μ", "tau"])
    result = command("mcmc-tune", "diagnose", "mes chaînes.npz")
    assert result.returncode == 0, result.stderr
    assert b"tau" in result.stdout
