"""Integrate one component over true mass and radius, for every planet, and reverse that for the gradient.

A component is the mixtures that share their masses, periods and fate. Its `shares` are their total
weight, and the weights of their rock and their ice cores.

An envelope survives with chance min(a/F, 1), where only the threshold flux a depends on mass. So the
distribution of radius is U + V/F, and U and V change only where F passes a node's a. Planets without
masses are swept in order of flux, and each costs one short dot product. A planet with a mass sums
over its own few mass nodes.
"""

from typing import Any, NamedTuple

import numpy as np

from syssim.arrays import Floats, Indices
from syssim.kernels import device, kernel
from syssim_waterworlds.kernels.bands import (
    WIDTH,
    add,
    add_multiple,
    add_to_pair,
    clip,
    dot,
    dot_pair,
    load,
    moments,
    repeat,
    times_plus,
    total,
)
from syssim_waterworlds.kernels.quadrature import CELLS, RADII, Bands, RadiusTable, aligned_zeros
from syssim_waterworlds.kernels.relations import BARE


class Rows(NamedTuple):
    """The planets and, after them, the period nodes of the expected count.

    Attributes
    ----------
    kernels
        Completeness times the chance of the measured radius, in each radius cell.
    order
        The rows without masses, by rising flux.
    """

    kernels: Bands
    inverse_flux: Floats
    order: Indices


class MassPairs(NamedTuple):
    """The planets with masses, each paired with a band of mass nodes.

    Attributes
    ----------
    row
        Their rows.
    weight
        The chance of the measured mass at each node of the band.
    rock, ice
        Its values, times the chance of the measured radius for a bare core.
    """

    row: Indices
    weight: Bands
    rock: Floats
    ice: Floats


class Component(NamedTuple):
    """The chance of each mass node, its threshold flux, the nodes in order of that, and the weights."""

    fate: int
    mass: Floats
    threshold: Floats
    by_threshold: Indices
    shares: Floats


@device
def _gas_moments(gas: RadiusTable, j: int, b: Floats, shift: int, start: int, stop: int) -> tuple[float, float, float]:
    """Return Σ T b for one mass node, and its derivatives in the mean, times the width, and in ln width."""
    bands = gas.bands
    first, last = max(start, bands.start[j]), min(stop, bands.stop[j])
    plain, once, twice = moments(
        bands.values, bands.shift[j], b, shift, RADII, gas.slope[j], gas.offset[j], first, last
    )
    scale = gas.scale[j]
    return scale * plain, scale * (once - gas.first[j] * plain), scale * (twice - gas.second[j] * plain)


@kernel
def pair_overlaps(gas: RadiusTable, rows: Rows, pairs: MassPairs) -> Floats:
    """Return `_gas_moments` against the planet's radius kernel, times the weight, for each pair."""
    weight, kernels = pairs.weight, rows.kernels
    overlaps = np.zeros((3, len(weight.values)))
    for m in range(len(pairs.row)):
        k = np.uint64(pairs.row[m])
        shift, start, stop = kernels.shift[k], kernels.start[k], kernels.stop[k]
        for j in range(weight.start[m], weight.stop[m]):
            pair = np.uint64(weight.shift[m] + j)
            if weight.values[pair] != 0.0:
                found = _gas_moments(gas, np.uint64(j), kernels.values, shift, start, stop)
                for n in range(3):
                    overlaps[n, pair] = weight.values[pair] * found[n]
    return overlaps


