"""What else orbits a Sun-like star with a transiting Venus, and would it hide that planet's radial velocity?"""

import syssim
from syssim.plots import plot_companions, save_figure

sun = {"mass": 1.0, "radius": 1.0, "teff": 5772, "color": 0.82}
venus = {"period": (215, 235), "radius": (0.9, 1.0), "mass": (0.77, 0.86)}
drawn = syssim.conditioned("max-amd", 1000, **venus, transits=True, star=sun, seed=1)
print(drawn)

unseen = drawn.companions.query("rv_ratio > 1 and not transits")
print(f"\nIn {unseen.system.nunique() / len(drawn):.0%} of systems, a planet that does not transit pulls harder.")
save_figure(plot_companions(drawn), "companions.png")
