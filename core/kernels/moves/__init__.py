"""The registry of moves. To add one, write its file and list it in `MOVES`."""

from collections.abc import Callable

from core.arrays import Floats, Words
from core.compiling import inlined
from core.kernels.moves import custom, independent, integer, latent, walk
from core.kernels.moves.move import Move, MoveInputs

_PROPOSING = (
    walk.MOVE,
    independent.FROM_MIXTURE,
    latent.TPCN,
    latent.COORDINATE_JUMP,
    independent.FROM_MARGINAL,
    independent.FROM_REFERENCE,
    custom.MOVE,
    integer.MOVE,
)
# Stan's rate. The best is nearer 0.65 on a normal target, but few targets are as smooth.
MOVES = (*_PROPOSING, Move("nuts", None, target_rate=0.8, first_scale=0.5))
MOVE_NAMES = tuple(move.name for move in MOVES)
# The places of the moves that a method asks for by name.
WALK, INDEPENDENT, TPCN, MARGINAL, REFERENCE, CUSTOM, INTEGER = map(
    MOVE_NAMES.index, ("walk", "independent", "crank", "marginal", "reference", "custom", "integer")
)
NUTS = len(_PROPOSING)

Dispatch = Callable[[int, Words, MoveInputs, Floats, Floats], float]


def _dispatch(index: int) -> Dispatch:
    """A chain of `if`s over the moves from `index` on, since numba cannot index functions."""
    this = _PROPOSING[index].propose
    assert this

    @inlined
    def last(move: int, generator: Words, inputs: MoveInputs, x: Floats, y: Floats) -> float:
        return this(generator, inputs, x, y)

    if index == len(_PROPOSING) - 1:
        return last
    rest = _dispatch(index + 1)

    @inlined
    def either(move: int, generator: Words, inputs: MoveInputs, x: Floats, y: Floats) -> float:
        if move == index:
            return this(generator, inputs, x, y)
        return rest(move, generator, inputs, x, y)

    return either


propose_move = _dispatch(0)
