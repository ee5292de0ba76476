"""Models and surveys as plain data."""

import dataclasses
import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from syssim.errors import SyssimWarning
from syssim.population import Model, TabulatedMasses
from syssim.survey import Survey
from syssim.tables import write_table

STARS_FILE, REAL_PLANETS_FILE = "stars.parquet", "survey_planets.parquet"


def describe_model(model: Model) -> dict[str, Any]:
    """Return a model's name, parameter values, structure and citations."""
    masses = [stage.relation.name for stage in model.stages if isinstance(stage, TabulatedMasses)]
    window = model.selection
    limits = {"period": window.period, "radius": window.radius, "impact": (0.0, window.max_impact)}
    return {
        "name": model.name,
        "parameters": {name: np.asarray(value).tolist() for name, value in model.values.items()},
        "mass_relation": masses[0] if masses else None,
        "stages": {stage.name: type(stage).__name__ for stage in model.stages},
        "rules": {name: [type(rule).__name__, *rule.columns] for name, rule in model.rules.items()},
        "window": {name: [low, high if high < math.inf else None] for name, (low, high) in limits.items()},
        "citations": list(model.citations),
    }


def stored_values(record: dict[str, Any]) -> dict[str, Any]:
    """Return the parameter values in a model's record."""
    return {name: np.array(v) if isinstance(v, list) else v for name, v in record["parameters"].items()}


def describe_survey(survey: Survey) -> dict[str, Any]:
    """Return a survey's name, if it ships, and its settings."""
    return {"name": survey.name, "stars": len(survey), "settings": dataclasses.asdict(survey.search)}


def store_survey(survey: Survey, folder: Path) -> None:
    """Write the tables of a survey that does not ship."""
    if survey.name is None:
        stars = survey.stars
        mixed = stars.columns[stars.dtypes == np.dtype(object)]
        write_table(stars.astype(dict.fromkeys(mixed, "string")).rename(columns=str), folder / STARS_FILE)
        if survey.has_planets:
            write_table(pd.DataFrame(survey.observed.columns), folder / REAL_PLANETS_FILE)


def restore_survey(folder: Path, record: dict[str, Any]) -> Survey:
    """Rebuild a survey that `store_survey` wrote."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SyssimWarning)  # The user saw these when the survey was made.
        survey = Survey(folder / STARS_FILE, **record["settings"])
    if not (folder / REAL_PLANETS_FILE).exists():
        return survey
    planets = pd.read_parquet(folder / REAL_PLANETS_FILE)
    return survey.with_detections({name: planets[name].to_numpy(copy=True) for name in planets})
