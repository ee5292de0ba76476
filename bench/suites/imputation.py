"""Imputing masses. With the paper's table in SYSSIM_DATA_DIR it is the training table; otherwise the shipped one is."""

import dataclasses
import functools
import http.server
import os
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import syssim
import syssim_imputation as si
from bench.harness import Case, Command, Job, command_case, peak_megabytes, print_rows, scratch
from bench.suites.inference import case, figure
from syssim_imputation.archive import COLUMNS

PAPER = Path(os.environ.get("SYSSIM_DATA_DIR", "")) / "exoplanets2023.csv"
TRAIN = PAPER if PAPER.is_file() else None
OPTION = f" --train {TRAIN}" if TRAIN else ""


@functools.cache
def table() -> si.Planets:
    with warnings.catch_warnings(action="ignore"):
        return si.training_table(TRAIN)


def alike(planets: si.Planets, count: int) -> si.Planets:
    """Return unnamed planets that are blurred copies of these."""
    generator = np.random.default_rng(0)
    picked = planets[generator.integers(len(planets), size=count)]
    values = picked.values.copy()
    values[:, :5] *= generator.lognormal(0, 0.02, (count, 5))
    return dataclasses.replace(si.Planets.unnamed(values), minimum_mass=picked.minimum_mass)


def queries(count: int) -> si.Planets:
    """Return planets like those of the table, without masses but with their minimum masses."""
    planets = alike(table(), count)
    planets.values[:, 1] = np.nan
    return planets


def weighed(count: int) -> si.Planets:
    """Return the costliest kind of training table: every planet is a donor."""
    return alike(table()[table().known[:, 1]], count)


def candidates(count: int) -> pd.DataFrame:
    """Return a table like ExoFOP's, from blurred copies of transiting planets, with errors and a star's usual gaps."""
    generator = np.random.default_rng(0)
    real = si.archive_planets().dropna(subset=["radius", "period"]).sample(count, replace=True, random_state=0)

    def blurred(name: str, missing: float = 0) -> np.ndarray:
        values = real[name].to_numpy() * generator.lognormal(0, 0.03, count)
        return np.where(generator.random(count) < missing, np.nan, values)

    columns = {
        "TOI": 10_000.01 + np.arange(count),
        "TFOPWG Disposition": "PC",
        "RA": generator.uniform(0, 360, count),
        "Dec": generator.uniform(-90, 90, count),
        "Period (days)": blurred("period", 0.02),
        "Planet Radius (R_Earth)": blurred("radius", 0.06),
        "Planet Radius (R_Earth) err": blurred("radius_error"),
        "Planet Equil Temp (K)": blurred("temperature", 0.04),
        "Stellar Eff Temp (K)": blurred("teff", 0.02),
        "Stellar Radius (R_Sun)": blurred("star_radius", 0.06),
        "Stellar Mass (M_Sun)": blurred("star_mass", 0.12),
        "Stellar Mass (M_Sun) err": 0.1,
        "Stellar Metallicity": blurred("metallicity", 0.6),
        "sy_jmag": blurred("j_magnitude"),
        "sy_kmag": blurred("k_magnitude"),
    }
    return pd.DataFrame(columns)


def candidates_command(command: str) -> Job:
    candidates(7500).to_csv(path := scratch("candidates.csv"), index=False)
    return Command(f"{command} {path} --out {{out}}.csv")


def job(work: Callable[[], object]) -> Callable[[], Job]:
    return lambda: lambda _: work()


def leave_one_out() -> Job:
    tested = table()[table().known[:, 1]]
    return lambda _: si.KnnKde(extended=False).fit(table()).predict(tested)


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


def cleaning(rows: int) -> Job:
    frame = table().to_frame().sample(rows, replace=True, random_state=0)
    return lambda _: si.training_table(frame)


def local_archive(rows: int) -> str:
    """Serve an imitation of the ``ps`` table from this process, and return its address."""
    names = {"name": "pl_name", "host": "hostname", "radius_earth": "pl_rade", "mass_earth": "pl_bmasse"}
    frame = table().to_frame().sample(rows, replace=True, random_state=0).rename(columns=names)
    frame = frame.assign(pl_orbper=frame["period"], pl_radeerr1=0.1, pl_bmasseerr1=1, pl_bmassprov="Mass")
    body = frame.reindex(columns=COLUMNS).to_csv(index=False).encode()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f"count(*)\n{rows}\n".encode() if "select+count" in self.path else body)

        def log_message(self, *_: Any) -> None:
            """Keep the table of timings clean."""

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/sync"


@functools.cache
def imputed(count: int) -> si.Imputation:
    return si.impute(queries(count), train=table(), method="knn-kde")


@functools.cache
def scored() -> si.Scores:
    return si.score("knn-kde", train=table(), seed=1, out=scratch("scores"))


@functools.cache
def synthetic(count: int) -> si.SyntheticPopulation:
    return si.synthesize(count, train=table(), seed=1, out=scratch(f"population-{count}"))


