"""The figures in the manual's page on measured occurrence.

    python -m bench.occurrence_checks published HSU_TABLE | eta | radii | coverage

HSU_TABLE is table 2 of Hsu et al. (2019), as VizieR gives it with tabs (J/AJ/158/109).
"""

import sys
from typing import Any

import numpy as np

import syssim
from bench.harness import print_rows
from tests.research import occurrence_checks as checks

SUN_LIKE = "4800 <= teff <= 6300"
EARTHS = {"radius": (0.5, 1.5), "habitable": "conservative"}
MOCKS = 400


def rate(survey: Any, **question: Any) -> str:
    return syssim.occurrence(survey, threads=1, **question).summary()["planets_per_star"].iloc[0]


def published(hsu_table: str) -> None:
    """Print our rates for the boxes of Hsu et al., Bryson's tutorial and Dressing & Charbonneau."""
    cells = checks.beside_hsu(hsu_table)
    full, tutorial = cells[cells.candidates >= 10], checks.dr25().subset(checks.TUTORIAL_STARS)
    law = syssim.occurrence(tutorial, period=(50, 200), radius=(1, 2), **checks.TUTORIAL_LAW)
    rows = {
        "cells with ten planets": len(full),
        "their median ratio to Hsu's": (full.planets_per_star / full.fVett).median(),
        "their largest gap, in σ": full.sigmas.abs().max(),
        "1 to 4 R⊕, 4 to 128 days": rate("kepler-dr25", period=(4, 128), radius=(1, 4)),
        "density at Earth": law.parameters.loc["density"].round(3).to_dict(),
        "1 to 2 R⊕, 50 to 200 days": law.summary()["planets_per_star"].iloc[0],
        "M dwarfs": rate("kepler-m-dwarfs", period=(0.5, 200), radius=(1, 4)),
    }
    print_rows(["quantity", "ours"], rows.items())


def eta() -> None:
    """Print η⊕ of Sun-like stars under several forms and fitted ranges."""
    law: dict[str, Any] = {"form": "power-law"}
    choices = [
        law,
        law | {"teff_slope": True},
        law | {"break_at": 1.8},
        law | {"fit_radius": (0.5, 2.5)},
        law | {"fit_radius": (0.75, 1.8)},
        law | {"fit_radius": (1, 4)},
        law | {"fit_period": (20, 400)},
        law | {"fit_period": (100, 500)},
        law | {"fit_period": (10, 400), "fit_radius": (0.5, 1.5)},
        law | {"habitable": "optimistic"},
        {},
    ]

    def row(choice: dict[str, Any]) -> list[object]:
        found = syssim.occurrence(checks.dr25().subset(SUN_LIKE), **EARTHS | choice)
        shown = found.summary().iloc[0]
        fits = [[fit.fitted.count, fit.draws.size_slope.median(), fit.p_value] for fit in found.laws] or [[None] * 3]
        return [choice, shown["planets_per_star"], shown.get("extrapolated"), shown["blind"], *fits[0]]

    print_rows(["choice", "η⊕", "extrapolated", "blind", "planets fitted", "size slope", "p"], map(row, choices))


def radii() -> None:
    """Print how rates change if the planets' radii shift, scatter, or lose their impact parameters."""
    survey, generator = checks.dr25(), np.random.default_rng(1)
    columns = survey.observed.columns
    questions: list[dict[str, Any]] = [
        {"period": (4, 128), "radius": radius} for radius in ((1, 4), (1, 1.5), (1.75, 2), (3, 4))
    ]

    def rates(**changed: Any) -> Any:
        other = survey.with_detections({**columns, **changed})
        asked = [*questions, EARTHS | {"form": "power-law"}]
        return np.array([syssim.occurrence(other, **question).planets_per_star for question in asked])

    def scattered() -> Any:
        return rates(depth=columns["depth"] * generator.lognormal(0, 0.2, len(survey.observed)))

    changes = {
        "5% larger": rates(depth=columns["depth"] * 1.05**2),
        "a further scatter of 10%": np.mean([scattered() for _ in range(30)], axis=0),
        "no impact parameters": rates(impact=np.full(len(survey.observed), np.nan)),
    }
    header = ["radii", *(str(question["radius"]) for question in questions), "η⊕"]
    print_rows(header, ([name, *(f"{x:+.0%}" for x in changed / rates() - 1)] for name, changed in changes.items()))


def coverage() -> None:
    """Print how often the 68.3% intervals of mock surveys hold their model's true rates."""
    grid = {"period": [3, 10, 30, 100, 300], "radius": [1, 1.5, 2.5, 4, 10]}
    counts = [(grid, {}), ({"period": (4, 128), "radius": (1, 4)}, {})]
    beyond = {"period": (200, 500), "radius": (0.75, 1.5)}
    cases = {
        "clustered": ("clustered", counts),
        "max-amd": ("max-amd", counts),
        "power law": (checks.power_law_model(), [(beyond, checks.TUTORIAL_LAW)]),
    }

    def rows() -> Any:
        for name, (model, questions) in cases.items():
            mocks = [checks.mock(model, checks.dr25(), seed) for seed in range(1, MOCKS + 1)]
            for box, form in questions:
                cells = checks.against_truth(mocks, checks.true_rates(model, checks.dr25(), 20, **box), **box, **form)
                yield name, box | form, cells.covered.mean(), cells.ratio.median(), cells.ratio.mean()

    print_rows(["model", "question", "covered", "median ratio", "mean ratio"], rows())


if __name__ == "__main__":
    {"published": published, "eta": eta, "radii": radii, "coverage": coverage}[sys.argv[1]](*sys.argv[2:])
