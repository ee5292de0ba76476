"""What `score` returns, and its folder."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from syssim.display import Display
from syssim.errors import InputError
from syssim.storage import open_run
from syssim.tables import read_table, write_table
from syssim_imputation.planets import Planets
from syssim_imputation.properties import SMALL_RADIUS

KIND = "imputation-scores"


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Scores(Display):
    """The result of `score`.

    Attributes
    ----------
    predictions
        A row per method, repeat, planet and property, and inclination if any: `true`, `estimate`, the
        quantiles, `log_density` at the truth, and the planet's `radius`.
    description
        The protocol, the table and the seed.
    """

    predictions: pd.DataFrame
    description: str

    @property
    def table(self) -> pd.DataFrame:
        """ε, the coverage of the central intervals (%) and the negative log density, by method and group of planets.

        `epsilon` is the mean over repeats. `epsilon_averaged` is the paper's radial-velocity score: it
        averages a planet's estimates over inclinations first, which gives away the answer.
        """
        rows = {}
        for (method, name), found in self.predictions.groupby(["method", "property"], sort=False):
            groups = {
                "all": found["true"].notna(),
                "with radius": found["radius"].notna(),
                "without radius": found["radius"].isna(),
                f"under {SMALL_RADIUS} Earth radii": found["radius"] < SMALL_RADIUS,
                "test planets": found["listed"],
            }
            for group, members in groups.items():
                chosen = found[members & found["estimate"].notna()]
                if len(chosen) and (group == "all" or not members.all()):
                    rows[method, name, group] = _summarise(chosen)
        if not rows:
            raise InputError("No planet could be imputed, so there is nothing to score.")
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["method", "property", "group"])
        return table.dropna(axis="columns", how="all")

    def plot(self) -> Any:
        """Return a figure of imputed against true values, with a panel per method and property."""
        from syssim_imputation.plots import plot_scores

        return plot_scores(self.predictions, self.table)

    def describe(self) -> str:
        """Give the protocol, the training table and the seed."""
        return self.description

    def shown_tables(self) -> list[pd.DataFrame]:
        """Return the `table`, for a notebook."""
        return [self.table]


def _summarise(found: pd.DataFrame) -> dict[str, float]:
    squares = np.log(found["true"] / found["estimate"]) ** 2
    averaged = found.groupby(["repeat", "row"])[["true", "estimate"]].mean()
    bounded = found[found["q16"].notna()]
    return {
        "planets": found["row"].nunique(),
        "epsilon": np.sqrt(squares.groupby(found["repeat"]).mean()).mean(),
        "epsilon_averaged": np.sqrt(np.mean(np.log(averaged["true"] / averaged["estimate"]) ** 2))
        if found["regime"].iloc[0] == "radial-velocity-paper"
        else np.nan,
        "cover_68": 100 * bounded["true"].between(bounded["q16"], bounded["q84"]).mean(),
        "cover_95": 100 * bounded["true"].between(bounded["q025"], bounded["q975"]).mean(),
        "nll": -bounded["log_density"].mean(),
    }


def write_scores(scores: Scores, training: Planets, folder: Path) -> None:
    """Write the tables and figures of a run."""
    from syssim.plots import save_figure
    from syssim_imputation.plots import correlations, plot_correlations, plot_pairs

    write_table(scores.table.reset_index(), folder / "scores.csv")
    write_table(scores.predictions, folder / "predictions.parquet")
    write_table(correlations(training).reset_index(names="property"), folder / "correlations.csv")
    save_figure(scores.plot(), folder / "true_against_imputed.png")
    save_figure(plot_pairs(training), folder / "pairs.png")
    save_figure(plot_correlations(training), folder / "correlations.png")


def load_scores(folder: str | os.PathLike[str]) -> Scores:
    """Return the `Scores` in the `folder` of a finished `score`."""
    with open_run(folder, KIND) as run:
        predictions = read_table(run.path / "predictions.parquet", what="The predictions").frame
        return Scores(predictions, run.results["description"])
