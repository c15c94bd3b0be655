import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import monots
from monots.kernels.baseline import deviance_residual
from monots.monitoring.alarms import CORRELATION_STEP, STATISTICS, _null, _statistic
from monots.monitoring.scale import normal_scores

COLUMNS = "unique_id ds y expected threshold p_value alarm prob_rising growth growth_lower growth_upper"


def weekly(seed=0, n=300, level=10):
    mean = level * np.exp(0.6 * np.cos(2 * np.pi * np.arange(n) / 52.18))
    values = np.random.default_rng(seed).negative_binomial(mean, 0.5)
    return pd.Series(values, pd.date_range("2015-01-05", periods=n, freq="W-MON"), name="cases")


def daily(seed=0, n=800, end="2024-12-25", slope=0.6):
    rng, index = np.random.default_rng(seed), pd.date_range(end=end, periods=n)
    noise = signal.lfilter([1], [1, -slope], rng.normal(0, 0.06, n))
    return pd.Series(rng.poisson(200 * np.exp(noise - 0.3 * (index.day_of_week > 4))), index, name="payments")


def last_row(y, **options):
    return monots.monitor(y, **options).to_frame().iloc[-1]


def test_the_table_has_its_columns_and_periods():
    frame = monots.monitor(y := weekly(), last=5).to_frame()
    assert list(frame) == COLUMNS.split()
    assert list(frame["ds"]) == list(y.index[-5:]) and list(frame["y"]) == list(y.iloc[-5:])


@pytest.mark.parametrize("y", [weekly(), daily(n=150), weekly(n=30) - 12.5], ids=["weeks", "days", "signed"])
def test_a_period_is_the_same_whenever_it_is_checked(y):
    whole = monots.monitor(y, last=20, direction="both").to_frame()
    for back in (1, 8, 19):
        alone = last_row(y.iloc[:-back], direction="both")
        pd.testing.assert_series_equal(alone, whole.iloc[-1 - back], check_names=False, rtol=1e-6)


@pytest.mark.parametrize(("direction", "step"), [("up", 1), ("down", -1)])
@pytest.mark.parametrize("unit", [1, 0.37])
def test_the_threshold_is_the_last_value_without_an_alarm(direction, step, unit):
    y = daily() * unit
    threshold = last_row(y, direction=direction)["threshold"]
    for change, alarm in ((0 if unit == 1 else -0.01, False), (1 if unit == 1 else 0.01, True)):
        y.iloc[-1] = threshold + step * change
        assert last_row(y, direction=direction)["alarm"] == alarm


def test_a_long_outbreak_is_not_absorbed_and_its_end_is_no_drop():
    y = weekly(level=3)
    y.iloc[-45:-15] += np.rint(15 + 120 * np.sin(np.linspace(0, np.pi, 30))).astype(int)
    frame = monots.monitor(y, last=45, direction="both").to_frame()
    assert frame["alarm"][:30].all() and frame["alarm"][31:].sum() <= 1
    assert frame["expected"].max() < 8


def test_a_past_outbreak_does_not_raise_the_threshold():
    y = weekly()
    plain = last_row(y)["threshold"]
    y.iloc[-56:-48] += 150
    assert last_row(y)["threshold"] < 1.3 * plain


def test_last_years_outbreak_is_no_season():
    y = (daily(n=600) * np.exp(0.3 * np.sin(np.arange(600) / 58.13))).round()
    y.iloc[-395:-365] *= 4
    frame = monots.monitor(y, last=30).to_frame()
    assert frame["expected"].sum() == pytest.approx(frame["y"].sum(), rel=0.15)


def test_a_lasting_shift_becomes_the_baseline():
    y = daily()
    y.iloc[-90:] *= 2
    frame = monots.monitor(y, last=90).to_frame()
    assert frame["alarm"][:20].all() and frame["alarm"][30:].mean() < 0.1


def test_a_rise_alarms_though_none_of_its_values_would():
    y = pd.Series(np.random.default_rng(0).poisson(100, 300))
    y.iloc[-4:] = 100, 100, 100, 119
    assert not last_row(y)["alarm"]
    y.iloc[-4:] = 117, 118, 119, 119
    assert last_row(y)["alarm"]


