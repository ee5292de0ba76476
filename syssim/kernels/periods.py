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
from syssim.kernels.links import run_starts
from syssim.kernels.streams import Flags, Floats, Indices, Keys, mix, signed_uniform

Singles = NDArray[np.float32]

_HALF, _ONE = np.float32(0.5), np.float32(1.0)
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
    """Find the centre and half-width of the interval that x_a - x_b must avoid, for `count` pairs.

    The rows of `pairs` are the mass ratios of a and b, their eccentricities, and a shift for the
    centre. The results replace the first two rows.
    """
    factor = np.float32(separation * (0.5 / 3 ** (1 / 3)))
    for pair in range((count + LANES - 1) & -LANES):
        mass_a, mass_b = pairs[0, pair], pairs[1, pair]
        log_mass = log(mass_a + mass_b)
        hill = factor * exp(log_mass * np.float32(1 / 3))
        a_inside = _least_spacing(hill, pairs[2, pair], pairs[3, pair])
        a_outside = _least_spacing(hill, pairs[3, pair], pairs[2, pair])
        if circular:
            overlap = _ONE - np.float32(1.46) * exp(log_mass * np.float32(2 / 7))
            least = max(a_inside, _MARGIN - np.float32(1.5) * log(max(overlap, np.float32(1e-20))))
            lean = _HALF * log((_ONE + mass_a) / (_ONE + mass_b))  # Here a³ goes as (M + m) P².
            a_inside, a_outside = least + lean, least - lean
        pairs[0, pair] = pairs[4, pair] + _HALF * (a_outside - a_inside)
        pairs[1, pair] = _HALF * (a_outside + a_inside)


@device
def _store_pair(pairs: Singles, pair: int, mass_a: float, mass_b: float, ecc_a: float, ecc_b: float) -> None:
    slot = np.uint64(pair)
    pairs[0, slot], pairs[1, slot], pairs[2, slot], pairs[3, slot] = mass_a, mass_b, ecc_a, ecc_b


@device
def _pair_table(count: int) -> Singles:
    return np.zeros((5, (count + 4 * LANES) & -LANES), np.float32)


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
    pairs = _pair_table(largest * largest)
    inner, outer = np.empty((2, largest * largest), np.uint64)  # The pairs of a cluster, for any size.
    for a in range(largest):
        for b in range(a):
            outer[a * (a - 1) // 2 + b], inner[a * (a - 1) // 2 + b] = a, b
    tried = np.empty(largest * LANES, np.float32)
    limit = np.float32(half_range)
    for c in order:
        first, size = starts[c], starts[c + 1] - starts[c]
        if size == 1 or width[c] == 0:
            stable[c] = size == 1
            continue
        count = size * (size - 1) // 2
        for pair in range(count):
            i, j = np.uint64(first) + outer[pair], np.uint64(first) + inner[pair]
            _store_pair(pairs, pair, mass[i], mass[j], eccentricity[i], eccentricity[j])
        _forbidden_intervals(pairs, count, at(separation, c), spacing.circular)
        counter, sigma, inside = np.int64(mix(keys[c] + salt) >> np.uint64(32)), width[c], share[c]
        for tries_left in range(spacing.tries, 0, -LANES):
            for a in range(size):
                for lane in range(LANES):
                    draw = sigma * central_quantile(inside * signed_uniform(counter + lane))
                    tried[np.uint64(a * LANES + lane)] = min(max(draw, -limit), limit)
                counter += LANES
            live = _live_lanes(tries_left)
            for pair in range(count):
                a, b = np.int64(outer[pair]) * LANES, np.int64(inner[pair]) * LANES
                live &= lanes_outside(tried, a, b, pairs[0, pair], pairs[1, pair])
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
    pairs = _pair_table(_longest_run(starts) * _longest_run(run_starts(systems)))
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
            count, old, a = (placed - system_start) * np.int64(end - first), np.uint64(system_start), first
            for pair in range(count):
                b = np.uint64(rows[old])
                _store_pair(pairs, pair, mass[a], mass[b], eccentricity[a], eccentricity[b])
                pairs[4, pair] = period[b] - offsets[a]
                a += np.uint64(1)
                old += np.uint64(a == end)
                a = first if a == end else a
            _forbidden_intervals(pairs, count, at(separation, c), spacing.circular)
            live, counter, slope, low, whole = 0, counters[c], at(index, c) + 1.0, lowest[c], total[c]
            for tries_left in range(spacing.tries, 0, -LANES):
                # LLVM would unroll a loop of fixed length here, and then not vectorise it.
                for lane in range((min(tries_left, LANES) + 7) & -8):
                    tried[lane] = _period_scale(counter + lane, slope, low, whole)
                counter += LANES
                live = _live_lanes(tries_left)
                for pair in range(count):
                    live &= lanes_outside(tried, 0, LANES, pairs[0, pair], pairs[1, pair])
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
