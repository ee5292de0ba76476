"""The tables that ship in the package, and downloads pinned by hash."""

from syssim.datasets.downloads import Download, Wheel
from syssim.datasets.shipped import read_shipped

__all__ = ["Download", "Wheel", "read_shipped"]
