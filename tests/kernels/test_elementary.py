import numba
import numpy as np
import pytest
from scipy import special

from syssim.kernels import elementary


def apply(function, values):
    @numba.njit
    def loop(values):
        results = np.empty_like(values)
        for i in range(len(values)):
            results[i] = function(values[i])
        return results

    return loop(values)


TAILS = np.geomspace(2.0**-33, 0.5, 5000)


@pytest.mark.parametrize(
    ("name", "exact", "values", "tolerance"),
    [
        ("exp", np.exp, np.linspace(-700, 700, 9001), {"rtol": 1e-10}),
        ("log", np.log, np.geomspace(1e-300, 1e300, 9000), {"rtol": 1e-10}),
        ("log", np.log, 1 + np.linspace(1e-9, 1e-5, 99), {"rtol": 1e-10}),
        ("sin_degrees", special.sindg, np.linspace(-2000, 2000, 9001), {"atol": 1e-10}),
        ("cos_degrees", special.cosdg, np.linspace(-2000, 2000, 9001), {"atol": 1e-10}),
        ("arcsin", np.arcsin, np.r_[np.linspace(0, 1, 9001), TAILS, 1 - TAILS], {"rtol": 1e-10}),
        ("normal_cdf", special.ndtr, np.linspace(-12, 12, 9001), {"atol": 1e-8}),
        ("normal_quantile", special.ndtri, np.concatenate([TAILS, 1 - TAILS]), {"atol": 1e-6}),
        ("exp", np.exp, np.linspace(-10, 10, 9001, dtype=np.float32), {"rtol": 1e-6}),
        ("log", np.log, np.geomspace(1e-9, 1e3, 9000, dtype=np.float32), {"rtol": 1e-6, "atol": 1e-7}),
        (
            "central_quantile",
            lambda share: special.ndtri((1 + share) / 2),
            np.linspace(-0.99999, 0.99999, 9001, dtype=np.float32),
            {"atol": 2e-4},
        ),
    ],
)
def test_polynomials_reach_their_stated_accuracy(name, exact, values, tolerance):
    found = apply(getattr(elementary, name), values)
    np.testing.assert_allclose(found, exact(values.astype(float)), **{"rtol": 0} | tolerance)
