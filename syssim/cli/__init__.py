"""The command line: a thin layer over the API. Commands import the API only when they run."""

from syssim.cli.application import build_application, main

__all__ = ["build_application", "main"]
