"""The one reader for users' tables, and the writer for ours."""

from syssim.tables.limits import MAX_ROWS
from syssim.tables.reading import TableSource, read_table
from syssim.tables.table import NO_VALUE, Column, Table
from syssim.tables.writing import atomic_path, write_table

__all__ = ["MAX_ROWS", "NO_VALUE", "Column", "Table", "TableSource", "atomic_path", "read_table", "write_table"]
