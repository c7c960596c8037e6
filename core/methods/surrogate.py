"""The surrogate's draws are those of `auto` on the stand-in, which `jobs/surrogate.py` learns."""

from dataclasses import dataclass
from typing import Any

from core.arrays import Floats
from core.diagnostics.text import listed
from core.errors import InputError
from core.methods.auto import AutoTuner
from core.methods.tuner import Diagnosis
from core.targets.target import Target


@dataclass(kw_only=True)
class SurrogateTuner(AutoTuner):
    @classmethod
    def check(cls, method: Any, target: Target) -> None:
        pairs = zip(target.names, target.parameters.integer, strict=True)
        if integers := [name for name, is_integer in pairs if is_integer]:
            raise InputError(
                f"the surrogate is a smooth function, so it takes no integer such as "
                f"{listed(integers)}: fix it, sum it out, or use auto"
            )

    def _diagnose_search(self, draws: Floats) -> Diagnosis:
        return self._diagnose_modes(self.moves.peaks, draws)
