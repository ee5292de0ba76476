"""Folders of format version 1, as syssim 0.1.0 wrote them for made-up stars. The fit is without its ``steps``."""

from pathlib import Path

import pandas as pd
import pytest

import syssim

FOLDERS = Path(__file__).parent / "format_1"


@pytest.mark.parametrize("format", ["parquet", "csv", "syssim"])
def test_a_catalogue_opens_whole(format):
    catalog = syssim.load(FOLDERS / format)
    tolerance = {"rtol": 1e-12, "atol": 1e-12} if format == "syssim" else {"check_exact": True}
    for table, name in ((catalog, "planets"), (catalog.observed, "observed")):
        written = pd.read_parquet(FOLDERS / "parquet" / f"{name}.parquet")
        pd.testing.assert_frame_equal(table.planets, written, **tolerance)
    assert (len(catalog), catalog.seed, catalog.report["clusters_dropped"]) == (84, 2, 10)
    assert (catalog.model.name, catalog.model.values["host_fraction"]) == ("clustered", 0.4)
    survey = catalog.survey
    assert (len(survey), survey.search.span, survey.stars.id[7]) == (48, 700, "007")
    assert survey.observed["name"][:3].tolist() == ["=b", "NA", "c"]


def test_a_users_categories_open():
    planets = syssim.load(FOLDERS / "binned").planets
    assert set(planets["size"]) <= {"small", "big"}
    assert (planets["size"] == "big").tolist() == (planets["radius"] > 2).tolist()


def test_an_ensemble_opens_whole():
    first, second = syssim.load(FOLDERS / "ensemble")
    assert (first.seed, second.seed, second.model.name) == (2, 3, "clustered")
    assert first.planets.equals(syssim.load(FOLDERS / "parquet").observed.planets)


def test_a_fit_opens_whole():
    result = syssim.load(FOLDERS / "fit")
    sizes = [len(part) for part in (result.samples, result.evaluations, result.passing, result.observed, result.survey)]
    assert sizes == [1000, 197, 28, 35, 576]
    written = pd.read_csv(FOLDERS / "fit" / "summary.csv", index_col="parameter")
    pd.testing.assert_frame_equal(result.summary(), written[["median", "plus", "minus"]])
    assert "197 simulations" in repr(result)
    assert result.catalogs(1)[0].parameters["planet_rate"] == result.passing.planet_rate[0]
