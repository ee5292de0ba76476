"""Places on the sky, which serve to recognise a star under another name."""

import numpy as np
import pandas as pd

from syssim.arrays import Floats
from syssim.tables.listing import Listing


def read_positions(listing: Listing) -> Floats | None:
    """Return each row's right ascension and declination in degrees, or None if the `listing` lacks either column.

    They may be in degrees, or written as ExoFOP does: 21:14:56.88 and -55:52:18.71. Anything else is NaN.
    """
    labels = [listing.table.find(name) or listing.label(name) for name in ("ra", "dec")]
    if None in labels:
        return None
    angles = []
    for label, degrees_per_unit in zip(labels, (15, 1), strict=True):
        angle = pd.to_numeric(listing.table.frame[label], errors="coerce").astype(float)
        if angle.isna().all():
            parts = listing.table.text(label).str.extract(r"^([+-]?)([0-9]+):([0-9]+):([0-9]+\.?[0-9]*)$")
            size = parts[[1, 2, 3]].astype(float) @ [1, 1 / 60, 1 / 3600] * degrees_per_unit
            angle = size.mask(parts[0].fillna("") == "-", -size)
        angles.append(angle.to_numpy(float))
    return np.where(np.abs(angles) <= 360, angles, np.nan).T


def directions(positions: Floats) -> Floats:
    """Return a unit vector for each row of `positions`: right ascension and declination, in degrees."""
    ra, dec = np.radians(positions).T
    return np.column_stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])
