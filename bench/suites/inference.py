"""The optimiser, fits and posterior catalogues. ``python -m bench.fits`` checks what the fits find."""

import functools
import resource
import time

import syssim
from bench.harness import Case, Command, Job, command_case, print_rows, scratch
from syssim.inference import minimize

PAPER = 24e6
"""Yardsticks of simulation behind the paper's fit."""


@functools.cache
def finished():
    return syssim.fit("color-fraction", seed=1, simulations=1000, out=scratch("fit"), progress=False)


def posterior_catalogs() -> Job:
    result = finished()
    return lambda _: [len(catalog.planets) for catalog in result.catalogs(100)]


def writing() -> Job:
    finished()
    return Command(f"catalogs {scratch('fit')} --number 10 --out {{out}}")


def small_fit() -> Job:
    survey = syssim.kepler().subset("teff < 4800")
    return lambda seed: syssim.fit("clustered", survey=survey, seed=seed, progress=False)


def sphere(seed: int) -> object:
    return minimize(lambda point: point @ point, [(-1, 1)] * 10, evaluations=10_000, seed=seed)


def default_fit(seed: int) -> None:
    start, cpu = time.perf_counter(), time.process_time()
    syssim.fit("color-fraction", seed=seed, progress=False)
    USAGE["Cores busy during the fit"] = (time.process_time() - cpu) / (time.perf_counter() - start)
    USAGE["Peak memory of this process, MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


USAGE: dict[str, float] = {}
CASES = [
    Case("minimize, 10,000 evaluations of a cheap function", lambda: sphere, repeats=3),
    Case("fit color-fraction", lambda: default_fit, 2800, PAPER, long=True),
    Case("fit clustered to 9,000 stars", small_fit, long=True),
    Case("100 posterior catalogues", posterior_catalogs, 300, long=True),
    Case("syssim catalogs FIT --number 10", writing, long=True),
    command_case("fit color-fraction --out {out}", 2800, long=True),
]


def report() -> None:
    if USAGE:
        print_rows(["fit color-fraction", "measured"], USAGE.items())
