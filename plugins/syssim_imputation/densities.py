"""Distributions of one property's working value, for many planets at once."""

import dataclasses
import functools
import statistics

import numpy as np
from numpy.typing import ArrayLike, NDArray

from syssim_imputation.kernels import histograms
from syssim_imputation.properties import Property

CELLS = 440
_PROMINENCE = 0.05


def normal_quantiles(levels: ArrayLike) -> NDArray:
    """Return the standard normal's quantiles at `levels` between 0 and 1. SciPy's would slow a command's start."""
    return np.vectorize(statistics.NormalDist().inv_cdf, [float])(levels)


def even_edges(entry: Property, values: NDArray, margin: float) -> NDArray:
    """Return cell edges that reach `margin` beyond the values, but not beyond what the property can be."""
    low, high = entry.working_range
    return np.linspace(max(np.nanmin(values) - margin, low), min(np.nanmax(values) + margin, high), CELLS + 1)


@dataclasses.dataclass(frozen=True, eq=False)
class Densities:
    """Planet i has the probability ``cells[i, k]`` between ``origin[i] + edges[k]`` and the next edge.

    `mean` is the point estimate. It is NaN for a planet without a distribution.
    """

    origin: NDArray
    edges: NDArray
    cells: NDArray
    mean: NDArray

    def __getitem__(self, rows: NDArray | slice) -> "Densities":
        return Densities(self.origin[rows], self.edges, self.cells[rows], self.mean[rows])

    @functools.cached_property
    def middles(self) -> NDArray:
        """The cells' centres, from the origin."""
        return (self.edges[1:] + self.edges[:-1]) / 2

    def quantiles(self, levels: ArrayLike) -> NDArray:
        """Return planets × levels."""
        ordered, places = np.unique(np.asarray(levels, float), return_inverse=True)
        found = self.origin[:, None] + histograms.quantiles(self.cells, self.edges, ordered)[:, places]
        return np.where(np.isnan(self.mean)[:, None], np.nan, found)

    def _places(self, points: NDArray) -> tuple[NDArray, NDArray]:
        """Return the cell of each point, and how far through it the point lies: outside 0 to 1 off the ends."""
        offsets = points - self.origin[:, None]
        cell = np.clip(np.searchsorted(self.edges, offsets, side="right") - 1, 0, len(self.edges) - 2)
        return cell, (offsets - self.edges[cell]) / np.diff(self.edges)[cell]

    def cdf(self, points: NDArray) -> NDArray:
        """Return the probability below each of planets × points."""
        cell, part = self._places(points)
        through = np.take_along_axis(np.cumsum(self.cells, axis=1, dtype=float), cell, axis=1)
        return np.clip(through - (1 - part.clip(0, 1)) * np.take_along_axis(self.cells, cell, axis=1), 0, 1)

    def density(self, points: NDArray) -> NDArray:
        """Return the probability per unit of working value at each of planets × points."""
        cell, part = self._places(points)
        return np.take_along_axis(self.cells, cell, axis=1) / np.diff(self.edges)[cell] * ((part >= 0) & (part <= 1))

    def peaks(self) -> NDArray:
        """Mark the modes: maxima whose prominence is at least 5% of the highest density."""
        return histograms.peaks(self.cells, np.diff(self.edges), _PROMINENCE)


def mixture(cells: NDArray, edges: NDArray, sources: NDArray, weights: NDArray, origins: NDArray) -> Densities:
    """Return each planet's weighted mean of several distributions.

    Parameters
    ----------
    cells, edges
        Planets × histograms × probabilities, between even edges.
    sources, weights
        For each term of the mean, its histogram and its weight.
    origins
        Planets × terms: the working value from which each term's edges count.
    """
    step, origin = edges[1] - edges[0], origins.min(axis=1)
    shifts = (origins - origin[:, None]) / step
    size = cells.shape[2] + int(shifts.max()) + 1
    mixed = histograms.mix_shifted(cells, sources, weights / weights.sum(), shifts, size)
    edges = edges[0] + step * np.arange(size + 1)
    return Densities(origin, edges, mixed, origin + mixed @ (edges[:-1] + step / 2))
