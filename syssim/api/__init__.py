"""The calls that users make. They resolve names and defaults, and hand over to the packages below."""

from syssim.api.comparing import distance, weights
from syssim.api.drawing import observe, simulate
from syssim.api.files import load, save
from syssim.api.fitting import fit
from syssim.api.lookup import kepler, model, models

__all__ = ["distance", "fit", "kepler", "load", "model", "models", "observe", "save", "simulate", "weights"]
