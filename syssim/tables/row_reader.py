"""Read a table of planets of which every row gets an answer. What is wrong in a row is noted there, and not raised."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from syssim.arrays import Flags, Floats
from syssim.errors import InputError, unknown_name
from syssim.tables.fields import Field
from syssim.tables.layouts import Meaning
from syssim.tables.listing import Listing, check_columns
from syssim.tables.reader import TableSource
from syssim.tables.table import Table

_MOST_ROWS = 500_000
_SUMMARY = r"(?:grand ?|sub-?)?totals?:?|(?:sum|average|mean|median):?"


def open_rows(source: TableSource, quantities: Iterable[str], what: str, columns: Mapping[str, str] | None) -> Listing:
    """Open a table of 1 to 500,000 planets. A DataFrame keeps its empty rows, so that results line up with it.

    Parameters
    ----------
    source, quantities, what, columns
        As for `Listing.read`.

    Returns
    -------
    Listing
    """
    if isinstance(source, pd.DataFrame):
        listing = Listing(Table(source.reset_index(drop=True), what, source.index), "planets", columns)
    else:
        listing = Listing.read(source, "planets", ["name", *quantities], columns=columns, what=what)
    check_columns([listing])
    if not 0 < len(listing) <= _MOST_ROWS:
        raise InputError(f"{listing.table.source} has {len(listing):,} rows; from 1 to {_MOST_ROWS:,} are accepted.")
    return listing


class RowReader:
    """Keeps, for each row of a table of planets, what was not used and why.

    Parameters
    ----------
    listing
        The table.
    units
        ``earth`` or ``jupiter``, for columns called just ``radius`` or ``mass``.

    Attributes
    ----------
    notes
        Each row's remarks, joined by semicolons.
    faults
        The rows with an impossible value, and the first such value of each.
    false_positives, summaries
        The rows that the table marks as false positives; and those that a spreadsheet's user calls a total or an
        average, by name or in the first column.
    unitless
        The columns that name no unit, and are read in Earth's for want of `units`.
    """

    def __init__(self, listing: Listing, units: str | None = None) -> None:
        if units not in (None, "earth", "jupiter"):
            raise unknown_name("units", units, ("earth", "jupiter"))
        self.listing, self.table, self.units = listing, listing.table, units
        self.notes: NDArray[np.object_] = np.full(len(listing), "", object)
        self.faults: dict[int, str] = {}
        self.unitless: list[str] = []
        self.false_positives, self.summaries = listing.provenance.marked(Meaning.FALSE_POSITIVE), _summaries(listing)
        self.note(self.false_positives, "the table lists it as a false positive")
        self.note(self.summaries, "a summary of other rows, not a planet")

    def note(self, rows: NDArray[Any] | int, text: str) -> None:
        """Add the remark `text` to some `rows`, given as flags or as positions."""
        rows = np.atleast_1d(rows)
        self.notes[rows] = [f"{earlier}; {text}" if earlier else text for earlier in self.notes[rows]]

    def fault(self, row: int, text: str) -> None:
        """Note an impossible value in a `row`, which `text` describes."""
        self.note(row, text)
        self.faults.setdefault(row, text)

    def refuse(self, label: Any, rows: Flags, accepted: str) -> None:
        """Note the cells of the column `label` in the flagged `rows` as faults, and say what is `accepted`."""
        for row in np.flatnonzero(rows).tolist():
            cell = self.table.frame.iloc[row, list(self.table.frame).index(label)]  # TEPCat repeats its labels.
            self.fault(row, f"{label} is {str(cell)[:40]!r} but must be {accepted}")

    def describe_faults(self, outcome: str = "") -> str:
        """Return the number of faults, their `outcome`, and the first few with their places; or an empty string."""
        shown = "; ".join(f"{self.table.place(row)}: {self.faults[row]}" for row in sorted(self.faults)[:3])
        count = f"{len(self.faults):,} row{'s' * (len(self.faults) != 1)}"
        return shown and f"{self.table.source} has impossible values in {count}. {f'{outcome} {shown}'.strip()}."

    def fields(self, quantity: str) -> list[Field]:
        """Return the columns of a `quantity`, best first. A bare ``radius`` or ``mass`` takes the stated units."""
        fields = list(self.listing.fields(quantity))
        for position, field in enumerate(fields):
            if field.bare and field.unit is None and quantity in ("planet_radius", "planet_mass"):
                fields[position] = field._replace(unit=self.units)
                if self.units is None and self.table.frame[field.label].notna().any():
                    self.unitless.append(field.label)
        return fields

    def errors(self, field: Field, wanted: Flags) -> tuple[Floats | None, Flags]:
        """Return the errors of a `field`, or None if the table has none; and the rows where they are impossible.

        An impossible error is NaN, and a fault in the `wanted` rows.
        """
        provenance, impossible = self.listing.provenance, np.zeros(len(wanted), bool)
        if (errors := provenance.errors(field)) is None:
            return None, impossible
        bars = provenance.bad_errors(field)
        for label, rows in bars.items():
            self.refuse(label, rows & wanted, "a number, and not negative" if len(bars) == 1 else "a number")
            impossible |= rows
        return np.where(impossible, np.nan, errors), impossible


def _summaries(listing: Listing) -> Flags:
    name, found = listing.label("name"), np.zeros(len(listing), bool)
    for position, (label, cells) in enumerate(listing.table.frame.items()):
        if (position == 0 or label == name) and cells.dtype.kind not in "iuf":
            found |= cells.astype("string").str.strip().str.lower().str.fullmatch(_SUMMARY).fillna(False).to_numpy(bool)
    return found
