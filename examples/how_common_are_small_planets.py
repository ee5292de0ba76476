"""How common are small planets, and does that depend on the star?

Give the folder of a `syssim fit` as an argument to get credible intervals.
"""

import sys

import numpy as np

import syssim
from syssim.plots import plot_occurrence, save_figure

source = syssim.load(sys.argv[1]) if len(sys.argv) > 1 else syssim.model("max-amd")

earths = syssim.occurrence(source, period=(3, 100), radius=(0.75, 1.25), seed=1)
print(f"{earths.planets_per_star:.2f} Earth-sized planets per star within 100 days; {earths.host_share:.0%} have one.")
print(syssim.occurrence(source, period=(3, 100), radius=(1, 4), by="teff", bins=4, seed=1))

grid = syssim.occurrence(source, period=np.geomspace(3, 300, 7), radius=[0.5, 1, 1.5, 2, 3, 4, 6, 10], seed=1)
save_figure(plot_occurrence(grid), "occurrence.png")
