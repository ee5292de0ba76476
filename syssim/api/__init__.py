"""The calls that users make. They resolve names and defaults, and hand over to the packages below."""

from syssim.api.comparing import distance, weights
from syssim.api.drawing import observe, simulate
from syssim.api.files import load, save
from syssim.api.fitting import fit
from syssim.api.lookup import kepler, model, models
from syssim.api.questions import conditioned, occurrence, predict

__all__ = [
    "conditioned",
    "distance",
    "fit",
    "kepler",
    "load",
    "model",
    "models",
    "observe",
    "occurrence",
    "predict",
    "save",
    "simulate",
    "weights",
]
