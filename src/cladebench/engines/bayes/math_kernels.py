"""Exponentials and logarithms of whole vectors, from the bits of their floats."""

import numpy as np

from cladebench.compiled.jit import inline
from cladebench.compiled.lanes import Vector, any_set, larger, reinterpret, to_float

LOG2 = float(np.log(2))
FRACTION_BITS, EXPONENT_BIAS = 23, 127  # of a float32
TINY = 2.0**-110  # added to float32 products, which would be slow to work with if they underflowed

_WIDE_FRACTION_BITS, _WIDE_EXPONENT_BIAS = 52, 1023  # of a float64
_ROUND = 1.5 * 2.0**_WIDE_FRACTION_BITS  # adding this leaves the nearest integer in the lowest bits
_LEAST_LOG = -700.0  # exp of anything much lower is not a normal float64
_LEAST_POWER = -120  # 2 to anything much lower is not a normal float32
_SIGN_BIT = 31
_ROOT_HALF = 0x3F3504F3  # the bits of sqrt(1/2) as a float32
_LOG_BULGE = 0.346  # log2(1 + f) is about f + _LOG_BULGE * f * (1 - f), for f from 0 to 1


@inline
def expm1(x: Vector) -> Vector:
    """exp(x) - 1 for float64 lanes with x <= 0, exact to rounding even near 0.

    Whole powers of two are set aside, and the rest is Taylor's series, up to 1 / 13!.
    """
    x = larger(x, _LEAST_LOG)
    shifted = x * (1 / LOG2) + _ROUND
    rest = x - (shifted - _ROUND) * LOG2
    square = rest * rest
    even = square * (1 / 479001600) + 1 / 3628800
    odd = square * (1 / 6227020800) + 1 / 39916800
    for a, b in ((40320, 362880), (720, 5040), (24, 120), (2, 6)):
        even, odd = even * square + 1 / a, odd * square + 1 / b
    power = reinterpret((reinterpret(shifted) + _WIDE_EXPONENT_BIAS) << _WIDE_FRACTION_BITS)
    return power * (rest + square * (even + rest * odd)) + (power - 1.0)


@inline
def split_log(x: Vector) -> tuple[Vector, Vector]:
    """For positive float32 lanes, the binary exponent and the natural log of the rest.

    The rest lies between 0.707 and 1.414, where the series of 2 artanh needs five terms.
    """
    exponent = (reinterpret(x) - _ROOT_HALF) >> FRACTION_BITS
    factor = reinterpret(reinterpret(x) - (exponent << FRACTION_BITS))
    ratio = (factor - 1.0) / (factor + 1.0)
    square = ratio * ratio
    series = (((square * (2 / 9) + 2 / 7) * square + 2 / 5) * square + 2 / 3) * square + 2.0
    return exponent, ratio * series


@inline
def rough_log(x: Vector) -> Vector:
    """The natural log of positive float32 lanes, to within 0.006."""
    unit = 2.0**-FRACTION_BITS
    bits = reinterpret(x) - (EXPONENT_BIAS << FRACTION_BITS)
    fraction = to_float(bits & ((1 << FRACTION_BITS) - 1))
    bulge = fraction * (-_LOG_BULGE * LOG2 * unit * unit) + _LOG_BULGE * LOG2 * unit
    return to_float(bits) * (LOG2 * unit) + fraction * bulge


@inline
def power_of_two(exponent: Vector) -> Vector:
    """float32 lanes, from int32 ones that are at most 0."""
    return reinterpret((larger(exponent, _LEAST_POWER) + EXPONENT_BIAS) << FRACTION_BITS)


@inline
def any_negative(bits: Vector) -> bool:
    """Whether the sign is set in any int32 lane."""
    return any_set(bits >> _SIGN_BIT)
