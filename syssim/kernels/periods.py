"""The period scale of each cluster, beside its system's earlier ones (He, Ford & Ragozzine 2021, section 2).

The method is rejection sampling, in x = ln P. In each pass every system places its next cluster, so that
many independent clusters go through each step together, each with `LANES` tries at a time.
"""

from typing import Any, NamedTuple

import numpy as np

from syssim.arrays import Flags, Floats, Indices, Keys
from syssim.kernels.clusters import RelativePeriods
from syssim.kernels.compiler import device, kernel
from syssim.kernels.draws import FLAT_SLOPE, Values
from syssim.kernels.elementary import exp, log
from syssim.kernels.intrinsics import at, signed_uniforms
from syssim.kernels.lanes import LANES, clip, first_lane, load, repeat, store
from syssim.kernels.links import chosen_rows
from syssim.kernels.spacing import (
    CENTRE,
    REACH,
    Rows,
    Singles,
    Spacing,
    find_intervals,
    hill_factor,
    live_lanes,
    pair_table,
    store_pairs,
)
from syssim.kernels.streams import mix

_BLOCK, _PAIRS = 128, 1536
"""The most clusters, and about the most pairs, that go through the steps together."""
_NEXT = np.uint64(1)
_CELLS = (np.arange(LANES, dtype=np.float32) + 0.5) / LANES
"""The middles of equal cells from 0 to 1."""
_NO_ROOM = np.float32(-1e9)
"""The x of a cluster that is dropped."""


class _Laws(NamedTuple):
    """Each cluster's power law from `low` to `high`: x lies ln(1 + fall u)/slope from its denser end."""

    counter: Indices
    low: Singles
    high: Singles
    fall: Singles
    per_slope: Singles


@device
def _scale_laws(keys: Keys, stream: np.uint64, relative: RelativePeriods, index: Values, spacing: Spacing) -> _Laws:
    """Return the law of each cluster, on the range that keeps all its planets inside the period range."""
    count, log_min, log_max = len(keys), log(spacing.min_period), log(spacing.max_period)
    low, high = np.empty(count, np.float32), np.empty(count, np.float32)
    fall, per_slope, counter = np.empty(count, np.float32), np.empty(count, np.float32), np.empty(count, np.int64)
    for c in range(count):
        low[c], high[c] = log_min - relative.inner[c], log_max - relative.outer[c]
        counter[c] = mix(keys[c] + stream) >> np.uint64(32)
    for c in range(count):
        slope = at(index, c) + 1.0
        slope = slope if abs(slope) > FLAT_SLOPE else np.float64(-FLAT_SLOPE)
        fall[c], per_slope[c] = exp(-abs(slope) * (high[c] - low[c])) - 1.0, 1.0 / slope
    return _Laws(counter, low, high, fall, per_slope)


@device
def _clear_of_intervals(x: Any, pairs: Singles, first: np.uint64, stop: np.uint64, inset: np.float32) -> int:
    """Return a bit for each lane of `x` that is no further than `inset` inside any interval of some pairs."""
    mask = live_lanes(LANES)
    for p in range(first, stop):
        mask &= abs(x - pairs[CENTRE, p]) >= pairs[REACH, p] - inset
    return mask


@device
def _try_scales(members: Rows, first_pair: Rows, pairs: Singles, laws: _Laws, tries: int, scales: Singles) -> None:
    """Set each member's scale to its first try that avoids all its intervals, or else to `_NO_ROOM`."""
    counter, low, high, fall, per_slope = laws
    count, active, draws = len(members), np.empty(_BLOCK, np.uint64), np.empty(_BLOCK * LANES + 1, np.float32)
    for j in range(count):
        active[j] = j
    for done in range(0, tries, LANES):
        for j in range(count):
            c = members[active[j]]
            share = signed_uniforms(counter[c] + done) * (-0.5 if per_slope[c] > 0 else 0.5) + 0.5
            store(draws, j * LANES, share * fall[c])
        for i in range(count * LANES):
            rounded = np.float32(1.0) + draws[i]  # Adding back what this loses keeps a flat law exact.
            draws[i] = log(rounded) + (draws[i] - (rounded - np.float32(1.0)))
        left, live = 0, live_lanes(tries - done)
        for j in range(count):
            k = active[j]
            c = members[k]
            x = clip(load(draws, j * LANES) * per_slope[c] + (high[c] if per_slope[c] > 0 else low[c]), low[c], high[c])
            mask = live & _clear_of_intervals(x, pairs, first_pair[k], first_pair[k + _NEXT], np.float32(0.0))
            store(draws, j * LANES, x)  # With no try left, the number after these is read and not used.
            scale = draws[np.uint64(j * LANES + first_lane(mask | 1 << LANES))]
            scales[c], active[np.uint64(left)] = scale if mask else _NO_ROOM, k
            left += mask == 0
        count = left
        if not done:  # No later try can pass if each cell of the range lies wholly inside an interval.
            left = 0
            for j in range(count):
                k = active[np.uint64(left)] = active[j]
                start, span = low[members[k]], high[members[k]] - low[members[k]]
                middles, inset = load(_CELLS, 0) * span + start, np.float32(0.5 / LANES * span + 1e-4)
                left += _clear_of_intervals(middles, pairs, first_pair[k], first_pair[k + _NEXT], inset) != 0
            count = left
        if not count:
            break


