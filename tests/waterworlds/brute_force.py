"""The paper's equations on fine grids, sharing no code with the plugin."""

import numpy as np
from scipy.interpolate import RectBivariateSpline
from scipy.special import expit, ndtr

CORES = {"rock": (3.90, 10.55, -0.209594, 0.0799, 0.413), "ice": (4.43, 5.52, -0.209396, 0.0807, 0.375)}


def midpoints(low, high, count):
    """Points even in the logarithm, and the width of each one's cell."""
    edges = np.geomspace(low, high, count + 1)
    points = np.sqrt(edges[1:] * edges[:-1])
    return points, points * np.log(high / low) / count


def normal(x, mean, width):
    return np.exp(-0.5 * ((x - mean) / width) ** 2) / (width * np.sqrt(2 * np.pi))


def core(mass, kind):
    r1, m1, k1, k2, k3 = CORES[kind]
    return r1 * 10 ** (k1 + np.log10(mass / m1) / 3 - k2 * (mass / m1) ** k3)


def gas(mass, v, low_mass):
    def lowest(m):
        if low_mass == "free":
            return v["C"] * m ** v["gamma0"]
        return core(m, "rock") if low_mass == "rock" else 1.27 * m ** (1 / 3.7)

    b1, b2 = v["Mbreak1"], v["Mbreak2"]
    middle = lowest(b1) * (mass / b1) ** v["gamma1"]
    high = lowest(b1) * (b2 / b1) ** v["gamma1"] * (mass / b2) ** v["gamma2"]
    s1, s2 = expit(np.log(mass / b1) / 0.2), expit(np.log(mass / b2) / 0.2)
    mean = (1 - s1) * lowest(mass) + s1 * (1 - s2) * middle + s1 * s2 * high
    return mean, (1 - s1) * v.get("sigma0", 0.05) + s1 * (1 - s2) * v["sigma1"] + s1 * s2 * v["sigma2"]


def radius_density(radius, mean, scatter):
    width = mean * scatter
    inside = ndtr((30 - mean) / width) - ndtr((0.4 - mean) / width)
    return normal(radius, mean[:, None], width[:, None]) / inside[:, None]


def terms(model, v, period, mass, radius):
    """Yield each relation's radius density by mass and radius, with its rate by period and mass."""
    mean, scatter = gas(mass, v, model.low_mass)
    giant = expit(np.log(mass / 20) / 0.2)
    envelope = (1 - giant) * 0.1 * mass + giant * (mass - np.sqrt(mass))
    loss_time = 1836.2 * envelope**2 / mean**3 / (period[:, None] / 365.25) ** (-4 / 3)
    gaseous, (periods, steps) = radius_density(radius, mean, scatter), midpoints(0.3, 100, 3000)
    total = sum(v.get(f"Q_{mixture.name}", 1) for mixture in model.mixtures)
    for mixture in model.mixtures:
        mu, sigma, below, above, knee = (
            v[f"{name}_{mixture.tied_to or mixture.name}"] for name in ("muM", "sigmaM", "beta1", "beta2", "Pbreak")
        )
        law, whole = ((p / knee) ** np.where(p < knee, below, above) for p in (period, periods))
        inside = ndtr((np.log(1e4) - mu) / sigma) - ndtr((np.log(0.1) - mu) / sigma)
        rate = np.outer(law / (whole @ steps), normal(np.log(mass), mu, sigma) / mass / inside)
        rate *= v["Gamma0"] * v.get(f"Q_{mixture.name}", 1) / total
        kept = {"none": 0, "keeps": 1, "loses": np.minimum(v.get("alpha", 0) * loss_time / 5, 1)}[mixture.envelope]
        yield gaseous, rate * kept
        yield radius_density(radius, core(mass, mixture.core), np.full(len(mass), 0.05)), rate * (1 - kept)


def completeness(sample):
    grid = sample.completeness
    spline = RectBivariateSpline(np.log(grid.radius), np.log(grid.period), np.log(grid.eta.clip(1e-30)))
    return lambda radius, period: np.exp(spline(np.log(radius), np.log(period))).T


def integrand(model, v, eta, planet):
    """Return masses, radii, and L_k's share in each cell."""
    reach = 6 * planet.radius_err
    radius, radius_step = midpoints(max(planet.radius - reach, 0.4), min(planet.radius + reach, 30), 80)
    mass, mass_step = midpoints(0.1, 1e4, 500)
    if not np.isnan(planet.mass):
        reach = 6 * planet.mass_err
        mass, mass_step = midpoints(max(planet.mass - reach, 0.1), min(max(planet.mass, 0.1) + reach, 1e4), 250)
        mass_step = mass_step * normal(planet.mass, mass, planet.mass_err)
    period = np.array([planet.period])
    seen = eta(radius, period)[0] * normal(planet.radius, radius, planet.radius_err) * radius_step
    density = sum(table * rate[0][:, None] for table, rate in terms(model, v, period, mass, radius))
    return mass, radius, density * np.outer(mass_step, seen)


def pointwise(model, v, sample):
    eta = completeness(sample)
    return np.log([integrand(model, v, eta, planet)[2].sum() for planet in sample.planets.itertuples()])


def expected(model, v, sample):
    axes = (sample.completeness.period.clip(0.3, 100), [0.1, 1e4], sample.completeness.radius.clip(0.4, 30))
    (period, dp), (mass, dm), (radius, dr) = (midpoints(axis[0], axis[-1], 500) for axis in axes)
    eta = completeness(sample)(radius, period) * np.outer(dp, dr)
    return sample.n_stars * sum(
        (((rate * dm) @ table) * eta).sum() for table, rate in terms(model, v, period, mass, radius)
    )
