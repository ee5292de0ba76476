"""Checks of the water-world plugin that are too slow for the tests.

    python -m bench.waterworlds_checks paper|accuracy|recovery|efficiency [PLANETS GRID]

They use the ``cks`` sample, or planets and a completeness grid for 36,075 stars.
"""

import importlib
import sys
import time

import numpy as np
import pandas as pd

import syssim_waterworlds as ww
from bench.harness import print_rows
from tests.helpers import REFERENCE
from tests.waterworlds import brute_force


def gaps(fit: ww.MixtureFit) -> pd.DataFrame:
    """Return each median's distance from the paper's: in its σ, and with both widths in quadrature."""
    table = pd.read_csv(REFERENCE / "waterworlds_table1.csv", index_col=["model", "parameter"]).loc[fit.model.name]
    ours = fit.summary()
    offset = ours["median"] - table["median"]
    theirs = table["plus"].where(offset > 0, table["minus"])
    both = np.hypot(theirs, ours["minus"].where(offset > 0, ours["plus"]))
    return pd.DataFrame({"theirs": offset / theirs, "both": offset / both}).abs()


def paper(sample: ww.Sample) -> None:
    """Fit the paper's mode of each model, and compare the medians with its Table 1."""

    def row(name: str) -> list[object]:
        fit = ww.fit(name, sample, mode="paper", seed=1)
        found, modes = gaps(fit), fit.modes
        within = [int((found[kind] < limit).sum()) for kind, limit in (("theirs", 1), ("theirs", 2), ("both", 2))]
        own = modes["paper"]
        other = modes["log_mass"][~own].max() - modes["log_mass"][own].max()
        return [name, len(found), *within, found["both"].max(), fit.icy_fraction().median(), other, fit.converged]

    header = ["model", "medians", "in 1σ", "in 2σ", "in 2σ of both", "worst", "icy", "ln(other/paper's)", "converged"]
    print_rows(header, map(row, ww.MODELS))


def accuracy(sample: ww.Sample) -> None:
    """Compare the quadrature with a brute-force sum."""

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


def recovery(sample: ww.Sample) -> None:
    """Fit catalogues simulated at the published medians, and see where the truth falls in the posterior."""

    def row(name: str, catalogs: int) -> list[object]:
        truth, ranks, converged = pd.Series(ww.MODELS[name].defaults), [], 0
        for seed in range(catalogs):
            fit = ww.fit(name, ww.simulate_sample(name, like=sample, seed=seed), seed=seed)
            ranks.append((fit.samples < truth).mean())
            converged += fit.converged
        return [name, catalogs, converged, *((np.abs(np.array(ranks) - 0.5) < half).mean() for half in (0.3415, 0.475))]

    cases = (("2", 6), ("Z", 6), ("3", 6), ("Icy6", 2))
    print_rows(["model", "catalogues", "converged", "in 68%", "in 95%"], (row(*case) for case in cases))


def efficiency(sample: ww.Sample) -> None:
    """Measure the smallest ESS per CPU second of whole fits, with the search for modes."""
    importlib.import_module("nutpie")
    ww.fit("2", sample, seed=0, threads=1)

    def row(name: str, mode: str, seed: int) -> list[object]:
        start = time.process_time()
        ess = ww.fit(name, sample, mode=mode, seed=seed, threads=1).summary()["ess"].min()
        taken = time.process_time() - start
        return [name, mode, seed, taken, ess, ess / taken]

    cases = [("3", mode, seed) for mode in ("paper", "pooled") for seed in (1, 2, 3)]
    print_rows(["model", "mode", "seed", "CPU s", "ESS", "ESS per CPU s"], (row(*case) for case in cases))


if __name__ == "__main__":
    checks = {check.__name__: check for check in (paper, accuracy, recovery, efficiency)}
    if len(sys.argv) not in (2, 4) or sys.argv[1] not in checks:
        sys.exit(__doc__)
    checks[sys.argv[1]](ww.Sample(*sys.argv[2:], 36_075) if sys.argv[2:] else ww.load_sample("cks"))
