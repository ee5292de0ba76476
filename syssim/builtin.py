"""The core's own models and data, registered through the same hooks as a plugin's."""

import functools
from collections.abc import Callable
from typing import Any

from syssim.hooks import hookimpl

Offers = dict[str, Callable[[], Any]]


@hookimpl
def syssim_models() -> Offers:
    from syssim.population import clustered, clustered_2019

    return {"clustered": clustered, "clustered-2019": clustered_2019}


@hookimpl
def syssim_mass_relations() -> Offers:
    from syssim.population import ning_2018

    return {"ning-2018": ning_2018}


@hookimpl
def syssim_statistics() -> Offers:
    from syssim.compare import STATISTICS

    by_name = {statistic.name: statistic for statistic in STATISTICS}
    return {name: functools.partial(by_name.get, name) for name in by_name}


@hookimpl
def syssim_datasets() -> Offers:
    from syssim.survey import kepler_dr25, kepler_m_dwarfs, shipped_survey

    published = {name: functools.partial(shipped_survey, name) for name in ("kepler", "kepler-berger")}
    return published | {"kepler-dr25": kepler_dr25, "kepler-m-dwarfs": kepler_m_dwarfs}


@hookimpl
def syssim_detections() -> Offers:
    from syssim.survey import Search

    return {Search.name: lambda: Search}


@hookimpl
def syssim_recipes() -> Offers:
    from syssim.inference.abc_recipe import AbcRecipe
    from syssim.inference.default_recipe import DefaultRecipe
    from syssim.inference.paper_recipe import PaperRecipe

    return {recipe.name: recipe for recipe in (DefaultRecipe, AbcRecipe, PaperRecipe)}
