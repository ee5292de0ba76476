"""Write files so that each appears whole or not at all."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import pandas as pd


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
    """Write a table without its index: Parquet for ``.parquet``, tabs for ``.tsv``, and else CSV.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read_table` removes.
    """
    path = Path(path)
    with atomic_path(path) as partial:
        if path.suffix.lower() == ".parquet":
            frame.to_parquet(partial, index=False)
            return
        safe = frame.rename(columns=_as_text)
        for position, kind in enumerate(safe.dtypes):
            if not pd.api.types.is_numeric_dtype(kind):
                safe.isetitem(position, safe.iloc[:, position].map(_as_text))
        safe.to_csv(partial, index=False, sep="\t" if path.suffix.lower() == ".tsv" else ",")
