import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from monots.errors import DataError, DataNotice
from monots.timeline import is_counts, prepare

NAN = np.nan


def daily(values, freq="D", name="cases"):
    return pd.Series(values, pd.date_range("2024-01-01", periods=len(values), freq=freq), name=name)


def without_zeros(counts, freq="D"):
    y = daily(counts, freq)
    return y[y > 0]


@pytest.mark.parametrize("hold", [list, tuple, np.array, pd.Series, pd.DataFrame, lambda x: np.c_[x]])
def test_containers(hold):
    history = prepare(hold([0, 1, 0, 0, 3, 0]))
    assert_array_equal(history.y, [0, 1, 0, 0, 3, 0])
    assert history.timeline.labels(6, 8).tolist() == [6, 7]
    assert prepare(history) is history


@pytest.mark.parametrize(
    "dtype",
    [
        float,
        "float32",
        "Int64",
        "Float32",
        "int64[pyarrow]",
        "float[pyarrow]",
        object,
        "category",
        "Sparse[float]",
    ],
)
def test_counts_in_any_type(dtype):
    if "pyarrow" in str(dtype):
        pytest.importorskip("pyarrow")
    history = prepare(daily([3, NAN, 1e9, 0, NAN]).astype(dtype))
    assert_array_equal(history.y, [3, NAN, 1e9, 0, NAN])
    assert history.y.dtype == np.float64
    assert is_counts(history)


def test_single_precision_reads_as_written():
    assert prepare(np.float32([0.1, 315.71])).y.tolist() == [0.1, 315.71]


def test_every_mark_for_unknown_and_every_kind_of_number():
    assert_array_equal(prepare([Decimal(1), None, pd.NA, " 2 ", "", True]).y, [1, NAN, NAN, 2, NAN, 1])
    assert_array_equal(prepare(np.ma.masked_equal([1, -99, 2], -99)).y, [1, NAN, 2])


@pytest.mark.parametrize("bad", [np.inf, -np.inf, "n/a", "<5", "1,200", 2j, pd.Timestamp("2020")])
def test_infinity_and_text_are_named(bad):
    with pytest.raises(DataError, match="2024-01-03") as refusal:
        prepare(daily([1, 2, bad, 4]).astype(object) if bad != 2j else daily(np.array([1, 2, bad], object)))
    assert str(bad) in str(refusal.value)


@pytest.mark.parametrize("y", [[], [NAN, NAN], 5, None, "cases.csv", {1, 2}, np.ones((4, 2)), [[1], [2, 3]]])
def test_what_is_no_series(y):
    with pytest.raises(DataError):
        prepare(y)


@pytest.mark.parametrize("option", ["missing", "aggregate"])
def test_unknown_options(option):
    with pytest.raises(DataError, match=f"{option}= must be one of"):
        prepare([1, 2], **{option: "drop"})


@pytest.mark.parametrize("bad", [-1.0, 2.5, 1e9 + 0.5])
def test_values_that_are_not_counts(bad):
    history = prepare(daily([1, NAN, bad]))
    assert not is_counts(history)
    with pytest.raises(DataError, match=f"{bad} at 2024-01-03"):
        is_counts(history, "count")


def test_family_overrides():
    assert not is_counts(prepare([1, 2]), "continuous")
    with pytest.raises(DataError, match="family"):
        is_counts(prepare([1, 2]), "poisson")


@pytest.mark.parametrize("order", [np.arange(20)[::-1], np.random.default_rng(0).permutation(20)])
def test_any_order_is_as_if_sorted(order):
    y = daily(np.arange(20))
    history = prepare(y.iloc[order], known=2 * order)
    assert_array_equal(history.y, y)
    assert_array_equal(history.known["known"], 2 * y)
    assert prepare(y[::-1]).timeline.name_of(20) == "2024-01-21"


def test_repeated_dates():
    y = daily([1, 2, 3.0])
    with pytest.warns(DataNotice, match="2024-01-02"):
        assert_array_equal(prepare(y.iloc[[0, 1, 1, 2]]).y, [1, 2, 3])
    conflicting = pd.concat([y, y.iloc[[1]] * 5])
    with pytest.raises(DataError, match=r"2024-01-02.*aggregate="):
        prepare(conflicting)
    for how, value in {"sum": 12, "mean": 6, "last": 10, "first": 2, "max": 10}.items():
        assert_array_equal(prepare(conflicting, aggregate=how).y, [1, value, 3])
    assert_array_equal(prepare(y.iloc[[0, 1, 1, 2]], aggregate="sum").y, [1, 4, 3])
    assert_array_equal(prepare(daily([1, NAN, 3]).iloc[[0, 1, 1, 2]], aggregate="sum").y, [1, NAN, 3])


