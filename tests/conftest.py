from pathlib import Path

import pytest
from hypothesis import settings

import syssim
from syssim.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def kepler():
    return syssim.kepler()


@pytest.fixture(scope="session")
def small(kepler):
    """A tenth of Kepler's stars, with their planets."""
    return kepler.subset(kepler.stars.index % 10 == 0)


@pytest.fixture(scope="session")
def outside_data():
    """The folder of test files that may not be redistributed."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs reference tables that may not be redistributed")
    return folder


@pytest.fixture
def command(capsys):
    """Run the command line in this process; return its status and all that it printed."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return ended.value.code or 0, printed.out + printed.err

    return run


@pytest.fixture
def m_dwarfs(outside_data, monkeypatch):
    """The survey ``kepler-m-dwarfs``, found offline."""
    monkeypatch.setenv("SYSSIM_DATA_DIR", str(outside_data / "kepler"))
    return syssim.survey.kepler_m_dwarfs()
