"""Machine operations that numba does not expose, as portable LLVM intrinsics."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

LANES = 64
"""Floats in a vector. LLVM splits it over as many registers as the processor needs."""

_Operation = Callable[..., Any]
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Vector(types.Type):  # type: ignore[misc]
    """Numba's type for a vector that lives in registers."""


_vector = _Vector("float32x64")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _unary(result: Any, emit: _Operation) -> _Operation:
    def typer(context: Any, value: Any) -> Any:
        return result(value), lambda context, builder, signature, values: emit(builder, *values)

    return cast(_Operation, intrinsic(typer))


count_bits = _unary(types.uint64, lambda builder, word: builder.ctpop(word))
bits_of_float = _unary(types.int32, lambda builder, x: builder.bitcast(x, ir.IntType(32)))
float_of_bits = _unary(types.float32, lambda builder, x: builder.bitcast(x, ir.FloatType()))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Point at row `values[1]` of the C-contiguous (rows, LANES) array `values[0]`."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    start = builder.gep(array.data, [builder.mul(row, row.type(LANES))])
    return builder.bitcast(start, _VECTOR.as_pointer())


def _load(context: Any, array: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return _vector(array, row), emit


def _add(context: Any, array: Any, row: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        loaded = builder.load(_address(context, builder, signature, values), align=4)
        return builder.fadd(values[2], loaded)

    return _vector(array, row, vector), emit


def _store(context: Any, array: Any, row: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=4)
        return context.get_dummy_value()

    return types.none(array, row, vector), emit


load_row = cast(_Operation, intrinsic(_load))
"""``load_row(array, row)`` returns a row of a (rows, LANES) array as a vector."""
add_row = cast(_Operation, intrinsic(_add))
"""``add_row(array, row, vector)`` returns the vector plus that row."""
store_row = cast(_Operation, intrinsic(_store))
"""``store_row(array, row, vector)`` writes the vector to that row."""
