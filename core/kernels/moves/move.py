"""Calls through C function pointers, by which one cached loop serves every target."""

from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from core.arrays import Floats

SIGNATURE = types.float64(types.float64[::1], types.float64[::1])
# Taking the GIL once for a piece is quicker than in each callback. Python code still shares it.
take_gil = types.ExternalFunction("PyGILState_Ensure", types.int32())
return_gil = types.ExternalFunction("PyGILState_Release", types.void(types.int32))


class Callbacks(NamedTuple):
    """Functions of `SIGNATURE`. One that returns +inf has failed, and the loop ends.

    Those written in Python take no arguments, and read and write `buffer` themselves.
    No density changes the point.
    """

    density: int  # of the point in `buffer`; derived numbers are written after the point
    proposal: int  # replaces the point in `buffer`, and returns the log Hastings term
    buffer: Floats
    constants: Floats
    use_python: bool


@intrinsic
def call(typing_context: Any, address: Any, position: Any, constants: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [array.type for array in arguments[1:]])
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    return types.float64(address, *SIGNATURE.args), generate
