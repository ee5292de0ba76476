import dataclasses
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE
from scipy import special, stats
from waterworlds import brute_force

import syssim
import syssim_waterworlds as ww
from syssim_waterworlds.chains import Stretch, weigh_mode
from syssim_waterworlds.modes import Mode
from syssim_waterworlds.products import planet_posteriors
from syssim_waterworlds.smoothing import smooth_weights

BRIEF = {"chains": 2, "draws": 100, "max_draws": 100, "starts": 2, "seed": 1}
BRIEF_OPTIONS = [word for name, value in BRIEF.items() for word in (f"--{name.replace('_', '-')}", value)]
pytestmark = pytest.mark.filterwarnings("ignore:.*did not converge")


@pytest.fixture(scope="module")
def recovered():
    return ww.fit("Z", ww.simulate_set("kepler", "Z", seed=1), seed=1, threads=1, starts=6)


@pytest.fixture
def files(tiny, tmp_path):
    tiny.store(tmp_path)
    paths = "--planets", tmp_path / "sample_planets.parquet", "--completeness", tmp_path / "sample_completeness.parquet"
    return *paths, "--n-stars", tiny.n_stars


def test_simulated_parameters_are_recovered(recovered):
    """For 18 calibrated parameters, one beyond 3.5σ, or an rms outside 0.5 to 1.6, has a chance under 1%."""
    assert recovered.converged
    errors = (recovered.samples.mean() - pd.Series(recovered.model.defaults)) / recovered.samples.std()
    assert errors.abs().max() < 3.5
    assert 0.5 < np.sqrt((errors**2).mean()) < 1.6


def test_planets_are_recovered(recovered):
    planets = recovered.planets()
    for name in ("mass", "radius"):
        offset = planets[f"input_true_{name}"] - planets[f"true_{name}"]
        covered = offset.between(-planets[f"true_{name}_minus"], planets[f"true_{name}_plus"])
        assert covered.mean() == pytest.approx(0.683, abs=0.06)
    chances = recovered.membership()
    for name in ("intrinsically icy", "intrinsically rocky"):
        likely = chances[name] > 0.5
        assert (planets["subpopulation"][likely] == name).mean() == pytest.approx(
            chances[name][likely].mean(), abs=0.04
        )
    assert recovered.membership("formation").sum(axis=1).to_numpy() == pytest.approx(1)


def test_true_masses_match_brute_force():
    dr25, model = ww.load_sample(), ww.MODELS["Icy6"]
    sample = ww.Sample(dr25.planets[:40], dr25.completeness, 1000)
    posterior, eta = ww.Posterior(model, sample), brute_force.completeness(sample)
    found = planet_posteriors(posterior, sample, posterior.parameters.point()[None])
    for planet in sample.planets.itertuples():
        mass, radius, cells = brute_force.integrand(model, model.defaults, eta, planet)
        for name, values, shares in (("mass", mass, cells.sum(axis=1)), ("radius", radius, cells.sum(axis=0))):
            median = np.interp(0.5, (np.cumsum(shares) - shares / 2) / shares.sum(), values)
            assert found.loc[planet.Index, f"true_{name}"] == pytest.approx(median, rel=0.01)


def test_predictions_agree_with_the_fit(recovered):
    planets, fractions = recovered.predictive(200), recovered.fractions()["median"]
    assert planets["draw"].nunique() == 500
    assert (planets["subpopulation"] == "intrinsically icy").mean() == pytest.approx(fractions["icy"], abs=0.01)
    detections = planets["detected"].mean() * recovered.samples["Gamma0"].mean() * recovered.sample.n_stars
    assert detections == pytest.approx(len(recovered.sample), rel=0.02)
    exact, noisy = recovered.icy_fraction(), recovered.icy_fraction(100)
    assert noisy.var() == pytest.approx(exact.var() + (exact * (1 - exact)).mean() / 100, rel=0.15)
    (catalog,) = recovered.catalogs(1)
    assert stats.ks_2samp(catalog.planets["radius"], recovered.sample.planets["radius"]).pvalue > 0.001
    assert recovered.forward_model().values["Q_GI"] == pytest.approx(recovered.samples["Q_GI"].median(), abs=0.01)


