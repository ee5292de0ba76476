"""Turn a table into `Planets`, leaving out all that is not a measurement."""

import dataclasses
import re
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from syssim.errors import InputError, SyssimWarning, describe_range, unknown_name
from syssim.tables import MINIMUM, Field, Listing, Meaning, Table, check_columns
from syssim_imputation import formulas
from syssim_imputation.planets import WITH_ERRORS, Planets, host_name
from syssim_imputation.properties import CONTEXT, MASS, MINIMUM_MASS, NAMES, PROPERTIES, TEMPERATURE, Property

MAX_PLANETS = 500_000
_QUANTITIES = {name: name for name in (*NAMES, MINIMUM_MASS.name)} | {
    name: f"planet_{name}" for name in ("radius", "mass", "temperature")
}
"""What the table reader calls each property."""
_NEED_ERROR_BARS = ("mass", "temperature", "eccentricity", "metallicity")
_ESSENTIAL = ("radius", "minimum_mass")
"""A bad value of these stops its row, since an answer without it would mislead. Any other is only set aside."""
_SUMMARY = r"(?:grand |sub-?)?totals?:?|(?:sum|average|mean|median):?"


def open_table(source: Any, what: str, columns: Mapping[str, str] | None = None) -> Listing:
    """Open a table of planets.

    Parameters
    ----------
    source
        A path, a DataFrame, `Planets`, a mapping of columns, or an array of the eight properties.
    what
        What to call it in messages.
    columns
        For quantities under other names, their columns.
    """
    if isinstance(source, Planets):
        source = source.to_frame().rename(columns={"temperature": "teq"})
    elif isinstance(source, dict):
        try:
            source = pd.DataFrame([source] if all(np.ndim(value) == 0 for value in source.values()) else source)
        except ValueError as error:
            raise InputError(f"{what} needs columns of one length: {error}.") from error
    elif isinstance(source, np.ndarray):
        if source.ndim != 2 or source.shape[1] != len(NAMES):
            raise InputError(f"{what} has the shape {source.shape}; an array needs the columns {', '.join(NAMES)}.")
        source = pd.DataFrame(source, columns=["radius_earth", "mass_earth", "period", "teq", *NAMES[4:]])
    if isinstance(source, pd.DataFrame):  # Its empty rows are kept, so that results line up with it.
        listing = Listing(Table(source.reset_index(drop=True), what, source.index), "planets", columns)
    else:
        listing = Listing.read(source, "planets", ["name", *_QUANTITIES.values()], columns=columns, what=what)
    check_columns([listing])
    if not 0 < len(listing) <= MAX_PLANETS:
        raise InputError(f"{listing.table.source} has {len(listing):,} rows; from 1 to {MAX_PLANETS:,} are accepted.")
    return listing


