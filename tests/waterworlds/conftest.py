import pytest

import syssim_waterworlds as ww


@pytest.fixture(scope="session")
def folder(outside_data):
    return outside_data / "water-worlds"


@pytest.fixture(scope="session")
def cks(folder):
    """The files on which the check values were computed."""
    return ww.Sample(folder / "cks_planets.csv", folder / "cks_completeness.csv", 36_075, name="cks")


@pytest.fixture(scope="session")
def tiny():
    return ww.simulate_sample("Z", planets=120, masses=15, seed=1)
