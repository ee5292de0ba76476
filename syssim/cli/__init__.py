"""The command line: a thin layer over the API. Commands import the API only when they run."""

from syssim.cli import options
from syssim.cli.application import build_application, main
from syssim.cli.config import assignments
from syssim.cli.output import print_table, write_result

__all__ = ["assignments", "build_application", "main", "options", "print_table", "write_result"]
