"""Delimited text as people save it: any usual separator, a title above the header, decimal commas."""

import csv
import itertools
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from syssim.errors import InputError
from syssim.tables.table import Table, plain_name

_SPACES = r"\s+"
_SEPARATORS = (",", "\t", ";", "|", _SPACES)
_HEADER_LINES = 2000
_TITLE_LINES = 50
_LINE_LENGTH = 100_000
_NUMBER = r"[-+]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][-+]?\d+)?"
_COMMA_DECIMAL = r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?"
_SPACED = r"[-+]?\d{1,3}(?: \d{3})+(?:[.,]\d+)?"
_GROUPED = r"[-+]?[1-9]\d{0,2},\d{3}"


def read_delimited(path: Path, name: str, expect: set[str], most_rows: int) -> Table:
    """Read at most `most_rows` rows under the line that best looks like the header."""
    with path.open(encoding="utf-8-sig") as file:
        lines = list(itertools.islice(iter(lambda: file.readline(_LINE_LENGTH), ""), _HEADER_LINES))
        header, separator, labels = _find_header(lines, name, expect)
        file.seek(0)
        for _ in range(header + 1):
            file.readline(_LINE_LENGTH)
        rows = (_split(line, separator)[: len(labels)] for line in lines[header + 1 : header + 200])
        padded = {position for row in rows for position, cell in enumerate(row) if re.fullmatch(r"0\d+", cell)}
        start = file.tell()
        body = itertools.islice(iter(file.readline, ""), most_rows)
        remarks = [number for number, line in enumerate(body) if line[0] == "#" or line.startswith("```")]
        file.seek(start)
        with warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)
            try:
                frame = pd.read_csv(
                    file,
                    sep=separator,
                    names=range(len(labels) + 1),  # One spare, for a separator that ends each line.
                    index_col=False,
                    dtype=dict.fromkeys(padded, "string"),
                    skiprows=remarks,
                    skip_blank_lines=False,
                    skipinitialspace=True,
                    low_memory=False,
                    dtype_backend="numpy_nullable",  # Or an empty row would round long identifiers to floats.
                    nrows=most_rows,
                )
            except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
                raise InputError(
                    f"{name} has rows that do not fit the {len(labels)} columns of its header, or an open "
                    f"quote. Counting from the line after line {header + 1}: {str(error).strip()}"
                ) from error
    frame.index = np.delete(np.arange(len(frame) + len(remarks)), remarks) + header + 2
    spare = frame.pop(len(labels)).dropna()
    if len(spare):
        raise InputError(
            f"{name}, line {spare.index[0]}, has more values than the {len(labels)} columns of its header."
        )
    for position in frame.select_dtypes(exclude=["number", "boolean"]):
        frame[position] = _tidy_text(frame[position])
    if frame.select_dtypes("number").empty:  # The header may be repeated, as where files were joined.
        frame = frame[~frame.astype("string").eq(labels).fillna(False).all(axis="columns")]
    _read_numbers(frame, labels, name, padded)
    frame = frame.dropna(how="all")
    frame = frame.astype({position: _plain_type(cells) for position, cells in frame.items()})
    frame.columns = [label or f"Unnamed: {position}" for position, label in enumerate(labels)]
    return Table(frame, name, frame.index, "line", tuple(line.rstrip("\n") for line in lines[:header]))


def _split(line: str, separator: str) -> list[str]:
    if separator == _SPACES:
        return [field.strip('"') for field in re.findall(r'"[^"]*"|\S+', line)]
    return [field.strip() for field in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _find_header(lines: list[str], name: str, expect: set[str]) -> tuple[int, str, list[str]]:
    """Return the header's position, the separator and the labels.

    The header is the first line with the most expected names. A ``#`` line, or words between
    spaces, count only if the next line of data has as many fields, since titles and notes name columns too.
    """
    filled = [(number, line) for number, line in enumerate(lines) if line.strip(' \t\n,;|"')]
    if not filled:
        raise InputError(f"{name} is empty.")
    plain = [number for number, line in filled if not line.lstrip('"').startswith("#")]
    last = plain[_TITLE_LINES] if len(plain) > _TITLE_LINES else len(lines)
    best: tuple[tuple[int, bool, int], int, str, list[str]] | None = None
    for number, line in filled:
        if number > last:
            break
        remark = line.lstrip('"').startswith("#")
        below = next((lines[later] for later in plain if later > number), "")
        for separator in _SEPARATORS:
            labels = _split(line.lstrip("#"), separator)
            aligned = not below or len(_split(below, separator)) == len(labels)
            if (remark or separator == _SPACES) and not aligned:
                continue
            matches = len(expect.intersection(map(plain_name, labels)))
            score = (matches, not remark, separator != _SPACES and aligned and len(labels) > 1)
            if best is None or score > best[0]:
                best = (score, number, separator, labels)
    if best is None:
        raise InputError(f"{name} has no header line that names its columns.")
    _, number, separator, labels = best
    while len(labels) > 1 and not labels[-1]:
        labels.pop()
    return number, separator, labels


def _plain_type(cells: pd.Series) -> object:
    """Return the NumPy type that holds a column's values exactly, or else its own."""
    if cells.dtype.kind not in "iufb" or not hasattr(cells.dtype, "numpy_dtype"):
        return cells.dtype
    if not cells.hasnans:
        return cells.dtype.numpy_dtype
    exact = cells.dtype.kind == "f" or (cells.dtype.kind != "b" and not (cells.abs() > 2**53).any())
    return float if exact else cells.dtype


def _tidy_text(cells: pd.Series) -> pd.Series:
    """Strip padding, and the apostrophe that `write_table` puts before a formula."""
    text = cells.astype("string").str.strip().str.replace(r"^'(?=[-=+@])", "", regex=True)
    return text.mask(text.isin(["", "--"]))


def _read_numbers(frame: pd.DataFrame, labels: list[str], name: str, padded: set[int]) -> None:
    """Convert the numbers in text columns that are mostly numbers, whatever their digits, signs and marks.

    Columns `padded` with leading zeros are names, and stay text.
    """
    numeric = {}
    for position in frame.select_dtypes("string"):
        text = frame[position].dropna()
        if text.head(1000).str.contains(r"^[^A-Za-z]*(?:[eE][-+]?\d+)?$").sum() * 2 < len(text.head(1000)):
            continue
        text = text.str.normalize("NFKC").str.replace("−", "-")
        text = text.mask(text.str.fullmatch(_SPACED), text.str.replace(" ", ""))
        numeric[position] = text[text.str.fullmatch(_NUMBER)]
    decimal_commas = any(
        (text.str.fullmatch(_COMMA_DECIMAL) & ~text.str.fullmatch(_GROUPED)).any() for text in numeric.values()
    )
    for position, text in numeric.items():
        commas = text[text.str.contains(",")]
        if len(commas) and not (decimal_commas and commas.str.fullmatch(_COMMA_DECIMAL).all()):
            raise InputError(
                f"{name}, line {commas.index[0]}, column {labels[position]!r}: the comma in "
                f"{commas.iloc[0]!r} may mark decimals or thousands. Write numbers without a thousands mark."
            )
        cells = frame[position].copy()
        cells[text.index] = plain = text.str.replace(",", ".")
        whole = position not in padded and len(plain) == cells.count() and plain.str.count(r"\.").le(1).all()
        frame[position] = cells.astype("Float64").astype(float) if whole else cells
