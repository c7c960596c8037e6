"""Moves with gradients, as a C function that the loop calls by its address.

Linked into the loop they would triple the time to compile it, for every user. Their arguments wait
in a block of memory, so the loop need not carry them.
"""

from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic

from core.compiling import OPTIONS, compiled_loop, own_cache
from core.kernels.hamiltonian import hamiltonian_step
from core.kernels.leapfrog import Trajectory
from core.kernels.moves.move import Callbacks, GradientCall
from core.kernels.state import Candidate, ChainState, Kernel, RoundStatistics

BLOCK_NUMBERS = 2048


class Arguments(NamedTuple):
    """Of one chain. The block refers to their arrays, so they must outlive it."""

    callbacks: Callbacks
    kernel: Kernel
    chain: ChainState
    statistics: RoundStatistics
    candidate: Candidate
    trajectory: Trajectory


@intrinsic
def _store(typing_context: Any, value: Any, block: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = context.get_data_type(value)
        assert context.get_abi_sizeof(kind) <= 8 * BLOCK_NUMBERS
        data = context.make_array(block)(context, builder, arguments[1]).data
        context.pack_value(builder, value, arguments[0], builder.bitcast(data, kind.as_pointer()))

    return types.void(value, block), generate


@intrinsic
def _load(typing_context: Any, pointer: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.unpack_value(builder, pointer.dtype, arguments[0])

    return pointer.dtype(pointer), generate


@compiled_loop
def _fill(arguments: Arguments, block: np.ndarray) -> None:
    _store(arguments, block)


def _step(block: Any, move: int, outcome: np.ndarray) -> None:
    callbacks, kernel, chain, statistics, candidate, trajectory = _load(block)
    step = hamiltonian_step(callbacks, kernel, chain, statistics, move, candidate, trajectory)
    outcome[0], outcome[1], outcome[2] = step.log_target, step.probability, step.has_diverged


@cache
def _compiled(kind: Any) -> Any:
    signature = types.void(types.CPointer(kind), types.intp, types.float64[::1])
    with own_cache():
        return numba.cfunc(signature, cache=True, _nrt=False, **OPTIONS)(_step)


def gradient_call(arguments: Arguments, block: np.ndarray) -> GradientCall:
    """`block` has BLOCK_NUMBERS floats, and must outlive the call."""
    _fill(arguments, block)
    # To work out the type takes milliseconds, and as a rule there is only one.
    kind = _fill.signatures[0][0] if len(_fill.signatures) == 1 else numba.typeof(arguments)  # type: ignore[attr-defined]
    return GradientCall(_compiled(kind).address, block.ctypes.data, np.zeros(3))
