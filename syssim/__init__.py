"""Simulate, observe and fit populations of planetary systems.

Each name is imported on first use, so that ``import syssim`` costs nothing.
"""

from syssim.lazy import lazy_names

__version__ = "0.2.0"

__getattr__, __all__ = lazy_names(
    __name__,
    {
        "api": [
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
        ],
        "compare": ["Statistic"],
        "errors": ["InputError", "SyssimError", "SyssimWarning"],
        "hooks": ["hookimpl"],
        "survey": ["Survey"],
    },
)


def __dir__() -> list[str]:
    return __all__
