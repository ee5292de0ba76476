"""Do neighbouring planets share a composition, and do Kepler's systems need water worlds?

This compares the three presets of clustered-waterworlds with color-fraction, at their defaults. Give the
folder of a fit of clustered-waterworlds to get intervals that include the uncertainty of its parameters.
"""

import sys

import pandas as pd

import syssim
from syssim.plots import save_figure
from syssim_waterworlds.clustered import compositions, plot_valley

real = syssim.kepler().observed
names = ["color-fraction", "clustered-waterworlds", "clustered-waterworlds-loss", "clustered-waterworlds-water"]
detections = {name: [syssim.observe(name, seed=seed) for seed in range(25)] for name in names}

terms = {
    name: sum(syssim.distance(observed, real).terms for observed in drawn) / len(drawn)
    for name, drawn in detections.items()
}
table = pd.DataFrame(terms).groupby(lambda term: term.split("/")[0], sort=False).sum()
table.loc["total"] = table.sum()
print(table.round(1).to_string())

if len(sys.argv) > 1:
    catalogs = syssim.load(sys.argv[1]).catalogs(100)
else:
    catalogs = (syssim.simulate("clustered-waterworlds", seed=seed) for seed in range(5))
print(compositions(catalogs).round(3))

save_figure(plot_valley(detections, real), "valley.png")
