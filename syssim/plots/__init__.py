"""Figures. Each function returns a Matplotlib figure and leaves pyplot's state alone."""

from syssim.plots.distributions import plot_distributions
from syssim.plots.style import COLORS, SAMPLE_COLORS, log_axis, new_figure, save_figure

__all__ = ["COLORS", "SAMPLE_COLORS", "log_axis", "new_figure", "plot_distributions", "save_figure"]
