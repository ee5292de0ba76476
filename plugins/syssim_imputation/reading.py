"""Turn a table into `Planets`, leaving out all that is not a measurement."""

import dataclasses
import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from syssim.errors import InputError, SyssimWarning, describe_range
from syssim.kernels.constants import SOLAR_RADIUS
from syssim.tables import NO_VALUE, Table, read_table
from syssim_imputation.columns import EXPECTED, HOST_COLUMNS, NAME_COLUMNS, find_columns, unread_lookalikes
from syssim_imputation.planets import Planets, host_of
from syssim_imputation.properties import MASS, MINIMUM_MASS, NAMES, PROPERTIES, TEMPERATURE, Property

MAX_PLANETS = 500_000
_NEED_ERROR_BARS = ("radius", "mass", "temperature", "eccentricity", "metallicity")
_DISPENSABLE = ("eccentricity", "metallicity")
"""A bad value of these is set aside. A bad value of any other stops its row."""
_TRUE_MASSES = ("mass", "msin(i)/sin(i)", "")
_CALCULATED = "m-r relationship"
_SUMMARY = r"(?:grand |sub-?)?totals?:?|(?:sum|average|mean|median):?"


def open_table(source: Any, what: str) -> Table:
    """Read a path, or wrap `Planets`, a DataFrame, a mapping or an array of the eight properties."""
    if isinstance(source, Planets):
        source = source.to_frame()
    elif isinstance(source, dict):
        try:
            source = pd.DataFrame([source] if all(np.ndim(value) == 0 for value in source.values()) else source)
        except ValueError as error:
            raise InputError(f"{what} needs columns of one length: {error}.") from error
    elif isinstance(source, np.ndarray):
        if source.ndim != 2 or source.shape[1] != len(NAMES):
            raise InputError(f"{what} has the shape {source.shape}; an array needs the columns {', '.join(NAMES)}.")
        source = pd.DataFrame(source, columns=["radius_earth", "mass_earth", *NAMES[2:]])
    if isinstance(source, pd.DataFrame):  # Its empty rows are kept, so that results line up with it.
        table = Table(source.reset_index(drop=True), what, source.index)
    else:
        table = read_table(source, expect=EXPECTED, what=what)
    if not 0 < len(table.frame) <= MAX_PLANETS:
        raise InputError(f"{table.source} has {len(table.frame):,} rows; from 1 to {MAX_PLANETS:,} are accepted.")
    return table


def text_column(table: Table, *names: str) -> NDArray:
    """Return the first of these columns as stripped text, which is empty where there is none."""
    label = table.find(*names)
    if label is None:
        return np.full(len(table.frame), "", object)
    return table.frame[label].astype("string").str.strip().replace(list(NO_VALUE), "").fillna("").to_numpy(object)


def number_column(table: Table, *names: str) -> NDArray:
    """Return the first of these columns as floats, which are NaN where there is no number."""
    label = table.find(*names)
    if label is None:
        return np.full(len(table.frame), np.nan)
    return pd.to_numeric(table.frame[label], errors="coerce").to_numpy(float, copy=True, na_value=np.nan)


