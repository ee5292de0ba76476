"""The model ``standard``: one population from 0.5 to 400 days, for predictions. It is ours, and unpublished."""

from syssim.lazy import lazy_names

__getattr__, __all__ = lazy_names(
    __name__,
    {
        "architecture": ["Collisions", "EvenSpacing", "PeriodGradient"],
        "giants": ["Giants"],
        "model": ["standard"],
        "radii": ["StandardRadii"],
        "tides": ["Circularisation", "InwardDrift"],
    },
)
