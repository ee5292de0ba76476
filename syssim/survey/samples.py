"""Named samples of a survey's stars. Each has terms of its own in a distance."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from syssim.arrays import Flags
from syssim.errors import InputError, SyssimWarning
from syssim.survey.stars import Stars

DEFAULT_SPLITS = {"color": ("bluer", "redder")}
"""Unless samples are given, stars with such a column are split at its median, as in He, Ford & Ragozzine (2021)."""


def chosen_stars(stars: Stars, keep: Any) -> Flags:
    """Return one flag per star, given those or an expression in the star columns, such as ``"teff < 5000"``."""
    chosen = np.array(stars.evaluate(keep) if isinstance(keep, str) else keep)
    if chosen.dtype != bool or chosen.shape != (len(stars),):
        raise InputError(f"A selection of stars needs one True or False for each of the {len(stars):,} stars.")
    return chosen


def given_samples(stars: Stars, samples: Mapping[str, Any]) -> dict[str, Flags]:
    """Return the flags of samples that are each given as for `chosen_stars`."""
    if not isinstance(samples, Mapping) or not all(isinstance(n, str) and n != "all" and "/" not in n for n in samples):
        raise InputError(
            f"samples is {repr(samples)[:80]}; give each a name, other than 'all' and without a slash, as in "
            "{'cool': 'teff < 5000'}."
        )
    flags = {}
    for name, keep in samples.items():
        try:
            flags[name] = chosen_stars(stars, keep)
        except InputError as error:
            raise InputError(f"In the sample {name!r}: {error}") from error
        if not flags[name].any():
            note = f"The sample {name!r} has none of the {len(stars):,} stars, so distances and fits leave it out."
            warnings.warn(note, SyssimWarning, stacklevel=3)
    return flags


def default_samples(stars: Stars) -> dict[str, Flags]:
    """Return the samples of `DEFAULT_SPLITS`. A star without a value is in neither part."""
    samples: dict[str, Flags] = {}
    for column, (lower, upper) in DEFAULT_SPLITS.items():
        if column in stars.table.frame and stars.table.frame[column].notna().any():
            values = stars.table.frame[column].to_numpy()
            middle = np.nanmedian(values)
            samples |= {lower: values < middle, upper: values >= middle}
    return samples