@dataclasses.dataclass
class Reading:
    """A table's planets, row for row, and what was set aside.

    Attributes
    ----------
    training
        Whether the rows are to be trained on, which asks more of them.
    notes
        For each row, what was not used and why.
    faults
        The rows with an impossible value, and the first such value of each.
    stopped
        The rows that cannot be imputed, because of one or because they are no planets.
    """

    table: Table
    units: str | None = None
    training: bool = False

    def __post_init__(self) -> None:
        size = len(self.table.frame)
        self.notes: NDArray = np.full(size, "", object)
        self.stopped = np.zeros(size, bool)
        self.faults: dict[int, str] = {}
        self._summaries = _summary_rows(self.table)
        self.note(np.flatnonzero(self._summaries), "a summary of other rows, not a planet")
        self.stopped |= self._summaries
        self._columns = {name: find_columns(self.table, name, self.units) for name in (*NAMES, MINIMUM_MASS.name)}
        self._provenance = np.array([text.lower() for text in text_column(self.table, "pl_bmassprov")], object)
        self._check_columns()
        self._listed_minimum = np.full(size, np.nan)
        values = np.column_stack([self._read(entry) for entry in PROPERTIES])
        minimum_mass = self._read(MINIMUM_MASS)
        self._sort_masses(values, minimum_mass)
        self._fill_temperature(values)
        names, hosts = text_column(self.table, *NAME_COLUMNS), text_column(self.table, *HOST_COLUMNS)
        hosts = np.array([host or host_of(name) for name, host in zip(names, hosts, strict=True)], object)
        self.planets = Planets(values, minimum_mass, names, hosts)

    def note(self, rows: NDArray | int, text: str) -> None:
        """Add a remark to some rows."""
        rows = np.atleast_1d(rows)
        self.notes[rows] = [f"{earlier}; {text}" if earlier else text for earlier in self.notes[rows]]

    def warn_of_faults(self, outcome: str) -> None:
        """Name the first few impossible values, with their places."""
        if self.faults:
            shown = "; ".join(f"{self.table.place(row)}: {self.faults[row]}" for row in sorted(self.faults)[:3])
            message = f"{self.table.source} has impossible values in {len(self.faults):,} rows. {outcome} {shown}."
            warnings.warn(message, SyssimWarning, stacklevel=3)

    def _check_columns(self) -> None:
        table = self.table
        for name in ("radius", "mass", "period"):
            if not self._columns[name] and (labels := unread_lookalikes(table, name)):
                accepted = "period_days" if name == "period" else f"{name}_earth or {name}_jupiter"
                message = f"{table.source}, column {labels[0]!r}, is not read: its unit is not known. Use {accepted}."
                warnings.warn(message, SyssimWarning, stacklevel=2)
        if not any(self._columns.values()):
            table.require("radius_earth", "radius_jupiter", "pl_rade", "pl_radj", "minimum_mass_earth", "period")
        if not any(self._columns[name] for name in ("radius", "mass", "minimum_mass")):
            used = [str(label) for labels in self._columns.values() for label in labels]
            if unread := [str(label) for label in table.frame.select_dtypes("number") if label not in used]:
                message = (
                    f"{table.source} has no column such as radius_earth, mass_earth or minimum_mass_earth, so only "
                    f"{', '.join(used)} is used, and not {', '.join(unread[:10])}."
                )
                warnings.warn(message, SyssimWarning, stacklevel=2)
        doubts = []
        archive = table.find("hostname", "pl_hostname", "pl_bmasseerr1", "pl_bmassjerr1")
        if archive and table.find("pl_bmasse", "pl_bmassj") and not table.find("pl_bmassprov"):
            doubts.append("pl_bmassprov, which tells true masses from minimum and calculated ones")
        proofs = [f"{label}{suffix}" for label in self._columns["radius"] for suffix in ("err1", "_reflink")]
        self._blind_radii = bool(proofs and (self._provenance == _CALCULATED).any() and not table.find(*proofs))
        if self._blind_radii:
            doubts.append("pl_radeerr1, which tells measured radii from calculated ones")
        for doubt in doubts:
            message = f"{table.source} lacks the column {doubt}. Download the table with it."
            if self.training:
                raise InputError(message)
            warnings.warn(message, SyssimWarning, stacklevel=2)

    def _fault(self, row: Any, entry: Property, text: str) -> None:
        self.note(row, text)
        self.faults.setdefault(row, text)
        self.stopped[row] |= entry.name not in _DISPENSABLE

    def _read(self, entry: Property) -> NDArray:
        """Merge a property's columns, such as those in Earth and in Jupiter units."""
        merged = np.full(len(self.notes), np.nan)
        origins = np.full(len(merged), "", object)
        set_aside = np.full(len(merged), "", object)
        for label, factor in self._columns[entry.name].items():
            cells, values = self.table.frame[label], number_column(self.table, label) * factor
            values[self._summaries] = np.nan
            reasons = self._not_measured(entry, label)
            unused = (reasons != "") & ~np.isnan(values)
            if cells.dtype.kind not in "iuf":
                typed_limit = np.array([text.startswith(tuple("<>≤≥")) for text in text_column(self.table, label)])
                reasons[typed_limit], unused[typed_limit] = "is a limit", True
            set_aside[unused] = reasons[unused]
            possible = (values >= entry.low) & (values <= entry.high)
            if entry.name == "planet_count":
                possible &= values == np.round(values)
            filled = cells.notna() if cells.dtype.kind in "iuf" else text_column(self.table, label) != ""
            for row in np.flatnonzero(~possible & ~unused & ~self._summaries & filled):
                extent = describe_range(entry.low, entry.high, entry.unit)
                kind = "a whole number" if entry.name == "planet_count" else "a number"
                self._fault(row, entry, f"{label} is {str(cells[row])[:40]!r} but must be {kind} {extent}")
            values[unused | ~possible] = np.nan
            if entry.name == "mass" and _is_archives(label):
                projected = self._provenance == "msini"
                np.copyto(self._listed_minimum, values, where=projected & np.isnan(self._listed_minimum))
                values[projected] = np.nan
            if entry.logarithmic:
                # Rounding in Jupiter units moves small values a little; a wrong unit moves them tenfold.
                for row in np.flatnonzero(np.abs(np.log(values / merged)) > np.log(2)):
                    self._fault(row, entry, f"{origins[row]} and {label} disagree; check their units")
                    values[row] = merged[row] = np.nan
            fresh = np.isnan(merged) & ~np.isnan(values)
            merged[fresh], origins[fresh] = values[fresh], label
        set_aside[~np.isnan(merged)] = ""
        for reason in sorted(set(set_aside) - {""}):
            self.note(np.flatnonzero(set_aside == reason), f"the listed {entry.name.replace('_', ' ')} {reason}")
        return merged

    def _not_measured(self, entry: Property, label: str) -> NDArray:
        """Return why each cell of a column is no measurement, or nothing."""
        table, reasons = self.table, np.full(len(self.notes), "", object)
        calculated_mass, best_mass = self._provenance == _CALCULATED, label.lower().startswith("pl_bmass")
        if entry.name in _NEED_ERROR_BARS and table.find(f"{label}err1"):
            bare = np.isnan(number_column(table, f"{label}err1")) & np.isnan(number_column(table, f"{label}err2"))
            if entry.name == "radius" and not self.training:
                bare &= ~calculated_mass  # The archive calculated the mass from it, so it was measured.
            if best_mass:
                bare &= self._provenance != "msini"
            reasons[bare] = "has no error bars"
        if entry.name == "radius" and self._blind_radii and _is_archives(label):
            method = text_column(table, "discoverymethod")
            unseen = ~np.isin(method, ["", "Transit"]) | (self._provenance == "msini")
            reasons[unseen & ~calculated_mass] = "may be calculated"
        # The flag or link of a column in Earth units also speaks for its twin in Jupiter units.
        twins = [label, *(other for other in self._columns[entry.name] if other[:-1] == label[:-1])]
        reasons[np.abs(number_column(table, *(f"{twin}lim" for twin in twins))) > 0] = "is a limit"
        if table.find(*(links := [f"{twin}_reflink" for twin in twins])):
            reasons[["CALCULATED_VALUE" in link.upper() for link in text_column(table, *links)]] = "is calculated"
        if entry.name == "mass" and _is_archives(label):
            reasons[~np.isin(self._provenance, [*_TRUE_MASSES, "msini"])] = "has an unknown provenance"
            reasons[calculated_mass] = "is calculated"
        return reasons

    def _sort_masses(self, values: NDArray, minimum_mass: NDArray) -> None:
        np.copyto(minimum_mass, self._listed_minimum, where=~np.isnan(self._listed_minimum))
        minimum_mass[~np.isnan(values[:, MASS])] = np.nan

    def _fill_temperature(self, values: NDArray) -> None:
        """Work out the temperatures that are missing. Training does so after merging a planet's solutions."""
        self.orbit = np.column_stack([number_column(self.table, name) for name in ("st_teff", "st_rad", "pl_orbsmax")])
        for column, name in enumerate(("st_teff", "st_rad", "pl_orbsmax")):
            self.orbit[np.abs(number_column(self.table, f"{name}lim")) > 0, column] = np.nan
        if not self.training:
            fill_temperature(values, self.orbit)


