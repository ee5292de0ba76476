"""Read and check a star table."""

import dataclasses

import numpy as np
import pandas as pd

from syssim.errors import InputError
from syssim.kernels.streams import Floats
from syssim.tables import Column, Table, TableSource, read_table

CDPP_DURATIONS = np.array([1.5, 2.0, 2.5, 3.0, 3.5, 4.5, 5.0, 6.0, 7.5, 9.0, 10.5, 12.0, 12.5, 15.0])
TEMPERATURE_RANGE = (3860.0, 7150.0)
"""Where the limb-darkening fit holds, in kelvin."""

_CDPP_NAMES = [f"rrmscdpp{hours:04.1f}".replace(".", "p") for hours in CDPP_DURATIONS]
_REQUIRED = (
    Column(("mass", "st_mass", "star_mass", "koi_smass"), 0.01, 300, "solar masses"),
    Column(("radius", "st_rad", "star_radius", "koi_srad"), 0.003, 2000, "solar radii"),
    Column(("teff", "temperature", "st_teff", "koi_steff"), 1000, 200_000, "K"),
    Column(("rrmscdpp04p5", "cdpp"), 0.01, 1e6, "ppm"),
)
_COLOR = Column(("color", "colour"), -2, 8, "mag")
ALIASES = {alias: column.names[0] for column in (*_REQUIRED, _COLOR) for alias in column.names[1:]}
"""The name under which each other accepted one is kept."""
_RAW_COLOR = Column(("bp_rp",), -2, 12, "mag")
_REDDENING = Column(("e_bp_min_rp_interp",), 0, 10, "mag")
SPAN = Column(("dataspan", "span"), 0.01, 1e5, "days")
DUTY_CYCLE = Column(("dutycycle", "duty_cycle"), 1e-3, 1)


@dataclasses.dataclass(frozen=True)
class Stars:
    """A checked star table, and what detection needs from its optional columns."""

    table: Table
    mean_brightness: Floats
    cdpp_table: Floats
    span: Floats | None
    duty_cycle: Floats | None
    notes: tuple[str, ...]


def read_stars(source: TableSource) -> Stars:
    """Read stars. The required columns and the colour take their first accepted names; the rest stay."""
    columns = (*_REQUIRED, _COLOR, _RAW_COLOR, _REDDENING, SPAN, DUTY_CYCLE)
    expect = [*(name for column in columns for name in column.names), *_CDPP_NAMES]
    table = read_table(source, expect=expect, what="The star table")
    frame = table.frame.copy(deep=False)
    for column in _REQUIRED:
        _standardise(frame, table, column)
    if frame.empty:
        raise InputError(f"{table.source} has no stars.")
    notes = []
    if table.find(*_COLOR.names):
        _standardise(frame, table, _COLOR)
    elif table.find(*_RAW_COLOR.names):
        reddening = _optional(table, _REDDENING)
        frame["color"] = table.numbers(_RAW_COLOR) - (0.0 if reddening is None else reddening)
        if reddening is None:
            notes.append("The star table has no e_bp_min_rp_interp, so bp_rp is taken as free of reddening.")
    brightness = _tabulated_brightness(table)
    if brightness is None:
        teff = frame["teff"].to_numpy()
        held = np.clip(teff, *TEMPERATURE_RANGE)
        # Our linear fit to the coefficients of the DR25 candidates.
        warmth = (held - 5800.0) / 1000.0
        brightness = 1.0 - (0.37 - 0.16 * warmth) / 3.0 - (0.28 + 0.09 * warmth) / 6.0
        if outside := np.count_nonzero(np.abs(held - teff) > 1.0):
            notes.append(f"{outside:,} stars lie outside 3,860 to 7,150 K; limb darkening is held at the nearest end.")
    cdpp_table = np.empty((len(frame), 0))
    if all(table.find(name) for name in _CDPP_NAMES):
        cdpp_table = np.column_stack([table.numbers(Column((name,), 0.01, 1e6, "ppm")) for name in _CDPP_NAMES])
    standard = dataclasses.replace(table, frame=frame)
    return Stars(standard, brightness, cdpp_table, _optional(table, SPAN), _optional(table, DUTY_CYCLE), tuple(notes))


def _standardise(frame: pd.DataFrame, table: Table, column: Column) -> None:
    label = table.require(*column.names)
    frame[label] = table.numbers(column)
    frame.columns = [column.names[0] if name == label else name for name in frame.columns]


def _optional(table: Table, column: Column) -> Floats | None:
    return table.numbers(column) if table.find(*column.names) else None


def _tabulated_brightness(table: Table) -> Floats | None:
    """Return the disc's mean intensity over its central one, if the table has limb-darkening coefficients."""
    nonlinear = [_optional(table, Column((f"limbdark_coeff{n}",), -20, 20)) for n in (1, 2, 3, 4)]
    quadratic = [(f"u{n}", f"koi_ldm_coeff{n}", f"limbdark_coeff{n}") for n in (1, 2)]
    if all(values is not None for values in nonlinear):
        # Claret (2000): I = 1 - Σ c_n (1 - μ^(n/2)).
        brightness = 1.0 - np.array([n / (n + 4) for n in (1, 2, 3, 4)]) @ np.array(nonlinear)
    elif any(table.find(*names) for names in quadratic):
        first, second = (table.numbers(Column(names, -2, 2)) for names in quadratic)
        brightness = 1.0 - first / 3.0 - second / 6.0
    else:
        return None
    accepted = "limb-darkening coefficients that put the disc's mean intensity at 0.1 to 2 times the central one"
    table.refuse(table.require(*quadratic[0]), (brightness < 0.1) | (brightness > 2.0), accepted)
    return brightness
