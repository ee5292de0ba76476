"""Tell that two spellings name one star or planet, and find planets' hosts among stars."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_PLANET_SUFFIX = re.compile(r"(?<=[\d\s_])[b-z]$|\.\d\d$")
_CATALOGUE_PREFIX = r"^(?:kic|tic|epic|gaia *e?dr[0-9])[ _-]*"


def host_of(name: str) -> str:
    """Return a planet's `name` without its letter or number, or an empty string if it has none."""
    host, found = _PLANET_SUFFIX.subn("", name)
    return host.strip(" _") if found else ""


def name_keys(names: Iterable[object]) -> NDArray[np.object_]:
    """Return `names` in the form in which they are compared, and an empty one where there is none.

    Letter case, spaces, hyphens and leading zeros do not count, so ``kepler-009c`` is ``Kepler-9 c``. The Archive's
    ``K00377.02`` is ``KOI-377.02``.
    """
    cells = names if isinstance(names, pd.Series) else pd.Series(list(names), dtype=object)
    text = cells.convert_dtypes().astype("string").fillna("").str.lower()
    text = text.str.replace(r"^k([0-9]{5}(?:\.[0-9]{2})?)$", r"koi\1", regex=True)
    text = text.str.replace(r"(^|[^0-9.])0+([0-9])", r"\1\2", regex=True)
    return text.str.replace(r"[\s_-]+", "", regex=True).to_numpy(object)


def star_keys(cells: pd.Series) -> pd.Series:
    """Like `name_keys`, but ``TIC 7001`` is also ``7001``. A star without a name has no value."""
    if cells.dtype.kind not in "iuf":
        cells = cells.astype("string").str.strip().str.lower().str.replace(_CATALOGUE_PREFIX, "", regex=True)
    return pd.Series(name_keys(cells), dtype="string").replace("", None)
