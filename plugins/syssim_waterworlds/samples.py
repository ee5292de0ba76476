"""Detected planets, with the completeness and the number of the stars that were searched for them."""

import dataclasses
import functools
import hashlib
import html
import re
import warnings
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from syssim.errors import InputError, SyssimWarning, check_integer, describe_range
from syssim.survey import Survey
from syssim.survey.planets import flagged_rows
from syssim.tables import Column, Table, TableSource, read_table, write_table
from syssim_waterworlds.completeness import Completeness
from syssim_waterworlds.kernels.relations import MASS_RANGE, PERIOD_RANGE, RADIUS_RANGE
from syssim_waterworlds.published import MAX_IMPACT

MAX_PLANETS = 20_000
LEAST_ERROR = 1e-6

_PERIOD = Column(("period", "pl_orbper", "koi_period"), *PERIOD_RANGE, "days")
_RADIUS = Column(("radius", "radius_earth", "pl_rade", "koi_prad"), *RADIUS_RANGE, "Earth radii")
_RADIUS_ERROR = Column(("radius_err", "radius_error", "radius_earth_err"))
_MASS = Column(("mass", "mass_earth", "pl_masse", "pl_bmasse"), unit="in Earth masses")
_MASS_ERROR = Column(("mass_err", "mass_error", "mass_earth_err"))
_INSOLATION = Column(("insolation", "pl_insol", "koi_insol"), 1e-6, 1e9, "Earth fluxes")
_COLUMNS = (_PERIOD, _RADIUS, _RADIUS_ERROR, _MASS, _MASS_ERROR, _INSOLATION)


def _errors(table: Table, column: Column, measured: np.ndarray, unit: str) -> np.ndarray:
    """Return one error per planet, from one column or as the mean size of an archive's upper and lower ones."""
    value = {_RADIUS_ERROR: _RADIUS, _MASS_ERROR: _MASS}[column]
    label = table.require(*value.names)
    sides = [Column(tuple(f"{label}{gap}err{side}" for gap in ("_", ""))) for side in (1, 2)]
    accepted = f"an error of at least {LEAST_ERROR:g} {unit} for each {value.names[0]}"
    two_sided = not table.find(*column.names) and all(table.find(*side.names) for side in sides)
    sizes = []
    for side in sides if two_sided else [column]:
        own = table.conversion(table.require(*side.names), unit)
        error = table.numbers(side, missing_ok=True) * (own or table.conversion(label, unit) or 1.0)
        sizes.append(np.abs(error) if two_sided else error)
        table.refuse(table.require(*side.names), ~np.isnan(measured) & ~(sizes[-1] >= LEAST_ERROR), accepted)
    return np.mean(sizes, axis=0)


def _refuse_non_planets(table: Table) -> None:
    """Refuse an archive's false positives, planets that do not transit, and several solutions for one planet."""
    if label := table.find("pl_name", "kepoi_name"):
        names = table.frame[label]
        table.refuse(label, (names.duplicated() & names.notna()).to_numpy(), "each planet once, as with default_flag 1")
    for label, rows, _ in flagged_rows(table):
        table.refuse(label, rows, "planets that transit, and no false positives")


def _doubtful_masses(table: Table, label: str) -> np.ndarray:
    """Say which of an archive's masses are minimum masses, calculated values or limits, and warn of them."""
    doubtful = np.zeros(len(table.frame), bool)
    if label.lower() == "pl_bmasse" and (provenance := table.find("pl_bmassprov")):
        doubtful |= table.frame[provenance].astype(str).str.lower().isin(["msini", "m-r relationship"]).to_numpy()
    if table.find(f"{label}lim"):
        doubtful |= np.abs(table.numbers(Column((f"{label}lim",)), missing_ok=True)) > 0
    if doubtful.any():
        message = (
            f"{table.source}: {doubtful.sum():,} masses are minimum masses, calculated or limits, and are left out."
        )
        warnings.warn(message, SyssimWarning, stacklevel=4)
    return doubtful


