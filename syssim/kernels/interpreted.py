"""What the machine operations of `intrinsics` and `lanes` mean, in plain Python, for ``NUMBA_DISABLE_JIT=1``.

Unlike the machine's, these refuse to read or write outside an array.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

VECTOR_BYTES = 64


@dataclasses.dataclass(frozen=True)
class Vector:
    """The lanes of one vector. A number on the right of an operator is first rounded to their type."""

    lanes: NDArray[Any]

    def _like(self, other: Any) -> Any:
        return other.lanes if isinstance(other, Vector) else self.lanes.dtype.type(other)

    def __add__(self, other: Any) -> "Vector":
        return Vector(self.lanes + self._like(other))

    def __sub__(self, other: Any) -> "Vector":
        return Vector(self.lanes - self._like(other))

    def __mul__(self, other: Any) -> "Vector":
        return Vector(self.lanes * self._like(other))

    def __abs__(self) -> "Vector":
        return Vector(np.abs(self.lanes))

    def __ge__(self, other: Any) -> int:
        return int.from_bytes(np.packbits(self.lanes >= self._like(other), bitorder="little").tobytes(), "little")


def _window(values: NDArray[Any], index: int) -> NDArray[Any]:
    first, count = int(index), VECTOR_BYTES // values.itemsize
    if not 0 <= first <= values.size - count:
        raise IndexError(f"A vector of {count} from index {first} lies outside an array of {values.size}.")
    return values.reshape(-1, copy=False)[first : first + count]


def load(values: NDArray[Any], index: int) -> Vector:
    """Return the vector that starts at a flat index."""
    return Vector(_window(values, index).copy())


def store(values: NDArray[Any], index: int, vector: Vector) -> None:
    """Write a vector from a flat index on."""
    _window(values, index)[:] = vector.lanes


def repeat(value: float) -> Vector:
    """Return a vector with one number in every lane."""
    return Vector(np.full(VECTOR_BYTES // np.asarray(value).itemsize, value))


def times_plus(first: Vector, second: Vector, third: Vector) -> Vector:
    """Return ``first * second + third``, rounding twice where the machine may round once."""
    return first * second + third


def clip(vector: Vector, low: Any, high: Any) -> Vector:
    """Hold each lane between two bounds. NaN becomes the lower one."""
    return Vector(np.fmin(np.fmax(vector.lanes, vector._like(low)), vector._like(high)))


def total(vector: Vector) -> float:
    """Return the sum of a vector's lanes."""
    return vector.lanes.sum()


def first_lane(mask: int) -> int:
    """Return the position of the lowest set bit, or 64 if there is none."""
    return int(mask & -mask).bit_length() - 1 if mask else 64


def polynomial(coefficients: Sequence[float], x: Any) -> Any:
    """Evaluate a polynomial, highest power first. In float32 each step rounds once, as a fused multiply-add does."""
    real = np.float32 if isinstance(x, np.float32) else np.float64
    value = real(coefficients[0])
    for coefficient in coefficients[1:]:
        value = real(float(value) * float(x) + float(real(coefficient)))
    return value


def reinterpret(value: np.generic, target: type[np.generic]) -> Any:
    """Read the bits of a number as another NumPy type of the same width."""
    return value.view(target)


def signed_uniforms(golden: int, rounds: Sequence[tuple[int, int]], counters: Vector, offset: int) -> Vector:
    """Hash counters plus an offset into float32 between -1 and 1, with a shift and a factor for each round."""
    state = (counters.lanes.view(np.uint32) + np.uint32(int(offset) % 2**32)) * np.uint32(golden)
    for shift, factor in rounds:
        state = (state ^ (state >> shift)) * np.uint32(factor)
    return Vector(((state.view(np.int32) >> 7) | 1).astype(np.float32) * np.float32(2.0**-24))
