"""Turn finished systems into the columns of the observed and the full catalogue."""

from collections.abc import Mapping, Sequence

import numpy as np

from syssim.arrays import Arrays, Flags, Floats, Indices, Keys
from syssim.errors import StageError
from syssim.kernels import links, orbits, streams, transit_counts
from syssim.population import Batch, Window
from syssim.survey import Sky, Survey


def _anomalies(keys: Keys) -> Floats:
    """Draw the mean anomalies at time 0, in degrees, of the planets with some random keys."""
    return 360.0 * streams.uniforms(keys, streams.stream("survey/anomaly"))


def detect(sky: Sky, survey: Survey, window: Window) -> tuple[Indices, Arrays]:
    """Return the rows of the planets that a survey finds inside a window, and what it measures of them."""
    found = survey.detection.observe(sky, survey.detector)
    rows, measured = found if survey.detection.trusted else _checked(survey.detection.name, found, len(sky))
    kept = window.contains(measured) & sky["clear"].take(rows)
    if kept.all():
        return rows, measured
    chosen = links.chosen_rows(kept)
    return rows.take(chosen), {name: values.take(chosen) for name, values in measured.items()}


def _checked(name: str, found: object, planets: int) -> tuple[Indices, Arrays]:
    match found:
        case (given, Mapping() as measured):
            rows, columns = np.asarray(given), {column: np.asarray(values) for column, values in measured.items()}
        case _:
            rows, columns = np.empty(0), {}
    rising = rows.dtype.kind in "iu" and rows.ndim == 1 and (np.diff(rows, prepend=-1, append=planets) > 0).all()
    if not rising or "period" not in columns or any(values.shape != rows.shape for values in columns.values()):
        raise StageError(
            f"The detection {name!r} must return the rising rows of the planets that it finds, as np.flatnonzero gives "
            "them, and columns with one value for each, among them 'period'."
        )
    if taken := columns.keys() & {"system", "star"}:
        raise StageError(f"The detection {name!r} returned a column {min(taken)!r}, which syssim adds; rename it.")
    if len(bad := columns["period"][~(columns["period"] > 0)]):
        raise StageError(f"The detection {name!r} measured a period of {bad[0]}; accepted: positive numbers of days.")
    return rows.astype(np.int64), columns


class Look:
    """A survey's look at a finished batch: its planets on the sky, and the detections among them.

    Attributes
    ----------
    sky
        All the planets.
    """

    def __init__(self, batch: Batch, survey: Survey, window: Window) -> None:
        self._batch, self._systems = batch, batch.parents("planet", "system")
        self._cos_plane, keys = batch["system.cos_plane"].take(self._systems), batch.keys("planet")
        columns = {name.removeprefix("planet."): batch[name] for name in batch.columns if name.startswith("planet.")}
        columns["star"] = batch["system.star"].take(self._systems)
        columns["cos_inclination"] = orbits.cos_inclinations(self._cos_plane, columns["tilt"], columns["node"])
        self.sky = Sky(
            columns, survey.targets, keys, lambda rows: _anomalies(keys.take(rows)), survey.detection.grazing
        )
        self._detected, self._measured = detect(self.sky, survey, window)

    def flags(self) -> dict[str, Flags]:
        """Say which planets are ``clear`` of their star, which one ``transits``, and which are ``detected``."""
        detected = np.zeros(len(self.sky), bool)
        detected[self._detected] = True
        return {"clear": self.sky["clear"], "transits": self.sky["transits"], "detected": detected}

    def observed(self, labels: Sequence[str], true_columns: Sequence[str]) -> Arrays:
        """Return the detections, with their `labels` columns, and their `true_columns` as ``true_<name>``."""
        rows, sky = self._detected, self.sky
        system = self._batch["system.number"].take(self._systems.take(rows))
        carried = {name: name for name in labels} | {f"true_{name}": name for name in true_columns}
        true = {shown: sky[name].take(rows) for shown, name in carried.items()}
        return {"system": system, "star": sky["star"].take(rows), **self._measured, **true}

    def everything(self) -> Arrays:
        """Return every planet that clears its star, with all the columns that stages wrote."""
        batch, sky, clear = self._batch, self.sky, self.sky["clear"]
        anomalies = _anomalies(sky.keys)
        columns = {
            "system": batch["system.number"].take(self._systems),
            "star": sky["star"],
            "cluster": _cluster_numbers(batch, clear),
            **{name: sky[name] for name in ("period", "radius", "mass", "eccentricity", "tilt")},
            "inclination": np.degrees(np.arccos(sky["cos_inclination"])),
            "argument_of_periastron": sky["argument_of_periastron"],
            "node": sky["node"],
            "sky_node": self._sky_nodes(),
            "mean_anomaly": anomalies,
            "epoch": transit_counts.epochs(
                sky["period"], sky["eccentricity"], sky["argument_of_periastron"], anomalies
            ),
            "impact": sky["impact"],
            "transits": sky["transits"],
            "detected": self.flags()["detected"],
        }
        for column in batch.columns:
            level, _, name = column.partition(".")
            if name not in columns and column not in ("system.number", "system.cos_plane"):
                columns[name] = batch.spread(batch[column], level, "planet")
        engulfed = len(sky) - int(np.count_nonzero(clear))
        batch.tallies["planets_inside_star"] += engulfed
        return {name: values[clear] for name, values in columns.items()} if engulfed else columns

    def _sky_nodes(self) -> Floats:
        batch = self._batch
        plane_node = 360.0 * streams.uniforms(batch.keys("system"), streams.stream("survey/plane"))
        sines, cosines = orbits.sky_nodes(
            self._cos_plane, plane_node.take(self._systems), batch["planet.tilt"], batch["planet.node"]
        )
        return 180.0 + np.degrees(np.arctan2(-sines, -cosines))


def _cluster_numbers(batch: Batch, kept: Flags) -> Indices:
    """Number each system's clusters that still have a planet, from 0, in the order drawn."""
    clusters, systems = batch.parents("planet", "cluster"), batch.parents("cluster", "system")
    filled = np.zeros(len(systems), np.int64)
    filled[clusters[kept]] = 1
    before = np.cumsum(filled) - filled
    starts = links.run_starts(systems)
    return (before - np.repeat(before[starts[:-1]], np.diff(starts))).take(clusters)