def _read_planets(source: TableSource, completeness: Completeness) -> pd.DataFrame:
    table = read_table(source, expect=[name for column in _COLUMNS for name in column.names], what="The planet table")
    if not 1 <= len(table.frame) <= MAX_PLANETS:
        raise InputError(f"{table.source} has {len(table.frame):,} planets; give from 1 to {MAX_PLANETS:,}.")
    _refuse_non_planets(table)
    columns = {"period": table.numbers(_PERIOD), "radius": table.numbers(_RADIUS)}
    columns["radius_err"] = _errors(table, _RADIUS_ERROR, columns["radius"], "Earth radii")
    for column, axis in ((_PERIOD, completeness.period), (_RADIUS, completeness.radius)):
        values, extent = columns[column.names[0]], describe_range(axis[0], axis[-1], column.unit)
        outside = (values < axis[0] * (1 - 1e-9)) | (values > axis[-1] * (1 + 1e-9))
        table.refuse(table.require(*column.names), outside, f"planets that the completeness grid covers, {extent}")
    largest = np.minimum(columns["radius"] + 3 * columns["radius_err"], completeness.radius[-1])
    rows = np.minimum(np.searchsorted(completeness.radius, largest), len(completeness.radius) - 1)
    shorter = np.maximum(np.searchsorted(completeness.period, columns["period"]) - 1, 0)
    blind = np.maximum.accumulate(completeness.eta)[rows, shorter] == 0
    table.refuse(table.require(*_RADIUS.names), blind, "planets at whose radius and period the completeness is above 0")
    columns["mass"] = columns["mass_err"] = np.full(len(table.frame), np.nan)
    if label := table.find(*_MASS.names):
        mass = table.numbers(_MASS, missing_ok=True)
        mass[_doubtful_masses(table, label)] = np.nan
        if not np.isnan(mass).all():
            error = _errors(table, _MASS_ERROR, mass, "Earth masses")
            outside = np.abs(mass - mass.clip(*MASS_RANGE)) > 5 * error
            table.refuse(
                label, outside, f"masses within 5 errors of the range {describe_range(*MASS_RANGE)} Earth masses"
            )
            columns |= {"mass": mass, "mass_err": np.where(np.isnan(mass), np.nan, error)}
    elif unread := [label for label in table.frame if re.match(r"(pl_b?|planet_)?mass", str(label).lower())]:
        message = f"{table.source}: {unread[0]!r} is not read. Give masses as 'mass' and 'mass_err', in Earth masses."
        warnings.warn(message, SyssimWarning, stacklevel=3)
    if table.find(*_INSOLATION.names):
        columns["insolation"] = table.numbers(_INSOLATION, missing_ok=True)
    used = {table.find(*column.names) for column in _COLUMNS}
    others = table.frame[[label for label in table.frame if label not in used]].rename(columns=str)
    texts = others.columns[others.dtypes == np.dtype(object)]
    return others.astype(dict.fromkeys(texts, "string")).assign(**columns)


class Sample:
    """Planets to fit, with either a completeness grid and `n_stars`, or `stars`.

    Parameters
    ----------
    planets
        A path or a DataFrame with ``period`` (days), and ``radius`` and ``radius_err`` (Earth radii).
        ``mass`` and ``mass_err`` (Earth masses) may be absent or empty; a mass may be zero or negative.
        Other columns are kept.
    completeness
        A `Completeness`, or what its `read` takes.
    n_stars
        The number of stars searched.
    stars
        A `syssim.Survey` or a star table. Completeness then comes from the core's detection model,
        for impact parameters up to `max_impact`, and `n_stars` is by default its length.
    """

    def __init__(
        self,
        planets: TableSource,
        completeness: Completeness | TableSource | None = None,
        n_stars: int | None = None,
        *,
        stars: Survey | TableSource | None = None,
        max_impact: float = MAX_IMPACT,
        name: str = "own",
    ) -> None:
        if (completeness is None) == (stars is None) or (stars is None and n_stars is None):
            raise InputError("Planets need either a completeness grid with the number of stars, or a star table.")
        if stars is None and max_impact != MAX_IMPACT:
            raise InputError("max_impact goes with a star table; a completeness grid holds its own cut.")
        if stars is not None:
            survey = stars if isinstance(stars, Survey) else Survey(stars)
            completeness = Completeness.of_survey(survey, max_impact=max_impact)
            n_stars = len(survey) if n_stars is None else n_stars
        self.name = str(name)
        self.n_stars = check_integer("n_stars", n_stars, 1, 10**12)
        self.completeness = Completeness.read(completeness)
        self._planets = _read_planets(planets, self.completeness)
        radius, period = self.completeness.radius, self.completeness.period
        extents = ((radius, RADIUS_RANGE), (period, PERIOD_RANGE))
        if any(axis[0] > low * 1.001 or axis[-1] < high / 1.001 for axis, (low, high) in extents):
            warnings.warn(
                f"The completeness grid spans only {radius[0]:g} to {radius[-1]:g} Earth radii and {period[0]:g} to "
                f"{period[-1]:g} days. The survey is taken to detect nothing outside it.",
                SyssimWarning,
                stacklevel=2,
            )

    @property
    def planets(self) -> pd.DataFrame:
        """A copy of the checked table."""
        return self._planets.copy(deep=False)

    def __len__(self) -> int:
        return len(self._planets)

    @functools.cached_property
    def fingerprint(self) -> str:
        """A hash of the numbers that a fit uses."""
        used = self._planets.filter([column.names[0] for column in _COLUMNS]).fillna(-1.0).to_numpy()
        arrays = used, *dataclasses.astuple(self.completeness)
        return hashlib.sha256(b"".join(np.ascontiguousarray(array).tobytes() for array in arrays)).hexdigest()

    def to_record(self) -> dict[str, str | int]:
        """Return what tells this sample from others, as JSON data."""
        return {"name": self.name, "planets": len(self), "n_stars": self.n_stars, "fingerprint": self.fingerprint}

    def store(self, folder: Path) -> None:
        """Write the tables that `restore` reads."""
        write_table(self._planets, folder / "sample_planets.parquet")
        write_table(self.completeness.to_frame(), folder / "sample_completeness.parquet")

    @classmethod
    def restore(cls, folder: Path, record: dict) -> Self:
        """Read a sample that `store` wrote, given its record."""
        paths = folder / "sample_planets.parquet", folder / "sample_completeness.parquet"
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", SyssimWarning)  # The user saw these when the sample was made.
            return cls(*paths, record["n_stars"], name=record["name"])

    def __repr__(self) -> str:
        masses = self._planets["mass"].count()
        return f"<Sample {self.name!r}: {len(self):,} planets, {masses:,} with masses, {self.n_stars:,} stars>"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(repr(self)[1:-1])}</p>{self._planets.to_html(max_rows=10)}"
