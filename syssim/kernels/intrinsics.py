"""The few machine operations that Numba has no Python spelling for."""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

LANES = 16
"""Random tries that are tested together, one per bit of a mask."""


def polynomial(coefficients: Iterable[float]) -> Any:
    """Return a device function for a polynomial, lowest power first, in its argument's precision."""
    highest, *others = (float(value) for value in reversed(list(coefficients)))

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


@intrinsic
def reinterpret(_: Any, value: Any, target: Any) -> Any:
    """Read the bits of a number as another NumPy type of the same width."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(signature.return_type))

    return target.instance_type(value, target), generate


@intrinsic
def scramble(_: Any, counter: Any) -> Any:
    """Hash the low 32 bits of a counter, with the constants of MurmurHash3's finaliser.

    Numba widens all integer arithmetic to 64 bits, which would halve the lanes of a vector.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = cgutils.int32_t
        state = builder.mul(builder.trunc(args[0], word), word(0x9E3779B9))
        for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
            state = builder.mul(builder.xor(state, builder.lshr(state, word(shift))), word(factor))
        return state

    return types.int32(types.int64), generate


@intrinsic
def lanes_outside(_: Any, values: Any, first: Any, second: Any, centre: Any, reach: Any) -> Any:
    """Return a mask of the t for which ``abs(values[first + t] - values[second + t] - centre) >= reach``.

    `values` is a contiguous float32 array. This is one vector comparison, which LLVM does not
    find by itself in a loop as short as `LANES`.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), LANES)
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        zeros = ir.Constant(ir.VectorType(cgutils.int32_t, LANES), None)

        def load(index: Any) -> Any:
            return builder.load(builder.bitcast(builder.gep(data, [index]), vector.as_pointer()), align=4)

        def repeat(scalar: Any) -> Any:
            single = builder.insert_element(vector(None), scalar, cgutils.int32_t(0))
            return builder.shuffle_vector(single, single, zeros)

        difference = builder.fsub(load(args[1]), load(args[2]))
        offset = builder.fsub(difference, repeat(args[3]))
        magnitude = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector]), f"llvm.fabs.v{LANES}f32"
        )
        outside = builder.fcmp_ordered(">=", builder.call(magnitude, [offset]), repeat(args[4]))
        return builder.zext(builder.bitcast(outside, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(values, types.intp, types.intp, types.float32, types.float32), generate


@intrinsic
def first_lane(_: Any, mask: Any) -> Any:
    """Return the position of the lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), generate


def at(values: Any, index: Any) -> Any:
    """Return ``values[index]``, or `values` itself if it is one number; settled when compiling."""
    raise NotImplementedError("at() exists only inside kernels")


@overload(at, jit_options={"forceinline": True})
def _at(values: Any, index: Any) -> Any:
    def element(values: Any, index: Any) -> Any:
        return values[index]

    def itself(values: Any, index: Any) -> Any:
        return values

    return element if isinstance(values, types.Array) else itself
