"""If PLATO watched Kepler's field for two years, what would it add to the systems that Kepler found?

Its planned field is in the south, so this is a supposition. The shipped Kepler stars have no positions or magnitudes:
every one is given the same cameras, and its magnitude is estimated from its noise in Kepler's data.
"""

import numpy as np

import syssim
from syssim.survey import kepler_dr25
from syssim_surveys import plato

CATALOGS = 5
surveys = {cameras: plato(kepler_dr25().stars, cameras=cameras) for cameras in (6, 24)}
counts = {cameras: [] for cameras in surveys}
for seed in range(CATALOGS):
    catalog = syssim.simulate("standard", seed=seed)
    for cameras, survey in surveys.items():
        second = syssim.observe(catalog, survey=survey, seed=seed)
        known = catalog["detected"][second["planet"]]
        in_known_system = np.isin(second["system"], catalog.observed["system"])
        new = [(~known & in_known_system).sum(), (~in_known_system).sum()]
        counts[cameras].append([len(catalog.observed), known.sum(), *new])

for cameras, rows in counts.items():
    first, again, siblings, others = np.mean(rows, axis=0)
    print(
        f"With {cameras} cameras, PLATO finds {again:.0f} of Kepler's {first:.0f} planets again. It adds "
        f"{siblings:.0f} in the same systems, and {others:.0f} around other stars (means of {CATALOGS} catalogues)."
    )
