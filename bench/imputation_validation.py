"""Score the imputation methods on the paper's tables: ``python -m bench.imputation_validation FOLDER [PART ...]``.

The folder holds exoplanets2023.csv, NEA_radmasstpersmasspnum.csv and test_planets_150.txt.
"""

import argparse
import functools
import warnings
from pathlib import Path

import syssim_imputation as si


def main() -> None:
    six = {"extended": False}
    slow = [si.imputer(name, **six) for name in ("knn-imputer", "missforest", "mice", "gain")]
    doppler = {"regime": "radial-velocity"}
    parts = {
        "grouped": ("blend", {"repeats": 5}),
        "ungrouped": ("blend", {"repeats": 5, "protocol": "ungrouped"}),
        "parts": (
            [
                "forest",
                "learned-metric",
                "knn-kde",
                si.KnnKde(relaxed=True),
                si.TunedKnnKde(relaxed=True, evaluations=360),
            ],
            {},
        ),
        "leave-one-out": ([si.KnnKde(**six), "knn-kde", "chen-kipping", *slow], {"protocol": "leave-one-out"}),
        "complete": (
            ["blend", "knn-kde", "chen-kipping", *slow, *(si.Gain(seed=seed) for seed in range(1, 8))],
            {"protocol": "holdout"},
        ),
        "doppler": ("blend", doppler),
        "doppler-rules": ([si.KnnKde(rule="paper"), "knn-kde"], doppler | {"protocol": "leave-one-out"}),
        "doppler-paper": (
            [si.KnnKde(rule="paper", **six), si.KnnKde(rule="paper")],
            {"regime": "radial-velocity-paper", "protocol": "leave-one-out"},
        ),
        "later": (["blend", "knn-kde"], {"protocol": "later", "train": None}),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    with warnings.catch_warnings(action="ignore"):
        paper = si.training_table(options.folder / "exoplanets2023.csv")
    parts["complete"][1]["train"] = options.folder / "NEA_radmasstpersmasspnum.csv"
    parts["later"][1]["later"] = paper
    listed = options.folder / "test_planets_150.txt"
    score = functools.partial(si.score, train=paper, test_planets=listed, seed=0, threads=options.threads)
    for name in options.parts or parts:
        methods, settings = parts[name]
        print(f"\n{name}: {score(methods, **settings)!r}", flush=True)


if __name__ == "__main__":
    main()
