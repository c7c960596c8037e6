"""Built-in targets as a user runs them: compiled, with no Python between the steps."""

from dataclasses import replace

import core
from benchmarks import cases


def compiled(name: str, dim: int) -> cases.Case:
    return replace(cases.builtin(name, dim), target=core.target(name, dim))
