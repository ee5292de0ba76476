"""Questions put to a population: how common a planet is, what orbits beside it, and what a survey would see."""

from syssim.research.conditioned import Conditioned, edge_on_amplitude, rv_amplitude
from syssim.research.conditioned_sampler import Condition, draw_conditioned
from syssim.research.measured_occurrence import MeasuredOccurrence
from syssim.research.measurement import measure_occurrence
from syssim.research.occurrence import Occurrence, count_occurrence
from syssim.research.power_law import PowerLaw, PowerLawForm
from syssim.research.predictions import Prediction, predict_statistic
from syssim.research.starlight import Starlight
from syssim.research.yield_counts import count_yields
from syssim.research.yields import Yields

__all__ = [
    "Condition",
    "Conditioned",
    "MeasuredOccurrence",
    "Occurrence",
    "PowerLaw",
    "PowerLawForm",
    "Prediction",
    "Starlight",
    "Yields",
    "count_occurrence",
    "count_yields",
    "draw_conditioned",
    "edge_on_amplitude",
    "measure_occurrence",
    "predict_statistic",
    "rv_amplitude",
]
