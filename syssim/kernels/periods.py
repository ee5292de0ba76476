"""Periods of clustered planets under a stability rule (He, Ford & Ragozzine 2021, section 2).

Everything is in x = ln P. Two planets are unstable when their difference in x lies in one interval,
which their masses and eccentricities fix. A system is stable when no pair is, which is the same as
no pair of neighbours. So the intervals are found once, and tries are tested `LANES` at a time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from syssim.kernels.compiling import device, kernel
from syssim.kernels.constants import EARTH_MASS
from syssim.kernels.draws import Values, power_integral, power_inverse
from syssim.kernels.elementary import central_quantile, exp, log, normal_cdf
from syssim.kernels.intrinsics import LANES, at, first_lane, lanes_outside
from syssim.kernels.streams import Flags, Floats, Indices, Keys, mix, signed_uniform

Singles = NDArray[np.float32]

_ZERO, _ONE = np.float32(0.0), np.float32(1.0)
_MARGIN = np.float32(1e-5)
"""Widens each interval by more than float32 can err, so that catalogues pass the rule in float64."""


class Spacing(NamedTuple):
    """The settings of a draw. `circular` picks the rule of He et al. (2020) for circular orbits."""

    min_period: float
    max_period: float
    tries: int
    circular: bool


@device
def _least_spacing(hill: np.float32, inner_eccentricity: np.float32, outer_eccentricity: np.float32) -> float:
    """Solve a2 (1 - e2) - a1 (1 + e1) = hill (a1 + a2) for ln(P2/P1); huge if there is no solution."""
    room = max(_ONE - outer_eccentricity - hill, np.float32(1e-20))
    return np.float32(1.5) * log((_ONE + inner_eccentricity + hill) / room) + _MARGIN


@device
def _forbidden_intervals(pairs: Singles, count: int, separation: float, circular: bool) -> None:
    """Turn rows of (mass ratio, eccentricity) of planets a and b into the limits on x_a - x_b.

    `pairs` holds blocks of 4 × `LANES` values. The limits replace the first half of each block.
    """
    factor = np.float32(separation * (0.5 / 3 ** (1 / 3)))
    for block in range(0, (count + LANES - 1) // LANES * 4 * LANES, 4 * LANES):
        for lane in range(LANES):
            first = np.uint64(block + lane)
            second, third, fourth = first + np.uint64(LANES), first + np.uint64(2 * LANES), first + np.uint64(3 * LANES)
            mass_a, mass_b = pairs[first], pairs[second]
            log_mass = log(mass_a + mass_b)
            hill = factor * exp(log_mass * np.float32(1 / 3))
            a_inside = _least_spacing(hill, pairs[third], pairs[fourth])
            a_outside = _least_spacing(hill, pairs[fourth], pairs[third])
            if circular:
                overlap = _ONE - np.float32(1.46) * exp(log_mass * np.float32(2 / 7))
                least = max(a_inside, _MARGIN - np.float32(1.5) * log(max(overlap, np.float32(1e-20))))
                # Here a³ is proportional to (M + m) P².
                lean = np.float32(0.5) * log((_ONE + mass_a) / (_ONE + mass_b))
                a_inside, a_outside = least + lean, least - lean
            pairs[first], pairs[second] = -a_inside, a_outside


@device
def _slot(pair: int) -> np.uint64:
    return np.uint64(((pair & -LANES) << 2) + (pair & (LANES - 1)))


@device
def _store_pair(pairs: Singles, pair: int, mass_a: float, mass_b: float, ecc_a: float, ecc_b: float) -> None:
    slot = _slot(pair)
    pairs[slot], pairs[slot + np.uint64(LANES)] = mass_a, mass_b
    pairs[slot + np.uint64(2 * LANES)], pairs[slot + np.uint64(3 * LANES)] = ecc_a, ecc_b


@device
def _live_lanes(tries_left: int) -> int:
    return (1 << min(tries_left, LANES)) - 1


@device
def _longest_run(starts: Indices) -> int:
    longest = 0
    for run in range(len(starts) - 1):
        longest = max(longest, starts[run + 1] - starts[run])
    return longest


@kernel
def mass_ratios(mass: Floats, systems: Indices, star_mass: Floats) -> Singles:
    """Return each planet's mass over its star's."""
    ratios = np.empty(len(mass), np.float32)
    for i in range(len(mass)):
        ratios[i] = mass[i] * EARTH_MASS / star_mass[np.uint64(systems[i])]
    return ratios


@kernel
def relative_periods(
    keys: Keys,
    salt: np.uint64,
    starts: Indices,
    mass: Singles,
    eccentricity: Floats,
    scatter: Values,
    separation: Values,
    spacing: Spacing,
) -> tuple[Singles, Flags]:
    """Draw ln ρ for each cluster until it is stable. Return them, and which clusters succeeded.

    `keys`, `scatter` and `separation` are per cluster; `starts` gives each cluster's first planet.
    """
    clusters, largest = len(keys), _longest_run(starts)
    half_range = 0.5 * log(spacing.max_period / spacing.min_period)
    width, share = np.empty(clusters, np.float32), np.empty(clusters, np.float32)
    for c in range(clusters):
        sigma = (starts[c + 1] - starts[c]) * at(scatter, c)
        width[c], share[c] = sigma, 2.0 * normal_cdf(half_range / sigma) - 1.0
    # Clusters of one size take the same branches, so visit them together.
    next_place = np.zeros(largest + 2, np.int64)
    for c in range(clusters):
        next_place[starts[c + 1] - starts[c] + 1] += 1
    for size in range(largest):
        next_place[size + 1] += next_place[size]
    order = np.empty(clusters, np.int64)
    for c in range(clusters):
        size = starts[c + 1] - starts[c]
        order[next_place[size]] = c
        next_place[size] += 1

    offsets, stable = np.zeros(len(mass), np.float32), np.zeros(clusters, np.bool_)
    pairs = np.zeros(4 * (largest * largest + LANES), np.float32)
    tried = np.empty(largest * LANES, np.float32)
    limit = np.float32(half_range)
    for c in order:
        first, size = starts[c], starts[c + 1] - starts[c]
        if size == 1:
            stable[c] = True
            continue
        count = 0
        for a in range(np.uint64(first + 1), np.uint64(first + size)):
            for b in range(np.uint64(first), a):
                _store_pair(pairs, count, mass[a], mass[b], eccentricity[a], eccentricity[b])
                count += 1
        _forbidden_intervals(pairs, count, at(separation, c), spacing.circular)
        counter, sigma, inside = np.int64(mix(keys[c] + salt) >> np.uint64(32)), width[c], share[c]
        for tries_left in range(spacing.tries, 0, -LANES):
            for a in range(size):
                for lane in range(LANES):
                    draw = sigma * central_quantile(inside * signed_uniform(counter + lane))
                    tried[np.uint64(a * LANES + lane)] = min(max(draw, -limit), limit)
                counter += LANES
            live, pair = _live_lanes(tries_left), 0
            for a in range(1, size):
                for b in range(a):
                    slot = _slot(pair)
                    live &= lanes_outside(tried, a * LANES, b * LANES, pairs[slot], pairs[slot + np.uint64(LANES)])
                    pair += 1
            if live:
                for a in range(size):
                    offsets[np.uint64(first + a)] = tried[np.uint64(a * LANES + first_lane(live))]
                stable[c] = True
                break
    return offsets, stable


@kernel
def place_clusters(
    keys: Keys,
    salt: np.uint64,
    starts: Indices,
    systems: Indices,
    mass: Singles,
    eccentricity: Floats,
    offsets: Singles,
    stable: Flags,
    index: Values,
    separation: Values,
    spacing: Spacing,
) -> tuple[Floats, Flags]:
    """Draw each stable cluster's period scale until it fits beside its system's earlier clusters.

    Return the periods, and which planets were placed. `stable` loses the clusters
    that found no room.
    """
    clusters = len(keys)
    log_min, log_max = log(spacing.min_period), log(spacing.max_period)
    lowest, total = np.empty(clusters), np.empty(clusters)
    for c in range(clusters):
        inner = outer = offsets[np.uint64(starts[c])]
        for a in range(np.uint64(starts[c] + 1), np.uint64(starts[c + 1])):
            inner, outer = min(inner, offsets[a]), max(outer, offsets[a])
        lowest[c], total[c] = log_min - inner, log_max - log_min - (outer - inner)
    counters, scales = np.empty(clusters, np.int64), np.empty(clusters, np.float32)
    for c in range(clusters):
        slope = at(index, c) + 1.0
        total[c] = power_integral(slope, total[c])
        counters[c] = mix(keys[c] + salt) >> np.uint64(32)
        scales[c] = _period_scale(counters[c], slope, lowest[c], total[c])

    period, rows = np.zeros(len(mass)), np.empty(len(mass), np.int64)
    largest = _longest_run(starts)
    pairs = np.zeros(4 * LANES, np.float32)
    tried = np.zeros(2 * LANES, np.float32)  # The upper half stays zero, to subtract.
    placed, system_start, system = 0, 0, -1
    for c in range(clusters):
        first, end = np.uint64(starts[c]), np.uint64(starts[c + 1])
        if systems[first] != system:
            system, system_start = systems[first], placed
        if not stable[c]:
            continue
        scale = scales[c]
        if placed > system_start:
            needed = 4 * (largest * (placed - system_start) + LANES)
            if len(pairs) < needed:
                pairs = np.zeros(2 * needed, np.float32)
            count = 0
            for old in range(np.uint64(system_start), np.uint64(placed)):
                b = np.uint64(rows[old])
                for a in range(first, end):
                    _store_pair(pairs, count, mass[a], mass[b], eccentricity[a], eccentricity[b])
                    count += 1
            _forbidden_intervals(pairs, count, at(separation, c), spacing.circular)
            count = 0
            for old in range(np.uint64(system_start), np.uint64(placed)):
                neighbour = np.float32(period[np.uint64(rows[old])])
                for a in range(first, end):
                    slot = _slot(count)
                    pairs[slot] += neighbour - offsets[a]
                    pairs[slot + np.uint64(LANES)] += neighbour - offsets[a]
                    count += 1
            live, counter, slope, low, whole = 0, counters[c], at(index, c) + 1.0, lowest[c], total[c]
            for tries_left in range(spacing.tries, 0, -LANES):
                for lane in range(LANES):
                    tried[lane] = _period_scale(counter + lane, slope, low, whole)
                counter += LANES
                live = _live_lanes(tries_left)
                for pair in range(count):
                    slot = _slot(pair)
                    live &= lanes_outside(tried, 0, LANES, pairs[slot], pairs[slot + np.uint64(LANES)])
                    if not live:
                        break
                if live:
                    break
            if not live:
                stable[c] = False
                continue
            scale = tried[first_lane(live)]
        for a in range(first, end):
            period[a], rows[np.uint64(placed)] = np.float64(scale) + offsets[a], a
            placed += 1
    kept = np.zeros(len(mass), np.bool_)
    for row in range(placed):
        kept[np.uint64(rows[row])] = True
    for a in range(len(period)):
        period[a] = min(max(exp(period[a]), spacing.min_period), spacing.max_period)
    return period, kept


@device
def _period_scale(counter: int, slope: float, lowest: float, total: float) -> np.float32:
    return np.float32(lowest + power_inverse(slope, (0.5 + 0.5 * signed_uniform(counter)) * total))
