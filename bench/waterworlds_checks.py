"""Checks of the water-world plugin that are too slow for the tests.

    python -m bench.waterworlds_checks accuracy|recovery|efficiency|seeds
    python -m bench.waterworlds_checks paper|default FOLDER

`paper` and `default` keep their runs in the folder, and resume from it. `default` draws the manual's figures there.
"""

import importlib
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import syssim_waterworlds as ww
from bench.harness import print_rows
from syssim.plots import save_figure
from tests.helpers import REFERENCE
from tests.waterworlds import brute_force
from tests.waterworlds.sub_neptunes import predicted_shares


def gaps(fit: ww.MixtureFit) -> pd.DataFrame:
    """Return each median's distance from the paper's: in its σ, and with both widths in quadrature."""
    table = pd.read_csv(REFERENCE / "waterworlds_table1.csv", index_col=["model", "parameter"]).loc[fit.model.name]
    ours = fit.summary()
    offset = ours["median"] - table["median"]
    theirs = table["plus"].where(offset > 0, table["minus"])
    both = np.hypot(theirs, ours["minus"].where(offset > 0, ours["plus"]))
    return pd.DataFrame({"theirs": offset / theirs, "both": offset / both}).abs()


def paper(folder: str) -> None:
    """Fit the paper's mode of each model to ``cks``, and compare the medians with its Table 1."""
    comparison = ww.compare(None, "cks", method="loo", mode="paper", seed=1, out=Path(folder) / "cks")
    print(comparison.summary().round(2).to_string())

    def row(name: str) -> list[object]:
        fit = comparison.fits[name]
        found, modes = gaps(fit), fit.modes
        within = [int((found[kind] < limit).sum()) for kind, limit in (("theirs", 1), ("theirs", 2), ("both", 2))]
        own = modes["paper"]
        other = modes["log_mass"][~own].max() - modes["log_mass"][own].max()
        return [name, len(found), *within, found["both"].max(), fit.icy_fraction().median(), other, fit.converged]

    header = ["model", "medians", "in 1σ", "in 2σ", "in 2σ of both", "worst", "icy", "ln(other/paper's)", "converged"]
    print_rows(header, map(row, ww.MODELS))


def default(folder: str) -> None:
    """Compare the models on the default sample, and hold their sub-Neptunes against the measured masses."""
    comparison = ww.compare(method="loo", seed=1, out=Path(folder) / "dr25")
    print(comparison.summary().round(2).to_string())
    save_figure(ww.plot_comparison(comparison), Path(folder) / "waterworlds_comparison.png")
    save_figure(ww.plot_radius_period(comparison.fits["Icy6"]), Path(folder) / "waterworlds_radius_period.png")
    masses = pd.concat([comparison.sample.planets.query("mass_kind == 'rv'"), comparison.sample.weighed])
    heavy = masses.query("2 <= radius <= 3.5")["mass"] > 20
    print(f"At 2 to 3.5 Earth radii, {heavy.sum()} of {len(heavy)} radial-velocity masses exceed 20 Earth masses.")
    older = ww.fit("3", "dr25-2019", seed=1, out=Path(folder) / "dr25-2019")
    rows = (
        [fit.model.name, fit.sample.name, *fit.icy_fraction().quantile([0.16, 0.5, 0.84]), *predicted_shares(fit)]
        for fit in [*comparison.fits.values(), older]
    )
    print_rows(["model", "sample", "icy: 16%", "50%", "84%", "sub-Neptunes: rock", "ice", "over 20"], rows)


def seeds() -> None:
    """Time five fits of Icy6 to the default sample, and see whether they agree."""

    def row(seed: int) -> list[object]:
        start = time.perf_counter(), time.process_time()
        fit = ww.fit("Icy6", seed=seed)
        taken = time.perf_counter() - start[0], time.process_time() - start[1]
        return [seed, *taken, fit.converged, *fit.icy_fraction().quantile([0.16, 0.5, 0.84])]

    print_rows(["seed", "wall s", "CPU s", "converged", "icy: 16%", "50%", "84%"], map(row, range(1, 6)))


def accuracy() -> None:
    """Compare the quadrature with a brute-force sum."""
    sample = ww.load_sample("cks")

    def row(label: str, name: str, planets: ww.Sample) -> list[object]:
        model = ww.MODELS[name]
        found = ww.Posterior(model, planets).likelihood()
        errors = found.pointwise - brute_force.pointwise(model, model.defaults, planets)
        count = found.expected / brute_force.expected(model, model.defaults, planets) - 1
        return [label, name, errors.sum(), np.abs(errors).max(), count]

    cases = [("cks", name, sample) for name in ("1", "3", "Z", "Icy6")]
    for name in ("3", "Icy6"):
        cases.append(("4,000 at 1%", name, ww.simulate_sample(name, planets=4000, masses=4000, error=0.01, seed=1)))
    print_rows(["sample", "model", "error in ln L", "worst planet", "count"], (row(*case) for case in cases))


def recovery() -> None:
    """Fit catalogues simulated at the published medians, and see where the truth falls in the posterior."""

    def row(name: str, catalogs: int) -> list[object]:
        truth, ranks, converged = pd.Series(ww.MODELS[name].defaults), [], 0
        for seed in range(catalogs):
            fit = ww.fit(name, ww.simulate_sample(name, like="cks", seed=seed), seed=seed)
            ranks.append((fit.samples < truth).mean())
            converged += fit.converged
        return [name, catalogs, converged, *((np.abs(np.array(ranks) - 0.5) < half).mean() for half in (0.3415, 0.475))]

    cases = (("2", 6), ("Z", 6), ("3", 6), ("Icy6", 2))
    print_rows(["model", "catalogues", "converged", "in 68%", "in 95%"], (row(*case) for case in cases))


def efficiency() -> None:
    """Measure the smallest ESS per CPU second of whole fits, with the search for modes."""
    importlib.import_module("nutpie")
    sample = ww.load_sample("cks")
    ww.fit("2", sample, seed=0, threads=1)

    def row(name: str, mode: str, seed: int) -> list[object]:
        start = time.process_time()
        ess = ww.fit(name, sample, mode=mode, seed=seed, threads=1).summary()["ess"].min()
        taken = time.process_time() - start
        return [name, mode, seed, taken, ess, ess / taken]

    cases = [("3", mode, seed) for mode in ("paper", "pooled") for seed in (1, 2, 3)]
    print_rows(["model", "mode", "seed", "CPU s", "ESS", "ESS per CPU s"], (row(*case) for case in cases))


if __name__ == "__main__":
    checks = {"accuracy": accuracy, "recovery": recovery, "efficiency": efficiency, "seeds": seeds}
    kept = {"paper": paper, "default": default}
    match sys.argv[1:]:
        case [name] if name in checks:
            checks[name]()
        case [name, folder] if name in kept:
            kept[name](folder)
        case _:
            sys.exit(__doc__)
