import numpy as np
import pytest
from helpers import assert_same, hill_separations, uniform_stars
from scipy import stats

import syssim
from syssim.errors import StageError
from syssim.population import Bounds, MassRelation, Stage, ning_2018


class Rewrite(Stage):
    name = "rewrite"

    def __init__(self, column, function, bounds=None):
        self.reads = self.writes = (column,)
        self.function, self.promise = function, bounds or Bounds()

    def run(self, batch):
        batch[self.writes[0]] = self.function(batch[self.writes[0]])

    def bounds(self, batch):
        return self.promise


@pytest.mark.parametrize(
    "stage",
    [
        Rewrite("planet.radius", lambda radius: 3 * radius),
        Rewrite("planet.radius", lambda radius: np.minimum(3 * radius, 4), Bounds(largest_radius=4)),
        Rewrite("planet.period", lambda period: 300 / period),
        Rewrite("planet.eccentricity", lambda e: e + 0.6),
        Rewrite("planet.tilt", lambda tilt: 0),
        Rewrite("planet.node", lambda node: 360 - node / 2),
        Rewrite("system.cos_plane", lambda cosine: cosine / 5),
    ],
    ids=lambda stage: stage.writes[0],
)
def test_a_late_stage_cannot_fool_the_screen(small, stage):
    model = syssim.model("clustered").insert_stage(stage, after="orbits")
    catalog = syssim.simulate(model, survey=small, seed=1)
    assert len(catalog.observed) > 50
    assert (catalog.ratio("period") > 1).all()
    assert_same(catalog.observed, syssim.observe(model, survey=small, seed=1))


@pytest.mark.parametrize(
    ("function", "message"),
    [(lambda r: r * np.nan, "wrote nan"), (lambda r: -r, "wrote -"), (lambda r: r[1:], "shape")],
)
def test_a_faulty_stage_is_named(small, function, message):
    model = syssim.model("clustered").insert_stage(Rewrite("planet.radius", function), after="sizes")
    with pytest.raises(StageError, match=f"'rewrite'.*{message}"):
        syssim.observe(model, survey=small, seed=1)


def test_stages_must_fit_together():
    with pytest.raises(StageError, match=r"reads 'planet.radius', which no earlier"):
        syssim.model("clustered").replace_stage("sizes")
    with pytest.raises(StageError, match=r"No stage writes planet\.tilt"):
        syssim.model("clustered").replace_stage("orbits")


class Kinds(Stage):
    name = "kinds"
    writes = ("planet.kind", "system.age")
    labels = {"kind": ("small", "large")}  # noqa: RUF012

    def run(self, batch):
        batch["planet.kind"] = (batch["planet.radius"] > 2).astype(int)
        batch["system.age"] = 10 * batch.uniform("system", "age")


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_a_plugins_columns_reach_the_catalogues_and_files(small, tmp_path, format):
    catalog = syssim.simulate(syssim.model("clustered").insert_stage(Kinds(), after="sizes"), survey=small, seed=1)
    planets = catalog.planets
    assert ((planets.kind == "large") == (planets.radius > 2)).all()
    assert (planets.groupby("system").age.nunique() == 1).all()
    assert catalog.observed.planets.kind.tolist() == planets.kind[planets.detected].tolist()
    syssim.save(catalog, tmp_path, format=format)
    loaded = syssim.load(tmp_path)
    assert_same(loaded, catalog)
    assert loaded.model is None  # It must not pass for the registered model of that name.


def test_every_parameter_may_differ_between_stars():
    base, survey = syssim.model("clustered"), syssim.Survey(uniform_stars(6000))
    other = {name: 0.7 * base.values[name] for name, parameter in base.parameters.items() if parameter.per_star}
    odd = np.arange(len(survey)) % 2 == 1
    mixed = base.with_values(**{name: np.where(odd, value, base.values[name]) for name, value in other.items()})
    found = syssim.simulate(mixed, survey=survey, seed=1)
    assert_same(found.observed, syssim.observe(mixed, survey=survey, seed=1))
    for model, parity in ((base, 0), (base.with_values(**other), 1)):
        expected = syssim.simulate(model, survey=survey, seed=1).planets.query(f"star % 2 == {parity}")
        assert found.planets.query(f"star % 2 == {parity}").to_numpy().tolist() == expected.to_numpy().tolist()


@pytest.mark.parametrize("index", [-20, -2, -1 - 2e-6, -1, -1 + 2e-6, -0.99, 0.6, 20])
def test_a_lone_planets_period_follows_the_power_law(index):
    model = syssim.model("clustered", max_clusters=1, max_planets=1, period_index=index, min_period=1, max_period=50)
    exact = (
        stats.loguniform(1, 50).cdf
        if abs(index + 1) < 1e-3
        else lambda p: (p ** (index + 1) - 1) / (50 ** (index + 1) - 1)
    )
    assert stats.kstest(syssim.simulate(model, seed=1)["period"], exact).pvalue > 1e-3


def test_tries_and_separation_are_settings():
    """A pair fails one try with some chance p, so it fails n tries with the chance pⁿ."""
    relation = MassRelation("fixed", (0.5, 10), np.log(np.full((2, 2), 300.0)))
    model = syssim.model(
        "clustered",
        mass_relation=relation,
        host_fraction=1,
        max_clusters=1,
        max_planets=2,
        planet_rate=100,
        eccentricity_scale=0,
        hill_separation=5,
        period_scatter=0.2,
    )
    survey = syssim.Survey(uniform_stars(50_000))
    hill = 2.5 * (600 * 3.003489e-6 / 3) ** (1 / 3)
    fails = 2 * stats.norm.cdf(1.5 * np.log((1 + hill) / (1 - hill)) / (0.4 * 2**0.5)) - 1
    for tries in (1, 5, 21):
        catalog = syssim.simulate(model.with_values(tries=tries), survey=survey, seed=1)
        assert catalog.report["clusters_dropped_share"] == pytest.approx(100 / 102 * fails**tries, abs=0.008)
        assert 5 <= hill_separations(catalog).min() < 5.01


def test_the_mass_table_holds_its_edges():
    relation = ning_2018()
    assert relation.radius_range == pytest.approx((0.503, 22.8), rel=2e-3)
    assert relation.mass([0.1, 90], 0.5) == pytest.approx(relation.mass(relation.radius_range, 0.5))
    assert relation.mass(2, [0, 1]) == pytest.approx(relation.mass(2, [0.001, 0.999]))
