"""The maximum AMD model of He, Ford, Ragozzine & Carrera (2020, AJ 160, 276)."""

from syssim.lazy import lazy_names

__getattr__, __all__ = lazy_names(
    __name__,
    {
        "masses": ["ning_2018_rocky"],
        "model": ["kepler_berger", "max_amd"],
        "orbits": ["CriticalOrbits", "critical_amd"],
    },
)
