"""Imputing masses. With the paper's table in SYSSIM_DATA_DIR it is the training table; otherwise the shipped one is."""

import dataclasses
import functools
import os
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

import syssim_imputation as si
from bench.harness import Case, Command, Job, command_case, peak_megabytes, print_rows, scratch

PAPER = Path(os.environ.get("SYSSIM_DATA_DIR", "")) / "exoplanets2023.csv"
TRAIN = PAPER if PAPER.is_file() else None
OPTION = f" --train {TRAIN}" if TRAIN else ""


@functools.cache
def table() -> si.Planets:
    with warnings.catch_warnings(action="ignore"):
        return si.training_table(TRAIN)


def queries(count: int) -> si.Planets:
    """Return unnamed planets like those of the table, without masses but with their minimum masses."""
    generator = np.random.default_rng(0)
    picked = table()[generator.integers(len(table()), size=count)]
    values = picked.values.copy()
    values[:, :5] *= generator.lognormal(0, 0.02, (count, 5))
    values[:, 1] = np.nan
    return dataclasses.replace(si.Planets.unnamed(values), minimum_mass=picked.minimum_mass)


def job(work: Callable[[], object]) -> Callable[[], Job]:
    return lambda: lambda _: work()


def leave_one_out() -> Job:
    weighed = table()[table().known[:, 1]]
    return lambda _: si.KnnKde(extended=False).fit(table()).predict(weighed)


def whole_table() -> Job:
    """The paper's job, in which minimum masses play no part."""
    planets = dataclasses.replace(table(), minimum_mass=np.full(len(table()), np.nan))
    return lambda _: si.KnnKde(extended=False).fit_transform(planets)


def imputing(count: int, method: str) -> Job:
    frame, fitted = queries(count).to_frame(), si.imputer(method).fit(table())
    return lambda _: si.impute(frame, method=fitted)


def table_command(count: int) -> Job:
    queries(count).to_frame().to_csv(path := scratch(f"planets-{count}.csv"), index=False)
    return Command(f"impute {path}{OPTION} --out {{out}}.csv")


def details() -> Job:
    result = si.impute_planet(radius=2, period=10, train=table())
    return lambda seed: ((found := result[0]).modes, found.neighbours, found.draws(1000, seed=seed))


def cleaning() -> Job:
    frame = table().to_frame().sample(40_000, replace=True, random_state=0)
    return lambda _: si.training_table(frame)


CASES = [
    Case("kNN×KDE, leave-one-out", leave_one_out, 0.5, 21_000),
    Case("kNN×KDE, every gap in the table", whole_table, 1.5, 15),
    Case("default: train, and one planet", job(lambda: si.impute_planet(radius=2, period=10, train=table())), 150),
    Case("default: train every model the table needs", job(lambda: si.impute(table(), train=table())), 150, repeats=1),
    *(
        Case(f"{method}: impute {count:,}", functools.partial(imputing, count, method), repeats=1 if count > 1 else 5)
        for method in ("blend", "knn-kde")
        for count in (1, 5000, 50_000)
    ),
    *(
        Case(
            f"{name}: fit and fill the table", job(lambda name=name: si.imputer(name).fit_transform(table())), repeats=1
        )
        for name in ("knn-imputer", "missforest", "mice", "gain", "chen-kipping")
    ),
    Case("one planet's modes, neighbours and draws", details),
    Case("training_table, 40,000 rows", cleaning),
    Case("mass_relation", job(lambda: si.mass_relation(table()))),
    Case("tune", job(lambda: si.tune(table(), seed=1, threads=1)), long=True),
    Case("score, ten folds", job(lambda: si.score(train=table(), seed=1, threads=1)), long=True),
    Case("synthesize 10,000", job(lambda: si.synthesize(train=table(), seed=1))),
    Case("synthesize and map 10,000", job(lambda: si.synthesize(train=table(), mapped=10_000, seed=1)), long=True),
    command_case("impute --radius 2.4 --period 12", 30),
    command_case("impute --minimum-mass 5 --period 12", 30),
    Case(
        "syssim impute, one planet, with the table",
        lambda: Command(f"impute --radius 2.4 --period 12{OPTION}"),
        30,
        repeats=3,
    ),
    Case("syssim impute, 5,000 planets", functools.partial(table_command, 5000), repeats=1),
    Case("syssim impute, 50,000 planets", functools.partial(table_command, 50_000), long=True),
    command_case("impute --radius 2.4 --period 12", cold=True),
    command_case("imputation score --out {out}", long=True),
    command_case("imputation tune --seed 1", long=True),
    command_case("imputation population --out {out}", long=True),
]


def report() -> None:
    code = "from bench.suites.imputation import *; si.impute(queries(50_000).to_frame(), train=table())"
    rows = [
        ("Training table", table().origin, None),
        ("Peak memory for 50,000 planets, MB", peak_megabytes(code), "≤ 1,000"),
    ]
    print_rows(["imputation", "measured", "target"], rows)
