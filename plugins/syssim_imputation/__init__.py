"""A calibrated distribution of mass, or of any other property, for planets that lack a measurement."""

from syssim.lazy import lazy_names

__getattr__, __all__ = lazy_names(
    __name__,
    {
        "archive": ["fetch_archive"],
        "distribution": ["Distribution"],
        "imputation": ["Imputation", "impute", "impute_planet"],
        "methods.base": ["Imputer"],
        "methods.baselines": ["ChenKipping", "KnnImputer", "Mice", "MissForest"],
        "methods.blend": ["Blend"],
        "methods.names": ["METHODS", "imputer"],
        "methods.gain": ["Gain"],
        "methods.knn_kde": ["KnnKde"],
        "planets": ["Planets"],
        "plots": ["correlations", "plot_correlations", "plot_pairs"],
        "properties": ["UNITS"],
        "reader": ["read_planets"],
        "relation": ["mass_relation"],
        "scores": ["Scores", "load_scores"],
        "protocols": ["score"],
        "synthetic": ["SyntheticPopulation", "load_population", "synthesize"],
        "training_tables": ["archive_planets", "training_table"],
        "methods.tuned_knn_kde": ["TunedKnnKde", "Tuning", "tune"],
    },
)
