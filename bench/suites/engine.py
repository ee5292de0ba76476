"""Drawing, observing and comparing catalogues. Run as a module, it prints only the ratios and the stages' shares."""

import dataclasses
import functools
import itertools
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from unittest import mock

import numpy as np

import syssim
from bench.harness import Case, Command, Job, command_case, peak_megabytes, print_rows, scratch, seconds
from syssim.plots import plot_distributions, save_figure
from syssim.population import Batch, Bounds, Stage
from syssim.simulation import engine

ORIGINAL = 94
"""Yardsticks per evaluation in the Julia program."""

CORNERS = {
    "high_inclination_fraction": (0, 1),
    "cluster_rate": (0.2, 10),
    "planet_rate": (0.2, 10),
    "period_index": (-2, 2),
    "radius_index_small": (-4, 2),
    "eccentricity_scale": (0, 0.1),
    "inclination_scale_low": (0, 90),
    "period_scatter": (0, 0.3),
}
CROWDED = {"host_fraction": 1, "host_fraction_slope": 0, **{name: ends[1] for name, ends in CORNERS.items()}}
CROWDED["eccentricity_scale"] = 0
"""About the slowest corner. `ratios` searches them all."""


@functools.cache
def resampled(stars: int) -> syssim.Survey:
    return syssim.Survey(syssim.kepler().stars.drop(columns="kepid").sample(stars, replace=True, random_state=1))


class PluginRadii(Stage):
    """A stage as a plugin's author would write it, in NumPy."""

    name, writes = "sizes", ("planet.radius",)

    def run(self, batch: Batch) -> None:
        batch["planet.radius"] = 0.5 * 8.0 ** batch.uniform("planet", "radius")

    def bounds(self, batch: Batch) -> Bounds:
        return Bounds(largest_radius=4.0)


def evaluation(name: Any = "color-fraction", threads: int = 1, stars: int = 0, **values: float) -> Job:
    model, real = syssim.model(name, **values), syssim.kepler().observed
    survey = resampled(stars) if stars else None
    # Weights are computed once per survey, so they are no part of an evaluation.
    weights = model.weights["kepler"]["ks"] if stars else None
    return lambda seed: (
        syssim.distance(syssim.observe(model, seed=seed, survey=survey, threads=threads), real, weights=weights).total
    )


def simulation(stars: int = 0) -> Job:
    survey = resampled(stars) if stars else None
    return lambda seed: syssim.simulate("color-fraction", seed=seed, survey=survey, threads=1).planets


def reading(stars: int) -> Job:
    resampled(stars).stars.to_csv(path := scratch(f"stars-{stars}.csv"), index=False)
    return lambda _: syssim.Survey(path)


def comparing(metric: str, stars: int) -> Job:
    model = syssim.model("color-fraction")
    found, weights = syssim.observe(model, seed=1, survey=resampled(stars)), model.weights["kepler"][metric]
    # A copy has none of the statistics that a catalogue keeps.
    return lambda _: syssim.distance(dataclasses.replace(found), syssim.kepler(), metric=metric, weights=weights)


def comparing_own(kind: str) -> Job:
    """Return a distance in a user's statistic, whose σ is checked on every call."""
    measure = np.median if kind == "number" else np.asarray
    statistics = [syssim.Statistic("own", lambda observed: measure(observed["radius"]), kind)]
    found = syssim.observe("color-fraction", seed=1)
    return lambda _: syssim.distance(found, syssim.kepler(), statistics=statistics)


def plotting(stars: int) -> Job:
    found, real = syssim.observe("color-fraction", seed=1, survey=resampled(stars)), syssim.kepler().observed
    return lambda number: save_figure(plot_distributions(found, real), scratch(f"{number}.png"))


def own_stars(stars: int) -> Job:
    resampled(stars).stars.to_csv(path := scratch(f"stars-{stars}.csv"), index=False)
    return Command(f"simulate color-fraction --stars {path} --out {{out}}")


def saving(format: str, stars: int = 0) -> Job:
    catalog = syssim.simulate("color-fraction", seed=1, survey=resampled(stars) if stars else None)
    return lambda number: (syssim.save(catalog, scratch(number), format=format), syssim.load(scratch(number)).planets)


def completeness(radii: int, periods: int) -> Job:
    return lambda _: syssim.kepler().completeness(np.geomspace(0.4, 30, radii), np.geomspace(0.3, 100, periods))


