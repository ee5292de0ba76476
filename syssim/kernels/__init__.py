"""Numba functions on plain arrays. They are serial, release the GIL and validate nothing.

The names exported here are for plugins that write kernels of their own. An argument typed `Values` is
one number for all rows, or an array with one for each.
"""

from syssim.kernels import draws, lanes
from syssim.kernels.compiler import device, kernel
from syssim.kernels.constants import EARTH_MASS, EARTH_RADIUS, SOLAR_RADIUS, YEAR
from syssim.kernels.draws import Values, rayleigh_below_one
from syssim.kernels.elementary import arcsin, cos_degrees, exp, log, normal_cdf, normal_quantile, sin_degrees
from syssim.kernels.interrupts import interrupts_held
from syssim.kernels.intrinsics import at
from syssim.kernels.streams import stream

__all__ = [
    "EARTH_MASS",
    "EARTH_RADIUS",
    "SOLAR_RADIUS",
    "YEAR",
    "Values",
    "arcsin",
    "at",
    "cos_degrees",
    "device",
    "draws",
    "exp",
    "interrupts_held",
    "kernel",
    "lanes",
    "log",
    "normal_cdf",
    "normal_quantile",
    "rayleigh_below_one",
    "sin_degrees",
    "stream",
]
