"""Turn columns into lines of text with Arrow, which prints the fewest digits that read back exactly."""

from collections.abc import Iterable
from typing import IO, Any

import pyarrow
import pyarrow.compute


def as_text(values: Any) -> Any:
    """Return an array as an Arrow column of text."""
    return pyarrow.array(values, from_pandas=False).cast(pyarrow.large_string())


def joined(parts: Iterable[Any], separator: str = "") -> Any:
    """Join columns of text, and plain strings, row by row. A cell without a value is empty."""
    typed = (pyarrow.scalar(p, pyarrow.large_string()) if isinstance(p, str) else p for p in (*parts, separator))
    return pyarrow.compute.binary_join_element_wise(*typed, null_handling="replace")


def grouped(cells: Any, starts: Any, separator: str) -> Any:
    """Join each run of cells into one. `starts` ends with the number of cells."""
    lists = pyarrow.LargeListArray.from_arrays(starts, cells)
    return pyarrow.compute.binary_join(lists, pyarrow.scalar(separator, pyarrow.large_string()))


def write_lines(file: IO[bytes], lines: Any) -> None:
    """Write each cell of a column of text as a line."""
    if len(lines):
        file.write(grouped(lines, [0, len(lines)], "\n")[0].as_buffer())
        file.write(b"\n")