@dataclasses.dataclass
class Reading:
    """A table's planets, row for row, and what was set aside.

    Attributes
    ----------
    listing
        The table.
    units
        ``earth`` or ``jupiter``, for columns called just ``radius`` or ``mass``.
    training
        Whether the rows are to be trained on, which asks more of them.
    notes
        For each row, what was not used and why.
    faults
        The rows with an impossible value, and the first such value of each.
    stopped
        The rows that cannot be imputed, because of one or because they are no planets.
    false_positives
        The rows that the table marks as such.
    context
        The star's temperature, radius and magnitudes, and the other values of `CONTEXT`, by name.
    from_catalogue
        Whether any listed temperatures are a catalogue's, and not the user's own.
    """

    listing: Listing
    units: str | None = None
    training: bool = False

    def __post_init__(self) -> None:
        if self.units not in (None, "earth", "jupiter"):
            raise unknown_name("units", self.units, ("earth", "jupiter"))
        listing, size = self.listing, len(self.listing)
        self.table = listing.table
        self.notes: NDArray = np.full(size, "", object)
        self.faults: dict[int, str] = {}
        self.false_positives = listing.provenance.marked(Meaning.FALSE_POSITIVE)
        self.note(np.flatnonzero(self.false_positives), "the table lists it as a false positive")
        self._summaries = _summary_rows(listing)
        self.note(np.flatnonzero(self._summaries), "a summary of other rows, not a planet")
        self.stopped = self._summaries.copy()
        self._fields = {name: list(map(self._with_unit, listing.fields(q))) for name, q in _QUANTITIES.items()}
        self._check_columns()
        self._fields |= {entry.name: listing.fields(entry.name) for entry in CONTEXT}
        self._listed_minimum = np.full(size, np.nan)
        self._errors = {name: np.full(size, np.nan) for name in (*WITH_ERRORS, "listed_minimum")}
        values = np.column_stack([self._read(entry) for entry in PROPERTIES])
        minimum_mass, listed = self._read(MINIMUM_MASS), ~np.isnan(self._listed_minimum)
        np.copyto(minimum_mass, self._listed_minimum, where=listed)
        np.copyto(self._errors["minimum_mass"], self._errors["listed_minimum"], where=listed)
        minimum_mass[~np.isnan(values[:, MASS])] = np.nan
        self.context = {entry.name: self._read(entry) for entry in CONTEXT}
        self.from_catalogue = all(field.layout for field in self._fields["temperature"])
        if not self.training:  # Training works out temperatures later, after merging a planet's solutions.
            known = dict(zip(NAMES, values.T, strict=True)) | self.context
            values[:, TEMPERATURE] = best_temperature(known, self.from_catalogue)
        names = listing.text("name")
        hosts = np.array([host or host_name(n) for n, host in zip(names, listing.text("host"), strict=True)], object)
        errors = np.column_stack([self._errors[name] for name in WITH_ERRORS])
        self.planets = Planets(values, minimum_mass, names, hosts, errors=errors, positions=_positions(listing))
        for note in listing.notes:
            warnings.warn(note, SyssimWarning, stacklevel=4)

    def has(self, name: str) -> bool:
        """Say whether the table has a column for a property, or for an entry of `context`, by its `name`."""
        return bool(self._fields[name])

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

    def _with_unit(self, field: Field) -> Field:
        """Give a bare ``radius`` or ``mass`` the unit that the user stated, or else Earth's, with a warning."""
        if field.unit is not None or not field.bare or field.quantity == "planet_temperature":
            return field
        if self.units is None and self.table.frame[field.label].notna().any():
            label = field.label
            self.listing.notes.append(
                f"{self.table.source}, column {label!r}, names no unit, so it is read in Earth units. "
                f"Call it {label}_earth or {label}_jupiter. For the planets to impute, `units` (--units) does too."
            )
        return field._replace(unit=self.units)

    def _check_columns(self) -> None:
        table, notes = self.table, self.listing.notes
        for name in ("radius", "mass", "period"):
            lookalike = re.compile(rf"{name}_(?!err|unc|sigma|source|ratio)[a-z]+")
            labels = [label for label in table.frame if lookalike.fullmatch(str(label).lower())]
            if labels and not self._fields[name]:
                accepted = "period_days" if name == "period" else f"{name}_earth or {name}_jupiter"
                notes.append(
                    f"{table.source}, column {labels[0]!r}, is not read: its unit is not known. Use {accepted}."
                )
        if not any(self._fields.values()):
            self.listing.require(("planet_radius", "planet_mass", "minimum_mass", "period"))
        if not any(self._fields[name] for name in ("radius", "mass", "minimum_mass")):
            used = [str(field.label) for fields in self._fields.values() for field in fields]
            if unread := [str(label) for label in table.frame.select_dtypes("number") if label not in used]:
                notes.append(
                    f"{table.source} has no column such as radius_earth, mass_earth or minimum_mass_earth, so only "
                    f"{', '.join(used)} is used, and not {', '.join(unread[:10])}. columns= (--column) names others."
                )
        for lacking in self.listing.provenance.lacking():
            message = f"{table.source} lacks the column {lacking}. Download the table with it."
            if self.training:
                raise InputError(message)
            notes.append(message)

    def _fault(self, row: Any, entry: Property, text: str) -> None:
        self.note(row, text)
        self.faults.setdefault(row, text)
        self.stopped[row] |= entry.name in _ESSENTIAL

    def _read(self, entry: Property) -> NDArray:
        """Merge a property's columns, such as those in Earth and in Jupiter units."""
        merged = np.full(len(self.notes), np.nan)
        origins, set_aside = np.full(len(merged), "", object), np.full(len(merged), "", object)
        for field in self._fields[entry.name]:
            self.listing.use(field)
            values, bad = field.read(self.table, entry.low, entry.high)
            if entry.name == "planet_count":
                bad |= values % 1 > 0
            values[bad | self._summaries] = np.nan
            errors = (
                self._read_errors(field, ~np.isnan(values) & np.isnan(merged)) if entry.name in WITH_ERRORS else None
            )
            for reason, rows in self._doubts(entry, field).items():
                if reason == MINIMUM:
                    first = rows & np.isnan(self._listed_minimum)
                    np.copyto(self._listed_minimum, values, where=first)
                    np.copyto(self._errors["listed_minimum"], np.nan if errors is None else errors, where=first)
                else:
                    set_aside[rows & (bad | ~np.isnan(values))] = reason
                values[rows], bad[rows] = np.nan, False
            for row in np.flatnonzero(bad & ~self._summaries):
                cell, extent = (
                    str(self.table.frame[field.label][row])[:40],
                    describe_range(entry.low, entry.high, entry.unit),
                )
                kind = "a whole number" if entry.name == "planet_count" else "a number"
                self._fault(row, entry, f"{field.label} is {cell!r} but must be {kind} {extent}")
            if entry.logarithmic:
                # Rounding in Jupiter units moves small values a little; a wrong unit moves them tenfold.
                for row in np.flatnonzero(np.abs(np.log(values / merged)) > np.log(2)):
                    self._fault(row, entry, f"{origins[row]} and {field.label} disagree; check their units")
                    values[row] = merged[row] = np.nan
            fresh = np.isnan(merged) & ~np.isnan(values)
            merged[fresh], origins[fresh] = values[fresh], field.label
            if errors is not None:
                gaps = ~np.isnan(values) & np.isnan(self._errors[entry.name])
                self._errors[entry.name][gaps] = errors[gaps]
        set_aside[~np.isnan(merged)] = ""
        for reason in sorted(set(set_aside) - {""}):
            self.note(np.flatnonzero(set_aside == reason), f"the listed {entry.name.replace('_', ' ')} {reason}")
        return merged

    def _read_errors(self, field: Field, needed: NDArray) -> NDArray | None:
        """Return a column's errors, if it has any. An impossible one is set aside, with a note if it is `needed`."""
        provenance = self.listing.provenance
        if (errors := provenance.errors(field)) is None:
            return None
        errors = errors.copy()
        for label, bad in provenance.bad_errors(field).items():
            errors[bad] = np.nan
            for row in np.flatnonzero(bad & needed).tolist():
                cell = str(self.table.text(label)[row])[:40]
                text = f"{label} is {cell!r} but must be a number, and not negative unless it is one of two error bars"
                self.note(row, text)
                self.faults.setdefault(row, text)
        return errors

    def _doubts(self, entry: Property, field: Field) -> dict[str, NDArray]:
        """Return the reasons why cells of a column are no measurements, with their rows."""
        provenance = self.listing.provenance
        doubts = provenance.doubts(field)
        # A radius without error bars is good enough to ask about, but not to learn from.
        needs_bars = entry.name in _NEED_ERROR_BARS or (entry.name == "radius" and self.training)
        if needs_bars and field.layout and field.layout.bars_on_measurements:
            errors = provenance.errors(field)
            if errors is not None:
                lacking = ~(errors > 0) if entry.name in WITH_ERRORS else np.isnan(errors)
                doubts["has no error bars"] = lacking & ~provenance.doubted(field)
        return doubts


