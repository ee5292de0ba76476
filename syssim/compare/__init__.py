"""Summary statistics of detections, the distance between two catalogues, and its weights."""

from syssim.compare.architecture import gap_complexity, monotonicity, partitioning
from syssim.compare.distances import METRICS, Distance, Term, compare, list_terms, summarise, term_distance, weigh
from syssim.compare.selection import Selection, common_window
from syssim.compare.statistics import STATISTICS, Statistic, duration_over_circular, multiplicity_table
from syssim.compare.weights import compute_weights, default_weights

__all__ = [
    "METRICS",
    "STATISTICS",
    "Distance",
    "Selection",
    "Statistic",
    "Term",
    "common_window",
    "compare",
    "compute_weights",
    "default_weights",
    "duration_over_circular",
    "gap_complexity",
    "list_terms",
    "monotonicity",
    "multiplicity_table",
    "partitioning",
    "summarise",
    "term_distance",
    "weigh",
]
