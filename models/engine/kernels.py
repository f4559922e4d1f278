"""Compiling with numba, and the arithmetic that compiled models share.

Every inner loop runs over points, in single precision and without branches or allocation, which
lets the compiler handle eight points an instruction.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import intrinsic, register_jitable

from catlab.models.base import Floats32

Function = TypeVar("Function", bound=Callable[..., Any])

# A plain 1.0 would turn a whole expression into double precision.
ZERO, HALF, ONE, TWO = np.array([0, 0.5, 1, 2], np.float32)
TINY = np.float32(1e-20)

_OPTIONS = {
    "fastmath": {"contract", "reassoc", "nsz", "arcp", "nnan"},
    "error_model": "numpy",
    "_nrt": False,  # no allocation, hence no reference counts in the loops
}
# Smaller results would lead to subnormal numbers, on which processors are very slow.
_LOWEST_EXPONENT, _HIGHEST_EXPONENT = np.array([-30, 30], np.float32)
_LOG2_E = np.float32(np.log2(np.e))
# 2 ** x on [0, 1], to a relative error of 2e-7.
_C1, _C2, _C3, _C4, _C5 = np.array(
    [0.69315131, 0.24016444, 0.05579993, 0.00901702, 0.00186714], np.float32
)
_ROOT_2, _L3, _L5, _L7 = np.array([2**0.5, 2 / 3, 2 / 5, 2 / 7], np.float32)


def equation(function: Function) -> Function:
    """Mark a function as callable from compiled code. It must not allocate arrays."""
    return register_jitable(**_OPTIONS, no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)


def kernel(function: Function) -> Function:
    """Compile a function on its first call, and keep the result on disk if there is a place."""
    options = {**_OPTIONS, "nogil": True, "no_cfunc_wrapper": True}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return numba.njit(**options)(function)


@intrinsic
def _times_power_of_two(typing_context: Any, value: Any, power: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integer = context.get_value_type(numba.int32)
        exponent = builder.shl(builder.fptosi(arguments[1], integer), integer(23))
        bits = builder.add(builder.bitcast(arguments[0], integer), exponent)
        return builder.bitcast(bits, arguments[0].type)

    return numba.float32(numba.float32, numba.float32), generate


@equation
def exp(x: Any) -> Any:
    """Exponentiate. The C library's exp cannot be vectorised, and would take most of the time."""
    power = min(max(x, _LOWEST_EXPONENT), _HIGHEST_EXPONENT) * _LOG2_E
    whole = np.floor(power)
    f = power - whole
    fraction = ONE + f * (_C1 + f * (_C2 + f * (_C3 + f * (_C4 + f * _C5))))
    return _times_power_of_two(fraction, whole)


@intrinsic
def _split_exponent(typing_context: Any, value: Any) -> Any:
    """A positive number's power of two, and the factor between 1 and 2 that is left."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integer, real = context.get_value_type(numba.int32), arguments[0].type
        bits = builder.bitcast(arguments[0], integer)
        power = builder.sub(builder.ashr(bits, integer(23)), integer(127))
        factor = builder.bitcast(builder.sub(bits, builder.shl(power, integer(23))), real)
        parts = builder.sitofp(power, real), factor
        return context.make_tuple(builder, signature.return_type, parts)

    return numba.types.UniTuple(numba.float32, 2)(numba.float32), generate


@equation
def log(x: Any) -> Any:
    """Take the natural log, as `exp` does, by the series of log((1 + s) / (1 - s))."""
    power, factor = _split_exponent(max(x, TINY))
    s = (factor - _ROOT_2) / (factor + _ROOT_2)
    return (power + HALF) / _LOG2_E + s * (TWO + s * s * (_L3 + s * s * (_L5 + s * s * _L7)))


@equation
def fill(row: np.ndarray, value: Any) -> None:
    """Set every value of a row."""
    for p in range(len(row)):
        row[p] = value


@equation
def sum_to_one(scores: Floats32, spare: Floats32) -> None:
    """Divide `scores` (categories, points) by their sum over categories, in place."""
    categories, points = scores.shape
    fill(spare, ZERO)
    for c in range(categories):
        for p in range(points):
            spare[p] += scores[c, p]
    for c in range(categories):
        for p in range(points):
            scores[c, p] /= spare[p]


@equation
def softmax(scores: Floats32, gain: Floats32, spare: Floats32) -> None:
    """Turn `gain` times `scores` (categories, points) into probabilities, in place."""
    categories, points = scores.shape
    if categories == 2:  # the usual case needs half as many exponentials
        for p in range(points):
            odds = exp(gain[p] * (scores[1, p] - scores[0, p]))
            scores[0, p] = ONE / (ONE + odds)
            scores[1, p] = odds * scores[0, p]
        return
    for c in range(categories):
        for p in range(points):
            spare[p] = scores[c, p] if c == 0 else max(spare[p], scores[c, p])
    for c in range(categories):
        for p in range(points):
            scores[c, p] = exp(gain[p] * (scores[c, p] - spare[p]))
    sum_to_one(scores, spare)
