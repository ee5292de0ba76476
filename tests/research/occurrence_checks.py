"""Published rates and mock surveys, for the tests of measured occurrence and for `bench.occurrence_checks`."""

import numpy as np
import pandas as pd

import syssim

HSU_GRID = {
    "period": [0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256, 500],
    "radius": [0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4, 6, 8, 12, 16],
}
TUTORIAL_STARS = "3900 < teff < 6000 and radius < 1.35"
TUTORIAL_LAW = {"form": "power-law", "fit_period": (50, 400), "fit_radius": (0.75, 2.5)}


def dr25():
    return syssim.survey.kepler_dr25()


def beside_hsu(path):
    """Return our 130 cells beside those of Hsu et al. (2019), with each gap over both errors in quadrature."""
    theirs = pd.read_csv(path, sep="\t", comment="#").iloc[2:].drop(columns=["l_fVett", "l_fNoVett"])
    theirs = theirs.apply(pd.to_numeric, errors="coerce").rename(
        columns={"b_Per": "period_from", "b_Rad": "radius_from"}
    )
    cells = syssim.occurrence("kepler-dr25", **HSU_GRID, threads=1).table.merge(theirs, validate="1:1")
    gap = cells.planets_per_star - cells.fVett
    ours = (cells.planets_per_star_low - cells.planets_per_star).where(
        gap > 0, cells.planets_per_star_high - cells.planets_per_star
    )
    return cells.assign(sigmas=gap / np.hypot(ours, cells.E_fVett.where(gap > 0, cells.e_fVett)))


def mock(model, survey, seed):
    """Return a survey whose real planets are a model's detections."""
    found = syssim.observe(model, survey=survey, seed=seed, threads=1)
    return survey.with_detections(found.columns, cuts=found.limits)


def true_rates(model, survey, catalogs, **box):
    counted = syssim.occurrence(model, survey=survey, catalogs=catalogs, seed=0, threads=1, **box)
    return counted.samples["planets_per_star"].mean(axis=0).ravel()


def against_truth(mocks, truth, **question):
    """Return each mock's cells, with whether the interval holds the true rate, and the measured over the true one."""
    cells = pd.concat(syssim.occurrence(one, threads=1, **question).table.assign(truth=truth) for one in mocks)
    return cells.assign(
        covered=cells.truth.between(cells.planets_per_star_low, cells.planets_per_star_high),
        ratio=cells.planets_per_star / cells.truth,
    )


def power_law_model():
    """Return lone planets on circular orbits of 3 to 500 days, with dN ∝ R^−0.5 P^0.5 d ln R d ln P."""
    return syssim.model(
        "clustered",
        **{"host_fraction": 1, "max_clusters": 1, "max_planets": 1, "eccentricity_scale": 0.001},
        **{"radius_index_small": -1.5, "radius_index_large": -1.5, "radius_scatter": 0.001},
        **{"period_index": -0.5, "period_scatter": 0.001, "max_period": 500},
    )
