"""Running totals, blanks, repeats and the ends of a log lose nothing."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import monots
from monots import DataError, DataNotice
from monots.reading import count_events, read_series, read_table, whole_periods
from monots.timeline.cumulative import counts_of
from tests.reading.helpers import by_series, daily, days, read, refused, values

pytestmark = pytest.mark.filterwarnings("ignore::monots.DataNotice")
DAYS = pd.date_range("2024-01-01", periods=456)
TOTALS = np.arange(1.0, 457) * 100


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def saved(table):
    return pd.read_csv(io.StringIO(table.to_csv(index=False)), parse_dates=["ds"])


@given(st.lists(st.integers(0, 300), min_size=2, max_size=40), st.integers(1, 39))
def test_no_count_is_negative_or_changed_by_a_later_total(totals, known):
    counts = counts_of(np.array(totals, float))
    assert not (counts < 0).any()
    np.testing.assert_array_equal(counts_of(np.array(totals[:known], float)), counts[:known])


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ([0], [None, 200]),
        ([0, 0, 0], [None, None, None, 400]),
        ([4010], [None, 200]),
        ([100], [100, 100]),
        ([39_990], [None, 200]),
    ],
)
def test_a_mistyped_total_changes_only_the_counts_beside_it(written, expected):
    totals = TOTALS.copy()
    totals[400 : 400 + len(written)] = written
    counts = values(read(csv(date=DAYS, total=totals), cumulative=True))
    assert counts == [100] * 400 + expected + [100] * (56 - len(expected))


def test_counts_go_on_after_a_large_correction():
    counts = values(read(csv(date=DAYS, total=TOTALS - 5000 * (TOTALS > 40_000)), cumulative=True))
    assert counts == [100] * 400 + [None] + [100] * 55


@pytest.mark.parametrize("since", [DAYS.day_of_year, DAYS.day, DAYS.day_of_week + 1])
def test_totals_to_date_start_again(since):
    assert values(read(csv(date=DAYS, total=100 * since), cumulative=True)) == [100] * 456


@pytest.mark.parametrize(
    "reshape",
    [
        lambda table, prices: table.merge(prices).drop(columns="price"),
        lambda table, prices: pd.merge(table, prices, how="left")[["unique_id", "ds", "y"]],
        lambda table, prices: table.join(prices.set_index("ds"), on="ds").drop(columns="price"),
        lambda table, prices: prices.merge(whole_periods(table)).drop(columns="price"),
        lambda table, prices: pd.merge_asof(table.sort_values("ds"), prices, on="ds").drop(columns="price"),
        lambda table, _: pd.concat([table[:21], read(csv(date=DAYS[2:143], b=70), freq="W")]),
        lambda table, _: table.pivot_table(index="ds", columns="unique_id", values="y"),
        lambda table, _: table.pivot(index="ds", columns="unique_id", values="y"),
        lambda table, _: table.pivot(index="ds", columns="unique_id", values="y")["a"],
        lambda table, _: pd.pivot(table, index="ds", columns="unique_id", values="y"),
        lambda table, _: table.set_index(["ds", "unique_id"])["y"].unstack(),
        lambda table, _: table.groupby(["ds", "unique_id"]).sum()["y"].unstack(),
        lambda table, _: read_series(table),
        lambda table, _: read(table.to_csv()),
        lambda table, _: read(table.to_csv(index=False, sep=";").upper()),
        lambda table, prices: prices.merge(saved(table).astype({"ds": prices["ds"].dtype})),
        lambda table, _: saved(table).rename(columns={"unique_id": "shop", "ds": "week", "y": "sold"}),
        lambda table, _: read_series(io.BytesIO(table.to_parquet())),
    ],
)
def test_a_partial_period_is_not_fitted_after_reshaping_or_saving(reshape):
    table = read(csv(date=DAYS[:143], a=70, b=70), freq="W")
    assert values(table)[-1] == 210
    reshaped = reshape(table, pd.DataFrame({"ds": table["ds"].unique(), "price": 1.0}))
    forecast = monots.forecast(reshaped, 1, model=monots.Naive())
    assert forecast.to_frame()["mean"].tolist() == pytest.approx(
        [490] * (1 if reshaped.ndim == 1 else 2), rel=0.05
    )


def test_a_period_that_holds_a_partial_one_is_partial():
    orders = pd.DataFrame({"time": pd.date_range("2024-01-01", "2024-01-28 10:00", freq="10min")})
    daily_counts = count_events(orders, "D")
    assert read(daily_counts.to_csv(index=False), freq="W").attrs["partial"] == ["2024-01-28"]


def test_a_file_gets_the_column_of_partial_periods_only_if_it_has_some_and_no_columns_are_named():
    table = read(daily([1] * 17), freq="W")
    assert saved(table)["partial_period"].tolist() == [False, False, True]
    assert list(saved(table[:2])) == list(table) == ["unique_id", "ds", "y"]
    assert table.to_csv(index=False, header=["a", "b", "c"]).startswith("a,b,c")
    pd.testing.assert_frame_equal(table, pd.DataFrame(table))


@pytest.mark.parametrize(("coarse", "fine"), [("W", "D"), ("MS", "D"), ("h", "15min"), ("YS", "MS")])
def test_a_later_shorter_step_adds_no_earlier_zeros(coarse, fine):
    early = pd.date_range("2001-01-01", periods=20, freq=coarse).delete(9)
    late = pd.date_range(early[-1], periods=60, freq=fine)[1:].delete(30)
    before, after = (read(csv(date=each, n=5), missing="zero") for each in (early, early.append(late)))
    pd.testing.assert_frame_equal(after[:20], before)
    assert values(after) == [5] * 9 + [0] + [5] * 40 + [0] + [5] * 28


def test_a_few_rows_a_week_apart_do_not_stop_the_filling():
    assert values(read(csv(date=DAYS[[0, 7, 14, 21, 22]], n=1), missing="zero")).count(0) == 18


def test_a_partial_period_can_be_declared_whole():
    table = read(daily([1] * 17), freq="W")
    table.attrs["partial"] = []
    assert values(whole_periods(table)) == [7, 7, 3]


@pytest.mark.parametrize("row", [0, 7, 19])
@pytest.mark.parametrize("order", ["#10{:02},{},1", "#10{:02},{},1,Mug", "A-{},{}", "Jane {},{},pending"])
def test_an_order_without_a_time_is_never_dropped_in_silence(order, row):
    rows = [order.format(i, "" if i == row else f"2025-05-{1 + i // 2:02} 09:{i + 10}") for i in range(20)]
    text = "\n".join([",".join(["Name", "Paid at", "a", "b"][: order.count(",") + 1]), *rows])
    refused(text, f"Row {row + 2}", 'missing="unknown"', time="Paid at", freq="D")
    with pytest.warns(DataNotice, match=f"row {row + 2} "):
        assert read(text, time="Paid at", freq="D", missing="unknown", layout="events")["y"].sum() == 19


@pytest.mark.parametrize("by_day", [False, True])
def test_order_lines_that_look_alike_do_not_count_once(by_day):
    dates = DAYS[:60].repeat(np.arange(60) % 4 + 1)
    quantities = dates.day if by_day else np.ones(len(dates), int)
    text = csv(date=dates, qty=quantities)
    refused(text, 'aggregate="sum"')
    with pytest.raises(DataError, match="look alike"):
        monots.forecast(pd.Series(np.asarray(quantities), dates), 1)
    assert read(text, aggregate="sum")["y"].sum() == sum(quantities)


def test_exports_that_overlap_count_once():
    rows = np.r_[0:40, 25:60]
    assert values(read(csv(date=DAYS[rows], n=rows + 1))) == list(range(1, 61))


def test_revisions_are_not_to_be_added_up():
    text = csv(date=DAYS[:9].repeat(2), as_of=DAYS[10:28], n=range(18))
    with pytest.raises(DataError, match=r'.as_of..*aggregate="last"') as caught:
        read(text, time="date")
    assert "sum" not in str(caught.value)
    assert values(read(text, time="date", aggregate="last")) == list(range(1, 18, 2))


CASES = pd.DataFrame({"onset": DAYS[[0, 1, 15, 16, 30, 50, 51, 69]]})


def test_a_log_goes_on_to_its_end():
    with pytest.warns(DataNotice, match="last event, 2024-03-10.*end="):
        assert "end: the last event" in read_table(CASES, freq="W").description
    for end in ("2024-03-31", pd.Timestamp("2024-03-31"), pd.Timestamp("2024-03-31").date()):
        table = count_events(CASES, "W", end=end)
        assert (values(whole_periods(table))[-4:], days(table)[-1]) == ([1, 0, 0, 0], "2024-03-31")
    assert count_events(CASES, "W", end="2024-03-26").attrs["partial"] == ["2024-03-31"]
    assert count_events(CASES, "D", end="2024-01-16")["y"].sum() == 3


def test_an_end_is_on_the_clock_of_the_log():
    log = pd.DataFrame({"at": ["2024-05-01T09:12:00Z", "2024-05-02T22:40:10Z"]})
    assert values(count_events(log, "D", tz="Europe/Berlin", end="2024-05-02")) == [1, 0]
    assert values(count_events(log, "D", end="2024-05-03")) == [1, 1, 0]


@pytest.mark.parametrize(
    ("end", "cause"), [("1/2/2024", "end="), ("2023-01-01", "before"), ("2204-03-31", "2204")]
)
def test_a_bad_end_is_refused(end, cause):
    with pytest.raises(DataError, match=cause):
        count_events(CASES, "D", end=end)


def test_holidays_do_not_make_months_unknown_unasked():
    working = pd.bdate_range("2021-03-01", "2022-02-28")
    office = pd.DataFrame({"date": working[(working.day != 15)], "visits": 1})
    with pytest.raises(DataError, match=r'holidays.*missing="zero"'):
        read_series(office, freq="M")
    assert values(read_series(office, freq="M", missing="zero")) == list(
        office.resample("MS", on="date").size()
    )
    assert None in values(read_series(office, freq="M", missing="unknown"))


@pytest.mark.parametrize("mark", ["", "-"])
def test_blanks_in_a_table_without_zeros_are_as_absent_rows(mark):
    sales = np.r_[1, np.random.default_rng(0).poisson(0.4, 118), 1]
    text = csv(date=DAYS[:120], sales=[value or mark for value in sales])
    assert values(read(text, missing="zero")) == list(sales)
    assert values(read(text, missing="unknown")) == [value or None for value in sales]
    pd.testing.assert_frame_equal(read(text), read(csv(date=DAYS[:120][sales > 0], sales=sales[sales > 0])))
    with pytest.raises(DataError, match="zero"):
        monots.forecast(read(text), 1)


def test_other_missing_cells_stay_unknown():
    assert values(read(daily([1, "", 0, 2]), missing="zero")) == [1, None, 0, 2]
    table = read(daily([",1", "1,NA", ",1", "2,", ","], header="a,b"), missing="zero")
    assert by_series(table) == {"a": [None, 1, 0, 2, None], "b": [1, None, 1, 0, None]}


@pytest.mark.parametrize(
    ("cells", "unknown"),
    [("1,,2,,,1,,,3,0,,1", 0), ("1,,2,,,1,,,3" + ",0" * 6 + ",,1", 1), ("1,,0,,,,,,3", 6)],
    ids=["a stray zero", "zeros are written from then on", "zeros are written"],
)
def test_blanks_are_zeros_while_they_are_the_way_to_write_one(cells, unknown):
    cells = cells.split(",")
    frame = pd.DataFrame({"date": pd.date_range("2024", periods=len(cells)), "sales": cells})
    table = read(frame.to_csv(index=False), missing="zero")
    assert table["y"].isna().sum() == unknown
