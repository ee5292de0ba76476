"""Score the imputation methods on the paper's tables: ``python -m bench.imputation_validation FOLDER [PART ...]``.

The folder holds exoplanets2023.csv, NEA_radmasstpersmasspnum.csv and test_planets_150.txt. The part
``amplitudes`` checks K against the Archive's. `bench.imputation_split` has the split in time.
"""

import argparse
import functools
import warnings
from pathlib import Path

import syssim_imputation as si
from syssim_imputation.build import archive_solutions


def check_amplitudes() -> None:
    """Compare K with the Archive's own, for the default solutions that give a mass or M sin i beside it."""
    rows = archive_solutions().query("default_flag == 1 and pl_bmasselim == 0 and pl_rvamp > 0")
    with warnings.catch_warnings(action="ignore"):
        found = si.impute(rows, method="chen-kipping", properties="mass").table
    found = found.query("mass_source != 'imputed'")
    ratio = (found["rv_amplitude_estimate"] / found["pl_rvamp"]).dropna()
    close = ratio.between(0.95, 1.05).mean()
    print(f"\namplitudes: {len(ratio):,} solutions, median ratio {ratio.median():.3f}, {close:.0%} within 5%")
    if abs(ratio.median() - 1) > 0.01 or close < 0.9:
        raise SystemExit("The median must be within 0.01 of 1, and 90% within 5%.")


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
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of amplitudes, {', '.join(parts)}; by default all")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    with warnings.catch_warnings(action="ignore"):
        paper = si.training_table(options.folder / "exoplanets2023.csv")
    parts["complete"][1]["train"] = options.folder / "NEA_radmasstpersmasspnum.csv"
    listed = options.folder / "test_planets_150.txt"
    score = functools.partial(si.score, train=paper, test_planets=listed, seed=0, threads=options.threads)
    for name in options.parts or ["amplitudes", *parts]:
        if name == "amplitudes":
            check_amplitudes()
            continue
        methods, settings = parts[name]
        print(f"\n{name}: {score(methods, **settings)!r}", flush=True)


if __name__ == "__main__":
    main()
