"""Two operations on 64 lanes at once, for kernels. Compilers do not reliably vectorise loops this short.

They are written as LLVM's vector types, which become whatever vector instructions the processor has.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 64
TERMS = 32  # rows in a sum


def _lanes(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """A pointer to an array's data, as vectors."""
    vector = ir.VectorType(ir.IntType(kind.dtype.bitwidth), LANES)
    return builder.bitcast(context.make_array(kind)(context, builder, array).data, vector.as_pointer())


def _add_rows(_: Any, table: Any, rows: Any, start: Any, out: Any) -> Any:
    """out = the sum of table[rows[start : start + TERMS]], for a contiguous table (n, LANES) of bytes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors, result = (_lanes(context, builder, signature.args[k], arguments[k]) for k in (0, 3))
        first = builder.gep(context.make_array(rows)(context, builder, arguments[1]).data, [arguments[2]])
        total = ir.Constant(ir.VectorType(ir.IntType(8), LANES), None)
        for k in range(TERMS):
            row = builder.zext(builder.load(builder.gep(first, [ir.IntType(32)(k)])), ir.IntType(64))
            total = builder.add(total, builder.load(builder.gep(vectors, [row]), align=1))
        builder.store(total, result, align=1)
        return context.get_dummy_value()

    return types.void(table, rows, types.intp, out), generate


def _any_greater(_: Any, first: Any, second: Any) -> Any:
    """(first > second).any(), for unsigned integers (LANES,)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(signature.args, arguments, strict=True)
        a, b = (builder.load(_lanes(context, builder, *pair), align=1) for pair in pairs)
        bits = builder.bitcast(builder.icmp_unsigned(">", a, b), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(first, second), generate


add_rows, any_greater = intrinsic(_add_rows), intrinsic(_any_greater)