def _summary_rows(listing: Listing) -> NDArray:
    """Return the rows that a spreadsheet's user calls a total or an average, by name or in the first column."""
    name, found = listing.label("name"), np.zeros(len(listing), bool)
    for position, (label, cells) in enumerate(listing.table.frame.items()):
        if (position == 0 or label == name) and cells.dtype.kind not in "iuf":
            found |= cells.astype("string").str.strip().str.lower().str.fullmatch(_SUMMARY).fillna(False).to_numpy(bool)
    return found


def _positions(listing: Listing) -> NDArray | None:
    """Return right ascension and declination in degrees, if the table has them. They only serve to recognise stars."""
    labels = [listing.table.find(name) or listing.label(name) for name in ("ra", "dec")]
    if None in labels:
        return None
    angles = []
    for label, degrees_per_unit in zip(labels, (15, 1), strict=True):
        angle = pd.to_numeric(listing.table.frame[label], errors="coerce").astype(float)
        if angle.isna().all():  # ExoFOP writes 21:14:56.88 and -55:52:18.71.
            parts = listing.table.text(label).str.extract(r"^([+-]?)([0-9]+):([0-9]+):([0-9]+\.?[0-9]*)$")
            size = parts[[1, 2, 3]].astype(float) @ [1, 1 / 60, 1 / 3600] * degrees_per_unit
            angle = size.mask(parts[0].fillna("") == "-", -size)
        angles.append(angle.to_numpy(float))
    return np.where(np.abs(angles) <= 360, angles, np.nan).T


def best_temperature(known: Any, from_catalogue: bool) -> NDArray:
    """Return equilibrium temperatures in kelvin, from the columns that are `known`, by their names here.

    Catalogues assume different albedos, so a temperature `from_catalogue` gives way to one worked out from the star.
    """
    listed, period, star_mass, teff, star_radius, listed_axis = (
        np.asarray(known[name])
        for name in ("temperature", "period", "star_mass", "teff", "star_radius", "semi_major_axis")
    )
    by_period, by_axis = (
        formulas.equilibrium_temperature(teff, star_radius, axis)
        for axis in (formulas.semi_major_axis(period, star_mass), listed_axis)
    )
    choices = [by_period, listed, by_axis] if from_catalogue else [listed, by_period, by_axis]
    entry = PROPERTIES[TEMPERATURE]
    return np.select([(choice >= entry.low) & (choice <= entry.high) for choice in choices], choices, np.nan)


def read_planets(source: Any, *, units: str | None = None, columns: Mapping[str, str] | None = None) -> Planets:
    """Return a table's planets, row for row. Limits, calculated and impossible values become gaps.

    Parameters
    ----------
    source
        A path or a DataFrame.
    units
        ``earth`` or ``jupiter``, for columns called just ``radius`` or ``mass``.
    columns
        For quantities under other names, their columns, as in ``{"radius": "R"}``.

    Returns
    -------
    Planets
    """
    if isinstance(source, Planets):
        return source
    reading = Reading(open_table(source, "The table", columns), units)
    reading.warn_of_faults("They count as missing.")
    return reading.planets
