"""The baselines on degenerate series and bad arguments. Any warning fails a test."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monots import INGARCH, DataError, FitError, GaussianAR, Naive, NegBinAR, PoissonAR
from monots.models.baselines.selection import TermSearch

COUNT_MODELS = [PoissonAR(), PoissonAR(link="identity"), NegBinAR(), INGARCH()]
REGRESSIONS = [GaussianAR(), *COUNT_MODELS]
MODELS = [*REGRESSIONS, Naive()]

# Each series, and the range in which the median of its next periods must lie.
DEGENERATE = {
    "zeros": ([0] * 36, 0, 0),
    "constant": ([5] * 36, 4, 6),
    "spike": ([0] * 20 + [50] + [0] * 15, 0, 3),
    "late start": ([0] * 8 + [1000], 0, 1100),
    "two values": ([3, 4], 2, 5),
    "five values": ([0, 1, 0, 3, 0], 0, 2),
    "billions": (np.random.default_rng(0).poisson(1e9, 60), 0.9995e9, 1.0005e9),
    "constant billion": ([10**9] * 36, 0.9999e9, 1.0001e9),
    "every other unknown": ([7, np.nan, 9, np.nan] * 10 + [8], 6, 10),
}


def monthly(values):
    return pd.Series(values, pd.date_range("2020-01-01", periods=len(values), freq="MS"), dtype=float)


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_series_get_sensible_forecasts(model, case):
    values, low, high = DEGENERATE[case]
    fitted = model.fit(monthly(values))
    forecast = fitted.forecast(6)
    assert np.isfinite(fitted.params).all()
    assert forecast.quantile(0.5)[0.5].between(low, high).all()
    assert (forecast.prob_above(np.nanmin(values)) > 1e-3).all()


@pytest.mark.parametrize("model", REGRESSIONS[:-1], ids=repr)  # INGARCH has no negative slopes
def test_an_alternating_series_keeps_alternating(model):
    np.testing.assert_allclose(model.fit([0, 9] * 18).forecast(4).mean, [0, 9, 0, 9], atol=1.5)


def test_one_spike_gives_a_moderate_slope():
    assert -2 < PoissonAR(1, False).fit([0] * 20 + [50] + [0] * 15).params["lag 1"] < 0


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_paths_do_not_explode(model):
    y = np.random.default_rng(0).poisson(1.3 ** np.arange(40))
    assert model.fit(y).forecast(200).quantile(0.99).max().item() < 1000 * y.max()


def test_a_straight_line_goes_on():
    line = 0.5 + np.arange(220)
    np.testing.assert_allclose(GaussianAR().fit(line[:20]).forecast(200).mean, line[20:])


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_gaussian_forecasts_follow_the_unit(unit):
    y = np.random.default_rng(1).normal(size=100).cumsum()
    expected = GaussianAR().fit(y).forecast(3).paths * unit
    np.testing.assert_allclose(GaussianAR().fit(y * unit).forecast(3).paths, expected, rtol=1e-6)


@pytest.mark.parametrize("model", REGRESSIONS, ids=repr)
def test_constant_and_collinear_covariates_change_nothing(model):
    rng = np.random.default_rng(2)
    known = pd.DataFrame({"a": rng.normal(size=83)})
    y = rng.poisson(20 * np.exp(0.2 * known["a"][:80]))
    fitted = model.fit(y, known=known.assign(b=3 * known["a"] + 1e6, flat=0.1, kind="same"))
    np.testing.assert_allclose(fitted.forecast(3).mean, model.fit(y, known=known).forecast(3).mean, rtol=1e-6)
    assert "b, flat, kind" in fitted.summary()


@pytest.mark.parametrize("model", REGRESSIONS, ids=repr)
def test_more_covariates_than_values(model):
    known = pd.DataFrame(np.random.default_rng(3).normal(size=(11, 20))).add_prefix("x")
    assert model.fit([4, 6, 5, 7, 3, 5, 6, 4], known=known).forecast(3).mean.between(1, 15).all()


@settings(max_examples=25)
@given(st.lists(st.sampled_from([0, 0, 0, 1, 2, 40, 10**6, np.nan]), max_size=45))
def test_any_counts_get_a_finite_forecast(values):
    y = monthly([0, *values, 1])
    for model in MODELS:
        assert np.isfinite(model.fit(y).forecast(4).mean).all()


@pytest.mark.parametrize("model", COUNT_MODELS, ids=repr)
@pytest.mark.parametrize("value", [-2, 2.5])
def test_count_models_name_a_value_that_is_no_count(model, value):
    with pytest.raises(DataError, match="2020-03") as error:
        model.fit(monthly([1, 2, value, 4, 5]))
    assert str(value) in str(error.value)


@pytest.mark.parametrize(
    ("model", "option", "value"),
    [
        *((PoissonAR, "lags", lags) for lags in (-1, [0], [1.5], "3", True, 10**9)),
        (PoissonAR, "trend", "yes"),
        (PoissonAR, "link", "logit"),
        (NegBinAR, "family", "continuous"),
        (GaussianAR, "transform", "cube"),
        (INGARCH, "distribution", "normal"),
        (Naive, "season", [7, 365]),
    ],
)
def test_bad_options_are_refused_by_name(model, option, value):
    with pytest.raises(DataError, match=option):
        model(**{option: value})


@pytest.mark.parametrize("model", [GaussianAR(lags=[52]), INGARCH(lags=[52]), Naive(season=52)], ids=repr)
def test_a_lag_longer_than_the_series_is_refused(model):
    with pytest.raises(FitError, match="needs"):
        model.fit(np.arange(20))


@pytest.mark.parametrize("model", [GaussianAR(), NegBinAR()], ids=repr)
@pytest.mark.parametrize("seed", range(4))
def test_candidates_that_are_ruled_out_unfitted_would_not_have_won(model, seed, monkeypatch):
    rng, t = np.random.default_rng(seed), np.arange(900)
    mean = np.exp(3 + np.sin(t / 7 * 2 * np.pi) * seed / 4 + rng.normal(0, 0.03 * seed, 900).cumsum())
    y = pd.Series(rng.poisson(mean), pd.date_range("2020-01-01", periods=900))
    pruned, best = model.fit(y).params, TermSearch.best
    monkeypatch.setattr(TermSearch, "best", lambda self, bic: best(self, lambda terms, _: bic(terms, np.inf)))
    pd.testing.assert_series_equal(model.fit(y).params, pruned, atol=1e-4)


@pytest.mark.parametrize("model", REGRESSIONS, ids=repr)
def test_mondays_are_learned_although_their_lag_is_never_known(model):
    rng, week = np.random.default_rng(4), np.array([300, 100, 100, 120, 100, 50, np.nan])
    level = np.exp(0.01 * rng.normal(size=140).cumsum())
    y = pd.Series((np.tile(week, 20) * level).round(), pd.date_range("2024-01-01", periods=140))
    np.testing.assert_allclose(model.fit(y).forecast(6).mean, week[:6] * level[-1], rtol=0.2)


@pytest.mark.parametrize("model", REGRESSIONS, ids=repr)
def test_the_hour_of_day_follows_the_wall_clock(model):
    hours = pd.date_range(end="2024-03-31 23:00", periods=500, freq="h", tz="Europe/Berlin")
    y = pd.Series(np.random.default_rng(5).poisson(np.where(hours.hour == 12, 400, 100)), hours)
    assert model.fit(y[:-18]).forecast(18).mean.idxmax().hour == 12


def test_long_quiet_runs_do_not_make_the_negative_binomial_explosive():
    rng = np.random.default_rng(6)
    busy = np.resize(np.r_[np.ones(250), np.zeros(150)], 1000)
    y = rng.poisson(400 * busy * np.exp(0.3 * np.convolve(rng.normal(size=1000), [1, 0.7, 0.4], "same")))
    assert NegBinAR().fit(y).forecast(12).mean.max() < 800


def test_naive_counts_keep_the_last_value_as_their_mean():
    np.testing.assert_allclose(Naive().fit([5] * 20 + [500] + [5] * 15).forecast(8).mean, 5)
