"""How many planets should TESS find around the bright nearby FGK dwarfs, and what do its later sectors add?"""

import syssim
from syssim.plots import plot_yields, save_figure
from syssim_surveys import tess

for sectors in ("1-26", "1-96"):
    survey = tess(sectors=sectors).subset("teff >= 3900 and tmag <= 10")
    result = syssim.yields("standard", survey=survey, catalogs=20, seed=1)
    print(f"Sectors {sectors}: {result.total:.0f} planets; {survey.n_unobserved:,} stars are never observed.")
print(result)
save_figure(plot_yields(result), "tess.png")
