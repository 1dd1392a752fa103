"""Machine operations that numba does not expose, as portable LLVM intrinsics.

A vector lives in registers: LLVM splits it over as many as the processor needs. Its lanes are
those of the array that it was loaded from. Places count through a C-contiguous array's elements,
whatever its shape.
"""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

FLOATS = 64
"""Lanes in a vector of float32 or float64."""
BYTES = 128
"""Lanes in a vector of int8."""
WORDS = 8
"""Lanes in a vector of uint64."""
LOW_PLANES = 5
"""The planes of a counter that `add_picked` changes; it adds two to this power of vectors."""

_Operation = Callable[..., Any]
_CACHE_LINE = 64
_LANES = {types.float32: FLOATS, types.float64: FLOATS, types.int8: BYTES, types.uint64: WORDS}


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, lane: Any) -> None:
        self.lane = lane
        super().__init__(f"vector of {lane}")


@register_model(_Vector)  # type: ignore[untyped-decorator]
def _model(manager: Any, kind: _Vector) -> Any:
    lane = manager.lookup(kind.lane).get_value_type()
    return models.PrimitiveModel(manager, kind, ir.VectorType(lane, _LANES[kind.lane]))


def _operation(typer: _Operation) -> _Operation:
    return cast(_Operation, intrinsic(typer))


def _unary(result: _Operation, emit: _Operation) -> _Operation:
    def typer(context: Any, value: Any) -> Any:
        return result(value)(value), lambda _, builder, signature, values: emit(builder, *values)

    return _operation(typer)


def _binary(emit: _Operation) -> _Operation:
    def typer(context: Any, one: Any, other: Any) -> Any:
        return one(one, one), lambda _, builder, signature, values: emit(builder, *values)

    return _operation(typer)


def _llvm(name: str, *, reduces: bool = False) -> _Operation:
    """Return what emits one of LLVM's own operations on vectors of integers."""

    def emit(builder: Any, *vectors: Any) -> Any:
        kind = vectors[0].type
        signature = ir.FunctionType(kind.element if reduces else kind, [kind] * len(vectors))
        full_name = f"llvm.{name}.v{kind.count}{kind.element}"
        return builder.call(get_or_insert_function(builder.module, signature, full_name), vectors)

    return emit


def _reduction(name: str) -> _Operation:
    return _unary(lambda vector: vector.lane, _llvm(f"vector.reduce.{name}", reduces=True))


count_bits = _unary(lambda _: types.uint64, ir.IRBuilder.ctpop)
bits_of_float = _unary(lambda _: types.int32, lambda builder, x: builder.bitcast(x, ir.IntType(32)))
float_of_bits = _unary(
    lambda _: types.float32, lambda builder, x: builder.bitcast(x, ir.FloatType())
)

add = _binary(ir.IRBuilder.fadd)
saturating_add = _binary(_llvm("sadd.sat"))
maximum = _binary(_llvm("smax"))
largest_lane = _reduction("smax")

both = _binary(ir.IRBuilder.and_)
either = _binary(ir.IRBuilder.or_)
just_one = _binary(ir.IRBuilder.xor)
inverted = _unary(lambda vector: vector, ir.IRBuilder.not_)
lane_bit_counts = _unary(lambda vector: vector, _llvm("ctpop"))
lane_sum = _reduction("add")
lane_union = _reduction("or")


def _pointer(context: Any, builder: Any, kind: Any, array: Any, place: Any) -> Any:
    start = builder.gep(context.make_array(kind)(context, builder, array).data, [place])
    return builder.bitcast(start, context.get_value_type(_Vector(kind.dtype)).as_pointer())


@_operation
def load(context: Any, array: Any, place: Any) -> Any:
    """``load(array, place)`` returns the vector that starts at that place."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, *values), align=1)

    return _Vector(array.dtype)(array, types.intp), emit


@_operation
def store(context: Any, array: Any, place: Any, vector: Any) -> Any:
    """``store(array, place, vector)`` writes the vector from that place on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _pointer(context, builder, array, *values[:2]), align=1)
        return context.get_dummy_value()

    return types.none(array, types.intp, vector), emit


@_operation
def add_picked(
    context: Any, planes: Any, table: Any, place: Any, step: Any, picks: Any, first: Any
) -> Any:
    """``add_picked(planes, table, place, step, picks, first)`` counts the bits of 32 vectors.

    `planes` are binary counters, one for each bit of a vector of words, the lowest digits first.
    For each k, the vector at ``place + k * step + picks[first + k]`` in `table` is added to them.
    The result is the carry out of the `LOW_PLANES`. Each full adder turns three vectors into two.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counters, vectors, start, stride, choices, first_choice = values
        choices = context.make_array(picks)(context, builder, choices).data
        carries = []
        for k in map(start.type, range(1 << LOW_PLANES)):
            pick = builder.load(builder.gep(choices, [builder.add(first_choice, k)]))
            at = builder.add(builder.add(start, builder.mul(k, stride)), builder.zext(pick, k.type))
            carries.append(builder.load(_pointer(context, builder, table, vectors, at), align=1))
        for digit in range(LOW_PLANES):
            plane = _pointer(context, builder, planes, counters, start.type(digit * WORDS))
            terms, carries = [*carries, builder.load(plane, align=1)], []
            while len(terms) > 1:
                a, b, c, *rest = terms
                terms = [*rest, builder.xor(builder.xor(a, b), c)]
                carries.append(builder.or_(builder.and_(a, b), builder.and_(builder.or_(a, b), c)))
            builder.store(terms[0], plane, align=1)
        return carries[0]

    return _Vector(types.uint64)(planes, table, types.intp, types.intp, picks, types.intp), emit


def aligned_zeros[Lane: np.generic](shape: tuple[int, ...], dtype: type[Lane]) -> NDArray[Lane]:
    """Return zeros that start on a cache line, so that no register's load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    spare = np.zeros(size + _CACHE_LINE, np.uint8)
    return spare[-spare.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)
