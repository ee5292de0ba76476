"""Each sampler against SciPy. With 200,000 draws, a true sampler passes KS < 0.005 at all but 1e-4 of seeds."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from syssim.kernels import draws, links, streams

KEYS = streams.system_keys(streams.stream("seed"), np.arange(200_000))
SALT = streams.stream("test")


def test_streams_are_uniform_and_independent():
    first, second = streams.uniforms(KEYS, SALT), streams.uniforms(KEYS, streams.stream("other"))
    assert stats.kstest(first, "uniform").statistic < 0.005
    assert stats.kstest(streams.normals(KEYS, SALT), "norm").statistic < 0.005
    for a, b in ((first, second), (first[1:], first[:-1])):
        assert stats.chisquare(np.histogram2d(a, b, 20)[0].ravel()).pvalue > 1e-4


@pytest.mark.parametrize(("rate", "least", "most"), [(0.8, 0, 10), (3.2, 1, 10), (100.0, 1, 50), (9.0, 4, 4)])
def test_restricted_poisson(rate, least, most):
    counts = draws.restricted_poisson(KEYS, SALT, rate, least, most)
    expected = stats.poisson.pmf(np.arange(least, most + 1), rate)
    np.testing.assert_allclose(
        np.bincount(counts, minlength=most + 1)[least:] / len(KEYS), expected / expected.sum(), atol=0.005
    )
    assert (counts == draws.restricted_poisson(KEYS, SALT, np.full(len(KEYS), rate), least, most)).all()


@pytest.mark.parametrize(
    ("knee", "below", "above"),
    [(3.0, -1.35, -4.7), (3.0, -1.0, -1 + 5e-7), (3.0, -1 + 2e-6, 2.0), (30.0, 1.0, -6.0), (0.1, 1.0, -3.0)],
)
def test_broken_power_law(knee, below, above):
    grid = np.geomspace(0.5, 10, 20_000)
    cdf = integrate.cumulative_trapezoid((grid / knee) ** np.where(grid < knee, below, above), grid, initial=0)
    values = np.exp(draws.broken_power_law(KEYS, SALT, 0.5, 10.0, knee, below, above))
    assert stats.kstest(values, lambda x: np.interp(x, grid, cdf / cdf[-1])).statistic < 0.005


def test_truncated_lognormal():
    values = draws.truncated_lognormal(KEYS, SALT, np.zeros(len(KEYS), int), np.log([0.6]), np.array([0.9]), 0.5, 3.0)
    exact = stats.truncnorm(*np.log(np.array([0.5, 3.0]) / 0.6) / 0.9, np.log(0.6), 0.9)
    assert stats.kstest(np.log(values), exact.cdf).statistic < 0.005


def test_rayleigh_is_renormalised_under_one():
    exact = stats.rayleigh(scale=0.8)
    assert (
        stats.kstest(draws.rayleigh_below_one(KEYS, SALT, 0.8), lambda e: exact.cdf(e) / exact.cdf(1)).statistic < 0.005
    )
    assert not draws.rayleigh_below_one(KEYS, SALT, 0.0).any()


@given(st.lists(st.integers(0, 700), max_size=8), st.integers(0, 99))
def test_links_match_numpy(counts, seed):
    generator = np.random.default_rng(seed)
    parents, keys = links.expand(np.array(counts, int), KEYS[: len(counts)])
    assert parents.tolist() == np.repeat(np.arange(len(counts)), counts).tolist()
    assert len(set(keys)) == len(keys)
    assert links.has_several_children(parents, len(counts)).tolist() == [count > 1 for count in counts]
    values = generator.integers(0, 50, len(parents)).astype(float)
    rows = links.chosen_rows(generator.random(len(parents)) < 0.8)
    expected = rows[np.lexsort((values[rows], parents[rows]))]
    assert links.order_within_parents(parents, values, rows).tolist() == expected.tolist()