@pytest.mark.parametrize(
    "values", [np.arange(1, 29), np.arange(28) % 5, np.full(28, 3), np.linspace(0.5, 2, 28)]
)
def test_january_without_the_sixth(values):
    with pytest.warns(DataNotice, match="2024-01-06"):
        history = prepare(daily(values).drop(pd.Timestamp("2024-01-06")))
    assert_array_equal(history.y, np.where(np.arange(28) == 5, NAN, values))


def sparse_counts(kind, rng):
    day = np.arange(364)
    if kind == "lumpy":
        return rng.geometric(0.15, 364) * (rng.random(364) < 0.4)
    means = {
        "outbreak": 0.3 + 900 * np.exp(-(((day - 300) / 30) ** 2)),
        "weekends": np.where(day % 7 < 5, 60, 0.7),
        "fading": 200 * np.exp(-day / 60),
    }
    return rng.poisson(means.get(kind, kind), 364)


@pytest.mark.parametrize("kind", [0.05, 0.3, 1, 2, 3, "lumpy", "outbreak", "weekends", "fading"])
@pytest.mark.parametrize("seed", range(3))
def test_absent_rows_that_may_be_zeros_are_refused(kind, seed):
    counts = sparse_counts(kind, np.random.default_rng(seed))
    y = without_zeros(counts)
    with pytest.raises(DataError, match=r'missing="zero".*missing="unknown"'):
        prepare(y)
    clean = np.trim_zeros(counts)
    assert_array_equal(prepare(y, missing="zero").y, clean)
    assert_array_equal(prepare(y, missing="unknown").y, np.where(clean == 0, NAN, clean))


@pytest.mark.parametrize("mean", [12, 200, 1e6])
@pytest.mark.parametrize("share", [0.01, 0.3])
def test_absent_rows_at_a_high_level_are_unknown(mean, share):
    rng = np.random.default_rng(1)
    with pytest.warns(DataNotice, match="unknown"):
        history = prepare(without_zeros(rng.poisson(mean, 500) * (rng.random(500) > share)))
    assert np.nanmin(history.y) > 0


def test_a_few_empty_night_hours_in_a_busy_series_are_unknown():
    mean = 3 + 500 * np.sin(np.arange(5000) * np.pi / 24) ** 4
    with pytest.warns(DataNotice):
        assert (
            prepare(without_zeros(np.random.default_rng(0).poisson(mean), "h")).timeline.description
            == "hourly"
        )


@pytest.mark.parametrize("missing", ["zero", "unknown"])
def test_quiet_nights_are_not_closed(missing):
    mean = 6 * np.sin(np.arange(500) * np.pi / 24) ** 6
    y = without_zeros(np.random.default_rng(0).poisson(mean), "h")
    assert prepare(y, missing=missing).timeline.description == "hourly"


def test_an_explicit_nan_stays_unknown():
    y = daily([1, NAN, 0, 2, 1]).drop(pd.Timestamp("2024-01-03"))
    assert_array_equal(prepare(y, missing="zero").y, [1, NAN, 0, 2, 1])


def test_low_counts_on_working_days():
    counts = np.random.default_rng(0).poisson(1.5, 200)
    y = without_zeros(counts, "B")
    with pytest.raises(DataError, match='missing="zero"'):
        prepare(y)
    assert_array_equal(prepare(y, missing="zero").y, np.trim_zeros(counts))
    assert prepare(y, missing="zero", freq="D").timeline.description == "daily"
    # One empty weekend shows a closure among hundreds, but not among ones and twos.
    days = pd.DatetimeIndex(pd.bdate_range("2024-01-01", periods=10), freq=None)
    assert len(prepare(pd.Series(300, days))) == 10
    with pytest.raises(DataError, match='missing="zero"'):
        prepare(pd.Series([1, 2] * 5, days))


def test_input_is_neither_changed_nor_shared():
    y, x = daily([1.0, 0, 3]), daily([1.0, 0, 2], name="x")
    history = prepare(y, known=x, past=x.rename("z"), exposure=x)
    for array in (history.y, history.known["x"], history.past["z"], history.exposure):
        assert array.flags.c_contiguous
        array[:] = -1
    assert (y.tolist(), x.tolist()) == ([1, 0, 3], [1, 0, 2])


def test_covariates_are_matched_by_date():
    x = daily(np.arange(12))
    known = pd.DataFrame({"price": x, "open": x % 2 == 0, "deal": np.where(x % 3, None, "tv")})[::-1]
    history = prepare(x[3:8], known=known, past=x.drop(x.index[4]).rename("searches"))
    assert_array_equal(history.known["price"], np.arange(3, 12))
    assert_array_equal(history.known["open"], np.arange(3, 12) % 2 == 0)
    assert history.factors["deal"].tolist() == ["tv", "", ""] * 3
    assert_array_equal(history.past["searches"], [3, NAN, 5, 6, 7])


def test_covariates_of_a_list_go_row_for_row():
    frame = pd.DataFrame({"x": [7, 8, 9, 10]}, [2, 3, 4, 5])
    assert_array_equal(prepare([1, 2, 3], known=frame).known["x"], [7, 8, 9, 10])
    with pytest.raises(DataError, match="2 rows for 3 periods"):
        prepare([1, 2, 3], known=[1, 2])