@kernel
def sweep(part: Component, gas: RadiusTable, cores: Bands, rows: Rows, out: Floats) -> None:
    """Write to `out` the integral over true mass and radius for each row without a measured mass.

    It is Σ_j p_j Σ_i K_i [r_j g_ji + (1 − r_j) c_ji], the bracket of eq. 2 of Neil, Liston & Rogers (2022). Here p_j is
    the chance of mass node j, r_j its `retention`, g and c the chances of radius cell i from `gas` and `cores`, each
    times its share, and K the row's kernel. `cores` has the rock nodes and then the ice nodes.
    """
    nodes, bands, kernels, shares = len(part.mass), gas.bands, rows.kernels, part.shares
    pair = aligned_zeros(2 * CELLS)
    if part.fate != BARE:
        for j in range(nodes):
            weight = shares[0] * part.mass[j] * gas.scale[j]
            add_multiple(bands.values, bands.shift[j], pair, weight, bands.start[j], bands.stop[j])
    passed = 0
    for row in rows.order:
        k = np.uint64(row)
        inverse_flux = rows.inverse_flux[k]
        while passed < nodes and part.threshold[np.uint64(part.by_threshold[np.uint64(passed)])] * inverse_flux < 1.0:
            j = part.by_threshold[passed]
            passed += 1
            threshold = part.threshold[j]
            if part.fate != BARE:
                weight = shares[0] * part.mass[j] * gas.scale[j]
                start, stop = bands.start[j], bands.stop[j]
                add_to_pair(bands.values, bands.shift[j], pair, CELLS, -weight, weight * threshold, start, stop)
            for core in range(2):
                weight, n = shares[1 + core] * part.mass[j], core * nodes + j
                if weight != 0.0:
                    start, stop = cores.start[n], cores.stop[n]
                    add_to_pair(cores.values, cores.shift[n], pair, CELLS, weight, -weight * threshold, start, stop)
        shift, start, stop = kernels.shift[k], kernels.start[k], kernels.stop[k]
        if part.fate == BARE:
            out[k] = dot(kernels.values, shift, pair, 0, start, stop)
        else:
            out[k] = dot_pair(kernels.values, shift, pair, CELLS, inverse_flux, start, stop)


@kernel
def reverse_sweep(
    part: Component, gas: RadiusTable, cores: Bands, rows: Rows, seeds: Floats, by_node: Floats, by_share: Floats
) -> None:
    """Add the derivatives of Σ seeds × `sweep`.

    The rows of `by_node` are for the chance of the mass node, its threshold flux, and the two
    derivatives of `_gas_moments`.
    """
    nodes, kernels, shares = len(part.mass), rows.kernels, part.shares
    pair = aligned_zeros(2 * CELLS)
    left, added = len(rows.order), False
    for rank in range(nodes - 1, -1, -1):
        j = part.by_threshold[rank]
        threshold, mass = part.threshold[j], part.mass[j]
        while left and threshold * rows.inverse_flux[np.uint64(rows.order[np.uint64(left - 1)])] < 1.0:
            left, added = left - 1, True
            k = np.uint64(rows.order[np.uint64(left)])
            seed, shift, start, stop = seeds[k], kernels.shift[k], kernels.start[k], kernels.stop[k]
            if part.fate == BARE:
                add_multiple(kernels.values, shift, pair, seed, start, stop)
            else:
                add_to_pair(kernels.values, shift, pair, CELLS, seed, seed * rows.inverse_flux[k], start, stop)
        if not added:
            continue
        for core in range(2):
            share, n = shares[1 + core], core * nodes + j
            if share != 0.0:
                plain = dot(cores.values, cores.shift[n], pair, 0, cores.start[n], cores.stop[n])
                dimmed = 0.0
                if part.fate != BARE:
                    dimmed = dot(cores.values, cores.shift[n], pair, CELLS, cores.start[n], cores.stop[n])
                by_node[0, j] += share * (plain - threshold * dimmed)
                by_node[1, j] -= share * mass * dimmed
                by_share[1 + core] += mass * (plain - threshold * dimmed)
        if part.fate != BARE:
            lost, kept = _gas_moments(gas, j, pair, 0, 0, CELLS), _gas_moments(gas, j, pair, CELLS, 0, CELLS)
            by_node[0, j] += shares[0] * (threshold * kept[0] - lost[0])
            by_node[1, j] += shares[0] * mass * kept[0]
            by_share[0] += mass * (threshold * kept[0] - lost[0])
            for n in (1, 2):
                by_node[1 + n, j] += shares[0] * mass * (threshold * kept[n] - lost[n])
    if part.fate == BARE:
        return
    for position in range(left):
        k = np.uint64(rows.order[position])
        add_multiple(kernels.values, kernels.shift[k], pair, seeds[k], kernels.start[k], kernels.stop[k])
    for j in range(nodes):
        plain, by_mean, by_width = _gas_moments(gas, j, pair, 0, 0, CELLS)
        by_node[0, j] += shares[0] * plain
        by_node[2, j] += shares[0] * part.mass[j] * by_mean
        by_node[3, j] += shares[0] * part.mass[j] * by_width
        by_share[0] += part.mass[j] * plain


