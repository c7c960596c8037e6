"""A vector times a matrix, for sizes at which calling BLAS would cost more than the product."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from core.arrays import Floats
from core.compiling import inlined

# The compiler's own vector loops begin to pay at about a hundred columns.
LANES, MOST_COLUMNS = 8, 128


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
    if LANES <= columns <= MOST_COLUMNS:
        for first in range(0, columns, LANES):
            _some_columns(vector, matrix, out, min(first, columns - LANES))
        return
    for i in range(columns):
        out[i] = 0.0
    for row in range(len(vector)):
        factor, entries = vector[row], matrix[row]
        for i in range(columns):
            out[i] += factor * entries[i]
