"""Tell which planets of one table are in another, whatever each calls them."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from syssim.tables import directions, host_of, name_keys
from syssim_imputation.properties import MASS, PERIOD, RADIUS, STAR_MASS, TEMPERATURE

_SAME_STAR = np.radians(30 / 3600)
"""Wide enough for a nearby star's proper motion between catalogues."""
_LOOKALIKES = ((2.5e-4, np.log(2.1)), (3e-5, np.log(5)), (4e-4, 0.35))
"""How far ln P, and with it ln R or ln M, may differ between two catalogues' values for one planet. A candidate's
radius can be far off if its transit grazes or is diluted."""
_STAR_MASS_GAP = 0.5
_NEAREST_PERIODS = np.arange(-4, 4)

Planets = Any
"""`syssim_imputation.Planets`, which cannot be imported here, since its method ``locate`` calls this module."""


class Identities:
    """The rows of a table of `known` planets that some `others` are.

    Attributes
    ----------
    hosts
        The hosts of `others`, under the known table's names where it has them.
    sure
        Each planet's row in the known table, or -1: by its name or an alias, or by its host and a period within 1%.
        A host is known by its name, an alias or its place on the sky.
    rows
        The same, but a planet of an unknown host is also taken to be one with nearly its period and size. Some of
        these are chance matches, which cost a donor; to miss a true one would let a planet predict itself.
    """

    def __init__(self, known: Planets, others: Planets) -> None:
        self._known, self._others = known, others
        self.sure, self.hosts = np.full(len(others), -1), others.hosts.copy()
        placed = np.zeros(len(others), bool)
        if any(others.names) or any(others.hosts) or others.positions is not None:
            self.sure = _look_up(_rows_by_name(known), others.keys)
            placed = self._find_hosts()
        self.rows = self.sure.copy()
        self._match_lookalikes(np.flatnonzero((self.sure < 0) & ~placed & others.known[:, PERIOD]))

    def _find_hosts(self) -> NDArray:
        """Rename the hosts that are known, look for their planets, and flag them."""
        known, others = self._known, self._others
        hosts = _look_up(_rows_by_host(known), others.host_keys)
        hosts = np.where(hosts < 0, self.sure, hosts)
        if known.positions is not None and others.positions is not None:
            hosts = np.where(hosts < 0, _nearest_on_sky(known.positions, others.positions), hosts)
        placed = (hosts >= 0) & (known.hosts[hosts] != "")
        self.hosts[placed] = known.hosts[hosts[placed]]
        lost = placed & (self.sure < 0)
        self._match_siblings(np.flatnonzero(lost), hosts, PERIOD, 0.01)
        # A candidate's number, as in TOI-700.01, does not say which letter it got. Without a period, its radius must.
        numbered = pd.Series(others.keys, dtype="string").str.contains(r"\.[0-9]{2}$").to_numpy(bool)
        self._match_siblings(np.flatnonzero(lost & numbered & ~others.known[:, PERIOD]), hosts, RADIUS, 0.25)
        return placed

    def _match_siblings(self, rows: NDArray, hosts: NDArray, column: int, tolerance: float) -> None:
        """Take each of some `rows` for its host's planet that is nearest in one property, within a `tolerance`."""
        known, theirs = self._known, self._others.working[rows, column]
        if not np.isfinite(theirs).any():
            return
        stars = pd.factorize(known.host_keys)[0]
        asked = pd.DataFrame({"star": stars[hosts[rows]], "value": theirs, "place": rows})
        ours = pd.DataFrame({"star": stars, "value": known.working[:, column], "row": np.arange(len(known))})
        tables = (frame.dropna().sort_values("value") for frame in (asked, ours))
        pairs = pd.merge_asof(*tables, on="value", by="star", tolerance=tolerance, direction="nearest").dropna()
        self.sure[pairs["place"]] = pairs["row"]

    def _match_lookalikes(self, rows: NDArray) -> None:
        known, theirs = self._known, self._others.working[rows]
        order = np.argsort(known.working[:, PERIOD])[: known.known[:, PERIOD].sum()]
        if not len(rows) or not len(order):
            return
        after = np.searchsorted(known.working[order, PERIOD], theirs[:, PERIOD])
        best = np.full(len(rows), np.inf)
        for step in _NEAREST_PERIODS:
            near = order[np.clip(after + step, 0, len(order) - 1)]
            gap = np.abs(known.working[near] - theirs)
            size = np.fmin(gap[:, RADIUS], gap[:, MASS])
            alike = np.any([(gap[:, PERIOD] < period) & (size < most) for period, most in _LOOKALIKES], axis=0)
            alike &= ~(gap[:, STAR_MASS] > _STAR_MASS_GAP)
            if known.positions is not None and self._others.positions is not None:
                apart = directions(known.positions[near]) - directions(self._others.positions[rows])
                alike &= ~(np.linalg.norm(apart, axis=1) > 4 * _SAME_STAR)
            # In units of the usual differences. A planet with a mass comes first, since only it can be a donor.
            distance = np.log1p(gap[:, PERIOD] / 1e-5) + 10 * (size + np.nan_to_num(gap[:, TEMPERATURE]))
            distance += 2 * (~known.known[near, MASS] & (size > 0))
            closer = alike & (distance < best)
            self.rows[rows[closer]], best[closer] = near[closer], distance[closer]


def _look_up(rows_by_key: dict[str, int], keys: NDArray) -> NDArray:
    return np.array([rows_by_key.get(key, -1) if key else -1 for key in keys], np.int64)


def _rows_by_name(known: Planets) -> dict[str, int]:
    rows = dict(zip(known.names, range(len(known)), strict=True))
    by_alias = zip(name_keys(known.aliases), (rows.get(name, -1) for name in known.aliases.values()), strict=True)
    return dict(by_alias) | dict(zip(known.keys, range(len(known)), strict=True))


def _rows_by_host(known: Planets) -> dict[str, int]:
    """Return a row of each host, by its own name and by those that its planets' names and aliases imply."""
    rows = dict(zip(known.names, range(len(known)), strict=True))
    called = {alias: rows[name] for alias, name in known.aliases.items() if name in rows}
    called |= {name: row for name, row in rows.items() if not name.startswith(known.hosts[row])}
    implied = dict(zip(name_keys(map(host_of, called)), called.values(), strict=True))
    return implied | dict(zip(known.host_keys, range(len(known)), strict=True))


def _nearest_on_sky(known: NDArray, others: NDArray) -> NDArray:
    """Return the row of the `known` position that is the same star as each of the `others`, or -1."""
    from scipy.spatial import KDTree

    ours, theirs = (np.flatnonzero(np.isfinite(positions).all(axis=1)) for positions in (known, others))
    found = np.full(len(others), -1)
    if len(ours) and len(theirs):
        places = KDTree(directions(known[ours])).query(directions(others[theirs]), distance_upper_bound=_SAME_STAR)[1]
        found[theirs] = np.append(ours, -1)[places]
    return found
