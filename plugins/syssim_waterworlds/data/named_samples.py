"""The named samples: ``dr25`` and ``dr25-2019``, which ship, and ``cks``, which is built from pinned downloads."""

import functools
from pathlib import Path

import pandas as pd

from syssim.datasets import Download, read_shipped
from syssim.errors import unknown_name
from syssim.tables import read_table
from syssim_waterworlds.data.samples import Sample
from syssim_waterworlds.kernels.relations import PERIOD_RANGE, RADIUS_RANGE

FOLDER = Path(__file__).parent
CKS_ADDRESS = (
    "https://raw.githubusercontent.com/California-Planet-Search/cksgaia/1346c45f51a7c64017c15d13738710a0b411fd97"
)
CKS_FILES = {
    "paper/tab_planet-machine.csv": "4842536c43eb3c3ddbc16e820c1658b6508ce17bd598eef1e110e57ae3261daf",
    "paper/tab_star-machine.csv": "0f7c8ae1ac6364e8d8c430c3597741a2971baa53e89093e7e93e9536bc3cfcab",
    "data/cks_physical_merged.csv": "cc74f24b2c60ab6f7b773512edb2fb1bba9f6c403939cae3ad6a4ef97bfd52fe",
}
STAR_COUNTS = {"dr25": 88_912, "dr25-2019": 88_912, "cks": 36_075}
"""Those of He, Ford & Ragozzine (2021) and of Fulton et al. (2017)."""


def is_dwarf(teff: pd.Series, radius: pd.Series) -> pd.Series:
    """Apply the cuts of Fulton & Petigura (2018) in temperature (K) and radius (solar)."""
    return teff.between(4700, 6500) & (radius <= 10 ** (0.00025 * (teff - 5500) + 0.2))


def finish_planets(planets: pd.DataFrame, masses: pd.DataFrame) -> pd.DataFrame:
    """Keep the planets inside the domain, in order of KOI, and add their masses."""
    inside = planets["period"].between(*PERIOD_RANGE) & planets["radius"].between(*RADIUS_RANGE)
    columns = ["name", "koi", "kepid", "ra", "dec", "period", "radius", "radius_err", "insolation"]
    return planets.loc[inside, columns].merge(masses, how="left", on="koi").sort_values("koi", ignore_index=True)


def cks_planets(address: str = CKS_ADDRESS) -> pd.DataFrame:
    """Select the planets of Fulton & Petigura (2018), from their repository or a mirror of it."""
    planets, stars, physical = (
        read_table(Download(f"{address}/{path}", sha256).fetch()).frame for path, sha256 in CKS_FILES.items()
    )
    table = planets.merge(physical[["id_koicand", "id_starname", "cks_fp"]], on="id_koicand")
    table = table.merge(stars, on="id_starname").merge(
        read_shipped("candidates", FOLDER), left_on="id_koicand", right_on="koi", suffixes=("_cks", "")
    )
    undiluted = (table["gaia2_gflux_ratio"] < 1.1) & ~(table["fur17_rcorr_avg"] > 1.05)
    genuine = table["cks_fp"].astype(str).str.lower() == "false"
    table = table[genuine & undiluted & is_dwarf(table["cks_steff"], table["gdir_srad"])]
    table = table.rename(columns={"koi_period": "period", "gdir_prad": "radius", "giso_insol": "insolation"})
    table["radius_err"] = (table["gdir_prad_err1"] - table["gdir_prad_err2"]) / 2
    return finish_planets(table, read_shipped("rv_masses", FOLDER))


@functools.cache
def _named(name: str) -> Sample:
    planets = cks_planets() if name == "cks" else read_shipped(f"{name}_planets", FOLDER)
    grid = read_shipped(f"{name.removesuffix('-2019')}_completeness", FOLDER)
    sample = Sample(planets, grid, STAR_COUNTS[name], name=name)
    if name == "dr25":
        sample._weighed = read_shipped("dr25_weighed", FOLDER)  # The build has matched them already.
    return sample


def load_sample(sample: Sample | str = "dr25") -> Sample:
    """Return a sample, given itself or its name.

    Parameters
    ----------
    sample
        ``dr25`` has 2,192 candidates around Kepler's FGK dwarfs, with the radial-velocity masses of October 2026:
        theirs, and those of small planets from outside. ``dr25-2019`` has only their own masses of May 2019.
        ``cks`` has 1,127 planets, is nearest to the paper's sample, and downloads three tables on first use.
    """
    if isinstance(sample, Sample):
        return sample
    if not isinstance(sample, str) or sample.lower() not in STAR_COUNTS:
        shown = sample if isinstance(sample, str) else type(sample).__name__
        raise unknown_name("sample", shown, STAR_COUNTS, "(give your own planets as a Sample)")
    return _named(sample.lower())
