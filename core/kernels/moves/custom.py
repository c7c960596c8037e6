"""The user's own proposal, as a callback for the loop."""

import math
from typing import Any

import numpy as np

from core.arrays import Floats, Words
from core.compiling import inlined
from core.errors import DensityError, users_traceback
from core.kernels.moves.move import Move, MoveInputs, call
from core.targets.guard import Guard


class CustomStep:
    def __init__(self, proposal: Any, guard: Guard, position: Floats, generator: Words) -> None:
        self._proposal, self._guard, self._position, self._generator = (
            proposal,
            guard,
            position,
            generator,
        )
        self._rng = None
        if proposal is not None:
            self._rng = np.random.Generator(np.random.SFC64(0))
            self._empty = self._rng.bit_generator.state
            self._rng.bit_generator.state = {**self._empty, "state": {"state": generator}}

    def propose(self) -> float:
        """Replace the point by a candidate, and return log q(x | x′) − log q(x′ | x)."""
        here = self._position.copy()
        try:
            there = np.array(self._proposal.draw(here.copy(), self._rng), dtype=float)
            if there.size != here.size or not np.isfinite(there).all():
                raise ValueError(f"draw must return {here.size} finite numbers, not {there}")
            self._position[:] = there = there.reshape(here.shape)
            onward = float(np.sum(self._proposal.log_density(there.copy(), here.copy())))
            back = float(np.sum(self._proposal.log_density(here, there)))
            if not (math.isfinite(onward) and back < math.inf):
                raise ValueError(
                    f"log_density gives {onward} for the step that draw took, "
                    f"and {back} for the way back"
                )
            self._drop_spare_bits()
            return back - onward
        except (Exception, SystemExit) as error:
            place = self._guard.describe(here)
            message = f"the proposal failed at {place}:\n{users_traceback(error)}"
            raise DensityError(message) from error

    def _drop_spare_bits(self) -> None:
        """A generator keeps half a word after a 32-bit draw, which four words cannot hold."""
        assert self._rng
        state = self._rng.bit_generator.state
        if state["has_uint32"]:
            self._rng.bit_generator.state = {**self._empty, "state": state["state"]}

    def save_generator(self) -> None:
        if self._rng:
            self._generator[:] = self._rng.bit_generator.state["state"]["state"]


@inlined
def _propose(generator: Words, inputs: MoveInputs, position: Floats, candidate: Floats) -> float:
    callbacks = inputs.callbacks
    for i in range(len(position)):
        callbacks.buffer[i] = position[i]
    log_hastings = call(callbacks.proposal, callbacks.buffer, callbacks.constants)
    for i in range(len(position)):
        candidate[i] = callbacks.buffer[i]
    return log_hastings


MOVE = Move("custom", _propose)