def test_frequent_divergences_are_reported(recovered):
    rough = dataclasses.replace(recovered, arrays=recovered.arrays | {"diverging": ~recovered.arrays["diverging"]})
    assert (recovered.doubtful, rough.doubtful, "may bias" in rough.verdict) == (False, True, True)


def test_arviz_reads_the_export(recovered):
    import arviz

    table = arviz.summary(recovered.to_arviz(), kind="diagnostics", round_to=6)
    assert table["ess_bulk"].to_dict() == pytest.approx(recovered.summary()["ess"].to_dict())


def test_model_3_has_the_papers_mode_and_a_heavier_one(cks):
    result = ww.fit("3", cks, mode="paper", seed=1, threads=1)
    assert result.converged
    table = pd.read_csv(REFERENCE / "waterworlds_table1.csv").query("model == '3'").set_index("parameter")
    ours = result.summary()
    above = ours["median"] > table["median"]
    width = np.hypot(table["plus"].where(above, table["minus"]), ours["minus"].where(above, ours["plus"]))
    assert ((ours["median"] - table["median"]).abs() / width).max() < 2.2
    heavy, paper = result.modes.iloc[0], result.modes.iloc[1]
    assert (heavy["used"], paper["used"], paper["paper"]) == (0, 1, True)
    assert (heavy["muM_GR"], heavy["muM_NR"]) == pytest.approx((0.3, 2.9), abs=0.2)
    assert paper["log_mass"] == pytest.approx(-1.7, abs=0.7)


def test_bridge_sampling_finds_a_known_mass():
    class Known:
        def heights(self, points):
            return 3.0 + stats.logistic.logpdf(points).sum(axis=1)

    draws = np.random.default_rng(0).logistic(size=(4, 600, 20))
    stretches = [Stretch(chain, None, Known().heights(chain)) for chain in draws]
    mode = Mode(np.ones(20), 0.0, np.ones(20), np.eye(20), 0.0)
    log_mass, by_chain = weigh_mode(Known(), [mode], 0, stretches, [1])
    assert log_mass == pytest.approx(3, abs=0.08)
    assert by_chain == pytest.approx(3, abs=0.2)


def test_smoothing_finds_a_known_tail_and_mean():
    generator = np.random.default_rng(1)
    shapes = np.array([0.2, 0.9])
    assert smooth_weights(shapes[:, None] * generator.exponential(size=(2, 100_000)))[1] == pytest.approx(
        shapes, abs=0.12
    )
    draws = generator.standard_normal((1, 100_000))
    weights, _ = smooth_weights(draws)  # From Normal(0, 1) to Normal(1, 1).
    assert special.logsumexp(weights) == pytest.approx(0)
    assert (np.exp(weights) * draws).sum() == pytest.approx(1, abs=0.02)


def test_the_fit_command_writes_a_run_and_owns_up(command, files, tiny, tmp_path):
    out = tmp_path / "run"
    status, printed = command("waterworlds", "fit", "GI+NR", *files, *BRIEF_OPTIONS, "--out", out)
    assert (status, "did not converge" in printed) == (1, True)
    summary = pd.read_csv(out / "summary.csv", index_col="parameter")
    assert list(summary) == ["median", "plus", "minus", "r_hat", "ess"]
    assert len(list(out.glob("*.png"))) == 6
    with pytest.warns(syssim.SyssimWarning, match="did not converge"):
        again = ww.fit(ww.MixtureModel("GI-NR", [ww.GI, ww.NR]), tiny, threads=3, **BRIEF)
    loaded = syssim.load(out)
    pd.testing.assert_frame_equal(loaded.samples, again.samples, check_exact=True)
    pd.testing.assert_frame_equal(loaded.summary(), summary)
    assert "did not converge" in loaded._repr_html_()
    assert "other settings" in command("waterworlds", "fit", "3", *files, "--out", out)[1]


