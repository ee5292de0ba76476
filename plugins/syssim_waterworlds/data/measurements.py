"""Read the radii, masses and starlight of single planets, row for row, from a table in any known layout."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from syssim.arrays import Flags, Floats
from syssim.errors import describe_range
from syssim.kernels import YEAR
from syssim.tables import MINIMUM, QUANTITIES, Field, Listing, RowReader, TableSource, open_rows
from syssim_waterworlds.kernels.relations import relative_flux, solar_flux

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
}
"""A value outside these ranges, in the reader's units, is a mistake. A weak measurement of mass may be negative."""
_BAD_ERROR = "has an impossible error"
_EARTH_TEMPERATURE = 278.3
"""The equilibrium temperature at one Earth flux, in K, for no albedo."""


def sunlike_flux(period: Floats) -> Floats:
    """Return `solar_flux`, or NaN where the period is."""
    return np.where(np.isnan(period), np.nan, solar_flux(np.nan_to_num(period, nan=1.0)))


def open_measurements(source: TableSource, what: str, columns: Mapping[str, str] | None) -> Listing:
    """Open a table of planets that has their radii."""
    listing = open_rows(source, _POSSIBLE, what, columns)
    listing.require("planet_radius")
    return listing


class Measurements(RowReader):
    """What a table has measured of each planet, and what was set aside.

    Parameters
    ----------
    listing, units
        As for `RowReader`.

    Attributes
    ----------
    planets
        ``name``, ``period`` (days), ``radius``, ``mass`` and their ``_err`` (Earth units), and ``insolation`` (Earth
        fluxes). Limits, calculated values and impossible ones are gaps.
    """

    def __init__(self, listing: Listing, units: str | None = None) -> None:
        super().__init__(listing, units)
        self._known: dict[str, Floats] = {}
        radius, radius_err = self._measured("planet_radius")
        radius[self.summaries] = np.nan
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

    def _read(self, field: Field, wanted: Flags) -> Floats:
        """Return a column's values, and note the impossible ones among the `wanted` rows."""
        extent = _POSSIBLE[field.quantity]
        values, bad = field.read(self.table, *extent)
        if (wanted & ~np.isnan(values)).any():
            self.listing.use(field)
        accepted = f"a number {describe_range(*extent, QUANTITIES[field.quantity].unit)}"
        self.refuse(field.label, bad & wanted & ~self.summaries, accepted)
        return values

    def _measured(self, *quantities: str) -> tuple[Floats, Floats]:
        """Return each row's first measurement among the columns of some `quantities`, and its error if it has one.

        A planet with a radius transits, so its M sin i is its mass.
        """
        listing, provenance, word = self.listing, self.listing.provenance, self.listing.key(quantities[0])
        values, errors = np.full((2, len(listing)), np.nan)
        set_aside = np.full(len(listing), "", object)
        for field in (field for quantity in quantities for field in self.fields(quantity)):
            doubts = {reason: rows for reason, rows in provenance.doubts(field).items() if reason != MINIMUM}
            wanted = np.isnan(values) & (set_aside != _BAD_ERROR)
            listed = listing.table.frame[field.label].notna().to_numpy()
            for reason, rows in doubts.items():
                set_aside[rows & wanted & listed] = reason
                wanted &= ~rows
            found = self._read(field, wanted)
            wanted &= ~np.isnan(found)
            bars, bad = self.errors(field, wanted)
            if bars is not None:
                # A radius is still needed without its error. A mass taken as exact could decide the answer.
                if word == "mass":
                    assumed = ~bad & np.isnan(bars) & bool(field.layout and field.layout.bars_on_measurements)
                    for reason, rows in ((_BAD_ERROR, bad), ("has no error bars", assumed)):
                        set_aside[rows & wanted] = reason
                        wanted &= ~rows
                errors[wanted] = np.where(bars > 0, bars, np.nan)[wanted]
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
