"""Clustered systems of rocky, icy and gaseous planets: the clustered architecture with the mixtures' compositions."""

from syssim.lazy import lazy_names

__getattr__, __all__ = lazy_names(
    __name__,
    {
        "model": ["clustered_model", "preset"],
        "presets": ["PRESETS"],
        "products": ["compositions", "plot_valley"],
        "stages": ["ClusterMixtures", "InnerEdge"],
        "valley": ["valley_depth", "valley_radii"],
    },
)
