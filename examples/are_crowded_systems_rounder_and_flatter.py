"""How do eccentricity and tilt fall with the number of planets, if systems are only just AMD-stable?"""

import numpy as np

import syssim

planets = syssim.simulate("max-amd", seed=1).planets
planets["multiplicity"] = planets.groupby("system").period.transform("size")
medians = planets.groupby("multiplicity")[["eccentricity", "tilt"]].median().loc[2:10]
print(medians.round(3))
for name, values in medians.items():
    print(f"The median {name} goes as n^{np.polyfit(np.log(medians.index), np.log(values), 1)[0]:.2f}.")
