"""Draw masses from other packages' relations: ``python bench/imputation_peers.py PLANETS.npz DRAWS.npz``.

`bench.imputation_split` runs this with the Python of an environment that has spright and astro-forecaster. Neither is
a dependency of syssim, and this file does not import syssim.
"""

import sys
import warnings

import numpy as np

DRAWS = 2000
SPRIGHT_RADII = (0.5, 4)


def main(source: str, target: str) -> None:
    import forecaster
    from spright import RMRelation

    warnings.simplefilter("ignore")
    np.random.seed(0)  # noqa: NPY002  Both packages draw from NumPy's global generator.
    planets = np.load(source)
    default, cool, warm = map(RMRelation, ("stpm", "exoeu_m_z19", "exoeu_fgk_z19"))

    def spright(relation: RMRelation, radius: float) -> np.ndarray:
        if not SPRIGHT_RADII[0] < radius < SPRIGHT_RADII[1]:
            return np.full(DRAWS, np.nan)
        return np.quantile(relation.predict_mass(radius, 20_000).samples, (np.arange(DRAWS) + 0.5) / DRAWS)

    def chen_kipping(radius: float) -> np.ndarray:
        return np.concatenate([forecaster.Rpost2M(np.full(500, radius), "Earth", 400) for _ in range(DRAWS // 500)])

    by_star = zip(planets["radius"], planets["m_dwarf"], strict=True)
    draws = {
        "spright": [spright(default, radius) for radius in planets["radius"]],
        "spright, by type of star": [spright(cool if m_dwarf else warm, radius) for radius, m_dwarf in by_star],
        "Chen & Kipping, Forecaster": [chen_kipping(radius) for radius in planets["radius"]],
    }
    np.savez(target, **draws)


if __name__ == "__main__":
    main(*sys.argv[1:])
