"""What a fit says of planets of 2 to 3.5 Earth radii, to hold against their measured masses."""

import numpy as np


def predicted_shares(fit):
    """Return the shares of the detected ones that are bare rock, bare ice, and over 20 Earth masses."""
    planets = fit.predictive().query("2 <= radius <= 3.5")
    kind = planets["subpopulation"].astype(str)
    bare = ~kind.str.startswith("gaseous")
    groups = bare & kind.str.endswith("rocky"), bare & kind.str.endswith("icy"), planets["mass"] > 20
    return [np.average(group, weights=planets["detected"]) for group in groups]
