"""Planet occurrence that depends on the star: the colour models, and trends in any star column."""

from syssim.lazy import lazy_names

__getattr__, __all__ = lazy_names(
    __name__, {"samples": ["StarSample", "select_stars"], "trends": ["linear", "stepped"]}
)