def test_comparisons_agree_between_methods_and_resume_on_dask(command, files, tiny, tmp_path):
    from distributed import LocalCluster

    whole, broken = tmp_path / "whole", tmp_path / "broken"
    line = "waterworlds", "compare", "Z", "2", *files, *BRIEF_OPTIONS, "--folds", 8
    assert command(*line, "--out", whole)[0] == 0
    result = syssim.load(whole)
    refit = result.table()
    for method in ("loo", "reweight"):
        assert result.table(method=method)["deviance"].to_numpy() == pytest.approx(refit["deviance"].to_numpy(), abs=15)
    # The printed score omits the detected fraction, which is about K/(N★ Γ0).
    omitted = [
        -2 * len(tiny) * np.log(len(tiny) / tiny.n_stars / f.samples["Gamma0"].mean()) for f in result.fits.values()
    ]
    assert (result.table("printed") - refit)["deviance"].tolist() == pytest.approx(omitted, rel=0.03)
    fitted = result.fits["Z"]
    _, expected, pointwise = fitted.posterior.evaluate(fitted.points())
    inside = -2 * np.log((np.exp(pointwise) * tiny.n_stars / expected[:, None]).mean(axis=0)).sum()
    assert 5 < refit.loc["Z", "deviance"] - inside < 2 * 2 * 18, "held-out planets must score worse than fitted ones"

    shutil.copytree(whole, broken)
    manifest = (broken / "syssim.json").read_text()
    (broken / "syssim.json").write_text(manifest[: manifest.rindex('"results"')] + '"results": null}')
    for lost in ("comparison.csv", "steps/model-2.npz", "steps/model-Z.fold-1.npz"):
        (broken / lost).unlink()
    kept = (broken / "steps" / "model-Z.npz").stat().st_mtime_ns
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert command(*line, "--out", broken, "--scheduler", cluster.scheduler_address)[0] == 0
    assert (broken / "comparison.csv").read_text() == (whole / "comparison.csv").read_text()
    assert (broken / "steps" / "model-Z.npz").stat().st_mtime_ns == kept


def test_an_experiment_picks_a_distinct_truth(command, tmp_path):
    line = "waterworlds", "experiment", "1", "Z", "--truth", "Z", "--catalog", "ideal", "--size", 150
    assert command(*line, *BRIEF_OPTIONS, "--out", tmp_path / "run")[0] == 0
    outcome = syssim.load(tmp_path / "run").outcomes().loc["ideal", "Z"]
    assert (outcome["best"], outcome["rejected"]) == ("Z", "1")


def test_the_four_sets():
    sets = {name: ww.simulate_set(name, "Icy6", seed=1) for name in ("kepler", "separated", "plato", "ideal")}
    tables = {name: sample.planets for name, sample in sets.items()}
    assert [(len(t), t["mass"].count()) for t in tables.values()] == [(1130, 68), (1130, 68), (4000, 400), (4000, 4000)]
    errors = {name: (t["radius_err"] / t["true_radius"]).median() for name, t in tables.items()}
    assert (errors["kepler"] / errors["plato"], errors["ideal"]) == pytest.approx((1.6, 0.01), rel=0.1)
    pulls = (tables["ideal"]["mass"] - tables["ideal"]["true_mass"]) / tables["ideal"]["mass_err"]
    assert stats.kstest(pulls, "norm").pvalue > 0.001
    assert ww.Posterior("Icy6", sets["plato"]).likelihood().expected == pytest.approx(4000, rel=1e-4)
    assert (tables["separated"]["mixture"] == "GI").mean() > 2 * (tables["kepler"]["mixture"] == "GI").mean()