def test_covariates_on_other_calendars():
    x = daily(np.arange(70), name="x")
    assert prepare(daily(range(10), "B"), known=x).known["x"][4:6].tolist() == [4, 7]
    assert_array_equal(prepare(x.tz_localize("Europe/Berlin"), known=x).known["x"], x)
    with pytest.warns(DataNotice, match="between the series' periods"):
        prepare(x[::7], known=x)
    with pytest.warns(DataNotice, match="only 10 of 70"):
        prepare(x, known=x[::7])
    hours = daily(range(30), "h")
    zoned = hours.tz_localize("UTC")
    assert_array_equal(prepare(zoned, known=zoned.tz_convert("Asia/Tokyo")).known["cases"], hours)
    with pytest.raises(DataError, match="time zone"):
        prepare(zoned, known=hours)


@pytest.mark.parametrize("role", ["known", "past", "exposure"])
@pytest.mark.parametrize("shift", ["-30D", "30D", "12h"])
def test_covariates_that_share_no_date(role, shift):
    y = daily([1, 2, 3])
    with pytest.raises(DataError, match="shares no date"):
        prepare(y, **{role: y.shift(freq=shift)})


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ([1.5, 2.5, "n/a", 3.5], "'n/a' at 2024-01-03"),
        (["1", "1", "?", "1"], "'\\?' at 2024-01-03"),
        (["$1.50", "$2", "$3", "$2"], "1.50"),
        ([1, 2, np.inf, 3], "inf at 2024-01-03"),
        (pd.date_range("2020", periods=4), "not a number"),
    ],
)
def test_spoiled_covariates_are_named(column, cause):
    with pytest.raises(DataError, match=f"'price'.*{cause}"):
        prepare(daily([1, 2, 3, 4]), known=daily(column, name="price"))


@pytest.mark.parametrize(
    "column", [["0", "a", "0", "b"], ["x", "y", "x", None], pd.Categorical([1, 2, 1, 2])]
)
def test_categories_are_factors_when_known_and_refused_when_past(column):
    y, x = daily([1, 2, 3, 4]), daily(column, name="kind")
    assert list(prepare(y, known=x).factors) == ["kind"]
    with pytest.raises(DataError, match=r"'kind'.*known="):
        prepare(y, past=x)


def test_ambiguous_covariates():
    y = daily([1, 2, 3])
    with pytest.raises(DataError, match="different values for 2024-01-01"):
        prepare(y, known=pd.concat([y, y + 1]))
    with pytest.raises(DataError, match="twice"):
        prepare(y, known=pd.concat([y, y], axis=1))
    with pytest.raises(DataError, match="both"):
        prepare(y, known=y, past=y)


def test_exposure():
    y = daily([4, 0, NAN, 2, 5])
    assert_array_equal(prepare(y, exposure=2).exposure, [2] * 5)
    assert_array_equal(prepare(y, exposure=[1, 0, 0, 2, 2]).y, [4, NAN, NAN, 2, 5])
    with pytest.warns(DataNotice, match="2024-01-04"):
        assert np.isnan(prepare(y, exposure=[1, 1, 1, NAN, 1]).y[3])
    for first in (0, -1, np.inf):
        with pytest.raises(DataError, match="2024-01-01"):
            prepare(y, exposure=[first, 1, 1, 1, 1])
        with pytest.raises(DataError, match="exposure"):
            prepare(y, exposure=first)


def test_pandas_and_pickle_round_trips():
    x = daily(np.arange(1.0, 9), name="x")
    known = pd.DataFrame({"x": x, "kind": pd.Categorical([1, 2, None, 1] * 2)})
    history = prepare(x[:5].rename("cases"), known=known, past=x.rename("z"), exposure=x)
    y, known, past, exposure = pickle.loads(pickle.dumps(history)).to_pandas()
    again = prepare(y, known=known, past=past, exposure=exposure)
    for part in ("name", "y", "known", "factors", "past", "exposure"):
        np.testing.assert_equal(getattr(again, part), getattr(history, part))
    assert prepare([1, 2]).to_pandas()[1:] == (None, None, None)


@pytest.mark.parametrize("freq", ["h", "D", "W-MON", "MS"])
@pytest.mark.parametrize("periods", [[0, 19], [0, 2, 4], [0, 2, 4, 6, 11], [0, 5, 13, 22, 45], [0, 8, 21]])
def test_a_few_rare_events_do_not_set_the_step(freq, periods):
    counts = np.bincount(periods)
    y = without_zeros(counts, freq)
    y = y.set_axis(pd.DatetimeIndex(y.index, freq=None))
    with pytest.raises(DataError, match="may well be zeros"):
        prepare(y)
    assert_array_equal(prepare(y, missing="zero").y, counts)
