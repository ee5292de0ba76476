"""How many planets would a two-year survey of bright stars find?

Give a star list (mass, radius, teff, cdpp) as an argument; without one, this takes 30,000 of
Kepler's stars and halves their noise. The model knows only planets of 0.5 to 400 days and 0.5 to 16 Earth radii.
"""

import sys

import numpy as np
import pandas as pd

import syssim

if len(sys.argv) > 1:
    stars = sys.argv[1]
else:
    stars = syssim.survey.kepler_dr25().stars.query("4000 < teff < 7000").sample(30_000, random_state=1)
    stars["rrmscdpp04p5"] /= 2
survey = syssim.Survey(stars, span=730, duty_cycle=0.93, min_transits=2)
models = syssim.model("standard").at_posterior(30)
catalogs = [syssim.observe(model, survey=survey, seed=seed) for seed, model in enumerate(models)]

yields = {
    "planets": len,
    "under 1.25 Earth radii": lambda found: np.sum(found["radius"] < 1.25),
    "under 2 Earth radii, beyond 100 days": lambda found: np.sum((found["radius"] < 2) & (found["period"] > 100)),
    "systems with several": lambda found: np.sum(found.multiplicities > 1),
}
rows = {name: syssim.predict(count, catalogs).summary().iloc[0] for name, count in yields.items()}
print(f"Detections around {len(survey):,} stars: the median and central 68% of {len(catalogs)} surveys")
print(pd.DataFrame(rows).T[["low", "median", "high"]].round().astype(int))
