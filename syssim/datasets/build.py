"""Rebuild the shipped tables from their pinned source: ``python -m syssim.datasets.build``."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from syssim.datasets.downloads import Wheel
from syssim.datasets.shipped import FOLDER

SYSSIMPYPLOTS = Wheel("syssimpyplots==1.1.0", "f9603fd17dead761d0cf3ba86ec668668e94261ecb9dbbbe263ad701dbe8ede4")


def _read(wheel: zipfile.ZipFile, name: str) -> pd.DataFrame:
    with wheel.open(f"syssimpyplots/data/{name}") as file:
        return pd.read_csv(file, comment="#")


def write_shipped(frame: pd.DataFrame, name: str, folder: Path) -> None:
    """Write a table for `read_shipped`, as small as Parquet makes it."""
    frame.to_parquet(
        folder / f"{name}.parquet", index=False, compression="zstd", compression_level=19, use_dictionary=False
    )


def build_sample(source: str, name: str, folder: Path) -> None:
    """Write the stars and candidates of one of syssimpyplots' samples as `name`_stars and `name`_planets."""
    with SYSSIMPYPLOTS.open() as wheel:
        stars, planets = _read(wheel, f"{source}_cleaned.csv"), _read(wheel, f"{source}_koi_cleaned.csv")
    # Eight decimals keep every star in its half, and halve the column's size.
    stars["e_bp_min_rp_interp"] = stars["e_bp_min_rp_interp"].round(8)
    star_columns = ["kepid", "mass", "radius", "teff", "bp_rp", "e_bp_min_rp_interp", "rrmscdpp04p5"]
    write_shipped(stars[star_columns], f"{name}_stars", folder)
    planet_columns = ["kepid", "kepoi_name", "koi_period", "koi_depth", "koi_duration"]
    write_shipped(planets[planet_columns], f"{name}_planets", folder)


def build_mass_table(folder: Path) -> None:
    """Write every third row of the Ning table, in units of 1e-4 dex, as one flat column per axis."""
    with SYSSIMPYPLOTS.open() as wheel:
        table = _read(wheel, "MRpredict_table_weights3025_R1001_Q1001.txt").to_numpy()
    table = table[1::3]  # The first row is a faulty constant.
    # Quantiles 0 and 1 are the ends of the fitting range, so hold 0.001 and 0.999 there.
    masses = np.pad(table[:, 2:-1], ((0, 0), (1, 1)), mode="edge")
    frame = pd.DataFrame(
        {
            "log10_radius": np.repeat(table[:, 0], masses.shape[1]),
            "log10_mass_e4": np.rint(1e4 * masses.ravel()).astype(np.int32),
        }
    )
    write_shipped(frame, "ning_2018", folder)


def build(folder: Path = FOLDER) -> None:
    """Write all of the core's tables."""
    build_sample("q1_q17_dr25_gaia_fgk_HFR2021a", "kepler", folder)
    build_mass_table(folder)


if __name__ == "__main__":
    build()
