"""Clustered systems with compositions."""

import io
from collections.abc import Callable
from typing import Any

import syssim
from bench.harness import Case, Job, command_case, print_rows, seconds
from bench.suites.engine import evaluation, resampled
from syssim.survey import Catalog
from syssim_waterworlds import GI, NR
from syssim_waterworlds.clustered import PRESETS, clustered_model, compositions, plot_valley, preset, valley_depth

NAME = "clustered-waterworlds"


def simulating(stars: int) -> Job:
    survey = resampled(stars) if stars else None
    return lambda seed: syssim.simulate(NAME, survey=survey, seed=seed, threads=1)


def product(compute: Callable[[Catalog], Any], stars: int) -> Job:
    catalog = syssim.simulate(NAME, survey=resampled(stars) if stars else None, seed=1)
    return lambda _: compute(catalog)


def plotting(count: int) -> Job:
    catalogs = {NAME: [syssim.observe(NAME, seed=seed) for seed in range(count)]}
    return lambda _: plot_valley(catalogs, syssim.kepler().observed).savefig(io.BytesIO(), format="png")


def sized(stars: int, size: str) -> list[Case]:
    return [
        Case(f"evaluation of {NAME}, {size}", lambda: evaluation(NAME, stars=stars), repeats=40),
        Case(f"simulate {NAME}, {size}", lambda: simulating(stars)),
        Case(f"compositions, {size}", lambda: product(compositions, stars)),
        Case(f"valley depth and radii, {size}", lambda: product(lambda one: valley_depth(one.observed), stars)),
    ]


CASES = [
    Case("build a preset and a custom model", lambda: lambda _: (preset(), clustered_model([GI, NR]))),
    *sized(1000, "1,000 stars"),
    *sized(0, "Kepler"),
    Case("plot the valley of 3 catalogues", lambda: plotting(3), repeats=3),
    Case("plot the valley of 100 catalogues", lambda: plotting(100), repeats=3),
    command_case(f"simulate {NAME} --out {{out}}"),
    command_case(f"simulate {NAME} --out {{out}}", cold=True),
    command_case(f"fit {NAME} --out {{out}}", 8400, long=True),
]


def report() -> None:
    names = [name for name, _ in PRESETS.values()]
    base, *times = seconds(evaluation(), *map(evaluation, names), repeats=40)
    rows = ((name, taken / base, "≤ 2.5") for name, taken in zip(names, times, strict=True))
    print_rows(["evaluation", "over color-fraction", "target"], rows)
