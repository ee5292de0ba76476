"""Priors: uniform on a box whose axes may be transforms of the parameters."""

import abc
import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from syssim.errors import InputError

Range = tuple[float, float]


class Axis(NamedTuple):
    """One side of a box, with the length over which the distance changes along it."""

    name: str
    low: float
    high: float
    length: float


def _axis(name: str, extent: Range, length: float | None) -> Axis:
    low, high = extent
    if not -math.inf < low < high < math.inf:
        raise InputError(f"The box of {name} is empty or endless: {low!r} to {high!r}. Give low < high.")
    return Axis(name, float(low), float(high), length or (high - low) / 3)


class Prior(abc.ABC):
    """A uniform prior on one or more axes, which map to as many parameters."""

    @property
    @abc.abstractmethod
    def names(self) -> tuple[str, ...]:
        """The parameters that it covers."""

    @property
    @abc.abstractmethod
    def axes(self) -> tuple[Axis, ...]:
        """Its sides of the box."""

    @abc.abstractmethod
    def to_values(self, point: Sequence[float]) -> dict[str, float]:
        """Map coordinates on `axes` to parameter values."""

    @abc.abstractmethod
    def to_point(self, values: Mapping[str, float]) -> tuple[float, ...]:
        """Map parameter values to coordinates on `axes`."""

    def search_priors(self) -> tuple["Prior", ...]:
        """Return the wider box in which the paper's recipe optimises."""
        return (self,)

    def without(self, name: str, fixed: float | None) -> tuple["Prior", ...]:
        """Return the prior on the rest once a parameter is `fixed`, or has a prior of its own (None)."""
        return ()


@dataclasses.dataclass(frozen=True)
class Uniform(Prior):
    """Uniform in one parameter from `low` to `high`, or in its logarithm if `log` is set.

    `search` and `length` are the optimiser's bounds and the emulator's length in the paper's recipe.
    There, the two values are swapped if this one exceeds that of the parameter `search_below`.
    """

    name: str
    low: float
    high: float
    search: Range | None = None
    length: float | None = None
    log: bool = False
    search_below: str | None = None

    def __post_init__(self) -> None:
        _axis(self.name, (self.low, self.high), self.length)
        if self.log and self.low <= 0:
            raise InputError(f"The box of {self.name} starts at {self.low!r}; in logarithms it must be above 0.")

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)

    @property
    def axes(self) -> tuple[Axis, ...]:
        if self.log:
            return (_axis(f"ln {self.name}", (math.log(self.low), math.log(self.high)), self.length),)
        return (_axis(self.name, (self.low, self.high), self.length),)

    def to_values(self, point: Sequence[float]) -> dict[str, float]:
        return {self.name: min(max(math.exp(point[0]), self.low), self.high) if self.log else float(point[0])}

    def to_point(self, values: Mapping[str, float]) -> tuple[float, ...]:
        return (math.log(values[self.name]) if self.log else values[self.name],)

    def search_priors(self) -> tuple[Prior, ...]:
        low, high = self.search or (self.low, self.high)
        return (dataclasses.replace(self, low=low, high=high),)


@dataclasses.dataclass(frozen=True)
class RatePair(Prior):
    """Uniform in ln `first` + ln `second`, and in ln `second` − ln `first`."""

    first: str
    second: str
    total: Range
    difference: Range
    search: Range = (0.2, 10.0)
    lengths: tuple[float, float] = (1.0, 2.0)

    @property
    def names(self) -> tuple[str, ...]:
        return (self.first, self.second)

    @property
    def axes(self) -> tuple[Axis, ...]:
        return (
            _axis(f"ln {self.first} + ln {self.second}", self.total, self.lengths[0]),
            _axis(f"ln {self.second} - ln {self.first}", self.difference, self.lengths[1]),
        )

    def to_values(self, point: Sequence[float]) -> dict[str, float]:
        total, difference = point
        return {self.first: math.exp((total - difference) / 2), self.second: math.exp((total + difference) / 2)}

    def to_point(self, values: Mapping[str, float]) -> tuple[float, ...]:
        first, second = math.log(values[self.first]), math.log(values[self.second])
        return (first + second, second - first)

    def search_priors(self) -> tuple[Prior, ...]:
        return tuple(Uniform(name, *self.search, log=True) for name in self.names)

    def without(self, name: str, fixed: float | None) -> tuple[Prior, ...]:
        """Keep the other rate, over the slice of the box at a fixed value or else over its whole span."""
        other = self.second if name == self.first else self.first
        excess = self.difference if other == self.second else (-self.difference[1], -self.difference[0])
        low, high = (self.total[0] + excess[0]) / 2, (self.total[1] + excess[1]) / 2
        if fixed:
            held = math.log(fixed)
            sliced = max(self.total[0] - held, excess[0] + held), min(self.total[1] - held, excess[1] + held)
            low, high = sliced if sliced[0] < sliced[1] else (low, high)
        return (Uniform(other, math.exp(low), math.exp(high), self.search, 1.0, log=True),)
