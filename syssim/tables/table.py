"""A user's table, with columns found by any of their names and checked with their place."""

import dataclasses
import functools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from syssim.errors import InputError, describe_range

NO_VALUE = ("", "--", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "-nan", "-NaN", "NULL", "null", "None")
"""What programs write where a number is missing."""

_UNITS = {
    "days": "d",
    "hours": "h",
    "ppm": "1e-6",
    "K": "K",
    "Earth radii": "earthRad",
    "Earth masses": "earthMass",
    "solar radii": "solRad",
    "solar masses": "solMass",
    "milliarcseconds": "mas",
}


def plain_name(name: object) -> str:
    """Reduce a column name to lower case, with underscores for spaces."""
    return "_".join(str(name).lower().split())


@dataclasses.dataclass(frozen=True)
class Column:
    """A quantity to read: its accepted names, best first and in lower case, its range and its unit."""

    names: tuple[str, ...]
    low: float = -math.inf
    high: float = math.inf
    unit: str = ""


@dataclasses.dataclass(frozen=True)
class Table:
    """Rows from `read_table`.

    Attributes
    ----------
    frame
        The rows that are not empty, numbered from 0, under the user's own column names.
    source
        What to call the table in messages.
    places, place_word
        Where each row stood: a line of a text file, or a row of anything else.
    comments
        The lines above the header.
    units
        The astropy unit of each column for which the file declares one.
    """

    frame: pd.DataFrame
    source: str
    places: pd.Index
    place_word: str = "row"
    comments: tuple[str, ...] = ()
    units: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    @functools.cached_property
    def _labels(self) -> dict[str, list[str]]:
        labels: dict[str, list[str]] = {}
        for label in self.frame.columns:
            labels.setdefault(plain_name(label), []).append(label)
        return labels

    def find(self, *names: str) -> str | None:
        """Return the table's own label for the first of `names` that it has, in any letter case."""
        for name in names:
            labels = self._labels.get(plain_name(name), [])
            if len(labels) > 1:
                raise InputError(f"{self.source} has {len(labels)} columns named {name!r}; keep one.")
            if labels:
                return labels[0]
        return None

    def require(self, *names: str) -> str:
        """Like `find`, but a missing column is an error."""
        label = self.find(*names)
        if label is None:
            present = ", ".join(map(str, self.frame.columns[:30]))
            raise InputError(
                f"{self.source} has no column {' or '.join(map(repr, names))}. Its columns are: {present}."
            )
        return label

    def place(self, row: int) -> str:
        """Say where a row of `frame` stood, such as ``line 12``."""
        return f"{self.place_word} {self.places[row]}"

    def subset(self, keep: NDArray[np.bool_]) -> "Table":
        """Return the rows where `keep` holds; they remember their places."""
        frame, places = (self.frame, self.places) if keep.all() else (self.frame[keep], self.places[keep])
        return dataclasses.replace(self, frame=frame.reset_index(drop=True), places=places)

    def refuse(self, label: str, bad: NDArray[np.bool_], accepted: str) -> None:
        """Raise an error that names the first few rows where `bad` holds, if there are any."""
        rows = np.flatnonzero(bad)
        if len(rows):
            cells = self.frame[label]
            shown = "; ".join(
                f"{self.place(row)} has {'no value' if pd.isna(cells[row]) else repr(str(cells[row])[:40])}"
                for row in rows[:5]
            )
            more = f"; and {len(rows) - 5:,} more" if len(rows) > 5 else ""
            raise InputError(f"{self.source}, column {label!r}: {shown}{more}. Accepted: {accepted}.")

    def conversion(self, label: str, unit: str) -> float | None:
        """Return the factor from a column's declared unit to one such as ``Earth radii``, or None if it has none."""
        declared, wanted = self.units.get(label), _UNITS.get(unit.removeprefix("in "))
        return float(declared.to(wanted)) if declared and wanted and declared.is_equivalent(wanted) else None

    def numbers(self, column: Column, *, missing_ok: bool = False) -> NDArray[np.float64]:
        """Return a column as floats, refusing text and values outside its range.

        A unit that the file declares is converted. With `missing_ok`, empty cells become NaN.
        """
        label = self.require(*column.names)
        cells = self.frame[label]
        if cells.dtype.kind in "mMc":  # Or they would be read as ticks of a clock, or as their real parts.
            cells = cells.astype("string")
        values = pd.to_numeric(cells, errors="coerce").to_numpy(np.float64, copy=True, na_value=np.nan)
        values *= self.conversion(label, column.unit) or 1.0
        bad = ~((values >= column.low) & (values <= column.high) & np.isfinite(values))
        if missing_ok:
            bad &= (cells.notna() if cells.dtype.kind in "iuf" else cells.notna() & ~cells.isin(NO_VALUE)).to_numpy()
        bounded = math.isfinite(column.low) or math.isfinite(column.high)
        extent = describe_range(column.low, column.high, column.unit) if bounded else column.unit
        self.refuse(label, bad, f"numbers {extent}".strip())
        return values

    def whole_numbers(self, column: Column) -> NDArray[np.int64]:
        """Like `numbers`, for counts and row numbers."""
        values = self.numbers(column)
        self.refuse(self.require(*column.names), values != np.floor(values), "whole numbers")
        return values.astype(np.int64)
