"""How massive are the planets of a new system, and what does weighing one of them say about the others?"""

import pandas as pd

import syssim_imputation as si
from syssim.plots import save_figure

# An invented system: three transiting planets, and one seen only in radial velocities.
system = pd.DataFrame(
    {
        "name": ["Example-1 b", "Example-1 c", "Example-1 d", "Example-1 e"],
        "radius_earth": [1.4, 2.3, 2.7, None],
        "radius_err": [0.1, 0.15, 0.2, None],
        "minimum_mass_earth": [None, None, None, 150],
        "minimum_mass_err": [None, None, None, 20],
        "period": [3.1, 9.8, 21.5, 640],
        "star_mass": 0.85,
        "star_radius": 0.82,
        "teff": 5100,
        "j_magnitude": 8.9,
        "planet_count": 4,
    }
)
columns = ["name", "mass_estimate", "mass_q16", "mass_q84", "mass_source", "mass_donors"]
before = si.impute(system)
print(before.origin, before.table[columns].round(1).to_string(index=False), sep="\n")
signals = ["name", "rv_amplitude_estimate", "density_estimate", "tsm_estimate", "transit_probability"]
print("\nWhat an observer would see:", before.table[signals].round(3).to_string(index=False), sep="\n")

after = si.impute(system.assign(mass_earth=[None, 4.0, None, None]))
print("\nIf c turns out to be light:", after.table[columns].round(1).to_string(index=False), sep="\n")

planet = after["Example-1 d"]
print(f"\n{planet}\nThe chance that it is under 10 Earth masses is {planet.cdf(10):.0%}.")
save_figure(planet.plot(), "example-1-d.png")
