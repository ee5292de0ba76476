"""Read the radii, masses and starlight of single planets, row for row, from a table in any known layout."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from syssim.arrays import Flags, Floats
from syssim.errors import InputError, describe_range, unknown_name
from syssim.kernels import YEAR
from syssim.tables import MINIMUM, QUANTITIES, Field, Listing, Table, TableSource, check_columns, name_keys
from syssim_waterworlds.kernels.relations import relative_flux, solar_flux

MAX_ROWS = 500_000
_POSSIBLE = {
    "period": (1e-3, 1e9),
    "planet_radius": (1e-3, 1e3),
    "planet_mass": (-1e5, 1e5),
    "minimum_mass": (-1e5, 1e5),
    "insolation": (1e-9, 1e9),
    "planet_temperature": (1, 1e4),
    "semi_major_axis": (1e-4, 1e5),
    "star_mass": (0.01, 100),
    "star_radius": (0.005, 1000),
    "teff": (200, 2e5),
    "ra": (0, 360),
    "dec": (-90, 90),
}
"""A value outside these ranges, in the reader's units, is a mistake. A weak measurement of mass may be negative."""
_TOTALS = ("total", "totals", "subtotal", "grandtotal", "sum", "average", "mean", "median")
_BAD_ERROR = "has an impossible error"
_EARTH_TEMPERATURE = 278.3
"""The equilibrium temperature at one Earth flux, in K, for no albedo."""


def sunlike_flux(period: Floats) -> Floats:
    """Return `solar_flux`, or NaN where the period is."""
    return np.where(np.isnan(period), np.nan, solar_flux(np.nan_to_num(period, nan=1.0)))


def open_measurements(source: TableSource, what: str, columns: Mapping[str, str] | None) -> Listing:
    """Open a table of planets. A DataFrame keeps its empty rows, so that results line up with it."""
    if isinstance(source, pd.DataFrame):
        listing = Listing(Table(source.reset_index(drop=True), what, source.index), "planets", columns)
    else:
        listing = Listing.read(source, "planets", ["name", *_POSSIBLE], columns=columns, what=what)
    check_columns([listing])
    if not 0 < len(listing) <= MAX_ROWS:
        raise InputError(f"{listing.table.source} has {len(listing):,} rows; from 1 to {MAX_ROWS:,} are accepted.")
    listing.require("planet_radius")
    return listing


