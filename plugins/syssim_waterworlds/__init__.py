"""Mixtures of rocky, icy and gaseous planets in mass, radius and period (Neil, Liston & Rogers 2022)."""

from syssim.lazy import lazy_names

__getattr__, __all__ = lazy_names(
    __name__,
    {
        "comparison.cross_validation": ["compare", "load_comparison"],
        "comparison.experiments": ["Experiment", "experiment", "load_experiment", "simulate_set"],
        "comparison.figures": ["plot_comparison"],
        "comparison.results": ["Comparison"],
        "composition.classification": ["Classification", "classify"],
        "data.completeness": ["Completeness"],
        "data.named_samples": ["load_sample"],
        "data.samples": ["Sample"],
        "fits.figures": ["plot_icy_fraction", "plot_mass_radius", "plot_radii", "plot_radius_period", "plot_ternary"],
        "fits.mock_samples": ["simulate_sample"],
        "fits.results": ["MixtureFit"],
        "fits.runs": ["fit", "load_fit"],
        "likelihood.posterior": ["Posterior"],
        "model.mixtures": ["GI", "GR", "MODELS", "NI", "NR", "SUBPOPULATIONS", "Mixture", "MixtureModel"],
        "model.population": ["LIKELIHOOD_WINDOW", "forward_model"],
        "model.stages": ["MixtureRadii"],
        "sampler.pooled_sampler": ["Settings"],
    },
)
