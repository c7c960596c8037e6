"""The run that compiles the kernels, against the later ones that load them."""

import os
import subprocess
import sys
from pathlib import Path

from core.compiling import VARIABLE

PRINT_DRAWS = """
import hashlib, core
from tests.methods.test_constrained import with_every_word
for target in with_every_word(), core.target("banana", 12):
    for method in "adaptive", "auto", "tempering":
        run = core.sample(target, method, seed=1, draws=150, warmup=300)
        print(hashlib.sha256(run.draws.tobytes()).hexdigest())
"""


def test_the_first_run_has_the_draws_of_the_next(tmp_path):
    words = {"env": os.environ | {VARIABLE: str(tmp_path)}, "cwd": Path(__file__).parents[2]}
    command = [sys.executable, "-c", PRINT_DRAWS]
    first, second = (subprocess.check_output(command, **words).split() for _ in range(2))
    assert len(first) == 6
    assert first == second
