from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import rosen

import syssim
from syssim.inference import minimize


def test_it_finds_the_minimum_of_a_plain_function():
    assert minimize(rosen, [(-3, 3)] * 3, evaluations=6000, population=30, seed=1).point == pytest.approx(
        [1, 1, 1], abs=0.01
    )


@given(st.lists(st.tuples(st.floats(-1e6, 1e6), st.floats(1e-3, 1e3)), min_size=1, max_size=4), st.integers(16, 90))
def test_it_stays_inside_its_box_and_budget_on_any_executor(sides, evaluations):
    box = np.array([(low, low + width) for low, width in sides])
    found = minimize(np.sum, box, evaluations=evaluations, seed=3, threads=1)
    assert evaluations - 16 < len(found.values) <= evaluations
    assert ((found.points >= box[:, 0]) & (found.points <= box[:, 1])).all()
    with ThreadPoolExecutor(3) as pool:
        assert (minimize(np.sum, box, evaluations=evaluations, seed=3, executor=pool).points == found.points).all()


def test_nan_is_avoided_and_a_start_is_used():
    found = minimize(lambda x: np.nan if x[0] < 0.5 else x[0], [(0, 1)], evaluations=600, seed=1, start=[0.75])
    assert found.points[0] == pytest.approx(0.75)
    assert found.value == pytest.approx(0.5, abs=1e-3)
    with pytest.raises(syssim.SyssimError, match="NaN or infinite at all 60 points"):
        minimize(lambda x: np.nan, [(0, 1)], evaluations=60)


@pytest.mark.parametrize("box", [[], [(1, 1)], [(0, 1), (2, 0)], [(0, np.inf)]])
def test_an_empty_box_is_refused(box):
    with pytest.raises(syssim.InputError, match="box"):
        minimize(pytest.fail, box)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"function": np.square}, "must give one number"),
        ({"bounds": [(0, 1), (1,)]}, "one pair of"),
        ({"start": [1, 2, 3]}, "needs 2 values"),
        ({"seed": -1}, "seed is -1"),
    ],
)
def test_bad_arguments_are_named(settings, message):
    with pytest.raises(syssim.InputError, match=message):
        minimize(**{"function": np.sum, "bounds": [(0, 1), (0, 1)]} | settings)
