"""The blocked period kernels against one try at a time in NumPy, with the same random numbers."""

import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from syssim.kernels.clusters import relative_periods
from syssim.kernels.intrinsics import signed_uniforms
from syssim.kernels.lanes import LANES, load, store
from syssim.kernels.periods import place_clusters
from syssim.kernels.spacing import TRIES, Spacing
from syssim.kernels.streams import mix

SALT = np.uint64(7)


@numba.njit
def random_numbers(key, vectors):
    values = np.empty((vectors, LANES), np.float32)
    for row in range(vectors):
        store(
            values,
            row * LANES,
            signed_uniforms(load(TRIES, 0), np.int64(mix(key + SALT) >> np.uint64(32)) + row * LANES),
        )
    return values.astype(np.float64)


def first_stable(log_periods, mass, eccentricity, separation):
    """Return the first row whose neighbours all keep the separation, or None."""
    order = np.argsort(log_periods, axis=1)
    axis, m, e = np.exp(np.take_along_axis(log_periods, order, 1) * 2 / 3), mass[order], eccentricity[order]
    hill = (axis[:, 1:] + axis[:, :-1]) / 2 * np.cbrt((m[:, 1:] + m[:, :-1]) / 3)
    stable = (axis[:, 1:] * (1 - e[:, 1:]) - axis[:, :-1] * (1 + e[:, :-1]) >= separation * hill).all(axis=1)
    return log_periods[stable.argmax()] if stable.any() else None


@given(st.integers(0, 10_000), st.integers(1, 9), st.integers(1, 30), st.integers(1, 70), st.sampled_from([2.0, 8.0]))
def test_each_cluster_takes_its_first_stable_try(seed, largest, per_system, tries, separation):
    generator, count, rounds = np.random.default_rng(seed), 200, -(-tries // LANES)
    sizes, hosts = generator.integers(1, largest + 1, count), np.sort(generator.integers(0, count // per_system, count))
    starts, keys = np.r_[0, sizes.cumsum()], generator.integers(0, 2**63, count).astype(np.uint64)
    mass = np.exp(generator.uniform(-16, -10, starts[-1])).astype(np.float32)
    eccentricity = generator.rayleigh(separation / 400, starts[-1])
    scatter, index = generator.uniform(0.05, 0.3, count), generator.uniform(-3, 2, count)
    spacing = Spacing(3.0, 300.0, tries, False)
    relative = relative_periods(keys, SALT, starts, mass, eccentricity, scatter, separation, spacing)
    periods, kept, dropped = place_clusters(
        keys, SALT, starts, hosts.repeat(sizes), mass, eccentricity, relative, index, separation, spacing
    )
    offsets, stable = relative.offsets, relative.stable
    assert dropped == np.count_nonzero(~kept[starts[:-1]])

    wrong = 0
    for c, size in enumerate(sizes):
        own, sigma = np.arange(starts[c], starts[c + 1]), size * scatter[c]
        shares = random_numbers(keys[c], rounds * size).reshape(rounds, size, LANES).transpose(0, 2, 1)
        inside = special.erf(np.log(10) / sigma / 2**0.5)
        drawn = sigma * 2**0.5 * special.erfinv(inside * shares.reshape(-1, size)[:tries]) * (size > 1)
        expected = first_stable(drawn, mass[own], eccentricity[own], separation)
        wrong += stable[c] if expected is None else not np.allclose(offsets[own], expected, atol=1e-3)
        if not stable[c]:
            assert not kept[own].any()
            continue
        low, high = (np.array([3, 300]) / np.exp([offsets[own].min(), offsets[own].max()])) ** (index[c] + 1)
        scales = np.log(low + (high - low) * (1 + random_numbers(keys[c], rounds).ravel()[:tries]) / 2) / (index[c] + 1)
        old = np.flatnonzero((hosts.repeat(sizes) == hosts[c])[: starts[c]] & kept[: starts[c]])
        drawn = np.c_[scales[:, None] + offsets[own], np.tile(np.log(periods[old]), (tries, 1))]
        expected = first_stable(drawn, mass[np.r_[own, old]], eccentricity[np.r_[own, old]], separation)
        if expected is None:
            wrong += kept[own].any()
        else:
            wrong += not (kept[own].all() and np.allclose(np.log(periods[own]), expected[:size], atol=1e-3))
    # Under one cluster in a thousand has a try so near the limit that float32 judges it the other way.
    assert wrong <= 2
