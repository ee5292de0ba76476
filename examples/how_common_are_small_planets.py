"""How common are small planets, and does that depend on the star?

Give the folder of a `syssim fit` as an argument to count in its posterior, in place of that of `standard`.
"""

import sys

import syssim
from syssim.plots import plot_occurrence, save_figure

source = syssim.load(sys.argv[1]) if len(sys.argv) > 1 else syssim.model("standard")
draws = {"catalogs": 5, "seed": 1}  # For intervals to quote, take 100 catalogues.

earths = syssim.occurrence(source, period=(3, 100), radius=(0.75, 1.25), **draws)
print(f"{earths.planets_per_star:.2f} Earth-sized planets per star within 100 days; {earths.host_share:.0%} have one.")
print(syssim.occurrence(source, period=(3, 100), radius=(1, 4), by="teff", bins=4, **draws))

grid = syssim.occurrence(source, period=[3, 10, 30, 100, 300], radius=[0.5, 1, 1.5, 2, 3, 4, 6, 10], **draws)
save_figure(plot_occurrence(grid), "occurrence.png")
