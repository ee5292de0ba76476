"""Summary statistics of detections, the distance between two catalogues, and its weights."""

from syssim.compare.architecture import gap_complexity, monotonicity, partitioning
from syssim.compare.distances import METRICS, Distance, Term, compare, list_terms, term_distance
from syssim.compare.statistics import STATISTICS, Statistic, multiplicity_table
from syssim.compare.weighting import compute_weights, default_weights

__all__ = [
    "METRICS",
    "STATISTICS",
    "Distance",
    "Statistic",
    "Term",
    "compare",
    "compute_weights",
    "default_weights",
    "gap_complexity",
    "list_terms",
    "monotonicity",
    "multiplicity_table",
    "partitioning",
    "term_distance",
]
