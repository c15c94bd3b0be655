import numpy as np
import pandas as pd
import pytest

from monots import BayesIsotonicAR, DataError

PRIORS = ["fixed", "random_knots", "adaptive"]


def autoregression(n, seed=0):
    rng, y = np.random.default_rng(seed), [10]
    for _ in range(n - 1):
        y.append(rng.poisson(4 + 0.6 * y[-1]))
    return np.array(y)


@pytest.mark.parametrize("prior", PRIORS)
def test_the_band_holds_the_true_function(prior):
    lags = pd.DataFrame({"lag 1": range(5, 17)})
    bands = BayesIsotonicAR(prior=prior).fit(autoregression(1000)).bands(lags)
    assert (4 + 0.6 * lags["lag 1"]).between(bands["lower"], bands["upper"]).mean() > 0.8
    assert bands.eval("upper - lower").mean() < 2.5
    assert (bands.diff().dropna() > -1e-9).all().all()


def test_each_path_has_its_own_draw_and_more_data_draw_them_together():
    few, many = (
        BayesIsotonicAR().fit([*autoregression(n), 10]).forecast(1).steps[0].mean for n in (30, 3000)
    )
    assert len(set(few)) > 900
    assert few.std() > 2.5 * many.std()


def test_a_path_keeps_its_draw_of_the_trend_at_the_last_level():
    y = np.linspace(9, 0, 200) + np.random.default_rng(0).normal(size=200)
    fitted = BayesIsotonicAR(on="trend").fit(y)
    first, *_, last = fitted.forecast(50).steps
    assert fitted.directions == {"trend": -1}
    assert (first.centre == last.centre).all()
    assert first.centre.mean() == pytest.approx(0, abs=0.8)
    assert first.spread == pytest.approx(1, rel=0.15)


@pytest.mark.parametrize("prior", PRIORS)
def test_a_given_direction_is_kept_against_the_data(prior):
    fitted = BayesIsotonicAR("trend", prior, "increasing").fit(np.arange(60, 0, -1))
    assert fitted.bands()["mean"].is_monotonic_increasing


@pytest.mark.parametrize("role", ["known", "past"])
def test_a_numeric_covariate_is_an_offset(role):
    x = np.random.default_rng(0).normal(size=200)
    y = np.random.default_rng(1).poisson(50 * np.exp(0.5 * np.roll(x, role == "past")))
    assert "factors from" in BayesIsotonicAR().fit(y, **{role: x}).summary().split("effect")[1]


@pytest.mark.parametrize("name", ["on", "prior", "direction"])
def test_bad_arguments_are_refused_at_once(name):
    with pytest.raises(DataError, match=name):
        BayesIsotonicAR(**{name: "sideways"})
