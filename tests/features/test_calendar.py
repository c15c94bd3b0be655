"""What the calendar has shown every time is believed; what it showed once, or by chance, is not."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import monots
from monots.features.period_detection import with_found_cycle
from monots.features.phases import ONE_DAY, ONE_MONTH, Grouping, PhaseTable
from monots.features.windows import cycle_level, window_medians
from monots.kernels.detrending import ratios
from monots.kernels.irls import prewhiten
from monots.kernels.seasonal_sums import group_sums, other_cycle_means
from monots.timeline import prepare


def flat(periods, end, level=200.0, freq="D"):
    return pd.Series(level, pd.date_range(end=end, periods=periods, freq=freq))


def draw(mean, seed=0):
    return pd.Series(np.random.default_rng(seed).poisson(mean), mean.index)


def forecast(mean, h, **options):
    return monots.forecast(draw(mean)[:-h], h, **options)


def assert_follows(mean, h, rtol, **options):
    np.testing.assert_allclose(forecast(mean, h, **options).mean, mean[-h:], rtol=rtol, atol=0.1)


SPECIAL_DATES = {
    "a date": ("2024-02-20", lambda days: (days.month == 2) & (days.day == 14)),
    "ten dates in a row": (
        "2024-12-28",
        lambda days: (days.month == 12) & (days.day >= 15) & (days.day < 25),
    ),
    "a second Sunday": (
        "2024-05-20",
        lambda d: (d.month == 5) & (d.day_of_week == 6) & ((d.day - 1) // 7 == 1),
    ),
    "Black Friday": (
        "2024-12-02",
        lambda d: (d.month == 11) & (d.day_of_week == 4) & ((d.day - 2) // 7 == 3),
    ),
    "Good Friday": (
        "2024-04-05",
        lambda d: d.isin(pd.date_range("2020", "2025", freq=pd.offsets.Easter()) - pd.Timedelta(days=2)),
    ),
    "the last working day": ("2024-09-05", lambda days: days.isin(pd.date_range("2020", "2025", freq="BME"))),
}


@pytest.mark.parametrize(("end", "marks"), SPECIAL_DATES.values(), ids=SPECIAL_DATES)
def test_a_special_date_comes_back_at_full_size(end, marks):
    mean = flat(1500, end)
    assert_follows(mean.mask(marks(mean.index), 800), 16, 0.13)


def test_a_special_date_adds_to_a_signed_series():
    mean = flat(1200, "2024-02-16", -5.0)
    mean[(mean.index.month == 2) & (mean.index.day == 14)] = 25
    y = mean + np.random.default_rng(0).normal(size=len(mean))
    np.testing.assert_allclose(monots.forecast(y[:-4], 4).mean, mean[-4:], atol=2)


def test_many_small_dates_are_learned_together():
    mean = flat(1500, "2024-06-30", 2000.0)
    by_date = np.exp(np.random.default_rng(1).normal(0, 0.05, (13, 32)))
    mean *= by_date[mean.index.month, mean.index.day]
    assert np.corrcoef(forecast(mean, 40).mean, mean[-40:])[0, 1] > 0.8


@pytest.mark.parametrize("periods", [500, 900])
def test_one_spike_does_not_come_back_a_year_later(periods):
    y = draw(flat(periods, "2024-06-30"))
    y.iloc[-362] *= 20
    np.testing.assert_allclose(monots.forecast(y, 7).mean, 200, rtol=0.05)


@pytest.mark.parametrize(("periods", "freq"), [(38, "MS"), (165, "W"), (1150, "D")])
def test_one_dip_is_no_season(periods, freq):
    mean = flat(periods, "2021-02-28", 5000.0, freq)
    mean *= 1 + 0.25 * np.sin(mean.index.day_of_year / 58.1)
    y = draw(mean.mask((mean.index >= "2020-04") & (mean.index < "2020-06"), 0.1 * mean))
    year = monots.AutoMonotone().fit(y).calendar()["year"]
    np.testing.assert_allclose(year["2019-04":"2019-05"], mean["2019-04":"2019-05"] / 5000, rtol=0.1)


def test_a_season_that_drifts_is_followed():
    mean = flat(714, "2024-06-30", 1000.0)
    mean *= np.where(mean.index.day_of_week == 5, np.linspace(1, 1.6, len(mean)), 1)
    week = monots.AutoMonotone().fit(draw(mean)).calendar()["week"][-7:]
    assert week.max() / week.median() == pytest.approx(1.6, rel=0.05)


@pytest.mark.parametrize("pattern", [[0, 0, 7, 0, 0, 0, 0], [2, 1, 1, 1, 1.6, 0.2, 0.2]])
def test_a_new_weekly_pattern_replaces_the_old(pattern):
    mean = flat(400, "2024-10-31")
    mean.iloc[-45:] *= np.array(pattern)[mean.index[-45:].day_of_week]
    assert_follows(mean, 14, 0.15)


@pytest.mark.parametrize("unit", [1, 1.37])
def test_a_shut_day_is_zero_however_busy_the_others(unit):
    mean = flat(200, "2024-10-31", 1e7)
    found = monots.forecast(unit * draw(mean * (mean.index.day_of_week != 6)), 3)
    np.testing.assert_allclose(found.interval(0.98).iloc[-1], 0, atol=0.01)


def test_a_day_that_was_shut_can_open():
    mean = flat(400, "2024-10-31")
    mean.iloc[:-40] *= mean.index[:-40].day_of_week != 6
    assert_follows(mean, 7, 0.15)


def test_out_of_season_is_zero_on_a_leap_day_too():
    mean = flat(1461, "2024-12-31", 50.0)
    assert_follows(mean * (mean.index.month >= 11), 310, 0.25)


@pytest.mark.parametrize("week", [range(5), range(6), [6, 0, 1, 2, 3], range(7)])
@pytest.mark.parametrize("freq", ["MS", "ME", "QE"])
def test_totals_follow_the_working_days_and_leap_years(week, freq):
    days = pd.date_range("2015", "2024-12-31")
    assert_follows(pd.Series(20_000.0 * days.day_of_week.isin(week), days).resample(freq).sum(), 12, 0.004)


def test_a_stock_does_not_follow_the_days_of_the_month():
    assert "trading days" not in monots.AutoMonotone().fit(monots.load_dataset("co2")).calendar()


def lumps(chance, seed):
    rng = np.random.default_rng(seed)
    return pd.Series((rng.random(len(chance)) < chance) * rng.poisson(50, len(chance)), chance.index)


def test_lumps_make_no_season():
    fits = (monots.AutoMonotone().fit(lumps(flat(750, "2024-06-30", 0.1), seed)) for seed in range(10))
    assert np.mean([np.log(fit.calendar()).sum(axis=1).std() for fit in fits]) < 0.05


def test_a_season_in_lumps_is_unbiased():
    chance = flat(700, "2024-06-30", 0.05)
    chance[chance.index.day_of_week == 0] = 0.4
    weeks = [monots.AutoMonotone().fit(lumps(chance, seed) + 1).calendar().prod(axis=1) for seed in range(8)]
    assert np.mean([week[week.index.day_of_week == 0].mean() for week in weeks]) == pytest.approx(
        21 / 6, rel=0.08
    )


@given(st.dates(pd.Timestamp("1900").date(), pd.Timestamp("2100").date()))
def test_working_days_are_numbered_from_both_ends_of_the_month(first):
    history = prepare(pd.Series(1.0, pd.date_range(first, periods=45)))
    table = PhaseTable(history.timeline, 45)
    month = table.days.astype("datetime64[M]")
    gone = np.busday_count(month.astype("datetime64[D]"), table.days)
    left = np.busday_count(table.days + ONE_DAY, (month + ONE_MONTH).astype("datetime64[D]"))
    expected = np.where(np.is_busday(table.days), np.where(left < 3, 22 - left, gone), 23)
    np.testing.assert_array_equal(table[Grouping("working day of month")].phase, expected)


@given(st.integers(0, 2**31), st.sampled_from([1.0, 0.7]))
def test_other_cycles_match_the_definition(seed, discount):
    rng = np.random.default_rng(seed)
    rows, phases, cycles = (
        rng.uniform(0.1, 1, (2, 30)),
        rng.integers(3, size=30),
        np.sort(rng.integers(6, size=30)),
    )
    expected = np.zeros((2, 33))
    for t, (phase, cycle) in enumerate(zip([*phases, 0, 1, 2], [*cycles, 9, 9, 9], strict=True)):
        same = phases == phase
        for i in np.flatnonzero(same & (cycles != cycle)):
            between = same & ((cycles - cycle) * (cycles - cycles[i]) < 0)
            expected[:, t] += rows[:, i] * discount ** len(set(cycles[between]))
    other_cycle_means(*rows, phases, cycles, discount, 0.1, np.zeros((2, 3, 5)), found := np.zeros((2, 33)))
    np.testing.assert_allclose(found, [expected[0] / (expected[1] + 0.1), expected[1]], atol=1e-12)


def test_two_closed_seasons_are_enough():
    mean = flat(1095, "2024-12-31", 50.0)
    assert_follows(mean * (mean.index.month >= 11), 70, 0.15)


def test_a_zone_with_no_hash_has_the_same_calendar():
    y = np.random.default_rng(0).poisson(np.tile(np.arange(5, 29), 10))
    means = [
        monots.forecast(pd.Series(y, pd.date_range("2024-03-25", periods=240, freq="h", tz=zone)), 3).mean
        for zone in ("Europe/Berlin", "dateutil/Europe/Berlin")
    ]
    assert means[0].tolist() == means[1].tolist()


@given(st.integers(0, 2**31), st.integers(1, 30), st.integers(0, 9))
def test_window_medians_mirror_the_ends(seed, n, half):
    values = np.random.default_rng(seed).integers(9, size=n).astype(float)
    runs = np.lib.stride_tricks.sliding_window_view(np.pad(values, half, "reflect"), 2 * half + 1)
    assert window_medians(values, 2 * half + 1).tolist() == np.median(runs, axis=1).tolist()


def test_a_level_goes_on_at_its_overall_slope():
    line, ones = np.linspace(1, 3, 30), np.ones(30)
    np.testing.assert_allclose(cycle_level(line, ones, 7, False), line)
    np.testing.assert_allclose(np.diff(np.log(cycle_level(np.exp(line), ones, 7, True))), np.diff(line))


def test_ratios_have_no_weight_where_nothing_is_known_or_expected():
    out = np.empty((6, 3))
    ratios(np.array([6, np.nan, 1]), np.array([4.0, 4, 0]), 0.5, (1.5, 2.0), (4.0, 24.0), out)
    assert out.T.tolist() == [[4, 8, 0.5, 0.5, 0.5, 0.25], [4, 8, 0.5, 0, 0, 0], [0.5, 2.75, 2 / 11, 0, 0, 0]]


def test_group_sums():
    rng, out = np.random.default_rng(0), np.zeros((3, 5))
    (values, weights), groups = rng.random((2, 20)), rng.integers(5, size=(2, 20))
    group_sums(values, weights, groups, out)
    members = (groups[..., None] == np.arange(5)).sum(axis=0)
    np.testing.assert_allclose(out, np.array([values * weights, weights, np.ones(20)]) @ members)


def test_prewhitening():
    rng, out = np.random.default_rng(0), np.empty((2, 19))
    rows, errors, weights = rng.random((2, 20)), rng.random(20), rng.integers(3, size=20) / 2
    prewhiten(rows, np.array([0.5, 0.5]), errors, weights, 0.6, out)
    carried = 0.6 * errors[1:] @ errors[:-1] / (errors @ errors)
    expected = (rows[:, 1:] - 0.5 - carried * (rows[:, :-1] - 0.5)) * weights[1:] * (weights[:-1] > 0)
    np.testing.assert_allclose(out, expected)


@pytest.mark.parametrize("seed", [2, 3])
def test_a_day_of_two_rush_hours_is_no_cycle_of_nine(seed):
    t = np.arange(480)
    y = np.random.default_rng(seed).poisson(20 + 200 * np.isin(t % 24, [8, 17])).astype(float)
    assert with_found_cycle((24.0, 168.0), y) == (24, 168)
    assert with_found_cycle((24.0, 168.0), y + 300 * (t % 5 == 0)) == (5, 24, 168)


@pytest.mark.parametrize(("freq", "cycle", "cycles"), [("5min", 288, 5.25), ("15min", 96, 5.3), ("D", 7, 6)])
def test_an_outage_does_not_hide_the_season(freq, cycle, cycles):
    mean = flat(n := int(cycles * cycle), "2024-03-04 06:00", 400.0, freq)
    mean *= (season := np.exp(0.4 * np.sin(2 * np.pi * np.arange(n) / cycle)))
    mean.iloc[int(n - 2.4 * cycle) : int(n - 0.4 * cycle)] = 0.5
    found = monots.AutoMonotone().fit(draw(mean)).calendar().iloc[:, 0]
    np.testing.assert_allclose(found, season / season.mean(), rtol=0.2)
