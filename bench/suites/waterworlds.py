"""The water-world plugin. Cases on ``cks`` download its three tables, or find them in ``SYSSIM_DATA_DIR``."""

import dataclasses
import functools
import io
import shutil
from collections.abc import Callable

import syssim
import syssim_waterworlds as ww
from bench.harness import Case, Job, command_case, scratch
from syssim_waterworlds.figures import fit_figures

STAN = 500 / 0.05 / 2 / 0.077
"""Yardsticks for Stan, with latent masses and radii, to reach an ESS of 500 in Model 3 on two cores."""


@functools.cache
def sample(name: str) -> ww.Sample:
    if name == "ideal":
        return ww.simulate_set("ideal", "3", seed=1)
    return ww.simulate_sample("3", planets=100, seed=1) if name == "small" else ww.load_sample(name)


@functools.cache
def fitted() -> ww.MixtureFit:
    return ww.fit("Icy3a", sample("cks"), seed=1, out=scratch("waterworlds"))


def gradients(model: str, name: str) -> Job:
    posterior = ww.Posterior(model, sample(name))
    point = posterior.parameters.point()
    return lambda _: [posterior(point) for _ in range(1000)]


def converged(*fits: ww.MixtureFit) -> None:
    for fit in fits:
        if not fit.converged:
            raise RuntimeError(fit.verdict)


def fitting(model: str, name: str, mode: str = "pooled") -> Job:
    fitted()
    planets = sample(name)
    return lambda seed: converged(ww.fit(model, planets, mode=mode, seed=seed))


def all_ten(seed: int, method: str = "loo", out: object = None) -> None:
    converged(*ww.compare(None, sample("cks"), method=method, seed=seed, out=out).fits.values())


def refits() -> Job:
    """Time the folds alone, by resuming a run that has lost them."""
    all_ten(1, "refit", folder := scratch("folds"))

    def job(number: int) -> None:
        shutil.copytree(folder, scratch(number), ignore=shutil.ignore_patterns("*.fold-*"))
        all_ten(1, "refit", scratch(number))

    return job


def product(compute: Callable[[ww.MixtureFit], object]) -> Job:
    result = fitted()
    return lambda _: compute(dataclasses.replace(result))


def draw_figures(fit: ww.MixtureFit) -> None:
    for figure in fit_figures(fit).values():
        figure.savefig(io.BytesIO(), format="png")


def reading(name: str) -> Job:
    given = sample(name)
    given.planets.to_csv(planets := scratch(f"{name}-planets.csv"), index=False)
    given.completeness.to_frame().to_csv(grid := scratch(f"{name}-grid.csv"), index=False)
    return lambda _: ww.Posterior("3", ww.Sample(planets, grid, given.n_stars))


def plain(job: Job) -> Callable[[], Job]:
    return lambda: job


CASES = [
    Case("observe waterworlds-icy6", plain(lambda seed: syssim.observe("waterworlds-icy6", seed=seed, threads=1))),
    Case("simulate waterworlds-icy6", plain(lambda seed: syssim.simulate("waterworlds-icy6", seed=seed, threads=1))),
    Case("1,000 gradients, Model 3, cks", lambda: gradients("3", "cks")),
    Case("1,000 gradients, Icy6, cks", lambda: gradients("Icy6", "cks")),
    Case("1,000 gradients, Model 3, 4,000 planets with 1% masses", lambda: gradients("3", "ideal")),
    Case("read and lay out 100 planets", lambda: reading("small")),
    Case("read and lay out 4,000 planets", lambda: reading("ideal")),
    Case("completeness from 88,912 stars", plain(lambda _: ww.Completeness.of_survey(syssim.kepler())), repeats=3),
    Case("simulate the ideal set", plain(lambda seed: ww.simulate_set("ideal", "Icy6", seed=seed))),
    Case("fit Model 3, cks", lambda: fitting("3", "cks"), 150, STAN, repeats=3),
    Case("fit Model 3, cks, the paper's mode", lambda: fitting("3", "cks", "paper"), 150, STAN, repeats=3),
    Case("fit Model 3, 100 planets", lambda: fitting("3", "small"), long=True),
    Case("fit Model 3, 4,000 planets with 1% masses", lambda: fitting("3", "ideal"), 150 * 4000 / 1127, long=True),
    Case("fit Icy6, cks", lambda: fitting("Icy6", "cks"), 400, long=True),
    Case("fit all ten with leave-one-out, cks", plain(all_ten), 2800, long=True),
    Case("ten-fold refits of all ten, cks", refits, 2800, long=True),
    Case("fractions", lambda: product(ww.MixtureFit.fractions)),
    Case("membership, true masses and radii", lambda: product(ww.MixtureFit.planets)),
    Case("500,000 predictive planets", lambda: product(ww.MixtureFit.predictive)),
    Case("10 predictive catalogues", lambda: product(lambda fit: fit.catalogs(10))),
    Case("export to ArviZ", lambda: product(ww.MixtureFit.to_arviz)),
    Case("six figures, with their products", lambda: product(draw_figures), repeats=3),
    Case("load a fit", lambda: product(lambda _: syssim.load(scratch("waterworlds")).summary())),
    command_case("waterworlds models"),
    command_case("waterworlds fit 3 --sample cks --seed 1 --out {out}", 150),
    command_case("waterworlds fit 3 --seed 1 --out {out}", long=True),
    command_case("waterworlds fit 3 --sample cks --seed 1 --out {out}", cold=True),
    command_case("waterworlds compare --seed 1 --out {out}", long=True),
    command_case("waterworlds experiment --catalog kepler --truth 3 --seed 1 --out {out}", long=True),
]
