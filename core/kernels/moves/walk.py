"""The random walk x + σ·L·ε. Every shape of ε has unit variance in each coordinate."""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from core.arrays import Floats, Words
from core.compiling import inlined, outlined
from core.kernels.moves.move import Move, MoveInputs
from core.rng import fill_normal, gamma, uniform
from core.shapes import BACTRIAN, LAPLACE, LOG_NORMAL, NORMAL, STUDENT_T, TARGET_RATE, UNIFORM

# For vector times matrix, where calling BLAS would cost more than the product.
# The compiler's own vector loops begin to pay at about a hundred columns.
LANES, MAX_COLUMNS = 8, 128


@intrinsic
def _some_columns(typing_context: Any, vector: Any, matrix: Any, out: Any, first: Any) -> Any:
    """out[first : first + LANES] = vector @ matrix[:, first : first + LANES], in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector, matrix, out = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:3], arguments, strict=False)
        )
        lanes, flags = ir.VectorType(ir.DoubleType(), LANES), ("contract",)
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)

        def lanes_at(array: Any, offset: Any) -> Any:
            return builder.bitcast(builder.gep(array.data, [offset]), lanes.as_pointer())

        total = cgutils.alloca_once_value(builder, ir.Constant(lanes, None))
        with cgutils.for_range(builder, vector.nitems) as row:
            factor = builder.load(builder.gep(vector.data, [row.index]))
            one = builder.insert_element(ir.Constant(lanes, None), factor, ir.IntType(32)(0))
            offset = builder.add(builder.mul(row.index, out.nitems), arguments[3])
            entries = builder.load(lanes_at(matrix, offset), align=8)
            terms = builder.fmul(builder.shuffle_vector(one, one, everywhere), entries, flags=flags)
            builder.store(builder.fadd(builder.load(total), terms, flags=flags), total)
        builder.store(builder.load(total), lanes_at(out, arguments[3]), align=8)

    row = types.float64[::1]
    return types.void(row, types.float64[:, ::1], row, types.intp), generate


@inlined
def times_matrix(vector: Floats, matrix: Floats, out: Floats) -> None:
    columns = len(out)
    if LANES <= columns <= MAX_COLUMNS:
        for first in range(0, columns, LANES):
            _some_columns(vector, matrix, out, min(first, columns - LANES))
        return
    for i in range(columns):
        out[i] = 0.0
    for row in range(len(vector)):
        factor, entries = vector[row], matrix[row]
        for i in range(columns):
            out[i] += factor * entries[i]


# The humps of Yang and Rodríguez (2013), in standard deviations.
HUMP = 0.95
# The heaviest tails that leave the squared jump a finite variance.
STUDENT_DOF = 5.0


@outlined
def _reshape(generator: Words, shape: int, noise: Floats) -> None:
    """Turn standard normal noise into another shape."""
    dim, stretch = len(noise), 1.0
    if shape == UNIFORM:
        squares = 0.0
        for i in range(dim):
            squares += noise[i] * noise[i]
        stretch = uniform(generator) ** (1 / dim) * math.sqrt((dim + 2) / squares)
    elif shape == STUDENT_T:
        stretch = math.sqrt((STUDENT_DOF - 2) / (2 * gamma(generator, STUDENT_DOF / 2)))
    for i in range(dim):
        if shape == LAPLACE:
            noise[i] = math.copysign(math.log(uniform(generator)) / math.sqrt(2), noise[i])
        elif shape == BACTRIAN:
            hump = math.copysign(HUMP, uniform(generator) - 0.5)
            noise[i] = hump + math.sqrt(1 - HUMP**2) * noise[i]
        else:
            noise[i] *= stretch


@inlined
def _propose(generator: Words, inputs: MoveInputs, position: Floats, candidate: Floats) -> float:
    """Symmetric, but for the log-normal step x·exp(σ·L·ε), whose Hastings term is Πx′/Πx."""
    scale, factor, shape, noise = inputs.scale, inputs.factor, inputs.shape, inputs.work.noise
    fill_normal(generator, noise)
    if shape != NORMAL:
        _reshape(generator, shape, noise)
    if len(factor) == 1:
        widths = factor[0]
        for i in range(len(position)):
            candidate[i] = widths[i] * noise[i]
    else:
        times_matrix(noise, factor, candidate)
    log_hastings = 0.0
    if shape == LOG_NORMAL:
        for i in range(len(position)):
            log_hastings += scale * candidate[i]
            candidate[i] = position[i] * math.exp(scale * candidate[i])
    else:
        for i in range(len(position)):
            candidate[i] = position[i] + scale * candidate[i]
    return log_hastings


MOVE = Move("walk", _propose, 0.025, 0.08, target_rate=TARGET_RATE)
