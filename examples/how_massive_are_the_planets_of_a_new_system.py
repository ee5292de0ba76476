"""How massive are the planets of a new system, and what does weighing one of them say about the others?"""

import pandas as pd

import syssim_imputation as si
from syssim.plots import save_figure

# An invented system: three transiting planets, and one seen only in radial velocities.
system = pd.DataFrame(
    {
        "name": ["Example-1 b", "Example-1 c", "Example-1 d", "Example-1 e"],
        "radius_earth": [1.4, 2.3, 2.7, None],
        "minimum_mass_earth": [None, None, None, 150],
        "period": [3.1, 9.8, 21.5, 640],
        "star_mass": 0.85,
        "planet_count": 4,
    }
)
columns = ["name", "mass_estimate", "mass_q16", "mass_q84", "mass_source", "mass_donors"]
before = si.impute(system)
print(before.origin, before.table[columns].round(1).to_string(index=False), sep="\n")

after = si.impute(system.assign(mass_earth=[None, 4.0, None, None]))
print("\nIf c turns out to be light:", after.table[columns].round(1).to_string(index=False), sep="\n")

planet = after["Example-1 d"]
print(f"\n{planet}\nThe chance that it is under 10 Earth masses is {planet.cdf(10):.0%}.")
save_figure(planet.plot(), "example-1-d.png")
