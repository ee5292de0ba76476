"""What a fit returns, and its files."""

from __future__ import annotations

import dataclasses
import html
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from syssim.api import files, lookup
from syssim.api.objective import Objective, Space
from syssim.errors import SyssimError, check_integer
from syssim.population import Model
from syssim.storage import read_manifest
from syssim.storage.records import store_survey
from syssim.survey import Catalog, Observed, Survey, count_threads, map_threads, run
from syssim.tables import read_table, write_table

if TYPE_CHECKING:
    from syssim.inference.ledger import Ledger
    from syssim.inference.problem import Posterior

Drawn = TypeVar("Drawn")

_ONE_SIGMA = (0.158655, 0.5, 0.841345)


class LazyDraws(Sequence[Drawn]):
    """A sequence whose items are drawn when asked for, and not kept. Iterating draws a few at a time on threads."""

    def __init__(self, draw: Callable[[int, int | None], Drawn], numbers: range, threads: int | None) -> None:
        self._draw, self._numbers, self._threads = draw, numbers, count_threads(threads)

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return LazyDraws(self._draw, self._numbers[index], self._threads)
        return self._draw(self._numbers[index], self._threads)

    def __iter__(self) -> Iterator[Drawn]:
        together = min(self._threads, 4)
        for start in range(0, len(self), together):
            numbers = self._numbers[start : start + together]
            yield from map_threads(lambda number: self._draw(number, self._threads // together), numbers, together)

    def __repr__(self) -> str:
        return f"<{len(self)} posterior catalogues, each drawn when used>"


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class FitResult:
    """An ABC posterior.

    Attributes
    ----------
    model
        The model that was fitted. None after `syssim.load` if it is not a registered one; calling
        `syssim.fit` again with it on the same folder restores it at once.
    observed
        The detections that it was fitted to.
    samples
        A column per free parameter.
    evaluations
        Every simulation: its ``stage``, parameters, ``seed``, ``distance`` and any ``error``.
    passing
        The parameters and ``seed`` of the posterior draws that passed the threshold when simulated.
    report
        The ``seed``, ``threshold``, ``best`` point and ``best_distance``, ``real_pass_rate`` and
        ``predicted_pass_rate``, the ``weights``, counts of ``simulations``, ``failures`` and
        ``planets_outside_window``, ``diagnostics`` and ``warnings``.
    """

    model: Model | None
    survey: Survey
    observed: Observed
    statistics: Sequence[lookup.StatisticLike]
    samples: pd.DataFrame
    evaluations: pd.DataFrame
    passing: pd.DataFrame
    report: dict[str, Any]

    @property
    def best(self) -> dict[str, float]:
        """The parameters of lowest expected distance."""
        return dict(self.report["best"])

    @property
    def warnings(self) -> list[str]:
        """What went wrong, in plain words; empty for a sound fit."""
        return list(self.report["warnings"])

    def summary(self, *, diagnostics: bool = False) -> pd.DataFrame:
        """Return each parameter's ``median`` and the ``plus`` and ``minus`` of its central 68.3%.

        `diagnostics` adds ``best``, ``ess``, ``r_hat`` and the ``edge`` of the prior that it presses on.
        """
        table = summarise_draws(self.samples).rename_axis("parameter")
        if diagnostics:
            table = table.assign(best=self.best).join(
                pd.DataFrame.from_dict(self.report["diagnostics"], orient="index")
            )
        return table

    def models(self, n: int) -> list[Model]:
        """Return the model at n posterior points: those that passed for real, repeated if they are too few."""
        return [self._point(number)[0] for number in self._numbers(n)]

    def catalogs(self, n: int, *, threads: int | None = None) -> Sequence[Catalog]:
        """Return n posterior catalogues with every planet. Each is drawn when used, so a loop streams.

        The first are the very catalogues that passed the check; any more reuse their parameters.
        """
        return self._draws(n, threads, everything=True)

    def observed_catalogs(self, n: int, *, threads: int | None = None) -> Sequence[Observed]:
        """Return the detections alone of `catalogs`, sooner."""
        return self._draws(n, threads, everything=False)

    def _numbers(self, n: int) -> range:
        if self.model is None:
            raise SyssimError("This fit's model is not a registered one. Call syssim.fit with it on the same folder.")
        return range(check_integer("n", n, 1, 1_000_000))

    def _point(self, number: int) -> tuple[Model, int]:
        assert self.model is not None
        source = self.passing if len(self.passing) else self.samples
        values = {name: float(source[name].iloc[number % len(source)]) for name in self.samples}
        fresh = int(self.evaluations["seed"].iloc[-1]) + 1 + number
        return self.model.with_values(**values), int(source["seed"].iloc[number]) if number < len(
            self.passing
        ) else fresh

    def _draws(self, n: int, threads: int | None, *, everything: bool) -> LazyDraws[Any]:
        def draw(number: int, threads: int | None) -> Any:
            model, seed = self._point(number)
            return run(model, self.survey, seed, threads, everything=everything)

        return LazyDraws(draw, self._numbers(n), threads)

    def describe(self) -> list[str]:
        """Return a few sentences on how the fit went."""
        report = self.report
        lines = [
            f"{report['model']}, seed {report['seed']}: {report['simulations']:,} simulations against "
            f"{len(self.observed):,} planets.",
            f"Best {report['metric'].upper()} distance {report['best_distance']:.1f}; "
            f"threshold {report['threshold']:.1f}.",
            f"{report['real_pass_rate']:.1%} of posterior draws passed when simulated; the emulator predicted "
            f"{report['predicted_pass_rate']:.1%}.",
        ]
        if report["planets_outside_window"]:
            lines.append(f"{report['planets_outside_window']:,} observed planets lay outside the model's window.")
        if report["terms_left_out"]:
            lines.append(f"Left out, with nothing to compare: {', '.join(report['terms_left_out'])}.")
        return lines

    def __repr__(self) -> str:
        return "\n".join([*self.describe(), *self.warnings, self.summary().to_string(float_format="{:.3g}".format)])

    def _repr_html_(self) -> str:
        text = "<br>".join(map(html.escape, [*self.describe(), *self.warnings]))
        return f"<p>{text}</p>{self.summary().to_html(float_format='{:.3g}'.format)}"


def summarise_draws(draws: pd.DataFrame) -> pd.DataFrame:
    """Return each column's ``median``, and the ``plus`` and ``minus`` of its central 68.3%, as rows."""
    low, median, high = (draws.quantile(level) for level in _ONE_SIGMA)
    return pd.DataFrame({"median": median, "plus": high - median, "minus": median - low})


def summarise_fit(
    objective: Objective,
    posterior: Posterior,
    ledger: Ledger,
    explored: Space,
    statistics: Sequence[lookup.StatisticLike],
    notes: dict[str, Any],
) -> FitResult:
    """Turn points into parameters, and gather the report. `explored` is the optimiser's space."""
    space = objective.space
    names = [name for prior in space.priors for name in prior.names]
    samples, passing = (
        pd.DataFrame(map(space.values, points), columns=names) for points in (posterior.samples, posterior.passing)
    )
    stages = ledger.column("stage")
    points = zip(ledger.column("point"), stages == "checking", strict=True)
    evaluations = pd.DataFrame([(space if checked else explored).values(point) for point, checked in points])
    evaluations.insert(0, "stage", stages)
    evaluations = evaluations.assign(**{name: ledger.column(name) for name in ("seed", "distance", "error")})
    diagnostics, warnings = _diagnose(objective, posterior)
    failures = Counter(error for error in evaluations["error"] if error)
    if failures:
        warnings.append(
            f"{failures.total():,} of {ledger.count:,} simulations failed and count as not passing; most often: "
            f"{failures.most_common(1)[0][0]}"
        )
    report = {
        "model": objective.model.name,
        "seed": ledger.folder.seed,
        "metric": objective.metric,
        "threshold": posterior.threshold,
        "best": space.values(posterior.best),
        "best_distance": posterior.best_distance,
        "real_pass_rate": posterior.real_rate,
        "predicted_pass_rate": posterior.predicted_rate,
        "simulations": ledger.count,
        "failures": failures.total(),
        **notes,
        "linear": [axis.name for axis in space.axes if axis.name in names],
        "weights": dict(objective.weights),
        "diagnostics": diagnostics,
        "warnings": [*posterior.warnings, *warnings],
    }
    passing = passing.astype(float).assign(seed=posterior.passing_seeds)
    return FitResult(
        objective.model, objective.survey, objective.reference, statistics, samples, evaluations, passing, report
    )


def _diagnose(objective: Objective, posterior: Posterior) -> tuple[dict[str, Any], list[str]]:
    """Give each parameter the worst diagnostics of its prior's axes, and warn of pressed edges."""
    from syssim.inference.checking import pressed_edges

    edges = pressed_edges(objective.space.box.to_unit(posterior.samples))
    diagnostics: dict[str, Any] = {}
    warnings, first = [], 0
    for prior in objective.space.priors:
        own = slice(first, first := first + len(prior.axes))
        pressed = []
        for axis, edge in zip(prior.axes, edges[own], strict=True):
            limit = objective.model.parameters.get(axis.name)
            # An edge at the parameter's own limit cannot be moved, and cuts nothing off.
            if edge and not (limit and getattr(limit, edge) == getattr(axis, edge)):
                pressed.append(edge)
                warnings.append(
                    f"The posterior presses on the {edge} edge of the prior on {axis.name}, {getattr(axis, edge):g}."
                )
        row = {
            "ess": float(posterior.ess[own].min()),
            "r_hat": float(posterior.r_hat[own].max()),
            "edge": " ".join(pressed),
        }
        diagnostics |= dict.fromkeys(prior.names, row)
    return diagnostics, warnings


def write_fit(result: FitResult, folder: Path) -> None:
    """Write a result's tables into its run folder."""
    store_survey(result.survey, folder)
    write_table(pd.DataFrame(result.observed.columns), folder / "observed.parquet")
    for name in ("samples", "evaluations", "passing"):
        write_table(getattr(result, name), folder / f"{name}.parquet")
    write_table(result.summary(diagnostics=True).reset_index(), folder / "summary.csv")


def read_fit(
    folder: Path, model: Model | None = None, survey: Survey | None = None, statistics: Sequence[Any] | None = None
) -> FitResult:
    """Open a finished fit. What is not given is rebuilt from its settings."""
    manifest = read_manifest(folder)
    settings = manifest["settings"]
    survey = survey or files.stored_survey(folder, settings["survey"])
    planets, *tables = (
        read_table(folder / f"{name}.parquet", what="The fit's table").frame
        for name in ("observed", "samples", "evaluations", "passing")
    )
    observed = Observed({name: planets[name].to_numpy(copy=True) for name in planets}, survey)
    samples, evaluations, passing = tables
    if model is None and (model := files.stored_model(settings["model"])):
        model = model.derive(window=model.selection)
    return FitResult(
        model,
        survey,
        observed,
        statistics or settings["statistics"],
        samples,
        evaluations,
        passing,
        manifest["results"],
    )
