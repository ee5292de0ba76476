"""The optimiser, the emulators and the ABC loop. They see a box and functions, and know nothing of planets."""

from syssim.inference.box import Box
from syssim.inference.optimizer import Optimum, evolve, minimize
from syssim.inference.progress import progress_bar
from syssim.inference.workers import Workers

__all__ = ["Box", "Optimum", "Workers", "evolve", "minimize", "progress_bar"]
