import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PACKAGES = {"core", "mcmc_gui"}


def imported_modules():
    for package in PACKAGES:
        for file in (ROOT / package).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.Import):
                    yield from (alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    yield node.module


def test_what_is_imported_is_declared_and_what_is_declared_is_imported():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    imported = "cluster", "bilby", "cobaya", "numpyro", "pymc"
    lines = project["dependencies"] + [line for extra in imported for line in extras[extra]]
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    tops = {module.partition(".")[0] for module in imported_modules()}
    installed = packages_distributions()
    providers = {
        top: set(map(canonicalize_name, installed[top]))
        for top in tops - PACKAGES - sys.stdlib_module_names
    }
    assert not [top for top, names in providers.items() if not names & declared]
    assert not declared.difference(*providers.values())
