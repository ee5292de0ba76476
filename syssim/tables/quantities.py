"""The quantities that syssim reads from tables of planets and stars, with their units and plain names."""

from typing import NamedTuple


class Quantity(NamedTuple):
    """The unit in which a quantity is read, and the names that it has in a table of no known layout.

    Attributes
    ----------
    unit
        Empty for text and for pure numbers.
    names
        In lower case, with underscores for spaces. A unit may follow in a heading, as in ``Period (days)``.
    bare
        The name that means this quantity only in a table of its own kind: ``radius`` is a planet's in a table
        of planets, and a star's in a table of stars.
    """

    unit: str
    names: tuple[str, ...]
    bare: str = ""


def _quantity(unit: str, names: str, bare: str = "") -> Quantity:
    return Quantity(unit, tuple(names.split()), bare)


OF_PLANETS = {
    "name": _quantity("", "name planet planet_name"),
    "period": _quantity("days", "period orbital_period per porb"),
    "planet_radius": _quantity("Earth radii", "planet_radius rp", "radius"),
    "planet_mass": _quantity("Earth masses", "planet_mass mp", "mass"),
    "minimum_mass": _quantity("Earth masses", "minimum_mass min_mass msini m_sin_i mpsini"),
    "rv_amplitude": _quantity("m/s", "rv_amplitude semi_amplitude k"),
    "planet_temperature": _quantity("K", "planet_temperature equilibrium_temperature teq t_eq", "temperature"),
    "depth": _quantity("ppm", "depth transit_depth"),
    "radius_ratio": _quantity("", "radius_ratio ror rp_rs rp_r*"),
    "duration": _quantity("hours", "duration"),
    "total_duration": _quantity("hours", "total_duration transit_duration t14"),
    "impact": _quantity("", "impact impact_parameter"),
    "eccentricity": _quantity("", "eccentricity ecc"),
    "inclination": _quantity("degrees", "inclination"),
    "semi_major_axis": _quantity("au", "semi_major_axis"),
    "insolation": _quantity("Earth fluxes", "insolation"),
    "planet_count": _quantity("", "planet_count n_planets number_of_planets"),
    "reliability": _quantity("", "reliability"),
    "listed_tsm": _quantity("", "listed_tsm"),
    "listed_esm": _quantity("", "listed_esm"),
    "predicted_mass": _quantity("Earth masses", "predicted_mass"),
    "star": _quantity("", "star"),
}
"""``duration`` is the time for which the planet's centre is on the star, and ``total_duration`` that from first to
fourth contact. ``star`` is the host's row in a table of stars. ``listed_tsm`` and ``listed_esm`` are a
catalogue's spectroscopy metrics, and ``predicted_mass`` the mass that it assumed for them."""

OF_STARS = {
    "star_mass": _quantity("solar masses", "star_mass stellar_mass host_mass mstar m_star m*", "mass"),
    "star_radius": _quantity("solar radii", "star_radius stellar_radius host_radius rstar r_star r*", "radius"),
    "teff": _quantity("K", "teff t_eff star_teff star_temperature", "temperature"),
    "metallicity": _quantity("dex", "metallicity star_metallicity stellar_metallicity feh fe_h"),
    "cdpp": _quantity("ppm", "cdpp"),
    "span": _quantity("days", "dataspan span"),
    "duty_cycle": _quantity("", "dutycycle duty_cycle"),
    "color": _quantity("mag", "color colour"),
    "bp_rp": _quantity("mag", "bp_rp"),
    "reddening": _quantity("mag", "e_bp_min_rp_interp"),
    "gaia_reddening": _quantity("mag", "gaia_reddening"),
    "luminosity": _quantity("solar luminosities", "luminosity"),
    "parallax": _quantity("milliarcseconds", "parallax"),
    "parallax_error": _quantity("milliarcseconds", "parallax_error"),
    "astrometric_gof_al": _quantity("", "astrometric_gof_al"),
    "astrometric_excess_noise": _quantity("milliarcseconds", "astrometric_excess_noise"),
    "ra": _quantity("degrees", "ra right_ascension raj2000 ra_icrs radeg"),
    "dec": _quantity("degrees", "dec declination dej2000 decj2000 de_icrs dedeg"),
    "tess_magnitude": _quantity("mag", "tmag tess_mag tess_magnitude"),
    "v_magnitude": _quantity("mag", "vmag v_mag v_magnitude mag_v"),
    "gaia_magnitude": _quantity("mag", "gmag gaiamag gaia_mag gaia_magnitude phot_g_mean_mag"),
    "j_magnitude": _quantity("mag", "jmag j_mag j_magnitude mag_j"),
    "k_magnitude": _quantity("mag", "kmag k_mag k_magnitude ksmag ks_mag ks_magnitude mag_k"),
    "bp_magnitude": _quantity("mag", "bpmag gaiabp phot_bp_mean_mag"),
    "rp_magnitude": _quantity("mag", "rpmag gaiarp phot_rp_mean_mag"),
    "kepler_magnitude": _quantity("mag", "kepmag kepler_magnitude"),
    "visits": _quantity("", "visits n_visits nobs n_obs"),
    "baseline": _quantity("days", "baseline"),
    "error": _quantity("m/s", "error rv_error"),
    "jitter": _quantity("m/s", "jitter rv_jitter"),
    "u1": _quantity("", "u1"),
    "u2": _quantity("", "u2"),
}
"""``cdpp`` is at 4.5 hours. ``reddening`` is that of bp − rp; ``gaia_reddening`` is Gaia's own estimate of it.
``visits``, ``baseline``, ``error`` and ``jitter`` describe a star's radial velocities."""

IDENTIFIERS = {
    "kepid": _quantity("", "kepid kic kic_id"),
    "tic_id": _quantity("", "tic_id ticid tic"),
    "epic_id": _quantity("", "epic_id epic epic_number"),
    "source_id": _quantity("", "source_id gaia_id"),
    "host": _quantity("", "host host_name star_name"),
    "star_id": _quantity("", "star_id"),
    "id": _quantity("", "id"),
}
"""The names of a star, best first. Planets find their hosts by one that both tables have."""

QUANTITIES = OF_PLANETS | OF_STARS | IDENTIFIERS
