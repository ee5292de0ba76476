"""The few machine operations that Numba has no Python spelling for."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from syssim.kernels import interpreted
from syssim.kernels.compiler import in_python
from syssim.kernels.lanes import LANES, Lanes, splat

_GOLDEN, _ROUNDS = 0x9E3779B9, ((16, 0x85EBCA6B), (13, 0xC2B2AE35))


def polynomial(coefficients: Iterable[float]) -> Any:
    """Return a device function for a polynomial, lowest power first, in its argument's precision."""
    highest, *others = (float(value) for value in reversed(list(coefficients)))

    @in_python(functools.partial(interpreted.polynomial, (highest, *others)))
    @intrinsic
    def evaluate(_: Any, x: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            kind = args[0].type
            multiply_add = builder.module.declare_intrinsic("llvm.fmuladd", [kind], ir.FunctionType(kind, [kind] * 3))
            total = kind(highest)
            for coefficient in others:
                total = builder.call(multiply_add, [total, args[0], kind(coefficient)])
            return total

        return x(x), generate

    return evaluate


@in_python(interpreted.reinterpret)
@intrinsic
def reinterpret(_: Any, value: Any, target: Any) -> Any:
    """Read the bits of a number as another NumPy type of the same width."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(signature.return_type))

    return target.instance_type(value, target), generate


@in_python(functools.partial(interpreted.signed_uniforms, _GOLDEN, _ROUNDS))
@intrinsic
def signed_uniforms(_: Any, counters: Any, offset: Any) -> Any:
    """Return a vector of float32 strictly between -1 and 1, for cheap tries, from int32 `counters` plus an `offset`.

    It hashes the low 32 bits of each sum, with the constants of MurmurHash3's finaliser. Numba would widen
    that arithmetic to 64 bits, and so halve the lanes.
    """
    kind = Lanes(types.float32)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.VectorType(cgutils.int32_t, LANES)
        first = builder.mul(builder.trunc(args[1], word.element), word.element(_GOLDEN))
        state = builder.add(splat(builder, first, LANES), builder.mul(args[0], word(_GOLDEN)))
        for shift, factor in _ROUNDS:
            state = builder.mul(builder.xor(state, builder.lshr(state, word(shift))), word(factor))
        odd = builder.or_(builder.ashr(state, word(7)), word(1))
        return builder.fmul(builder.sitofp(odd, kind.vector), kind.vector(2.0**-24))

    return kind(Lanes(types.int32), types.int64), generate


def at(values: Any, index: Any) -> Any:
    """Return the element `index` of the array `values`, or `values` itself if it is one number.

    The choice is made when compiling, so one kernel serves both cases at full speed.
    """
    return values[index] if np.ndim(values) else values


@overload(at, jit_options={"forceinline": True})
def _at(values: Any, index: Any) -> Any:
    def element(values: Any, index: Any) -> Any:
        return values[index]

    def itself(values: Any, index: Any) -> Any:
        return values

    return element if isinstance(values, types.Array) else itself