class Measurements:
    """What a table has measured of each planet, and what was set aside.

    Parameters
    ----------
    listing
        The table.
    units
        ``earth`` or ``jupiter``, for columns called just ``radius`` or ``mass``.

    Attributes
    ----------
    planets
        ``name``, ``period`` (days), ``radius``, ``mass`` and their ``_err`` (Earth units), and ``insolation`` (Earth
        fluxes). Limits, calculated values and impossible ones are gaps.
    notes
        For each row, what was not used and why.
    faults
        For each row with an impossible value, the first such.
    unitless
        The columns that name no unit, and were read in Earth's for want of `units`.
    """

    def __init__(self, listing: Listing, units: str | None = None) -> None:
        if units not in (None, "earth", "jupiter"):
            raise unknown_name("units", units, ("earth", "jupiter"))
        self.listing, self._units = listing, units
        self.notes = np.full(len(listing), "", object)
        self.faults: dict[int, str] = {}
        self.unitless: list[str] = []
        self._known: dict[str, Floats] = {}
        radius, radius_err = self._measured("planet_radius")
        totals = np.isin(name_keys(listing.text("name")), _TOTALS)
        radius[totals] = np.nan
        self.note(totals, "a summary of other rows, not a planet")
        mass, mass_err = self._measured("planet_mass", "minimum_mass")
        columns = {"radius": radius, "radius_err": radius_err, "mass": mass, "mass_err": mass_err}
        self.planets = pd.DataFrame(
            {"name": listing.text("name"), "period": self["period"], **columns, "insolation": self._starlight()}
        )

    def __getitem__(self, quantity: str) -> Floats:
        """Return a quantity whose errors do not matter."""
        if quantity not in self._known:
            values = self._known[quantity] = np.full(len(self.notes), np.nan)
            for field in self.listing.fields(quantity):
                wanted = np.isnan(values) & ~self.listing.provenance.doubted(field)
                values[wanted] = self._read(field, wanted)[wanted]
        return self._known[quantity]

    def note(self, rows: Flags, text: str) -> None:
        """Add a remark to the flagged `rows`."""
        self.notes[rows] = [f"{earlier}; {text}" if earlier else text for earlier in self.notes[rows]]

    def describe_faults(self) -> str:
        """Name the first few impossible values, with their places; an empty string if there are none."""
        table = self.listing.table
        shown = "; ".join(f"{table.place(row)}: {self.faults[row]}" for row in sorted(self.faults)[:3])
        return shown and f"{table.source} has impossible values in {len(self.faults):,} rows. {shown}."

    def _fault(self, row: int, text: str) -> None:
        self.notes[row] = "; ".join(filter(None, [self.notes[row], text]))
        self.faults.setdefault(row, text)

    def _read(self, field: Field, wanted: Flags) -> Floats:
        """Return a column's values, and note the impossible ones among the `wanted` rows."""
        table, extent = self.listing.table, _POSSIBLE[field.quantity]
        values, bad = field.read(table, *extent)
        if (wanted & ~np.isnan(values)).any():
            self.listing.use(field)
        accepted = describe_range(*extent, QUANTITIES[field.quantity].unit)
        for row in np.flatnonzero(bad & wanted).tolist():
            cell = str(table.frame[field.label][row])[:40]
            self._fault(row, f"{field.label} is {cell!r} but must be a number {accepted}")
        return values

    def _bad_errors(self, field: Field, wanted: Flags) -> Flags:
        """Return the `wanted` rows in which a column's error bar is text or wrongly negative, and note them."""
        found = np.zeros(len(wanted), bool)
        for label, rows in self.listing.provenance.bad_errors(field).items():
            cells = self.listing.table.frame.loc[:, self.listing.table.frame.columns == label].iloc[:, 0]
            for row in np.flatnonzero(rows & wanted).tolist():
                self._fault(row, f"{label} is {str(cells[row])[:40]!r} but must be a number, and not negative")
            found |= rows
        return found

    def _measured(self, *quantities: str) -> tuple[Floats, Floats]:
        """Return each row's first measurement among the columns of some `quantities`, and its error if it has one.

        A planet with a radius transits, so its M sin i is its mass.
        """
        listing, provenance, word = self.listing, self.listing.provenance, self.listing.key(quantities[0])
        values, errors = np.full((2, len(listing)), np.nan)
        set_aside = np.full(len(listing), "", object)
        for field in (field for quantity in quantities for field in listing.fields(quantity)):
            if field.bare and field.unit is None:
                field = field._replace(unit=self._units)
                self.unitless += [field.label] * (self._units is None)
            doubts = {reason: rows for reason, rows in provenance.doubts(field).items() if reason != MINIMUM}
            wanted = np.isnan(values) & (set_aside != _BAD_ERROR)
            listed = listing.table.frame[field.label].notna().to_numpy()
            for reason, rows in doubts.items():
                set_aside[rows & wanted & listed] = reason
                wanted &= ~rows
            found, bars = self._read(field, wanted), provenance.errors(field)
            wanted &= ~np.isnan(found)
            if bars is not None:
                bad = self._bad_errors(field, wanted)
                # A radius is still needed without its error. A mass taken as exact could decide the answer.
                if word == "mass":
                    assumed = ~bad & np.isnan(bars) & bool(field.layout and field.layout.bars_on_measurements)
                    for reason, rows in ((_BAD_ERROR, bad), ("has no error bars", assumed)):
                        set_aside[rows & wanted] = reason
                        wanted &= ~rows
                errors[wanted] = np.where((bars > 0) & ~bad, bars, np.nan)[wanted]
            values[wanted] = found[wanted]
        set_aside[~np.isnan(values)] = ""
        for reason in sorted(set(set_aside) - {""}):
            self.note(set_aside == reason, f"the listed {word} {reason}, and is not used")
        return values, errors

    def _starlight(self) -> Floats:
        """Return the listed insolation; or else that from the star and the orbit; or from the temperature."""
        flux = self["insolation"]
        if np.isnan(flux).any():
            radius, teff, period = self["star_radius"], self["teff"], self["period"]
            implied = self["semi_major_axis"] ** 3 / (period / YEAR) ** 2  # The star's mass, by Kepler's third law.
            mass = np.where(np.isnan(self["star_mass"]), implied, self["star_mass"])
            brightness = np.where(np.isnan(mass), np.nan, relative_flux(radius, teff, mass))
            flux = np.where(np.isnan(flux), brightness * sunlike_flux(period), flux)
        if np.isnan(flux).any():
            flux = np.where(np.isnan(flux), (self["planet_temperature"] / _EARTH_TEMPERATURE) ** 4, flux)
        return flux
