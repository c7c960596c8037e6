"""NUMBA_DISABLE_JIT=1 is refused in plain words."""

import subprocess
import sys

import pytest

MESSAGE = "NUMBA_DISABLE_JIT is set, but sampling needs numba's compiler"


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        (["-c", "import core; core.sample(lambda x: -x @ x, dim=2)"], "core.errors.InputError"),
        (["-c", "import core; core.sweep('normal')"], "core.errors.InputError"),
        (["-m", "core.cli", "run", "normal"], "Error"),
    ],
)
def test_a_clear_message(arguments, kind, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert result.stderr.splitlines()[-1].startswith(f"{kind}: {MESSAGE}")
