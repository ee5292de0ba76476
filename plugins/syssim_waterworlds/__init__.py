"""Mixtures of rocky, icy and gaseous planets in mass, radius and period (Neil, Liston & Rogers 2022)."""

from syssim.lazy import lazy_names

__getattr__, __all__ = lazy_names(
    __name__,
    {
        "comparing": ["Comparison", "compare", "load_comparison"],
        "completeness": ["Completeness"],
        "experiments": ["Experiment", "experiment", "load_experiment", "simulate_set"],
        "figures": [
            "plot_comparison",
            "plot_icy_fraction",
            "plot_mass_radius",
            "plot_radii",
            "plot_radius_period",
            "plot_ternary",
        ],
        "fitting": ["fit", "load_fit"],
        "forward": ["LIKELIHOOD_WINDOW", "forward_model"],
        "mixtures": ["GI", "GR", "MODELS", "NI", "NR", "SUBPOPULATIONS", "Mixture", "MixtureModel"],
        "posterior": ["Posterior"],
        "predictive": ["simulate_sample"],
        "recipes": ["load_sample"],
        "results": ["MixtureFit"],
        "samples": ["Sample"],
        "sampling": ["Settings"],
    },
)
