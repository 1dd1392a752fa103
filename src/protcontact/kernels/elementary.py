"""Logarithms and an exponential that vectorise, as calls into libm do not."""

import numpy as np

from protcontact.kernels.runtime import inlined
from protcontact.kernels.simd import bits_of_float, float_of_bits

_f = np.float32
_BITS_OF_ROOT_HALF = 0x3F3504F3
_LN_2 = _f(np.log(2))
_LOG2_E = _f(1 / np.log(2))


@inlined
def log(x: np.float32) -> np.float32:
    """Return ln(x) for a positive, normal `x`, to about 2e-7."""
    bits = bits_of_float(x)
    exponent = np.int32(bits - _BITS_OF_ROOT_HALF) >> 23
    mantissa = float_of_bits(np.int32(bits - (exponent << 23)))
    ratio = (mantissa - _f(1)) / (mantissa + _f(1))
    square = ratio * ratio
    series = _f(2) + square * (_f(2 / 3) + square * (_f(2 / 5) + square * _f(2 / 7)))
    return _f(_f(np.int32(exponent)) * _LN_2 + ratio * series)


@inlined
def precise_log(x: float) -> float:
    """Return ln(x) for an `x` in the normal range of float32, to about 2e-11."""
    exponent = np.int32(bits_of_float(_f(x)) - _BITS_OF_ROOT_HALF) >> 23
    mantissa = x * float_of_bits(np.int32((127 - exponent) << 23))
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    tail = 2 / 7 + square * (2 / 9 + square * (2 / 11))
    series = 2 + square * (2 / 3 + square * (2 / 5 + square * tail))
    return float(np.int32(exponent) * np.log(2) + ratio * series)


@inlined
def exp(x: np.float32) -> np.float32:
    """Return e^x, to a relative 4e-6, with `x` clipped to [-60, 60]."""
    x = min(max(x, _f(-60)), _f(60))
    exponent = np.floor(x * _LOG2_E + _f(0.5))
    r = x - exponent * _LN_2
    tail = _f(1 / 6) + r * (_f(1 / 24) + r * _f(1 / 120))
    series = _f(1) + r * (_f(1) + r * (_f(1 / 2) + r * tail))
    return _f(series * float_of_bits(np.int32((np.int32(exponent) + 127) << 23)))
