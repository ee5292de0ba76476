"""Read a survey's detected planets and match them to its stars."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from syssim.errors import InputError
from syssim.kernels.constants import EARTH_RADIUS
from syssim.kernels.detection import FULL_DEPTH
from syssim.kernels.streams import Flags, Indices
from syssim.tables import Column, Table, TableSource, read_table

_PERIOD = Column(("period", "koi_period", "pl_orbper"), 0.01, 1e6, "days")
_DEPTH = Column(("depth", "koi_depth"), 0.5, FULL_DEPTH, "ppm")
_RADIUS = Column(("radius", "koi_prad", "pl_rade"), 0.05, 1e4, "Earth radii")
_DURATION = Column(("duration", "koi_duration", "pl_trandur"), 0, 1e4, "hours")
_IMPACT = Column(("impact", "koi_impact", "pl_imppar"), -2, 1e3)
_TRANSITS = Column(("tran_flag",), 0, 1)
_IDENTIFIERS = ("kepid", "tic_id", "ticid", "source_id", "hostname", "star_id", "id")


def flagged_rows(table: Table) -> list[tuple[str, Flags, str]]:
    """Return the column, the rows and the words for each kind of row that the archive marks as no transit."""
    found = []
    if label := table.find("koi_pdisposition", "koi_disposition"):
        found.append(
            (label, table.frame[label].astype(str).str.upper().eq("FALSE POSITIVE").to_numpy(), "false positives")
        )
    if label := table.find(*_TRANSITS.names):
        found.append((label, table.numbers(_TRANSITS, missing_ok=True) == 0, "planets that do not transit"))
    return [kind for kind in found if kind[1].any()]


def read_planets(source: TableSource, stars: Table) -> tuple[dict[str, NDArray[Any]], list[str]]:
    """Return the columns of an observed catalogue, sorted, and notes on the rows left out."""
    expect = [*_PERIOD.names, *_DEPTH.names, *_RADIUS.names, *_DURATION.names, *_IMPACT.names, *_IDENTIFIERS, "star"]
    table = read_table(source, expect=expect, what="The planet table")
    notes = []
    dropped = np.zeros(len(table.frame), bool)
    for _, rows, kind in flagged_rows(table):
        notes.append(f"{rows.sum():,} {kind} were left out.")
        dropped |= rows
    table = table.subset(~dropped)
    star = _match_hosts(table, stars)
    if (strangers := star < 0).any():
        if strangers.all():
            raise InputError(f"{table.source}: no host is in the star table; the first is at {table.place(0)}.")
        notes.append(f"{strangers.sum():,} planets were left out because their hosts are not in the star table.")
        table, star = table.subset(~strangers), star[~strangers]

    if label := table.find("pl_name"):  # The archive's Planetary Systems table has a row for each publication.
        named = pd.DataFrame({"star": star, "name": table.frame[label]})
        repeated = (named.duplicated() & named["name"].notna()).to_numpy()
        table.refuse(label, repeated, "each planet once, as in the archive's rows with default_flag = 1")
    table.require(*_DEPTH.names, *_RADIUS.names)
    star_radius = stars.frame["radius"].to_numpy()[star] / EARTH_RADIUS
    if table.find(*_DEPTH.names):
        depth = table.numbers(_DEPTH)
        radius = star_radius * np.sqrt(depth / FULL_DEPTH)
        _check_depth_unit(table, radius)
    else:
        radius = table.numbers(_RADIUS)
        depth = FULL_DEPTH * (radius / star_radius) ** 2
    duration = table.numbers(_DURATION, missing_ok=True) if table.find(*_DURATION.names) else np.full(len(star), np.nan)
    period = table.numbers(_PERIOD)
    repeated = pd.DataFrame({"star": star, "period": period}).duplicated().to_numpy()
    table.refuse(table.require(*_PERIOD.names), repeated, "each planet once, but this host has that period twice")
    columns = {"system": star, "star": star, "period": period, "depth": depth, "duration": duration, "radius": radius}
    if table.find(*_IMPACT.names):
        columns["impact"] = np.abs(table.numbers(_IMPACT, missing_ok=True))
    if label := table.find("name", "kepoi_name", "pl_name"):
        columns["name"] = table.frame[label].to_numpy(dtype=object)
    order = np.lexsort((period, star))
    return {name: values[order] for name, values in columns.items()}, notes


def _check_depth_unit(table: Table, from_depth: NDArray[Any]) -> None:
    """Refuse depths that are far from what the table's own radii imply, as depths in per cent are."""
    if label := table.find(*_RADIUS.names):
        ratios = (pd.to_numeric(table.frame[label], errors="coerce") / from_depth).dropna()
        if len(ratios) and ratios.median() > 10:
            raise InputError(
                f"{table.source}: the radii in {label!r} are {ratios.median():.3g} times those that the depths imply. "
                "Give depths in ppm and radii in Earth radii."
            )


def _match_hosts(planets: Table, stars: Table) -> Indices:
    """Return each planet's row of the star table, or -1, by a shared identifier or else by ``star``."""
    # Beside a `star` column, `id` is more likely the planet's own.
    for name in (*_IDENTIFIERS[:-1], "star" if planets.find("star") else "id"):
        if (ours := stars.find(name)) and (theirs := planets.find(name)):
            known, wanted = _identifiers(stars.frame[ours]), _identifiers(planets.frame[theirs])
            stars.refuse(ours, known.duplicated().to_numpy(), "each star once")
            planets.refuse(theirs, wanted.isna().to_numpy(), "the host's identifier")
            return pd.Index(known).get_indexer(wanted).astype(np.int64)
    if not planets.find("star"):
        raise InputError(
            f"{planets.source} needs a column 'star' with the host's row of the star table, from 0, or one of "
            f"{', '.join(_IDENTIFIERS)} that the star table has too."
        )
    return host_rows(planets, len(stars.frame))


def host_rows(planets: Table, stars: int) -> Indices:
    """Return the column ``star``, refusing rows that the star table does not have. The kernels would not notice."""
    return planets.whole_numbers(Column(("star",), 0, stars - 1, "(rows of the star table)"))


def _identifiers(cells: pd.Series) -> pd.Series:
    return cells.convert_dtypes().astype("string").str.casefold().str.lstrip("0")
