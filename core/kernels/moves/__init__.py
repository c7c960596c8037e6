"""The registry of moves. To add one, write its file and list it in `MOVES`."""

from collections.abc import Callable

from core.arrays import Floats, Words
from core.compiling import inlined
from core.kernels.moves import custom, independent, integer, latent, walk
from core.kernels.moves.move import MoveInputs

MOVES = (
    walk.MOVE,
    independent.FROM_MIXTURE,
    latent.TPCN,
    latent.COORDINATE_JUMP,
    independent.FROM_MARGINAL,
    independent.FROM_REFERENCE,
    custom.MOVE,
    integer.MOVE,
)
MOVE_NAMES = tuple(move.name for move in MOVES)
# The places of the moves that a method asks for by name.
WALK, INDEPENDENT, TPCN, MARGINAL, REFERENCE, CUSTOM, INTEGER = map(
    MOVE_NAMES.index, ("walk", "independent", "crank", "marginal", "reference", "custom", "integer")
)

Dispatch = Callable[[int, Words, MoveInputs, Floats, Floats], float]


def _dispatch(index: int) -> Dispatch:
    """A chain of `if`s over the moves from `index` on, since numba cannot index functions."""
    this = MOVES[index].propose

    @inlined
    def last(move: int, generator: Words, inputs: MoveInputs, x: Floats, y: Floats) -> float:
        return this(generator, inputs, x, y)

    if index == len(MOVES) - 1:
        return last
    rest = _dispatch(index + 1)

    @inlined
    def either(move: int, generator: Words, inputs: MoveInputs, x: Floats, y: Floats) -> float:
        if move == index:
            return this(generator, inputs, x, y)
        return rest(move, generator, inputs, x, y)

    return either


propose_move = _dispatch(0)
