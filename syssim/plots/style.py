"""What all figures share."""

import io
import os
from pathlib import Path
from typing import Any

from matplotlib import ticker
from matplotlib.figure import Figure

from syssim.tables import atomic_path

COLORS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#F0E442")
"""The palette of Okabe and Ito, which colour-blind readers can tell apart."""

SAMPLE_COLORS = {"all": COLORS[2], "bluer": COLORS[0], "redder": COLORS[1]}


class _NotebookFigure(Figure):
    """Shows itself in a notebook without pyplot."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def new_figure(width: float, height: float, layout: Any = "constrained") -> Figure:
    """Return an empty figure of a size in inches."""
    return _NotebookFigure(figsize=(width, height), dpi=110, layout=layout)


def log_axis(axes: Any, which: str = "x") -> None:
    """Make an axis logarithmic, with plain numbers for ticks. Call it once the limits are set."""
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    low, high = sorted(axis.get_view_interval())
    steps = (1,) if high > 2000 * low else (1, 3) if high > 60 * low else (1, 2, 5) if high > 5 * low else range(1, 10)
    axis.set_major_locator(ticker.LogLocator(subs=tuple(steps)))
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(ticker.NullLocator())


def save_figure(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Write a figure, whole or not at all, in the format of its suffix."""
    with atomic_path(Path(path).expanduser()) as partial:
        figure.savefig(partial)
