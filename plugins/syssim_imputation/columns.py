"""Find a property's columns in a table, whether the archive named them or a person did."""

import dataclasses
import re
import warnings

from syssim.errors import InputError, SyssimWarning, unknown_name
from syssim.tables import Table
from syssim_imputation.properties import JUPITER_MASS, JUPITER_RADIUS


def _planet_units(letter: str, nouns: tuple[str, str], jupiter: float) -> dict[str, float]:
    spellings = {"earth": 1.0, "e": 1.0, "⊕": 1.0, "jupiter": jupiter, "jup": jupiter, "j": jupiter}
    return {
        form: size
        for body, size in spellings.items()
        for form in (body, letter + body, *(body + noun for noun in nouns))
    }


_MASS_UNITS = _planet_units("m", ("mass", "masses"), JUPITER_MASS)
_SOLAR = dict.fromkeys(("solar", "sun", "msun", "msol", "solarmasses", "m☉"), 1.0)


@dataclasses.dataclass(frozen=True)
class _Spellings:
    """The archive's names with their factors, and typed names with the units that may follow them."""

    archive: dict[str, float]
    typed: tuple[str, ...]
    units: dict[str, float] = dataclasses.field(default_factory=dict)


_SPELLINGS = {
    "radius": _Spellings(
        {"pl_rade": 1, "pl_radj": JUPITER_RADIUS, "koi_prad": 1},
        ("radius", "planet_radius", "rp"),
        _planet_units("r", ("radius", "radii"), JUPITER_RADIUS),
    ),
    "mass": _Spellings(
        {"pl_bmasse": 1, "pl_bmassj": JUPITER_MASS, "pl_masse": 1, "pl_massj": JUPITER_MASS},
        ("mass", "planet_mass", "mp"),
        _MASS_UNITS,
    ),
    "minimum_mass": _Spellings(
        {"pl_msinie": 1, "pl_msinij": JUPITER_MASS}, ("minimum_mass", "min_mass", "msini", "m_sin_i"), _MASS_UNITS
    ),
    "period": _Spellings(
        {"pl_orbper": 1, "koi_period": 1},
        ("period", "orbital_period"),
        {"days": 1, "day": 1, "d": 1, "years": 365.25, "yr": 365.25, "hours": 1 / 24, "h": 1 / 24},
    ),
    "temperature": _Spellings(
        {"pl_eqt": 1, "koi_teq": 1}, ("temperature", "equilibrium_temperature", "teq", "t_eq"), {"k": 1, "kelvin": 1}
    ),
    "star_mass": _Spellings(
        {"st_mass": 1, "koi_smass": 1}, ("star_mass", "stellar_mass", "host_mass", "mstar", "m_star"), _SOLAR
    ),
    "planet_count": _Spellings({"sy_pnum": 1, "pl_pnum": 1}, ("planet_count", "n_planets", "number_of_planets")),
    "eccentricity": _Spellings({"pl_orbeccen": 1}, ("eccentricity", "ecc")),
    "metallicity": _Spellings(
        {"st_met": 1, "st_metfe": 1, "koi_smet": 1}, ("metallicity", "star_metallicity", "feh", "fe_h"), {"dex": 1}
    ),
}
NAME_COLUMNS = ("pl_name", "name", "planet", "planet_name", "kepoi_name")
HOST_COLUMNS = ("hostname", "pl_hostname", "host", "host_name", "star_name")
EXPECTED = (*NAME_COLUMNS, *(name for entry in _SPELLINGS.values() for name in (*entry.archive, *entry.typed)))
_OURS = {
    "radius": "Earth radii",
    "mass": "Earth masses",
    "minimum_mass": "Earth masses",
    "period": "days",
    "star_mass": "solar masses",
}
_BODIES = ("earth", "jupiter")


def find_columns(table: Table, name: str, units: str | None) -> dict[str, float]:
    """Return the labels of the columns that hold a property, each with its factor to our unit.

    `units` says what a bare ``radius`` or ``mass`` is in. Without it they are Earth's, with a warning.
    """
    if units is not None and units not in _BODIES:
        raise unknown_name("units", units, _BODIES)
    entry = _SPELLINGS[name]
    found = {label: factor for spelling, factor in entry.archive.items() if (label := table.find(spelling))}
    for label in table.frame.columns:
        words = re.sub(r"[\s_()\[\]{}/$\\-]+", "_", str(label).lower()).strip("_")
        for stem in entry.typed:
            if words != stem and not words.startswith(f"{stem}_"):
                continue
            unit = words.removeprefix(stem).replace("_", "")
            if unit in entry.units:
                found[table.require(label)] = entry.units[unit]
            elif not unit:
                found[table.require(label)] = table.conversion(label, _OURS.get(name, "")) or _bare_factor(
                    table, label, entry, units
                )
            elif re.fullmatch(r"[\w\s]+[(\[].*", str(label)) and re.split(r"\W*[(\[]", label)[0].count(
                " "
            ) <= stem.count("_"):
                raise InputError(
                    f"{table.source}, column {label!r}: the unit is not known. "
                    f"Accepted: {', '.join(entry.units) or 'no unit'}."
                )
    return found


def _bare_factor(table: Table, label: str, entry: _Spellings, units: str | None) -> float:
    if "jupiter" not in entry.units:
        return 1.0
    if units is None and table.frame[label].notna().any():
        warnings.warn(
            f"{table.source}, column {label!r}, names no unit, so it is read in Earth units. "
            f"Call it {label}_earth or {label}_jupiter. For the planets to impute, `units` (--units) does too.",
            SyssimWarning,
            stacklevel=2,
        )
    return entry.units[units or "earth"]


def unread_lookalikes(table: Table, name: str) -> list[str]:
    """Return the labels that start like a property's, such as ``radius_km``, for a table without that property."""
    pattern = re.compile(rf"{name}_(?!err|unc|sigma|source|ratio)[a-z]+")
    return [label for label in table.frame.columns if pattern.fullmatch(str(label).lower())]