@device
def _take_turns(stable: Flags, starts: Indices, systems: Indices) -> tuple[Rows, Indices, Rows, int, int]:
    """Chain the stable clusters of each system, and set rows aside for the planets of all but its last.

    Return each system's first cluster and first row, the cluster that follows each (0 for none), the number of
    rows, and the most pairs that one cluster can have with earlier ones.
    """
    count = len(stable)
    turn, base, following = np.empty(count + 1, np.uint64), np.empty(count + 1, np.int64), np.empty(count, np.uint64)
    queue = chosen_rows(stable)
    turns = rows = crowd = most = later = later_size = 0
    later_system = -1
    for q in range(len(queue) - 1, -1, -1):
        c = np.uint64(queue[np.uint64(q)])
        system, size = systems[np.uint64(starts[c])], starts[c + _NEXT] - starts[c]
        same = system == later_system
        turns += not same
        following[c], crowd = later * same, crowd * same + size
        turn[np.uint64(count + 1 - turns)] = c
        rows += size * same
        base[np.uint64(count + 1 - turns)] = rows
        later, later_system, most, later_size = np.int64(c), system, max(most, crowd), max(later_size, size)
    for t in range(count + 1 - turns, count + 1):
        base[np.uint64(t)] = rows - base[np.uint64(t)]
    return turn[count + 1 - turns :], base[count + 1 - turns :], following, rows, most * later_size


@kernel
def place_clusters(
    keys: Keys,
    stream: np.uint64,
    starts: Indices,
    systems: Indices,
    mass: Singles,
    eccentricity: Floats,
    relative: RelativePeriods,
    index: Values,
    separation: Values,
    spacing: Spacing,
) -> tuple[Floats, Flags, int]:
    """Draw each cluster's period scale P_c until its planets are stable beside those placed before them.

    Periods are P = P_c ρ. The density of P_c is ∝ P_c^α from P_min/min(ρ) to P_max/max(ρ), and it is redrawn
    until every pair of an old and a new planet passes the rule of `spacing.find_intervals`. Clusters may
    interleave. One that runs out of tries is dropped (He, Ford & Ragozzine 2021, section 2).

    Parameters
    ----------
    keys, stream
        The random key of each cluster, and the integer that separates this random stream from the others.
    starts
        The row of each cluster's first planet, and then the number of planets.
    systems, mass, eccentricity
        Each planet's system, its mass over its star's, and its eccentricity.
    relative
        From `clusters.relative_periods`. Only the stable clusters are placed.
    index
        α of each cluster.
    separation
        Δ of each cluster: the least separation, in mutual Hill radii.
    spacing
        The range of periods, the number of tries, and which rule applies.

    Returns
    -------
    period
        Each planet's period, in days.
    placed
        Whether its cluster was placed. The other periods mean nothing.
    dropped
        The number of clusters that were not.
    """
    offsets, laws = relative.offsets, _scale_laws(keys, stream, relative, index, spacing)
    turn, base, following, rows, most = _take_turns(relative.stable, starts, systems)
    # The planets placed so far: a system's lie from its `base` to its `end`.
    placed, end, turns = np.zeros((3, rows + LANES), np.float32), base.copy(), len(turn)
    old_mass, old_eccentricity, old_period = placed[0], placed[1], placed[2]
    pairs, first_pair = pair_table(_PAIRS + most), np.zeros(_BLOCK + 1, np.uint64)
    scales = np.full(len(keys), _NO_ROOM)
    while turns:
        begin = left = 0
        while begin < turns:
            members = pair = 0
            while members < min(_BLOCK, turns - begin) and pair < _PAIRS:
                t = np.uint64(begin + members)
                c, stop = turn[t], end[t]
                factor = repeat(hill_factor(at(separation, c)))
                for old in range(base[t], stop, LANES):
                    masses, eccentricities, x = load(old_mass, old), load(old_eccentricity, old), load(old_period, old)
                    for a in range(np.uint64(starts[c]), np.uint64(starts[c + _NEXT])):
                        own = repeat(mass[a]), repeat(np.float32(eccentricity[a]))
                        store_pairs(pairs, pair, own, (masses, eccentricities), x - offsets[a], factor)
                        pair += min(stop - old, LANES)
                members += 1
                first_pair[members] = pair
            find_intervals(pairs, pair, spacing.circular)
            _try_scales(turn[begin : begin + members], first_pair, pairs, laws, spacing.tries, scales)
            first = left
            for t in range(np.uint64(begin), np.uint64(begin + members)):  # Keep the systems with more to place.
                c, slot = turn[t], np.uint64(left)
                turn[slot], base[slot], end[slot] = c, base[t], end[t]
                left += following[c] != 0
            for t in range(np.uint64(first), np.uint64(left)):
                c, top = turn[t], np.uint64(end[t])
                for a in range(np.uint64(starts[c]), np.uint64(starts[c + np.uint64(scales[c] != _NO_ROOM)])):
                    old_mass[top], old_eccentricity[top] = mass[a], eccentricity[a]
                    old_period[top] = scales[c] + offsets[a]
                    top += _NEXT
                turn[t], end[t] = following[c], top
            begin += members
        turns = left
    scale, dropped = np.empty(len(mass) + LANES, np.float32), 0
    for c in range(len(keys)):
        dropped += scales[c] == _NO_ROOM
        for a in range(starts[c], starts[c + 1], LANES):
            store(scale, a, repeat(scales[c]))
    period, kept = np.empty(len(mass)), np.empty(len(mass), np.bool_)
    for a in range(len(mass)):
        period[a] = min(max(exp(np.float64(scale[a]) + offsets[a]), spacing.min_period), spacing.max_period)
        kept[a] = scale[a] != _NO_ROOM
    return period, kept, dropped
