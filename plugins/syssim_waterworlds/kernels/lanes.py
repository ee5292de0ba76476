"""Sums over short bands of radius cells, eight at a time.

A band is a few dozen numbers long, which is too short for the loops that LLVM vectorises by itself.
So bands start and stop at multiples of `WIDTH`, and the vectors are spelt out. Each function takes
flat arrays, and for each a shift to add to the cell's number.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from syssim.kernels import device
from syssim.kernels.streams import Floats

WIDTH = 8
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


class Lanes(types.Type):
    """Numba's type for `WIDTH` doubles in a register."""

    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = Lanes()


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(cgutils.int32_t, len(order)), order))


@intrinsic
def _load(_: Any, values: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=8)

    return _LANES(values, types.intp), generate


@intrinsic
def _store(_: Any, values: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=8)

    return types.void(values, types.intp, _LANES), generate


@intrinsic
def _repeat(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _shuffle(builder, builder.insert_element(_VECTOR(None), args[0], cgutils.int32_t(0)), [0] * WIDTH)

    return _LANES(types.float64), generate


@intrinsic
def _times(_: Any, first: Any, second: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda context, builder, signature, args: builder.fmul(*args)


@intrinsic
def _times_plus(_: Any, first: Any, second: Any, third: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{WIDTH}f64"), args)

    return _LANES(_LANES, _LANES, _LANES), generate


@intrinsic
def _total(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, half = args[0], WIDTH // 2
        while half:
            halves = (_shuffle(builder, vector, list(range(first, first + half))) for first in (0, half))
            vector, half = builder.fadd(*halves), half // 2
        return builder.extract_element(vector, cgutils.int32_t(0))

    return types.float64(_LANES), generate


@device
def dot(a: Floats, a_shift: int, b: Floats, b_shift: int, start: int, stop: int) -> float:
    """Return Σ a b."""
    total, i = _repeat(0.0), start
    while i < stop:
        total = _times_plus(_load(a, a_shift + i), _load(b, b_shift + i), total)
        i += WIDTH
    return _total(total)


@device
def dot_pair(a: Floats, a_shift: int, pair: Floats, gap: int, factor: float, start: int, stop: int) -> float:
    """Return Σ a (u + factor v), where `pair` holds u and, `gap` further on, v."""
    total, scale, i = _repeat(0.0), _repeat(factor), start
    while i < stop:
        total = _times_plus(_load(a, a_shift + i), _times_plus(scale, _load(pair, gap + i), _load(pair, i)), total)
        i += WIDTH
    return _total(total)


@device
def add_to_pair(
    a: Floats, a_shift: int, pair: Floats, gap: int, to_u: float, to_v: float, start: int, stop: int
) -> None:
    """Add multiples of a to both halves of a pair."""
    first, second, i = _repeat(to_u), _repeat(to_v), start
    while i < stop:
        values = _load(a, a_shift + i)
        _store(pair, i, _times_plus(first, values, _load(pair, i)))
        _store(pair, gap + i, _times_plus(second, values, _load(pair, gap + i)))
        i += WIDTH


@device
def moments(
    a: Floats, a_shift: int, b: Floats, b_shift: int, x: Floats, slope: float, offset: float, start: int, stop: int
) -> tuple[float, float, float]:
    """Return Σ a b, Σ a b z and Σ a b z², with z = slope x + offset."""
    zeroth = first = second = _repeat(0.0)
    scale, shift, one, i = _repeat(slope), _repeat(offset), _repeat(1.0), start
    while i < stop:
        z = _times_plus(_load(x, i), scale, shift)
        product = _times(_load(a, a_shift + i), _load(b, b_shift + i))
        zeroth = _times_plus(product, one, zeroth)
        first = _times_plus(product, z, first)
        second = _times_plus(_times(product, z), z, second)
        i += WIDTH
    return _total(zeroth), _total(first), _total(second)


@device
def write_exponents(
    out: Floats, shift: int, x: Floats, base: Floats, slope: float, offset: float, start: int, stop: int
) -> None:
    """Write base − z²/2, with z = slope x + offset."""
    scale, centre, half, i = _repeat(slope), _repeat(offset), _repeat(-0.5), start
    while i < stop:
        z = _times_plus(_load(x, i), scale, centre)
        _store(out, shift + i, _times_plus(_times(z, half), z, _load(base, i)))
        i += WIDTH
