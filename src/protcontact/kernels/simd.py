"""Machine operations that numba does not expose, as portable LLVM intrinsics."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_Operation = Callable[..., Any]


def _operation(result: Any, emit: _Operation) -> _Operation:
    """Make a one-argument kernel operation from `emit(builder, value)`."""

    def typer(context: Any, value: Any) -> Any:
        return result(value), lambda context, builder, signature, values: emit(builder, *values)

    return cast(_Operation, intrinsic(typer))


count_bits = _operation(types.uint64, lambda builder, word: builder.ctpop(word))
bits_of_float = _operation(types.int32, lambda builder, x: builder.bitcast(x, ir.IntType(32)))
float_of_bits = _operation(types.float32, lambda builder, x: builder.bitcast(x, ir.FloatType()))
