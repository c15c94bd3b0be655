import numpy as np
import pandas as pd
import pytest

from monots import DataError
from monots.diagnostics import shape_tests
from monots.timeline import prepare

N = 420
DAYS = pd.date_range("2022-01-03", periods=N)
TIME = np.arange(N) / N


def daily(values, name="cases"):
    return pd.Series(values, DAYS, name=name)


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def test_each_feature_is_tested_in_the_direction_that_the_data_take(rng):
    price, searches = rng.uniform(1, 2, (2, N))
    y = daily(20 - 6 * price + 4 * np.roll(searches, 1) + 3 * TIME + rng.normal(0, 0.5, N))
    tests = shape_tests(prepare(y, known=daily(price, "price"), past=daily(searches, "searches")))
    assert list(tests) == ["lag 1", "time", "price", "searches lag 1"]
    assert [test.direction for test in tests.values()][1:] == ["increasing", "decreasing", "increasing"]
    assert all(test.chosen and not test.result.reject for test in tests.values())
    assert "cases being decreasing or flat in price" in str(tests["price"])
    assert "picked from the data" in str(tests["price"])


def test_a_hump_in_time_is_rejected_and_placed_by_date(rng):
    y = daily(rng.poisson(10 + 25 * np.sin(2.5 * TIME)))
    result = shape_tests(prepare(y), against="time")["time"].result
    assert result.reject
    assert DAYS[N // 2] < result.violation[0] < result.violation[1]


def test_a_given_direction_is_kept(rng):
    history = prepare(daily(rng.poisson(10 + 20 * TIME)))
    tests = shape_tests(history, direction={"time": "decreasing"})
    assert tests["time"].result.reject
    assert (tests["time"].chosen, tests["lag 1"].chosen) == (False, True)
    assert {test.direction for test in shape_tests(history, direction=-1).values()} == {"decreasing"}


def test_the_season_is_taken_out(rng):
    months = pd.period_range("2015-01", periods=48, freq="M")
    y = pd.Series(10 * np.sin(np.arange(48) * np.pi / 6) + rng.normal(0, 0.1, 48), months)
    test = shape_tests(prepare(y), against="time")["time"]
    assert test.removed == ("a season of 12 periods",)
    assert test.result.y.std() < 0.5
    assert shape_tests(prepare(y), against="time", season=None)["time"].result.y.std() > 5


def test_the_exposure_is_taken_out(rng):
    population = daily(1000 + 3000 * np.sin(np.pi * TIME))
    y = daily(rng.poisson(population * 0.02))
    assert shape_tests(prepare(y), against="time")["time"].result.reject
    test = shape_tests(prepare(y, exposure=population), against="time")["time"]
    assert not test.result.reject
    assert test.removed == ("the exposure",)


def test_a_lag_never_reaches_across_a_gap():
    y = daily(np.arange(N) + 0.5)
    y.iloc[100:110] = np.nan
    tests = shape_tests(prepare(y), against=["lag", "lag 3", "time"], season=None)
    assert [len(test.result.y) for test in tests.values()] == [N - 12, N - 16, N - 10]
    np.testing.assert_allclose(tests["lag 3"].result.y - tests["lag 3"].result.x, 3)


def test_a_test_that_cannot_run_gives_its_reason_and_spares_the_others(rng):
    known = pd.DataFrame({"flat": 1.0, "promotion": rng.choice(["a", "b"], N)}, DAYS)
    history = prepare(daily(rng.poisson(5, N)), known=known)
    tests = shape_tests(history, against=["flat", "promotion", "lag 999", "time"])
    assert "only one value" in tests["flat"].reason
    assert "no order" in str(tests["promotion"])
    assert "No period" in tests["lag 999"].reason
    assert [test.direction is None for test in tests.values()] == [True, True, True, False]


@pytest.mark.parametrize("values", [[1, 2], [0] * 50, [3.5] * 50])
def test_short_and_constant_series_never_reject(values):
    for test in shape_tests(prepare(values)).values():
        assert test.reason or not test.result.reject


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"against": "prize"}, "Choose from 'lag'"),
        ({"against": "lag 0"}, "Cannot test against"),
        ({"method": "l2"}, "method"),
        ({"direction": "up"}, "increasing"),
        ({"direction": {"lag 2": 1}}, "not among"),
        ({"season": 1.5}, "season"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(DataError, match=message):
        shape_tests(prepare(np.arange(60)), **options)
