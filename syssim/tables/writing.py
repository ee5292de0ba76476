"""Write files so that each appears whole or not at all."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from syssim.tables.reading import ASTROPY_FORMATS, PARQUET_SUFFIXES


@contextlib.contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary name to write to, and give it the real name if all goes well."""
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a table without its index, in the format that `read_table` takes its suffix for.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read_table` removes.
    """
    path = Path(path).expanduser()
    with atomic_path(path) as partial:
        if path.suffix.lower() in PARQUET_SUFFIXES:
            frame.to_parquet(partial, index=False)
            return
        if format := ASTROPY_FORMATS.get(path.suffix.lower()):
            import astropy.table

            text = frame.select_dtypes(exclude=["number", "bool"]).astype("string").fillna("")
            plain = frame.assign(**{label: cells.to_numpy(str) for label, cells in text.items()})
            astropy.table.Table.from_pandas(plain).write(partial, format=format)
            return
        safe = frame.rename(columns=_as_text)
        for position, kind in enumerate(safe.dtypes):
            if not pd.api.types.is_numeric_dtype(kind):
                safe.isetitem(position, safe.iloc[:, position].map(_as_text))
        safe.to_csv(partial, index=False, sep="\t" if path.suffix.lower() == ".tsv" else ",")
