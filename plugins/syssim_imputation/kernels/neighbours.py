"""The search for donors of kNN×KDE."""

import numpy as np
from numpy.typing import NDArray

from syssim.kernels import kernel


@kernel
def nearest_donors(
    queries: NDArray,
    demands: NDArray,
    own: NDArray,
    table: NDArray,
    offers: NDArray,
    spreads: NDArray,
    importances: NDArray,
    cap: int,
) -> tuple[NDArray, NDArray]:
    """Return each query's `cap` nearest donors and their distances; spare places hold -1 and infinity.

    A row of `table` is a donor if its bits in `offers` include the query's in `demands`, and it is not
    the row `own`. A property that either planet lacks counts as a difference of its spread. Ties go
    to the earlier row.
    """
    donors = np.full((len(queries), cap), -1)
    distances = np.full((len(queries), cap), np.inf)
    rows, columns, squares = np.empty(len(table), np.int64), np.empty(table.shape[::-1]), np.empty(len(table))
    demand, size = -1, 0
    for query in np.argsort(demands):
        if demands[query] != demand:  # Pack this pattern's donors, so that the loops below vectorise.
            demand, size = demands[query], 0
            for row in range(len(table)):
                if offers[row] & demand == demand:
                    rows[size] = row
                    for k in range(len(columns)):
                        columns[k, size] = table[row, k]
                    size += 1
        squares[:size] = 0.0
        for k in range(len(columns)):
            value, unknown, importance, column = queries[query, k], spreads[k] ** 2, importances[k], columns[k]
            for place in range(size):
                square = (value - column[place]) ** 2
                squares[place] += importance * (square if square == square else unknown)
        best, chosen, worst = distances[query], donors[query], np.inf
        for place in range(size):
            square = squares[place]
            if square < worst and rows[place] != own[query]:
                slot = cap - 1
                while slot > 0 and best[slot - 1] > square:
                    best[slot], chosen[slot] = best[slot - 1], chosen[slot - 1]
                    slot -= 1
                best[slot], chosen[slot] = square, rows[place]
                worst = best[cap - 1]
    return donors, np.sqrt(distances)
