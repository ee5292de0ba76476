"""Sums over short bands of radius cells or mass nodes, eight at a time.

A band is a few dozen numbers long, which is too short for the loops that LLVM vectorises by itself.
So bands start and stop at multiples of `WIDTH`, and the vectors are spelt out. Each function takes
flat arrays, and for each a shift to add to the cell's number.
"""

from typing import Any

from syssim.arrays import Floats
from syssim.kernels import device, lanes

load, repeat, store, times_plus, total = lanes.load, lanes.repeat, lanes.store, lanes.times_plus, lanes.total
clip = lanes.clip
WIDTH = lanes.LANES // 2


@device
def dot(a: Floats, a_shift: int, b: Floats, b_shift: int, start: int, stop: int) -> float:
    """Return Σ a b."""
    summed, i = repeat(0.0), start
    while i < stop:
        summed = times_plus(load(a, a_shift + i), load(b, b_shift + i), summed)
        i += WIDTH
    return total(summed)


@device
def dot_pair(a: Floats, a_shift: int, pair: Floats, gap: int, factor: float, start: int, stop: int) -> float:
    """Return Σ a (u + factor v), where `pair` holds u and, `gap` further on, v."""
    summed, scale, i = repeat(0.0), repeat(factor), start
    while i < stop:
        summed = times_plus(load(a, a_shift + i), times_plus(scale, load(pair, gap + i), load(pair, i)), summed)
        i += WIDTH
    return total(summed)


@device
def add(out: Floats, index: int, vector: Any) -> None:
    """Add a vector to an array, from a flat index on."""
    store(out, index, load(out, index) + vector)


@device
def add_multiple(a: Floats, a_shift: int, out: Floats, factor: float, start: int, stop: int) -> None:
    """Add a multiple of a to `out`."""
    scale, i = repeat(factor), start
    while i < stop:
        store(out, i, times_plus(scale, load(a, a_shift + i), load(out, i)))
        i += WIDTH


@device
def add_to_pair(
    a: Floats, a_shift: int, pair: Floats, gap: int, to_u: float, to_v: float, start: int, stop: int
) -> None:
    """Add multiples of a to both halves of a pair."""
    first, second, i = repeat(to_u), repeat(to_v), start
    while i < stop:
        values = load(a, a_shift + i)
        store(pair, i, times_plus(first, values, load(pair, i)))
        store(pair, gap + i, times_plus(second, values, load(pair, gap + i)))
        i += WIDTH


@device
def moments(
    a: Floats, a_shift: int, b: Floats, b_shift: int, x: Floats, slope: float, offset: float, start: int, stop: int
) -> tuple[float, float, float]:
    """Return Σ a b, Σ a b z and Σ a b z², with z = slope x + offset."""
    zeroth = first = second = repeat(0.0)
    scale, shift, one, i = repeat(slope), repeat(offset), repeat(1.0), start
    while i < stop:
        z = times_plus(load(x, i), scale, shift)
        product = load(a, a_shift + i) * load(b, b_shift + i)
        zeroth = times_plus(product, one, zeroth)
        first = times_plus(product, z, first)
        second = times_plus(product * z, z, second)
        i += WIDTH
    return total(zeroth), total(first), total(second)


@device
def write_exponents(
    out: Floats, shift: int, x: Floats, base: Floats, slope: float, offset: float, start: int, stop: int
) -> None:
    """Write base − z²/2, with z = slope x + offset."""
    scale, centre, half, i = repeat(slope), repeat(offset), repeat(-0.5), start
    while i < stop:
        z = times_plus(load(x, i), scale, centre)
        store(out, shift + i, times_plus(z * half, z, load(base, i)))
        i += WIDTH
