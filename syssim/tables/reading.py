"""Open a table in any of the formats that astronomers keep them in."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from syssim.errors import InputError
from syssim.tables.delimited import read_delimited
from syssim.tables.table import Table, plain_name

TableSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame

MAX_ROWS = 20_000_000
MAX_BYTES = 4 * 2**30

PARQUET_SUFFIXES = (".parquet", ".pq")
ASTROPY_FORMATS = {
    ".ecsv": "ascii.ecsv",
    ".tbl": "ascii.ipac",
    ".ipac": "ascii.ipac",
    ".vot": "votable",
    ".votable": "votable",
    ".xml": "votable",
    ".fits": "fits",
    ".fit": "fits",
}


def read_table(source: TableSource, *, expect: Iterable[str] = (), what: str = "The table") -> Table:
    """Read a file, or wrap a DataFrame or an astropy table.

    Parameters
    ----------
    source
        The suffix picks the format: ``.parquet``, ``.ecsv``, ``.tbl`` or ``.ipac``, ``.vot``,
        ``.votable`` or ``.xml``, ``.fits`` or ``.fit``. Anything else is delimited UTF-8 text.
    expect
        Column names that the table may have. In a text file they tell the header from a title.
    what
        What to call the table in messages.
    """
    if not isinstance(source, str | os.PathLike):
        if hasattr(source, "colnames"):
            return _without_empty_rows(_from_astropy(source, what))
        if not isinstance(source, pd.DataFrame):
            raise InputError(f"{what} is a {type(source).__name__}; give a path or a DataFrame.")
        return _without_empty_rows(Table(source, what, source.index))
    path = Path(source).expanduser()
    name = f"{what} {path}"
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{name} is larger than the limit of {MAX_BYTES // 2**30} GB.")
        table = _read_file(path, name, {plain_name(column) for column in expect})
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 text ({error.reason}); save it as CSV in UTF-8.") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}") from error
    return _without_empty_rows(table)


def _read_file(path: Path, name: str, expect: set[str]) -> Table:
    suffix = path.suffix.lower()
    if suffix in PARQUET_SUFFIXES:
        import pyarrow.parquet

        _check_rows(name, pyarrow.parquet.read_metadata(path).num_rows)
        frame = pd.read_parquet(path)
    elif suffix in ASTROPY_FORMATS:
        import astropy.table

        options = {"use_names_over_ids": True} if ASTROPY_FORMATS[suffix] == "votable" else {}
        loaded = astropy.table.Table.read(path, format=ASTROPY_FORMATS[suffix], **options)
        loaded.convert_bytestring_to_unicode()
        return _from_astropy(loaded, name)
    else:
        return read_delimited(path, name, expect, MAX_ROWS + 1)
    return Table(frame, name, pd.RangeIndex(1, len(frame) + 1))


def _from_astropy(table: Any, name: str) -> Table:
    labels = [label for label in table.colnames if table[label].ndim == 1]
    units = {label: unit for label in labels if (unit := getattr(table[label], "unit", None)) and str(unit)}
    return Table(table[labels].to_pandas(), name, pd.RangeIndex(1, len(table) + 1), units=units)


def _check_rows(name: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{name} has more rows than the limit of {MAX_ROWS:,}.")


def _without_empty_rows(table: Table) -> Table:
    _check_rows(table.source, len(table.frame))
    return table.subset(table.frame.notna().any(axis="columns").to_numpy())
