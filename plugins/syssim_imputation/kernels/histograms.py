"""Rows of probabilities over cells, taken as flat within each cell."""

import math

import numpy as np
from numpy.typing import NDArray

from syssim.kernels import kernel, normal_cdf


@kernel
def mix_gaussians(weights: NDArray, centres: NDArray, width: float, edges: NDArray) -> NDArray:
    """Return each row's kernel density estimate, Σ_j w_j Normal(c_j, h), integrated over cells and normalised.

    Parameters
    ----------
    weights, centres
        w and c, as rows × donors.
    width
        h, in the unit of the centres.
    edges
        The cells' rising edges, in that unit.
    """
    cells = np.empty((len(weights), len(edges) - 1), np.float32)
    below = np.empty(len(edges))
    for row in range(len(weights)):
        below[:] = 0.0
        for donor in range(weights.shape[1]):
            weight, centre = weights[row, donor], centres[row, donor]
            for edge in range(len(edges)):
                below[edge] += weight * normal_cdf((edges[edge] - centre) / width)
        for cell in range(len(edges) - 1):
            cells[row, cell] = max(below[cell + 1] - below[cell], 0.0) / (below[-1] - below[0])
    return cells


@kernel
def bin_weights(weights: NDArray, places: NDArray, size: int) -> NDArray:
    """Return rows × `size` cells: the sums of rows × donors of `weights`, each in the cell that `places` gives it."""
    cells = np.zeros((len(weights), size), np.float32)
    for row in range(len(weights)):
        for donor in range(len(places)):
            cells[row, places[donor]] += weights[row, donor]
    return cells


@kernel
def mix_shifted(cells: NDArray, sources: NDArray, weights: NDArray, shifts: NDArray, size: int) -> NDArray:
    """Return, for each row, the weighted sum of histograms that were each moved to the right.

    Parameters
    ----------
    cells
        Rows × histograms × even cells.
    sources, weights
        For each term of the sum, its histogram and its weight.
    shifts
        Rows × terms: how many cells each term moves. They are not negative, and need not be whole.
    size
        The number of cells to return, which must hold the farthest.
    """
    mixed = np.zeros((len(cells), size), np.float32)
    for row in range(len(cells)):
        for term in range(len(sources)):
            whole, source = int(shifts[row, term]), cells[row, sources[term]]
            part = shifts[row, term] - whole
            for start, share in ((whole, 1 - part), (whole + 1, part)):
                target, weight = mixed[row, start:], np.float32(weights[term] * share)
                for cell in range(len(source)):
                    target[cell] += weight * source[cell]
    return mixed


@kernel
def remap(cells: NDArray, curves: NDArray) -> None:
    """Replace each row's distribution function F by its own curve(F), whose points are even in √F near 0 and 1.

    Point k of n is at F = 2t² for t = k / (n − 1) under a half, and at 1 − 2(1 − t)² above.
    """
    last = curves.shape[1] - 1
    for row in range(len(cells)):
        curve, total = curves[row], np.float64(0.0)
        for cell in range(cells.shape[1]):
            total += cells[row, cell]
        below = previous = np.float64(0.0)
        for cell in range(cells.shape[1]):
            below += cells[row, cell]
            share = below / total
            root = math.sqrt(0.5 * max(min(share, 1.0 - share), 0.0))
            place = last * (root if share < 0.5 else 1.0 - root)
            point = min(int(place), last - 1)
            mapped = curve[point] + (place - point) * (curve[point + 1] - curve[point])
            cells[row, cell], previous = max(mapped - previous, 0.0), mapped


@kernel
def quantiles(cells: NDArray, edges: NDArray, levels: NDArray) -> NDArray:
    """Return rows × `levels`: where each row's piecewise linear distribution function reaches each level.

    `cells` holds the probabilities between the `edges`. The levels must not decrease.
    """
    found = np.empty((len(cells), len(levels)))
    for row in range(len(cells)):
        cell, below = 0, np.float64(0.0)
        for number, level in enumerate(levels):
            while cell < cells.shape[1] - 1 and (below + cells[row, cell] < level or cells[row, cell] == 0):
                below += cells[row, cell]
                cell += 1
            part = min((level - below) / max(cells[row, cell], 1e-30), 1.0)
            found[row, number] = edges[cell] + part * (edges[cell + 1] - edges[cell])
    return found


@kernel
def peaks(cells: NDArray, widths: NDArray, prominence: float) -> NDArray:
    """Mark the maxima of density that stand above their surroundings by this share of the row's highest."""
    marks = np.zeros(cells.shape, np.bool_)
    density = np.zeros(cells.shape[1] + 1)  # The zero at the end lets a peak lie at the edge.
    for row in range(len(cells)):
        highest = 0.0
        for cell in range(cells.shape[1]):
            density[cell] = cells[row, cell] / widths[cell]
            highest = max(highest, density[cell])
        rise = prominence * highest
        extreme, top, climbing = 0.0, 0, False
        for cell, value in enumerate(density):
            if value > extreme if climbing else value < extreme:
                extreme, top = value, cell
            elif abs(value - extreme) >= rise:
                marks[row, top] = climbing
                extreme, top, climbing = value, cell, not climbing
    return marks
