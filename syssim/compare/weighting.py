"""Each term's σ: its rms between pairs of catalogues drawn from one model."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from syssim.compare.distances import Term, term_distance
from syssim.kernels.streams import Floats
from syssim.kernels.two_sample import pair_distances
from syssim.population import Model
from syssim.survey import Observed, Survey, map_threads, run


def compute_weights(
    model: Model, survey: Survey, terms: Sequence[Term], metric: str, catalogs: int, seed: int, threads: int | None
) -> dict[str, float]:
    """Return σ for each term, over all pairs of `catalogs` draws; 0 if no pair can be compared."""

    def summarise(number: int) -> list[Floats]:
        observed = run(model, survey, (seed << 32) + number, 1, everything=False)
        assert isinstance(observed, Observed)
        return [term(observed) for term in terms]

    summaries = map_threads(summarise, range(catalogs), threads)
    kinds = [term.statistic.kind for term in terms]
    columns = list(zip(kinds, zip(*summaries, strict=True), strict=True))
    sigmas = map_threads(lambda column: _spread(*column, metric), columns, threads)
    return {term.name: sigma for term, sigma in zip(terms, sigmas, strict=True)}


def _spread(kind: str, values: Sequence[Floats], metric: str) -> float:
    """Return the rms of a term over all pairs of a statistic's values."""
    if kind == "distribution" and all(map(len, values)):
        distances = pair_distances(np.concatenate(values), np.cumsum([0, *map(len, values)]), metric == "ad")
    else:
        pairs = itertools.combinations(values, 2)
        distances = [term_distance(kind, first, second, metric) for first, second in pairs if len(second)]
    return math.sqrt(np.square(distances).sum() / max(len(distances), 1))


def default_weights(
    model: Model, survey: Survey, terms: Sequence[Term], metric: str, threads: int | None = None
) -> dict[str, float]:
    """Return the model's published σ for this survey where it has them, and compute the rest once.

    Computed σ come from 100 catalogues of the model's `calibration`, with a fixed seed.
    """
    published = model.weights.get(survey.name or "", {}).get(metric, {})
    known = survey.memo.setdefault(("weights", model.calibration, model.selection, metric), {})
    missing = [term for term in terms if term.name not in published and term not in known]
    if missing:
        assert model.calibration is not None
        source = model.calibration
        standard = model.derive(
            stages=source.stages, overrides=source.overrides, rules=source.rules, window=model.selection
        )
        computed = compute_weights(standard, survey, missing, metric, 100, 0, threads)
        known.update({term: computed[term.name] for term in missing})
    return {term.name: published.get(term.name) or known[term] for term in terms}
