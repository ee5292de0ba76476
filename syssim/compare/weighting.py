"""Each term's σ: its rms between pairs of catalogues drawn from one model."""

import itertools
import math
from collections.abc import Sequence

from syssim.compare.distances import Term, term_distance
from syssim.kernels.streams import Floats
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

    def spread(position: int) -> float:
        squares = [
            term_distance(terms[position].statistic.kind, first, second, metric) ** 2
            for first, second in itertools.combinations((summary[position] for summary in summaries), 2)
            if len(second)
        ]
        return math.sqrt(sum(squares) / max(len(squares), 1))

    return {term.name: spread(position) for position, term in enumerate(terms)}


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
