from dataclasses import replace

import matplotlib.dates as mdates
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import monots
from monots import DataError, Forecast, Naive
from monots.plots.marks import MOST_VERTICES, extremes
from monots.plots.style import BLUE, INK, ORANGE
from tests.plots.drawn import NAMES, bands, counts, legend_of, lines, long_table, plain_texts


def forecast(y, h=5, **options):
    return monots.forecast(y, h, model=Naive(season=None), **options)


def ticks(ax):
    ax.figure.draw_without_rendering()
    return [text.get_text() for text in ax.get_xticklabels()]


def test_the_fan_holds_the_mean_and_the_intervals_after_the_history():
    y = counts()
    fc = forecast(y)
    ax = fc.plot(history=30, intervals=0.8)
    (observed,), (mean,), (band,) = lines(ax, INK), lines(ax, BLUE), bands(ax)
    np.testing.assert_array_equal(observed.get_ydata(), y[-30:])
    np.testing.assert_array_equal(mean.get_ydata(), [y.iloc[-1], *fc.mean])
    np.testing.assert_array_equal(mean.get_xdata()[1:], mdates.date2num(fc.index))
    for day, ends in fc.interval(0.8).iterrows():
        assert set(band[band[:, 0] == mdates.date2num(day), 1]) == set(ends)
    assert legend_of(ax) == ["observed", "forecast mean", "80% interval"]


def test_gaps_break_the_line_and_the_nowcast_fills_the_end():
    y = counts()
    y.iloc[[20, 21, 23]] = np.nan
    fc = forecast(y, incomplete=2)
    ax = fc.plot(history="all")
    (observed, reported), (nowcast,) = lines(ax, INK), lines(ax, ORANGE)
    np.testing.assert_array_equal(observed.get_ydata(), y[:-2])
    assert np.flatnonzero(observed.get_markevery()).tolist() == [22]
    np.testing.assert_array_equal(nowcast.get_ydata()[1:], fc.nowcast.mean)
    np.testing.assert_array_equal(reported.get_ydata(), y[-2:])
    assert {"no value", "nowcast", "reported so far"} <= set(legend_of(ax))


@pytest.mark.parametrize(
    ("index", "tick"),
    [
        (pd.date_range("2024-03-30", periods=40, freq="h", tz="Asia/Kolkata"), "12:00"),
        (pd.date_range("2024-03-30", periods=40, freq="h", tz="Europe/Berlin"), "12:00"),
        (pd.date_range("2024-01-01", periods=40, freq="s"), "00:00:30"),
        (pd.date_range("2024-01-01", periods=40, freq="B"), "1 Feb"),
        (pd.period_range("2000Q1", periods=40, freq="Q"), "2004"),
        (pd.period_range("1500", periods=40, freq="Y"), "1520"),
        (pd.Index(np.arange(1980, 2020)), "2000"),
        (pd.RangeIndex(40), "20"),
    ],
)
def test_every_kind_of_index_gets_its_own_ticks(index, tick):
    assert tick in ticks(forecast(counts(40, index)).plot())


def test_ticks_are_in_the_zone_of_the_series():
    index = pd.date_range("2024-03-01", periods=40, freq="h", tz="Asia/Kolkata")
    ax = forecast(counts(40, index)).plot()
    assert ax.get_xticks()[ticks(ax).index("12:00")] == pytest.approx(mdates.date2num(index[12]), abs=1e-6)
    assert "Asia/Kolkata" in ax.get_xlabel()


@pytest.mark.filterwarnings("ignore:The locs attribute")  # pandas 2 sets it in its own plot
@pytest.mark.parametrize("freq", ["D", "MS", "W-SAT"])
def test_a_fan_lines_up_with_what_pandas_drew(freq):
    y = counts(40, pd.date_range("2020-01-01", periods=40, freq=freq))
    ax = y.plot(color="red")
    forecast(y).plot(ax)
    np.testing.assert_array_equal(lines(ax, INK)[0].get_xydata(), lines(ax, "red")[0].get_xydata())
    assert ax.get_xlim()[1] >= lines(ax, BLUE)[0].get_xydata()[-1, 0]


@pytest.mark.parametrize(
    "make",
    [
        lambda: forecast(counts(), 1),
        lambda: forecast(counts()).total(),
        lambda: Forecast.from_paths(pd.Index(["a", "b"]), [[1.5, 2, 3], [4, 5, 6]]),
    ],
)
def test_a_band_has_width_even_for_one_period_or_no_history(make):
    assert all(np.ptp(band[:, 0]) > 0 for band in bands(make().plot()))


def test_small_counts_are_dots_and_their_intervals_blocks():
    ax = forecast(counts(mean=0.5)).plot()
    assert lines(ax, INK)[0].get_linestyle() == "None"
    for band in bands(ax):
        assert (np.diff(band, axis=0) == 0).any(axis=1).all()


def test_an_all_zero_series_has_a_whole_axis_from_zero():
    ax = forecast([0] * 30).plot()
    low, high = ax.get_ylim()
    assert -0.2 < low < 0 and high >= 1
    assert not (ax.get_yticks() % 1).any()


def test_a_long_history_is_thinned_and_keeps_its_spike():
    y = np.full(200_000, 50.0)
    y[123_457] = 999
    (observed,) = lines(forecast(y).plot(history="all"), INK)
    assert len(observed.get_xydata()) <= MOST_VERTICES + 2
    assert [123_457, 999] in observed.get_xydata().tolist()


@given(st.integers(1, 30_000), st.integers(0, 99))
def test_thinning_keeps_the_ends_the_extremes_and_long_gaps(n, seed):
    y = np.random.default_rng(seed).normal(size=n)
    y[n // 2 : n // 2 + n // 10] = np.nan
    kept = extremes(y)
    assert {0, n - 1, np.nanargmin(y), np.nanargmax(y)} <= set(kept.tolist())
    assert np.isnan(y[kept]).any() == np.isnan(y).any()


def test_a_panel_keeps_names_as_text():
    ax = forecast(long_table(NAMES)).plot()
    assert sorted(each.get_title() for each in ax.figure.axes) == sorted(NAMES)
    assert set(NAMES) <= set(plain_texts(ax))


def test_a_long_name_keeps_its_ends_and_the_layout():
    ax = replace(forecast(counts()), name="start " + "long " * 200 + "end").plot()
    assert any(text.startswith("start") and "end" in text for text in plain_texts(ax))
    assert ax.get_position().height > 0.5


def test_a_large_panel_shows_its_largest_series_and_says_so():
    panel = forecast(long_table(list("abcdefghijkl")))
    ax = panel.plot()
    assert {each.get_title() for each in ax.figure.axes} == set("defghijkl")
    assert "9 largest of 12" in ax.figure.get_suptitle()
    assert [each.get_title() for each in panel.plot(ids=["b", "a"]).figure.axes] == ["b", "a"]
    with pytest.raises(DataError, match="not 'z'"):
        panel.plot(ids="z")
    with pytest.raises(DataError, match="one series"):
        panel.plot(ax=Figure().add_subplot(), ids=["a", "b"])


@pytest.mark.parametrize("options", [{"history": -1}, {"history": "some"}, {"intervals": 90}, {"ax": 30}])
def test_bad_options_are_refused(options):
    with pytest.raises(DataError):
        forecast(counts()).plot(**options)
