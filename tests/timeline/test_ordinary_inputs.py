"""Inputs that people really have, each with its right reading."""

import numpy as np
import pandas as pd
import pytest
from pandas.tseries.holiday import USFederalHolidayCalendar

import monots
from monots import DataError, DataNotice
from monots.timeline import Panel, ReadOptions, Roles, extend, prepare, with_future

DAYS = pd.date_range("2024-01-01", periods=364)
SUNDAYS = DAYS[DAYS.day_of_week == 6]
Y = pd.Series(np.random.default_rng(0).poisson(100, 364), DAYS, name="sales")
SHOP = Y.drop(SUNDAYS)


def panel_of(table):
    return Panel.of(table, Roles(), ReadOptions(None, None, None, 0))


def long(**series):
    parts = [
        pd.DataFrame({"unique_id": name, "ds": y.index, "y": y.to_numpy()}) for name, y in series.items()
    ]
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize(
    "opened", [SUNDAYS[[1]], SUNDAYS[[-1]], SUNDAYS[::4], SUNDAYS[-5:-1], SUNDAYS[:30]], ids=len
)
def test_a_few_sunday_openings_leave_sundays_closed(opened):
    y = Y.drop(SUNDAYS.difference(opened))
    with pytest.warns(DataNotice, match=rf"seldom open \({len(opened)}, first {opened[0].date()}\)"):
        history = prepare(y, known=y.to_numpy() / 2, past=y.rename("again"))
    assert history.timeline == prepare(SHOP).timeline
    assert history.y.tolist() == SHOP.tolist() == history.past["again"].tolist()
    assert history.known["known"].tolist() == (SHOP / 2).tolist()


def test_sundays_are_kept_when_told_or_when_they_have_opened_for_good():
    once = prepare(Y.drop(SUNDAYS.delete(1)), missing="zero")
    assert once.y.sum() == SHOP.sum() + Y[SUNDAYS[1]]
    assert prepare(Y.drop(SUNDAYS[:-6]), missing="unknown").timeline.description == "daily"


def test_rows_lost_by_chance_close_no_day():
    for seed in range(40):
        y = Y[:70].sample(frac=0.85, random_state=seed)
        assert np.nansum(prepare(y, missing="unknown").y) == y.sum()


def test_one_late_night_leaves_nights_closed():
    hours = pd.date_range("2024-01-01", periods=24 * 21, freq="h")
    usual = pd.Series(50.5, hours[(hours.hour >= 9) & (hours.hour < 17)])
    with pytest.warns(DataNotice, match="seldom open"):
        history = prepare(pd.concat([usual, pd.Series(50.5, hours[[41, 42]])]))
    assert history.timeline == prepare(usual).timeline


def test_one_stores_sunday_opens_no_store_on_sundays():
    panel = panel_of(long(a=Y.drop(SUNDAYS.delete(1)), b=SHOP))
    with pytest.warns(DataNotice, match="seldom open"):
        assert [panel.history(i).y.tolist() for i in (0, 1)] == [SHOP.tolist()] * 2


def test_the_holidays_of_a_custom_business_day_are_skipped_and_weekdays_keep_their_level():
    working = pd.offsets.CustomBusinessDay(calendar=USFederalHolidayCalendar())
    days = pd.date_range("2023-01-01", "2025-01-10", freq=working)
    y = pd.Series(np.random.default_rng(0).poisson(np.where(days.day_of_week == 4, 300, 100)), days)
    mean = monots.forecast(y[:"2024-12-20"], 13).mean
    assert list(mean.index) == list(days[-13:])
    assert np.allclose(mean, np.where(mean.index.day_of_week == 4, 300, 100), rtol=0.1)


def test_an_id_in_capitals_joins_its_series():
    table = long(North=Y, South=Y)
    table.loc[[0, 7], "unique_id"] = ["NORTH", "north "]
    with pytest.warns(DataNotice, match="as 'North'"):
        panel = panel_of(table)
    assert list(panel.ids) == ["North", "South"]
    assert panel.history(0).y.tolist() == Y.tolist()


def test_ids_that_run_side_by_side_or_are_generated_keys_stay_apart():
    assert len(panel_of(long(a=Y, A=Y))) == 2
    assert len(panel_of(long(k001aB7x9=Y[:100], k001Ab7x9=Y[100:]))) == 2


@pytest.mark.parametrize(("mark", "none"), [("sale", ""), (1, 0), (True, 0)])
def test_known_may_list_only_the_days_with_an_event(mark, none):
    events = pd.Series(mark, DAYS[[20, 90, 302]], name="event")
    expected = [mark if day in (20, 90, 302, 330) else none for day in range(340)]
    history = with_future(prepare(Y[:300], known=events), 7)
    assert {**history.known, **history.factors}["event"].tolist() == expected[:307]
    history = with_future(extend(history, Y[300:320]), 20, known=pd.Series(mark, DAYS[[330]], name="event"))
    assert {**history.known, **history.factors}["event"].tolist() == expected


def test_a_factor_of_every_day_must_still_cover_the_horizon():
    with pytest.raises(DataError, match="no value for 2024-12-30"):
        with_future(prepare(Y, known=pd.Series("dry", DAYS, name="weather")), 7)


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_frames_of_other_libraries(library):
    module = pytest.importorskip(library)
    table = long(a=Y, b=Y + 1)
    columns = {
        "unique_id": table["unique_id"].tolist(),
        "ds": table["ds"].dt.date.tolist(),
        "y": table["y"].tolist(),
    }
    frame = module.DataFrame(columns) if library == "polars" else module.table(columns)
    assert panel_of(frame).history(1).y.tolist() == (Y + 1).tolist()
    assert monots.read_series(frame).equals(monots.read_series(table))


def test_fit_on_a_long_table_says_what_to_call():
    with pytest.raises(DataError, match=r"monots.forecast\(table, h, model=model\)"):
        monots.AutoMonotone().fit(long(a=Y, b=Y))
