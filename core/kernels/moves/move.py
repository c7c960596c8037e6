"""What a move is, and what it is given. The user's code is reached through C pointers."""

from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from core.arrays import Floats, Words
from core.kernels.constraints import Constraints
from core.proposal.marginals import Marginals
from core.proposal.mixture import Mixture, Workspace

SIGNATURE = types.float64(types.float64[::1], types.float64[::1])
GRADIENT_SIGNATURE = types.void(*SIGNATURE.args, types.float64[::1])
# Taking the GIL once for a chunk is quicker than in each callback. Python code still shares it.
take_gil = types.ExternalFunction("PyGILState_Ensure", types.int32())
return_gil = types.ExternalFunction("PyGILState_Release", types.void(types.int32))


class Callbacks(NamedTuple):
    """Functions of `SIGNATURE`, so that one compiled loop serves every target.

    One that returns +inf has failed, and the loop ends. Those written in Python take no arguments,
    and read and write `buffer` themselves. No density changes the point.
    """

    density: int  # of the point in `buffer`; derived numbers are written after the point
    proposal: int  # replaces the point in `buffer`, and returns the log Hastings term
    buffer: Floats
    constants: Floats
    use_python: bool


class GradientCall(NamedTuple):
    """`function(arguments, move, outcome)` takes a whole step. At 0 there is no such move."""

    function: int
    arguments: int
    outcome: Floats  # the last three fields of a `Step`


class MoveInputs(NamedTuple):
    """What tuning has learned, as it applies to one step of one chain."""

    scale: float  # this move's own
    factor: Floats  # Lᵀ with L·Lᵀ = Σ, or its diagonal as one row
    shape: int  # of the walk's step
    marginals: Marginals
    mixture: Mixture  # q
    reference_weight: float
    callbacks: Callbacks
    work: Workspace
    constraints: Constraints


class Move(NamedTuple):
    """`propose(generator, inputs, position, candidate)` is compiled, and writes the candidate.

    It returns the log Hastings term log q(position | candidate) − log q(candidate | position).
    That is not finite if there is no candidate.
    """

    name: str  # in findings and in files
    propose: Callable[[Words, MoveInputs, Floats, Floats], float] | None  # NUTS has no candidate
    # The least probability that `auto` gives it while sampling, and in warm-up. At 0 it is unused.
    min_probability: float = 0.0
    min_warmup_probability: float = 0.0
    # `auto` tunes its scale toward this acceptance rate, unless it is 0.
    target_rate: float = 0.0
    first_scale: float = 1.0


def _call_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    returned = context.get_value_type(signature.return_type)
    kind = ir.FunctionType(returned, [each.type for each in arguments[1:]])
    return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])


@intrinsic
def call(typing_context: Any, address: Any, point: Any, constants: Any) -> Any:
    return types.float64(address, *SIGNATURE.args), _call_address


@intrinsic
def call_void(typing_context: Any, address: Any, one: Any, two: Any, three: Any) -> Any:
    return types.void(address, one, two, three), _call_address
