"""What follows from a planet's mass, radius and orbit.

Planets are in Earth units, stars in solar units, periods in days and temperatures in kelvin.
"""

import numpy as np
from numpy.typing import NDArray

from syssim.kernels import SOLAR_RADIUS, YEAR

_TREND = np.log([(0.01, 2.2e-7), (1.5, 4.5), (4, 16), (12, 300)]).T


def typical_log_mass(log_radius: NDArray) -> NDArray:
    """Return a rough ln M for each ln R: rocky to 1.5 Earth radii, then Neptunes, then giants of one size."""
    return np.interp(log_radius, *_TREND)


def semi_major_axis(period: NDArray, star_mass: NDArray) -> NDArray:
    """Return a in au, from Kepler's third law."""
    return np.cbrt(star_mass * (period / YEAR) ** 2)


def equilibrium_temperature(teff: NDArray, star_radius: NDArray, axis: NDArray) -> NDArray:
    """Return T★ √(R★ / 2a), which assumes no albedo and that heat reaches the whole surface. `axis` is in au."""
    return teff * np.sqrt(star_radius * SOLAR_RADIUS / (2 * axis))


def density(mass: NDArray, radius: NDArray) -> NDArray:
    """Return the mean density in g/cm³."""
    return 5.51 * mass / radius**3