def test_false_alarms_under_autocorrelated_noise():
    table = pd.concat({str(seed): daily(seed, 400, slope=0.8) for seed in range(40)}, axis=1)
    frame = monots.monitor(table, last=32, alpha=0.05).to_frame()
    assert 0.025 < frame["alarm"].mean() < 0.075


@pytest.mark.parametrize("holidays", ["US", None])
def test_half_a_day_is_a_drop_but_a_quiet_holiday_is_not(holidays):
    y = daily(n=1200)
    y[(y.index.month == 12) & (y.index.day == 25)] //= 3
    assert not last_row(y, direction="down", holidays=holidays)["alarm"]
    y = y.iloc[:-14].copy()
    y.iloc[-1] //= 2
    assert last_row(y, direction="down", holidays=holidays)["alarm"]
    assert not last_row(y, holidays=holidays)["alarm"]


def test_a_closed_day_is_no_drop():
    y = daily(end="2024-12-22")
    y[y.index.day_of_week == 6] = 0
    row = last_row(y, direction="both")
    assert row["expected"] == 0 and not row["alarm"]


@pytest.mark.parametrize("role", ["exposure", "known"])
def test_a_rise_that_is_explained_is_no_alarm(role):
    y = daily()
    size = pd.Series(np.random.default_rng(1).choice([1, 2], len(y), p=[0.97, 0.03]), y.index, name="size")
    size.iloc[-1] = 2
    assert last_row(y * size)["alarm"] and not last_row(y * size, **{role: size})["alarm"]


@pytest.mark.parametrize("value", [0, 7, -2.5])
def test_a_constant_alarms_only_when_it_changes(value):
    y = np.full(60, value)
    assert not monots.monitor(y, last=20, direction="both").to_frame()["alarm"].any()
    assert last_row(np.append(y, value + 15))["alarm"]


def test_a_short_series_says_that_it_cannot_alarm():
    with pytest.warns(monots.DataNotice, match="no alarm yet"):
        row = last_row([1, 2, 4, 8, 16, 32])
    assert np.isnan(row["p_value"]) and not row["alarm"] and row["prob_rising"] > 0.9


@pytest.mark.parametrize(
    "options", [{"last": 0}, {"alpha": 5}, {"fdr": True}, {"direction": "left"}, {"family": "x"}]
)
def test_bad_options_are_named(options):
    with pytest.raises(monots.DataError, match=next(iter(options))):
        monots.monitor(weekly(), **options)


def test_scores_and_residuals_match_scipy():
    y, mean, dispersion = np.arange(60.0), np.full(60, 12.0), np.full(60, 0.25)
    counts, best = stats.nbinom(4, 4 / 16), stats.nbinom(4, 4 / (4 + y))
    wanted = stats.norm.isf(counts.sf(y) + counts.pmf(y) / 2)
    np.testing.assert_allclose(normal_scores(y, mean, dispersion, True), wanted, atol=1e-8)
    residuals = np.array([deviance_residual(each, 12.0, 0.25) for each in y])
    np.testing.assert_allclose(residuals**2, 2 * (best.logpmf(y) - counts.logpmf(y)), atol=1e-8)


@pytest.mark.parametrize("slope", [0, 0.6])
def test_the_null_table_matches_plain_simulation(slope):
    noise = signal.lfilter([1], [1, -slope], np.random.default_rng(0).normal(size=400_000))
    scores = np.lib.stride_tricks.sliding_window_view(noise / noise.std(), 4)
    weight, log_tails = _null(*(round(slope**lag / CORRELATION_STEP) for lag in (1, 3)))
    for point in (2, 3):
        share = (_statistic(scores, weight) > point).mean()
        assert np.exp(np.interp(point, STATISTICS, log_tails)) == pytest.approx(share, rel=0.15)


def test_a_noisier_weekday_gets_a_wider_band():
    index = pd.date_range("2023-01-02", periods=700)
    noise = np.random.default_rng(0).normal(0, np.where(index.day_of_week == 6, 9, 4))
    frame = monots.monitor(pd.Series(noise, index), last=28).band()
    widths = (frame["upper"] - frame["lower"]).groupby(frame["ds"].dt.day_of_week).mean()
    assert widths[6] > 1.5 * widths[:6].mean()