def _summary_rows(table: Table) -> NDArray:
    """Return the rows that a spreadsheet's user calls a total or an average, by name or in the first column."""
    name, found = table.find(*NAME_COLUMNS), np.zeros(len(table.frame), bool)
    for position, (label, cells) in enumerate(table.frame.items()):
        if (position == 0 or label == name) and cells.dtype.kind not in "iuf":
            found |= cells.astype("string").str.strip().str.lower().str.fullmatch(_SUMMARY).fillna(False).to_numpy(bool)
    return found


def _is_archives(label: str) -> bool:
    """Say whether the archive's provenance speaks for a column; it does not for one that a user added."""
    return label.lower().startswith("pl_")


def fill_temperature(values: NDArray, orbit: NDArray) -> None:
    """Fill gaps with T_eff √(R★ / 2a). The columns of `orbit` are T_eff (K), R★ (solar radii) and a (au)."""
    star_temperature, star_radius, axis = np.where((orbit > 0) & np.isfinite(orbit), orbit, np.nan).T
    computed = star_temperature * np.sqrt(star_radius * SOLAR_RADIUS / (2 * axis))
    entry = PROPERTIES[TEMPERATURE]
    gaps = np.isnan(values[:, TEMPERATURE]) & (computed >= entry.low) & (computed <= entry.high)
    values[gaps, TEMPERATURE] = computed[gaps]


def read_planets(source: Any, *, units: str | None = None) -> Planets:
    """Return a table's planets, row for row. Limits, calculated and impossible values become gaps."""
    if isinstance(source, Planets):
        return source
    reading = Reading(open_table(source, "The table"), units)
    reading.warn_of_faults("They count as missing.")
    return reading.planets
