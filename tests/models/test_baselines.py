"""The baselines against direct statsmodels fits, and against processes with known parameters."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.tools.sm_exceptions import DomainWarning
from statsmodels.tsa.ar_model import AutoReg

from monots import INGARCH, GaussianAR, Naive, NegBinAR, PoissonAR
from monots.kernels.feedback import feedback_means

REGRESSIONS = [GaussianAR(), PoissonAR(), PoissonAR(link="identity"), NegBinAR(), INGARCH()]
N = 300


def simulate(n=N, const=4.0, slope=0.5, feedback=0.0, dispersion=0.0, factor=None, seed=0):
    rng, y = np.random.default_rng(seed), np.empty(n)
    factor = np.ones(n) if factor is None else factor
    mean = last = const / (1 - slope - feedback)
    for t in range(n):
        mean = const + slope * last + feedback * mean
        y[t] = rng.poisson(factor[t] * mean * (rng.gamma(1 / dispersion, dispersion) if dispersion else 1))
        last = y[t] / factor[t]
    return y


def daily(values):
    return pd.Series(values, pd.date_range("2021-01-04", periods=len(values)))


def regressors(z, price):
    """Constant, lags 1 and 7, trend and price, for every period and the next one."""
    z = pd.Series(np.r_[z, np.nan])
    columns = {"const": 1.0, "lag 1": z.shift(1), "lag 7": z.shift(7), "trend": (z.index + 1) / N}
    return pd.DataFrame({**columns, "price": price})


@pytest.fixture(params=["whole", "gaps"])
def shop(request):
    price = np.random.default_rng(1).normal(10, 1, N + 1)
    y = simulate(dispersion=0.2, factor=np.exp(-0.2 * (price - 10)))
    if request.param == "gaps":
        y[[40, 41, 150, 222]] = np.nan
    return y, price


def assert_matches(model, y, price, direct, x):
    fitted = model.fit(y, known=pd.DataFrame({"price": price}))
    np.testing.assert_allclose(fitted.params[x.columns], direct.params[x.columns], rtol=2e-4, atol=2e-5)
    assert fitted.forecast(1).mean.iloc[0] == pytest.approx(direct.predict(x.tail(1)).iloc[0], rel=1e-4)
    return fitted


def test_gaussian_matches_least_squares(shop):
    y, price = shop
    x = regressors(y, price)
    direct = sm.OLS(y, x[:N], missing="drop").fit()
    fitted = assert_matches(GaussianAR([1, 7], True, family="continuous"), y, price, direct, x)
    assert fitted.params["sigma"] == pytest.approx(np.sqrt(direct.scale))


@pytest.mark.parametrize(("transform", "power"), [("auto", 0.5), (None, 1)])
def test_gaussian_matches_autoreg_over_the_horizon(transform, power):
    y = simulate(const=400, slope=0.8)
    direct = AutoReg(y**power, 3).fit()
    fitted = GaussianAR(lags=3, trend=False, transform=transform).fit(y)
    np.testing.assert_allclose(fitted.params[["const", "lag 1", "lag 2", "lag 3"]], direct.params)
    expected = direct.get_prediction(N, N + 5).conf_int(0.2) ** (1 / power)
    np.testing.assert_allclose(fitted.forecast(6).interval(0.8), expected, atol=8)


def test_log_link_matches_the_glm(shop):
    y, price = shop
    x = regressors(np.log1p(y), price)
    direct = sm.GLM(y, x[:N], sm.families.Poisson(), missing="drop").fit()
    assert_matches(PoissonAR([1, 7], True), y, price, direct, x)


def test_identity_link_matches_the_glm(shop):
    y, price = shop
    x = regressors(y, price)
    with pytest.warns(DomainWarning):
        direct = sm.GLM(y, x[:N], sm.families.Poisson(sm.families.links.Identity()), missing="drop").fit()
    assert_matches(PoissonAR([1, 7], True, link="identity"), y, price, direct, x)


def test_negative_binomial_matches_joint_maximum_likelihood(shop):
    y, price = shop
    x = regressors(np.log1p(y), price)
    direct = sm.NegativeBinomial(y, x[:N], missing="drop").fit(method="newton", disp=False)
    fitted = assert_matches(NegBinAR([1, 7], True), y, price, direct, x)
    assert fitted.params["dispersion"] == pytest.approx(direct.params["alpha"], rel=1e-3)


def test_exposure_is_the_glm_offset():
    exposure = np.random.default_rng(2).uniform(500, 1500, N + 1)
    y, relative = simulate(factor=exposure / 1000), exposure / exposure[:N].mean()
    x = sm.add_constant(np.log1p(y / relative[:N]))
    direct = sm.GLM(y[1:], x[:-1], sm.families.Poisson(), exposure=relative[1:N]).fit()
    fitted = PoissonAR(1, False).fit(y, exposure=pd.Series(exposure))
    np.testing.assert_allclose(fitted.params, direct.params, rtol=1e-5)
    assert fitted.forecast(1).mean.iloc[0] == pytest.approx(direct.predict(x[-1:], exposure=relative[N:])[0])


@pytest.mark.parametrize(("distribution", "dispersion"), [("poisson", 0.0), ("negbin", 0.15)])
@pytest.mark.parametrize("unknown", [0.0, 0.05])
def test_ingarch_recovers_its_parameters(distribution, dispersion, unknown):
    y = simulate(20_000, const=2, slope=0.3, feedback=0.5, dispersion=dispersion)
    y[np.random.default_rng(0).random(len(y)) < unknown] = np.nan
    params = INGARCH(distribution=distribution).fit(y).params
    assert params.index[:3].tolist() == ["const", "lag 1", "feedback"]
    assert params["const"] == pytest.approx(2, abs=0.3)
    assert params[["lag 1", "feedback"]].tolist() == pytest.approx([0.3, 0.5], abs=0.03)
    assert params.get("dispersion", 0.0) == pytest.approx(dispersion, abs=0.01)


def test_ingarch_recovers_a_covariate_and_forecasts_by_its_recursion():
    x = np.random.default_rng(3).normal(size=5003)
    x -= x[:5000].mean()
    y = simulate(5000, const=2, slope=0.3, feedback=0.5, factor=np.exp(0.4 * x))
    fitted = INGARCH(1, False).fit(y, known=pd.DataFrame({"x": x}))
    const, slope, effect, feedback = fitted.params[["const", "lag 1", "x", "feedback"]]
    assert [slope, effect, feedback] == pytest.approx([0.3, 0.4, 0.5], abs=0.04)
    mean = 10.0
    for value in y / np.exp(effect * x[:5000]):
        mean = const + slope * value + feedback * mean
    expected = np.array([mean, const + (slope + feedback) * mean]) * np.exp(effect * x[5000:5002])
    np.testing.assert_allclose(fitted.forecast(2).mean, expected, rtol=2e-3)


def test_feedback_kernel_matches_its_definition_and_finite_differences():
    rng, lags = np.random.default_rng(4), np.array([1, 3])
    y, x = rng.poisson(5, 30).astype(float), rng.normal(size=(30, 2))
    y[[0, 7, 8]] = np.nan

    def naive(point):
        const, feedback, *slopes = point[:4]
        adjusted = y / np.exp(x @ point[4:])
        first = adjusted[~np.isnan(y)][:8].mean()
        values, means = [first] * 3, [first]
        for value in adjusted[:-1]:
            values.append(means[-1] if np.isnan(value) else value)
            means.append(const + feedback * means[-1] + np.dot(slopes, [values[-k] for k in lags]))
        return np.array(means)

    point, means, gradient = np.array([1, 0.4, 0.3, 0.1, 0.2, -0.1]), np.empty(30), np.empty((30, 6))
    feedback_means(y / np.exp(x @ point[4:]), x, lags, point[:4], means, gradient)
    np.testing.assert_allclose(means, naive(point))
    differences = [(naive(point + step) - naive(point - step)) / 2e-6 for step in 1e-6 * np.eye(6)]
    np.testing.assert_allclose(gradient.T, differences, atol=1e-7)


@pytest.mark.parametrize("model", REGRESSIONS, ids=repr)
def test_terms_are_chosen_only_where_the_data_have_them(model):
    plain = model.fit(daily(simulate(700))).params.index
    assert set(plain) - {"sigma", "dispersion", "feedback"} == {"const", "lag 1"}
    factor = np.resize([1, 1, 1.2, 1, 1.5, 0.5, 0.3], 707) * np.linspace(1, 2, 707)
    fitted = model.fit(daily(simulate(700, const=40, slope=0.2, factor=factor)))
    assert "trend" in fitted.params
    np.testing.assert_allclose(fitted.forecast(7).mean, 50 * factor[700:], rtol=0.25)


@pytest.mark.parametrize("model", REGRESSIONS, ids=repr)
def test_a_factor_and_a_leading_indicator_are_used(model):
    rng = np.random.default_rng(5)
    offer, searches = rng.choice(["none", "coupon", "sale"], N + 2), rng.uniform(1, 2, N + 2)
    offer[N:] = ["sale", "none"]
    mean = 100 * np.select([offer == "sale", offer == "coupon"], [1.5, 1.2], 1) * np.roll(searches, 2)
    fitted = model.fit(
        rng.poisson(mean[:N]),
        known=pd.DataFrame({"offer": offer}),
        past=pd.DataFrame({"searches": searches[:N]}),
    )
    assert "searches lag 2" in fitted.params
    np.testing.assert_allclose(fitted.forecast(2).mean, mean[N:], rtol=0.1)


def test_fixed_terms_are_not_searched():
    y = daily(simulate(factor=np.resize([1, 1, 1, 1, 1, 3, 3], N) * np.linspace(1, 3, N)))
    assert PoissonAR(lags=2, trend=False, season=None).fit(y).params.index.tolist() == [
        "const",
        "lag 1",
        "lag 2",
    ]
    assert "trend" in PoissonAR(trend=True).fit(simulate()).params


def test_naive_is_a_random_walk():
    y = np.random.default_rng(6).normal(size=N).cumsum()
    forecast = Naive().fit(y).forecast(9)
    np.testing.assert_allclose(forecast.mean, y[-1])
    half_width = stats.norm.ppf(0.9) * np.sqrt(np.mean(np.diff(y) ** 2) * np.arange(1, 10))
    np.testing.assert_allclose(forecast.quantile(0.9)[0.9] - y[-1], half_width, rtol=0.12)


def test_naive_does_not_drift_up_from_zero():
    assert Naive().fit(np.resize([3, 0, 1, 0], 40)).forecast(50).quantile(0.45).max().item() == 0


def test_naive_is_seasonal_only_when_asked():
    y = daily(np.resize(np.arange(7.0), 30) * 10 + np.arange(30) / 100)
    np.testing.assert_allclose(Naive().fit(y).forecast(9).mean, y.iloc[-1])
    for model in Naive(season=7), Naive(season="auto"):
        np.testing.assert_allclose(model.fit(y).forecast(9).mean, np.resize(y.iloc[-7:], 9))
    np.testing.assert_allclose(Naive(season="auto").fit(y[:10]).forecast(2).mean, y.iloc[9])
    assert (Naive().name, Naive(season=7).name) == ("Naive", "Naive(season=7)")


def test_seasonal_naive_goes_back_to_the_last_known_value_of_the_phase():
    y = np.resize([10.5, 20.5, 30.5], 30)
    y[[22, 25, 28]] = np.nan
    np.testing.assert_allclose(Naive(season=3).fit(y).forecast(3).mean, [10.5, 20.5, 30.5])
