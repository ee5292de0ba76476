import pandas as pd
import pytest

import syssim_imputation as si
from syssim.errors import SyssimWarning


@pytest.fixture(scope="session")
def files(outside_data):
    return outside_data / "imputation"


@pytest.fixture(scope="session")
def paper(files):
    with pytest.warns(SyssimWarning, match="impossible values in 3 rows.*pl_orbeccen"):
        return si.training_table(files / "exoplanets2023.csv")


@pytest.fixture(scope="session")
def few():
    """A fifth of the shipped table, with the Solar System."""
    shipped = si.training_table()
    return shipped[(pd.factorize(shipped.hosts)[0] % 5 == 0) | (shipped.hosts == "Sun")]