CASES = [
    Case("evaluation, one thread", evaluation, ORIGINAL / 1000, ORIGINAL, repeats=100),
    Case("evaluation in a crowded corner, one thread", lambda: evaluation(**CROWDED), None, ORIGINAL),
    Case("evaluation of 1,000 stars", lambda: evaluation(stars=1000), repeats=100),
    Case("evaluation of 889,120 stars, one thread", lambda: evaluation(stars=889_120), 3.1, 10 * ORIGINAL),
    Case(
        "evaluation with a plugin's NumPy stage, one thread",
        lambda: evaluation(syssim.model("color-fraction").replace_stage("sizes", PluginRadii())),
        None,
        ORIGINAL,
        100,
    ),
    Case("simulate, one thread", simulation, 0.94, ORIGINAL, repeats=30),
    Case("simulate 1,000 stars", lambda: simulation(1000), repeats=100),
    Case("simulate 889,120 stars, one thread", lambda: simulation(889_120), 9.4, 10 * ORIGINAL),
    Case(
        "weights from 100 catalogues",
        lambda: lambda seed: syssim.weights("clustered", seed=seed),
        None,
        100 * ORIGINAL,
        3,
    ),
    Case(
        "weights from 10 catalogues",
        lambda: lambda seed: syssim.weights("clustered", catalogs=10, seed=seed),
        None,
        10 * ORIGINAL,
    ),
    Case("model with a value set", lambda: lambda _: syssim.model("color-fraction", period_scatter=0.1), repeats=100),
    Case("subset of Kepler's stars", lambda: lambda _: syssim.kepler().subset("teff < 5500")),
    *(
        Case(f"distance, {metric}, {stars:,} stars", functools.partial(comparing, metric, stars), repeats=30)
        for metric in ("ks", "ad")
        for stars in (10_000, 889_120)
    ),
    *(
        Case(f"distance in a user's {kind}", functools.partial(comparing_own, kind), repeats=30)
        for kind in ("distribution", "number")
    ),
    Case("plot_distributions, 10,000 stars", lambda: plotting(10_000), repeats=3),
    Case("plot_distributions, 889,120 stars", lambda: plotting(889_120), repeats=3),
    Case("completeness on 4 × 4 cells", lambda: completeness(4, 4)),
    Case("completeness on 97 × 49 cells", lambda: completeness(97, 49), repeats=3),
    Case("Survey from a CSV of 1,000 stars", lambda: reading(1000)),
    Case("Survey from a CSV of 889,120 stars", lambda: reading(889_120), repeats=3),
    Case("save and load, Parquet", lambda: saving("parquet"), repeats=3),
    Case("save and load, CSV", lambda: saving("csv"), repeats=3),
    Case("save and load 1,000 stars, Parquet", lambda: saving("parquet", 1000)),
    Case("save and load 889,120 stars, Parquet", lambda: saving("parquet", 889_120), repeats=3),
    command_case("--help", 5),
    command_case("models"),
    command_case("models color-fraction"),
    Case("syssim simulate color-fraction --stars CSV, 1,000 stars", lambda: own_stars(1000), repeats=3),
    Case("syssim simulate color-fraction --stars CSV, 889,120 stars", lambda: own_stars(889_120), repeats=1),
    command_case("simulate color-fraction --out {out}", 40),
    command_case("simulate color-fraction --out {out}", 90, cold=True),
]


def ratios():
    base = evaluation()

    def against(job: Job, repeats: int = 40) -> float:
        ours, theirs = seconds(base, job, repeats=repeats)
        return theirs / ours

    yield "Two threads on one evaluation: speed-up", 1 / against(evaluation(threads=2), 100), "≥ 1.7"
    with ThreadPoolExecutor(2) as pool:
        streams = (lambda seed, run=run: list(run(base, range(40 * seed, 40 * seed + 40))) for run in (map, pool.map))
        yield "Two threads on a stream: speed-up", float(np.divide(*seconds(*streams, repeats=7))), "≥ 1.9"
    for name in ("color-period", "color-step", "color-fraction-period", "color-eccentricity"):
        yield f"{name} over color-fraction", against(evaluation(name)), "≤ 1.3"
    yield (
        "1,000 stars over all",
        seconds(evaluation(stars=1000), repeats=200)[0] / seconds(base, repeats=40)[0],
        "≤ 0.1",
    )
    yield "Ten times the stars", against(evaluation(stars=889_120), 10), "≤ 11"
    # Rank the corners on a few stars, with every star a host, and then time the slowest in full.
    corners = [
        {"host_fraction": 1, "host_fraction_slope": 0, **dict(zip(CORNERS, ends, strict=True))}
        for ends in itertools.product(*CORNERS.values())
    ]
    corners.sort(key=lambda values: -seconds(evaluation(stars=1500, **values), repeats=1)[0])
    yield "Slowest corner of the optimiser's box", max(against(evaluation(**c), 2) for c in corners[:3]), "≤ 25"
    code = "import syssim; syssim.distance(syssim.observe('color-fraction'), syssim.kepler())"
    yield "Peak memory of an evaluation's process, MB", peak_megabytes(code), "≤ 400"


def stage_profile() -> list[tuple[str, float]]:
    spent: Counter[str] = Counter()

    def timed(owner: object, attribute: str, name: str):
        function = getattr(owner, attribute)

        def wrapper(*arguments, **keywords):
            start = time.perf_counter()
            result = function(*arguments, **keywords)
            spent[name] += time.perf_counter() - start
            return result

        return mock.patch.object(owner, attribute, wrapper)

    stages = [stage for stage in syssim.model("color-fraction").stages if not isinstance(stage, engine.Screen)]
    for patch in [
        *(timed(stage, "run", stage.name) for stage in stages),
        timed(engine, "drop_undetectable", "screens"),
        timed(engine, "Look", "transits and detection"),
        timed(syssim, "distance", "distance"),
    ]:
        patch.start()
    job, start = evaluation(), time.perf_counter()
    for seed in range(100):
        job(seed)
    total = time.perf_counter() - start
    mock.patch.stopall()
    return [(name, 100 * share / total) for name, share in (*spent.items(), ("other", total - spent.total()))]


def report() -> None:
    print_rows(["ratio", "measured", "target"], ratios())
    print_rows(["stage", "% of an evaluation"], stage_profile())


if __name__ == "__main__":
    report()
