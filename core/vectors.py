"""Products of vectors for compiled code, in SIMD lanes and with a fixed order of summation.

The compiler may not reorder sums itself, since two copies of a function would then round apart.
BLAS costs more to call than these small products do.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from core.arrays import Floats
from core.compiling import inlined

DOT_LANES, COLUMN_LANES = 4, 8
# The compiler's own vector loops begin to pay at about a hundred columns.
MAX_COLUMNS = 128
_ROW = types.float64[::1]


def _lanes(count: int) -> Any:
    return ir.VectorType(ir.DoubleType(), count)


def _pointer(builder: Any, array: Any, offset: Any, lanes: Any) -> Any:
    return builder.bitcast(builder.gep(array.data, [offset]), lanes.as_pointer())


def _add_product(builder: Any, total: Any, one: Any, other: Any) -> None:
    kind = ir.FunctionType(one.type, [one.type] * 3)
    name = f"llvm.fmuladd.v{one.type.count}f64"
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    builder.store(builder.call(function, [one, other, builder.load(total)]), total)


def _arrays(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    pairs = zip(signature.args[:-1], arguments, strict=False)
    return [context.make_array(kind)(context, builder, value) for kind, value in pairs]


@intrinsic
def _dot_in_lanes(typing_context: Any, one: Any, other: Any, blocks: Any) -> Any:
    """The sum of the first `blocks` × DOT_LANES products."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        arrays, lanes = _arrays(context, builder, signature, arguments), _lanes(DOT_LANES)
        total = cgutils.alloca_once_value(builder, ir.Constant(lanes, None))
        with cgutils.for_range(builder, arguments[-1]) as block:
            first = builder.mul(block.index, block.index.type(DOT_LANES))
            entries = (builder.load(_pointer(builder, a, first, lanes), align=8) for a in arrays)
            _add_product(builder, total, *entries)
        sums = builder.load(total)
        a, b, c, d = (builder.extract_element(sums, ir.IntType(32)(i)) for i in range(DOT_LANES))
        return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))

    return types.float64(one, other, types.intp), generate


@inlined
def dot(one: Floats, other: Floats) -> float:
    """Over the length of `one`. Both are contiguous."""
    blocks = len(one) // DOT_LANES
    total = _dot_in_lanes(one, other, blocks)
    for i in range(blocks * DOT_LANES, len(one)):
        total += one[i] * other[i]
    return total


@inlined
def copy(source: Floats, destination: Floats, count: int) -> None:
    for i in range(count):
        destination[i] = source[i]


@inlined
def squared_length(vector: Floats) -> float:
    return dot(vector, vector)


@intrinsic
def _some_columns(typing_context: Any, vector: Any, matrix: Any, out: Any, first: Any) -> Any:
    """COLUMN_LANES entries of vector @ matrix from `first` on, summed in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector, matrix, out = _arrays(context, builder, signature, arguments)
        lanes, first = _lanes(COLUMN_LANES), arguments[-1]
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), COLUMN_LANES), None)
        total = cgutils.alloca_once_value(builder, ir.Constant(lanes, None))
        with cgutils.for_range(builder, vector.nitems) as row:
            factor = builder.load(builder.gep(vector.data, [row.index]))
            one = builder.insert_element(ir.Constant(lanes, None), factor, ir.IntType(32)(0))
            offset = builder.add(builder.mul(row.index, out.nitems), first)
            entries = builder.load(_pointer(builder, matrix, offset, lanes), align=8)
            _add_product(builder, total, builder.shuffle_vector(one, one, everywhere), entries)
        builder.store(builder.load(total), _pointer(builder, out, first, lanes), align=8)

    return types.void(_ROW, types.float64[:, ::1], _ROW, types.intp), generate


@inlined
def times_matrix(vector: Floats, matrix: Floats, out: Floats) -> None:
    columns = len(out)
    if COLUMN_LANES <= columns <= MAX_COLUMNS:
        for first in range(0, columns, COLUMN_LANES):
            _some_columns(vector, matrix, out, min(first, columns - COLUMN_LANES))
        return
    for i in range(columns):
        out[i] = 0.0
    for row in range(len(vector)):
        factor, entries = vector[row], matrix[row]
        for i in range(columns):
            out[i] += factor * entries[i]