@device
def _retained(part: Component, j: int, inverse_flux: float) -> Any:
    """Return `retention` at the vector of mass nodes that starts at `j`."""
    return clip(load(part.threshold, j) * inverse_flux, 0.0, 1.0)


@kernel
def integrate_pairs(
    part: Component, overlaps: Floats, rows: Rows, pairs: MassPairs, terms: Floats, out: Floats
) -> None:
    """Write to `out` the integral for each row with a measured mass.

    It is that of `sweep`, with each mass node weighted by the chance of the measured mass. `terms` receives its
    gaseous, rocky and icy parts per unit share. Cubic weights can be negative, so a part that should be nearly nothing
    is held at zero.
    """
    bands = pairs.weight
    for m in range(len(pairs.row)):
        k = np.uint64(pairs.row[m])
        gas = rock = ice = repeat(0.0)
        for j in range(bands.start[m], bands.stop[m], WIDTH):
            pair, mass = bands.shift[m] + j, load(part.mass, j)
            kept = mass * _retained(part, j, rows.inverse_flux[k])
            gas = times_plus(kept, load(overlaps, pair), gas)
            rock = times_plus(mass - kept, load(pairs.rock, pair), rock)
            ice = times_plus(mass - kept, load(pairs.ice, pair), ice)
        terms[m, 0], terms[m, 1], terms[m, 2] = max(total(gas), 0.0), max(total(rock), 0.0), max(total(ice), 0.0)
        out[k] = part.shares[0] * terms[m, 0] + part.shares[1] * terms[m, 1] + part.shares[2] * terms[m, 2]


@kernel
def reverse_pairs(
    part: Component,
    overlaps: Floats,
    rows: Rows,
    pairs: MassPairs,
    terms: Floats,
    seeds: Floats,
    by_node: Floats,
    by_share: Floats,
) -> None:
    """Add the derivatives of Σ seeds × `integrate_pairs`, as `reverse_sweep` does."""
    bands, nodes = pairs.weight, len(part.mass)
    for m in range(len(pairs.row)):
        k = np.uint64(pairs.row[m])
        seed, inverse_flux = seeds[k], rows.inverse_flux[k]
        for n in range(3):
            by_share[n] += seed * terms[m, n]
        gas = seed * part.shares[0] * (terms[m, 0] > 0.0)
        rock, ice = seed * part.shares[1] * (terms[m, 1] > 0.0), seed * part.shares[2] * (terms[m, 2] > 0.0)
        for j in range(bands.start[m], bands.stop[m], WIDTH):
            pair = bands.shift[m] + j
            bare = load(pairs.rock, pair) * rock + load(pairs.ice, pair) * ice
            if part.fate == BARE:
                add(by_node, j, bare)
                continue
            kept, gain, mass = _retained(part, j, inverse_flux), load(overlaps, pair) * gas - bare, load(part.mass, j)
            at_risk = clip((repeat(1.0) - kept) * 1e30, 0.0, 1.0)  # 1 where an envelope can be lost, and else 0.
            add(by_node, j, bare + kept * gain)
            add(by_node, nodes + j, mass * gain * at_risk * inverse_flux)
            for n in (1, 2):
                add(by_node, (1 + n) * nodes + j, mass * kept * load(overlaps, n * len(bands.values) + pair) * gas)
