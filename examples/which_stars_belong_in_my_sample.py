"""Which stars of a Kepler-Gaia cross-match are single dwarfs, and what are their true colours?

Give your cross-match as an argument; without one, this makes a synthetic one.
"""

import sys

import numpy as np
import pandas as pd

from syssim_color import select_stars


def synthetic_crossmatch(count=20_000):
    generator = np.random.default_rng(1)
    color, distance = generator.uniform(0.4, 1.8, count), generator.uniform(0.2, 1.5, count)  # mag, kpc
    radius = 10 ** (-0.35 * (color - 0.82))
    excess = generator.choice([1, 2, 20], count, p=[0.8, 0.1, 0.1])  # Single dwarfs, twins and giants.
    gaia = {
        "parallax": 1 / distance,
        "parallax_error": generator.uniform(0.01, 0.1, count),
        "astrometric_gof_al": generator.exponential(5, count),
        "astrometric_excess_noise": generator.exponential(1, count),
        "bp_rp": color + 0.12 * distance,
        "e_bp_min_rp_val": 0.12 * distance * generator.lognormal(0, 0.3, count),
        "lum_val": excess * radius**5 * generator.lognormal(0, 0.05, count),
    }
    return pd.DataFrame(gaia | {"mass": radius, "radius": radius, "teff": 5772 * radius**0.5, "cdpp": 100 * distance})


sample = select_stars(sys.argv[1] if len(sys.argv) > 1 else synthetic_crossmatch())
print(sample)
print(f"The median reddening is {sample.stars.e_bp_min_rp_interp.median():.3f} mag.")
print(sample.survey())
