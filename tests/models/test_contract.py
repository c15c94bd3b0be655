"""What every model promises, whatever it is handed."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest

import monots
from monots import DataError, DataNotice, FitError

pytestmark = pytest.mark.filterwarnings("ignore::monots.DataNotice")

MODELS = {
    "AutoMonotone": {},
    "IsotonicAR": {},
    "BayesIsotonicAR": {},
    "BayesIsotonicAR-trend": {"on": "trend"},
    "GaussianAR": {},
    "PoissonAR-log": {"link": "log"},
    "PoissonAR-identity": {"link": "identity"},
    "NegBinAR": {},
    "INGARCH": {},
    "Naive": {},
}
COUNTS_ONLY = ("PoissonAR", "NegBinAR", "INGARCH")
NO_NUMERIC_COVARIATES = ("BayesIsotonicAR", "Naive")


def models(without=()):
    names = [name for name in MODELS if not name.startswith(without)]
    return pytest.mark.parametrize("model", names, indirect=True)


@pytest.fixture(params=MODELS)
def model(request):
    return getattr(monots, request.param.split("-")[0])(**MODELS[request.param])


def counts(n=60, seed=0):
    rng, y = np.random.default_rng(seed), [20]
    for _ in range(n - 1):
        y.append(rng.poisson(5 + 0.75 * y[-1]))
    return np.array(y)


def daily(values, start="2024-01-01"):
    return pd.Series(values, pd.date_range(start, periods=len(values)), name="cases")


def covariates(n):
    rng = np.random.default_rng(1)
    return pd.DataFrame({"price": rng.normal(5, 1, n), "heat": rng.normal(size=n)}, daily(range(n)).index)


def assert_sound(forecast, whole=True):
    assert forecast.counts == whole
    quantiles = forecast.quantile([0.001, 0.05, 0.5, 0.95, 0.999]).to_numpy()
    assert (np.diff(quantiles) >= 0).all()
    for values in (quantiles, forecast.draws, forecast.mean.to_numpy()):
        assert np.isfinite(values).all()
        assert not whole or (values >= 0).all()
    assert not whole or (forecast.draws % 1 == 0).all()
    assert not whole or quantiles.dtype == np.int64


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.paths, other.paths, check_freq=False)
    pd.testing.assert_series_equal(one.mean, other.mean, check_freq=False)


# Awkward values


@pytest.mark.parametrize(
    ("values", "low", "high"),
    [
        ([0, 1, 0, 0, 3, 0], 0, 4),
        ([0] * 36, 0, 0.2),
        ([7] * 36, 6, 8),
        ([0] * 20 + [50] + [0] * 15, 0, 10),
        ([5] * 20 + [500] + [5] * 15, 2, 60),
        ([0] * 35 + [50], 0, 150),
        ([0, 9] * 18, 0, 12),
    ],
    ids=["sparse", "zeros", "constant", "spike", "spike-on-a-level", "spike-last", "alternating"],
)
def test_awkward_counts_get_a_sensible_forecast(model, values, low, high):
    forecast = model.fit(daily(values)).forecast(8)
    assert_sound(forecast)
    assert forecast.mean.between(low, high).all()
    assert np.isfinite(forecast.steps[0].log_density(max(values) + 1))


@pytest.mark.parametrize("n", [1, 2, 3, 4, 6, 10])
def test_a_short_series_is_forecast_or_refused_clearly(model, n):
    try:
        forecast = model.fit([14, 9, 17, 12, 11, 16, 10, 13, 15, 12][:n]).forecast(3)
    except (FitError, DataError) as error:
        assert n < 6
        assert "at least" in str(error)
    else:
        assert_sound(forecast)
        assert forecast.quantile(0.5).stack().between(4, 30).all()


@pytest.mark.parametrize("dtype", ["float64", "float32", "uint8", "Int64", "int64[pyarrow]", "object"])
def test_counts_are_counts_in_any_dtype(model, dtype):
    if "pyarrow" in dtype:
        pytest.importorskip("pyarrow")
    y = daily(counts())
    assert_same(model.fit(y.astype(dtype)).forecast(2), model.fit(y).forecast(2))


def test_counts_near_a_billion(model):
    y = np.random.default_rng(0).normal(1e9, 1e6, 80).round()
    forecast = model.fit(y).forecast(3)
    assert_sound(forecast)
    assert forecast.mean.to_numpy() == pytest.approx(1e9, rel=0.01)
    assert 0 < forecast.prob_above(np.median(forecast.draws[0])).iloc[0] < 1


@models(without=COUNTS_ONLY)
@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
def test_continuous_values_on_any_scale(model, scale):
    forecast = model.fit(scale * np.random.default_rng(0).normal(-3, 1, 80)).forecast(3)
    assert_sound(forecast, whole=False)
    assert forecast.mean.between(-6 * scale, 0).all()
    assert 2 * scale < np.ptp(forecast.interval(0.9).iloc[0]) < 7 * scale


@models(without=COUNTS_ONLY)
def test_a_continuous_constant(model):
    forecast = model.fit(daily([2.1] * 36)).forecast(3)
    assert_sound(forecast, whole=False)
    assert forecast.mean.to_numpy() == pytest.approx(2.1, rel=1e-3)


@pytest.mark.parametrize(("value", "shown"), [(-2, "-2"), (2.5, "2.5"), (np.inf, "inf"), ("lots", "lots")])
def test_a_bad_count_is_refused_with_its_date(model, value, shown):
    y = daily([*counts(4), value, *counts(30)])
    with pytest.raises(DataError, match="2024-01-05") as refusal:
        dataclasses.replace(model, family="count").fit(y)
    assert shown in str(refusal.value)


@pytest.mark.parametrize("model", ["PoissonAR-log", "NegBinAR", "INGARCH"], indirect=True)
def test_a_count_model_refuses_fractions_unasked(model):
    with pytest.raises(DataError, match="2024-01-05"):
        model.fit(daily([*counts(4), 2.5, *counts(30)]))


# Gaps


def test_an_absent_day_is_an_unknown_day(model):
    y = daily(counts(28) + 100.0)
    with pytest.warns(DataNotice):
        absent = model.fit(y.drop(y.index[5])).forecast(2)
    assert absent.index[0] == pd.Timestamp("2024-01-29")
    assert_same(absent, model.fit(y.mask(y.index == y.index[5])).forecast(2))


def test_absent_rows_that_may_be_zeros_are_refused(model):
    y = daily(np.random.default_rng(0).poisson(1, 120))
    y.iloc[[0, -1]] = 1
    with pytest.raises(DataError, match='missing="zero"'):
        model.fit(y[y > 0])
    assert_same(model.fit(y[y > 0], missing="zero").forecast(2), model.fit(y).forecast(2))


@pytest.mark.parametrize(
    "unknown", [[0, 1], [30], [-2], [-1], [-9, -8, -7, -3, -1], slice(1, None, 5)], ids=str
)
def test_unknown_values_anywhere(model, unknown):
    y = daily(counts()).astype("Int64")
    y.iloc[unknown] = pd.NA
    forecast = model.fit(y).forecast(2)
    assert_sound(forecast)
    assert forecast.index[0] == y.index[-1] + pd.Timedelta(days=1)
    assert forecast.mean.between(8, 40).all()


def test_a_gap_at_the_end_carries_its_uncertainty(model):
    y = daily(counts(200).astype(float))
    fitted = model.fit(y)
    late = fitted.update(daily([np.nan] * 4, y.index[-1] + pd.Timedelta(days=1))).forecast(1)
    ahead = fitted.forecast(5)
    assert late.index[0] == ahead.index[-1]
    assert late.nowcast.index.equals(ahead.index[:4])
    assert late.mean.iloc[0] == pytest.approx(ahead.mean.iloc[-1], rel=0.05)
    assert late.draws[0].std() == pytest.approx(ahead.draws[-1].std(), rel=0.12)


# Calendars

MONDAY_TO_SATURDAY = pd.offsets.CustomBusinessDay(weekmask="Mon Tue Wed Thu Fri Sat")
CALENDARS = {
    "month-starts": pd.date_range(end="2024-03-01", periods=43, freq="MS"),
    "month-ends": pd.date_range(end="2024-03-31", periods=43, freq="ME"),
    "mid-months": pd.date_range(end="2024-03-01", periods=43, freq="MS") + pd.Timedelta(days=14),
    "quarters": pd.date_range("2010-01-01", periods=43, freq="QS"),
    "years": pd.Index(np.arange(1980, 2023)),
    "wednesdays": pd.date_range("2024-01-03", periods=43, freq="W-WED"),
    "periods": pd.period_range("2020-01", periods=43, freq="M"),
    "working-days": pd.bdate_range("2024-01-01", periods=43),
    "six-day-week": pd.date_range("2024-01-03", periods=43, freq=MONDAY_TO_SATURDAY),
    "berlin-days": pd.date_range(end="2024-10-30", periods=43, tz="Europe/Berlin"),
    "berlin-spring": pd.date_range(end="2024-03-31 04:00", periods=83, freq="h", tz="Europe/Berlin"),
    "berlin-autumn": pd.date_range(end="2024-10-27 03:00", periods=83, freq="h", tz="Europe/Berlin"),
}


@pytest.mark.parametrize("calendar", CALENDARS)
def test_the_future_continues_the_calendar(model, calendar):
    index = CALENDARS[calendar]
    forecast = model.fit(pd.Series(counts(len(index) - 3), pd.Index(list(index[:-3])))).forecast(3)
    assert list(forecast.mean.index) == list(index[-3:])


def test_a_list_continues_its_positions(model):
    assert list(model.fit(list(counts(30))).forecast(2).index) == [30, 31]


def test_order_and_identical_repeats_do_not_matter(model):
    y = daily(counts())
    clean = model.fit(y).forecast(2)
    for messy in (y[::-1], y.sample(frac=1, random_state=0), pd.concat([y, y.iloc[[7]]])):
        assert_same(model.fit(messy).forecast(2), clean)
    with pytest.raises(DataError, match=r"(?s)2024-01-08.*aggregate="):
        model.fit(pd.concat([y, y.iloc[[7]] + 1]))


def test_a_given_season_is_followed(model):
    pattern = np.array([30, 90, 60, 200, 20])
    y = np.random.default_rng(0).poisson(np.tile(pattern, 30))
    forecast = dataclasses.replace(model, season=5).fit(y).forecast(5)
    assert forecast.mean.to_numpy() == pytest.approx(pattern, rel=0.5)


# Covariates


@models(without=NO_NUMERIC_COVARIATES)
def test_known_covariates_are_used_and_matched_by_name(model):
    known = covariates(123)
    y = daily(np.random.default_rng(0).poisson(40 * np.exp(0.4 * known["heat"][:120])))
    fitted, future = model.fit(y, known=known[:120]), known[120:]
    assert_same(fitted.forecast(3, known=future[["heat", "price"]]), fitted.forecast(3, known=future))
    assert_same(model.fit(y, known=known).forecast(3), fitted.forecast(3, known=future))
    cold, hot = (fitted.forecast(1, known=future.assign(heat=heat)).mean.iloc[0] for heat in (-1.5, 1.5))
    assert hot > 1.5 * cold
    with pytest.raises(DataError, match="2024-05-02"):
        fitted.forecast(3, known=future[:2])


@models(without=NO_NUMERIC_COVARIATES)
def test_a_past_covariate_enters_only_lagged(model):
    y = daily(np.random.default_rng(0).poisson(100, 200))
    forecast = model.fit(y, past=(12 * y).rename("copy")).forecast(2)
    assert_sound(forecast)
    assert forecast.draws[0].std() > 7  # its same-period value would leave no doubt


@models(without=("Naive",))
def test_a_categorical_covariate_acts_as_a_factor(model):
    rng = np.random.default_rng(0)
    offer = daily([*rng.choice(["none", "sale"], 150, p=[0.8, 0.2]), "sale", "none", "new"]).rename("offer")
    y = daily(rng.poisson(np.where(offer[:150] == "sale", 90, 30)))
    forecast = model.fit(y, known=offer).forecast(3)
    assert_sound(forecast)
    assert forecast.mean.to_numpy()[:2] == pytest.approx([90, 30], rel=0.25)


def test_the_forecast_follows_the_exposure_in_any_unit(model):
    rng = np.random.default_rng(0)
    people = daily([*rng.uniform(500, 1500, 100), 1000, 3000])
    y = daily(rng.poisson(0.1 * people[:100]))
    forecast = model.fit(y, exposure=people).forecast(2)
    assert forecast.mean.to_numpy() == pytest.approx([100, 300], rel=0.25)
    in_millions = model.fit(y, exposure=people / 1e6).forecast(2)
    assert in_millions.mean.to_numpy() == pytest.approx(forecast.mean.to_numpy(), rel=0.03)
    with pytest.raises(DataError, match="2024-04-12"):
        model.fit(y, exposure=people).forecast(3)


# The fitted object


def test_update_keeps_the_parameters_and_the_original(model):
    y = daily(counts(90))
    fitted = model.fit(y[:70])
    before, updated = fitted.forecast(2), fitted.update(y[70:])
    assert updated.forecast(2).index[0] == y.index[-1] + pd.Timedelta(days=1)
    assert_same(fitted.update(y[70:75]).update(y[75:]).forecast(2), updated.forecast(2))
    assert_same(fitted.forecast(2), before)
    with pytest.raises(DataError, match="2024-03-11"):
        fitted.update(y[70:] + 0.5)


@models(without=("BayesIsotonicAR-trend",))
def test_update_moves_the_forecast(model):
    fitted = model.fit(counts(300))
    assert fitted.update([12]).forecast(1).mean.iloc[0] + 3 < fitted.update([28]).forecast(1).mean.iloc[0]


def test_seeds(model):
    y = counts()
    fitted = model.fit(y)
    assert_same(fitted.forecast(3), model.fit(y).forecast(3))
    assert (fitted.forecast(3, seed=1).draws != fitted.forecast(3).draws).any()
    with pytest.raises(DataError, match="seed"):
        fitted.forecast(3, seed=-1)


def test_levels_as_people_type_them(model):
    forecast = model.fit(counts()).forecast(2)
    with pytest.raises(DataError, match=r"0\.95"):
        forecast.interval(95)
    pd.testing.assert_frame_equal(forecast.quantile([0.35000000000000003]), forecast.quantile([0.35]))


@pytest.mark.parametrize("h", [10**9, 0, -1, 2.5, "3"])
def test_a_bad_horizon_is_refused(model, h):
    with pytest.raises(DataError):
        model.fit(counts()).forecast(h)


def test_a_mistyped_year_is_refused(model):
    y = daily(counts())
    with pytest.raises(DataError, match="2204"):
        model.fit(y.rename({y.index[9]: pd.Timestamp("2204-01-10")}))


def test_a_long_horizon_stays_in_range(model):
    forecast = model.fit(counts(200)).forecast(300)
    assert_sound(forecast)
    assert forecast.quantile(0.5).iloc[-1, 0] < 200


def test_pickling(model):
    fitted = model.fit(daily(counts()))
    forecast = fitted.forecast(3)
    assert_same(pickle.loads(pickle.dumps(fitted)).forecast(3), forecast)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(forecast)).interval(), forecast.interval())
    assert pickle.loads(pickle.dumps(model)) == model


def test_fitting_changes_neither_the_model_nor_the_data(model):
    y, twin = daily(counts().astype(float)), dataclasses.replace(model)
    fitted = model.fit(y)
    forecast = fitted.forecast(2)
    assert {model} == {twin}
    assert (y == counts()).all()
    y[:] = 0.0
    assert_same(fitted.forecast(2), forecast)
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.season = 7


def test_the_summary_names_the_model_and_the_series(model):
    summary = model.fit(daily(counts())).summary()
    assert type(model).__name__ in summary
    assert "cases" in summary


def test_in_sample_distributions_are_one_step_forecasts(model):
    y = daily(counts(200).astype(float))
    y.iloc[170] = np.nan
    fitted = model.fit(y)
    in_sample = fitted.in_sample(60)
    assert in_sample.index.equals(y.index[-60:])
    inside = y[-60:].between(*in_sample.interval(0.8).T.to_numpy())
    assert 0.6 < inside.mean() < 0.97
    # A period's own value has no say in its distribution.
    newer = [fitted.update([value]).in_sample(1).mean.iloc[0] for value in (10, 30)]
    assert newer == pytest.approx([fitted.forecast(1).mean.iloc[0]] * 2, rel=0.02)
    assert len(model.fit(y[:30]).in_sample(1000)) > 15
