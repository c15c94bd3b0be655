import holidays
import numpy as np
import pandas as pd
import pytest

import monots
from monots.features.holiday import HolidayColumns, holiday_calendar
from monots.timeline import prepare
from tests.features.test_calendar import assert_follows, flat, forecast


def holiday_dates(country, word=""):
    named = holidays.country_holidays(country, years=range(2015, 2041), language="en_US")
    return pd.to_datetime([date for date, name in named.items() if word in name])


def test_a_shop_that_is_always_shut_sells_nothing():
    mean = flat(1100, "2024-12-31")
    shut = mean.index.isin(holiday_dates("US"))
    found = forecast(mean * ~shut, 60, holidays="US")
    assert not found.quantile(0.99)[shut[-60:]].to_numpy().any()
    np.testing.assert_allclose(found.mean[~shut[-60:]], 200, rtol=0.06)


def test_the_days_round_a_moving_holiday_are_learned():
    mean = flat(1500, "2024-02-24")
    firsts = pd.to_datetime(["2020-01-25", "2021-02-12", "2022-02-01", "2023-01-22", "2024-02-10"])
    quiet = mean.index.isin([day + pd.Timedelta(days=k) for day in firsts for k in range(-3, 6)])
    assert_follows(mean.mask(quiet, 60), 24, 0.15, holidays="CN")


def test_a_lunar_holiday_keeps_its_effect_when_its_date_is_an_estimate():
    dates = holiday_dates("AE", "Fitr")
    mean = flat(1500, holiday_dates("AE", "Fitr (estimated)").max() + pd.Timedelta(days=4))
    assert_follows(mean.mask(mean.index.isin(dates), 60), 10, 0.15, holidays="AE")
    names = HolidayColumns("AE", prepare(flat(2, "2015-01-02")).timeline, 9000).dates
    assert dates.isin(names["Eid al-Fitr"]).sum() >= 26


@pytest.mark.parametrize(
    ("rule", "side", "end"), [("W-SUN", "right", "2021-07-18"), ("W-MON", "left", "2022-07-17")]
)
def test_a_holiday_on_the_day_that_dates_a_week_lands_in_that_week(rule, side, end):
    mean = flat(7 * 300, end)
    mean[(mean.index.month == 7) & (mean.index.day == 4)] *= 8
    assert_follows(mean.resample(rule, label=side, closed=side).sum(), 4, 0.1, holidays="US")


def test_holidays_take_working_days_from_a_month():
    days = pd.date_range("2017", "2024-12-31")
    mean = pd.Series(2000.0 * (days.day_of_week < 5) * ~days.isin(holiday_dates("DE")), days)
    assert_follows(mean.resample("ME").sum(), 12, 0.02, holidays="DE")


@pytest.mark.parametrize("place", ["IT-Barletta", "it-barletta", "de-by"])
def test_a_subdivision_is_found_in_any_case(place):
    assert "2024-01-06" in holiday_calendar(place)


@pytest.mark.parametrize("country", ["CN", "RU", "KR", "TH", "US"])
def test_days_off_in_lieu_share_one_name(country):
    dates = HolidayColumns(country, prepare(flat(2, "2018-01-02")).timeline, 2500).dates
    assert len(dates["a day in lieu"]) > 5
    assert not [name for name in dates if "/20" in name or "observed" in name]


def test_holidays_that_do_nothing_change_little():
    mean = flat(800, "2024-12-31")
    np.testing.assert_allclose(forecast(mean, 60, holidays="US").mean, 200, rtol=0.1)
    with pytest.raises(monots.DataError, match="DE-Nowhere"):
        holiday_calendar("DE-Nowhere")
