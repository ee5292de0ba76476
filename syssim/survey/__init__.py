"""Surveys: their stars and search, and running a population past them."""

from syssim.survey.catalog import Catalog, Observed
from syssim.survey.running import assemble, draw_systems, run
from syssim.survey.survey import Survey, shipped_survey
from syssim.survey.threads import count_threads, map_threads

__all__ = [
    "Catalog",
    "Observed",
    "Survey",
    "assemble",
    "count_threads",
    "draw_systems",
    "map_threads",
    "run",
    "shipped_survey",
]