STAR = "--star-mass 0.9 --star-radius 0.9 --teff 5300 --j-magnitude 9 --k-magnitude 8.5"
SMALL_SCORE = "imputation score --folds 2"
SMALL_TUNE = "imputation tune --evaluations 72"
SMALL_POPULATION = "imputation population --count 1000 --mapped 200 --out {out}"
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
        case(
            f"default: train on {count:,} masses, and one planet",
            functools.partial(weighed, count),
            lambda train: si.impute_planet(radius=2, period=10, train=train),
            repeats=1,
        )
        for count in (2000, 20_000)
    ),
    *(
        Case(
            f"{name}: fit and fill the table", job(lambda name=name: si.imputer(name).fit_transform(table())), repeats=1
        )
        for name in ("knn-imputer", "missforest", "mice", "gain", "chen-kipping")
    ),
    Case("one planet's modes, neighbours and draws", details),
    *(Case(f"training_table, {rows:,} rows", functools.partial(cleaning, rows)) for rows in (4000, 40_000)),
    *(
        case(f"fetch_archive, {rows:,} rows, local", functools.partial(local_archive, rows), si.fetch_archive)
        for rows in (4000, 40_000)
    ),
    *(
        case(f"read_planets, {count:,}", lambda count=count: queries(count).to_frame(), si.read_planets)
        for count in (10, 50_000)
    ),
    *(
        case(
            f"save {count:,}",
            functools.partial(imputed, count),
            lambda result: result.save(scratch("masses.csv"), overwrite=True),
        )
        for count in (1, 50_000)
    ),
    *(figure(f"plot {count:,}", functools.partial(imputed, count), si.Imputation.plot) for count in (1, 50_000)),
    figure("plot_pairs", table, si.plot_pairs),
    figure("plot_correlations", table, si.plot_correlations),
    figure("plot scores", scored, si.Scores.plot),
    figure("plot 10,000 synthetic planets", functools.partial(synthetic, 10_000), si.SyntheticPopulation.plot),
    case("load scores, and their table", scored, lambda _: syssim.load(scratch("scores")).table),
    case(
        "load 10,000 synthetic planets",
        functools.partial(synthetic, 10_000),
        lambda _: syssim.load(scratch("population-10000")).classes,
    ),
    Case("mass_relation", job(lambda: si.mass_relation(table()))),
    Case("tune, 72 evaluations", job(lambda: si.tune(table(), evaluations=72, seed=1, threads=1)), repeats=1),
    Case("tune", job(lambda: si.tune(table(), seed=1, threads=1)), long=True),
    Case("score, two folds", job(lambda: si.score(train=table(), folds=2, seed=1, threads=1)), repeats=1),
    Case("score, ten folds", job(lambda: si.score(train=table(), seed=1, threads=1)), long=True),
    *(
        Case(f"synthesize {count:,}", job(lambda count=count: si.synthesize(count, train=table(), seed=1)), repeats=3)
        for count in (10_000, 1_000_000)
    ),
    Case("synthesize and map 10,000", job(lambda: si.synthesize(train=table(), mapped=10_000, seed=1)), long=True),
    Case("archive_planets", job(si.archive_planets)),
    command_case("impute --radius 2.4 --period 12", 12),
    command_case(f"impute --radius 2.4 --radius-err 0.2 --period 12 {STAR}", 12),
    command_case("impute --minimum-mass 5 --period 12", 12),
    command_case(f"impute --minimum-mass 5 --minimum-mass-err 1 --period 12 {STAR}", 12),
    Case("syssim impute, 7,500 candidates", functools.partial(candidates_command, "impute"), 100, repeats=1),
    Case(
        "syssim impute, one planet, with the table",
        lambda: Command(f"impute --radius 2.4 --period 12{OPTION}"),
        30,
        repeats=3,
    ),
    Case("syssim impute, 10 planets", functools.partial(table_command, 10), repeats=3),
    Case("syssim impute, 5,000 planets", functools.partial(table_command, 5000), repeats=1),
    Case("syssim impute, 50,000 planets", functools.partial(table_command, 50_000), long=True),
    command_case("impute --radius 2.4 --period 12", cold=True),
    Case(
        "syssim imputation fetch, 40,000 rows, local",
        lambda: Command(f"imputation fetch --url {local_archive(40_000)} --out {{out}}.csv"),
        repeats=1,
    ),
    *(
        command_case(line, cold=cold, long=True)
        for line in (SMALL_SCORE, SMALL_TUNE, SMALL_POPULATION)
        for cold in (False, True)
    ),
    command_case("imputation score --out {out}", long=True),
    command_case("imputation tune --seed 1", long=True),
    command_case("imputation population --out {out}", long=True),
]


def report() -> None:
    code = "from bench.suites.imputation import *; si.impute(queries({}).to_frame(), train={})"
    listed = "from bench.suites.imputation import *; si.impute(candidates(7500))"
    rows = [
        ("Peak memory for 7,500 candidates, MB", peak_megabytes(listed), "≤ 1,000"),
        ("Training table", table().origin, None),
        ("Peak memory for 5,000 planets, MB", peak_megabytes(code.format(5000, "table()")), None),
        ("Peak memory for 50,000 planets, MB", peak_megabytes(code.format(50_000, "table()")), "≤ 1,000"),
        ("Peak memory with 2,000 training masses, MB", peak_megabytes(code.format(10, "weighed(2000)")), None),
        ("Peak memory with 20,000 training masses, MB", peak_megabytes(code.format(10, "weighed(20_000)")), None),
    ]
    print_rows(["imputation", "measured", "target"], rows)
