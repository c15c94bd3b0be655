import numpy as np
import pandas as pd
import pytest

from monots import DataError, simulate
from monots.simulation import MEANS


def test_named_means_follow_their_formulas():
    y, u = np.array([0, 7, 8, 20]), np.array([0.1, 0.5, 0.6, 1])
    np.testing.assert_allclose(MEANS["linear"](y, u), [2.4, 7.5, 8.4, 16])
    np.testing.assert_allclose(MEANS["saturating"](y, u), 2 + 12 / (1 + np.exp(-(y - 11) / 3)) + 5 * u)
    np.testing.assert_allclose(MEANS["threshold"](y, u), [4.2, 5, 12.2, 13])
    np.testing.assert_allclose(MEANS["interaction"](y, u), [3, 3, 9.4, 15])


@pytest.mark.parametrize("name", MEANS)
@pytest.mark.parametrize(
    ("options", "variance"),
    [
        ({}, lambda mean: mean),
        ({"family": "negbin", "dispersion": 0.3}, lambda mean: mean + 0.3 * mean**2),
        ({"family": "normal", "noise": 2}, lambda mean: 4),
    ],
)
def test_draws_have_the_stated_mean_and_variance(name, options, variance):
    y = simulate(10_000, name, **options).to_numpy()
    mean = MEANS[name](y[:-1], np.arange(2, 10_001) / 10_000)
    residuals = (y[1:] - mean) / np.sqrt(variance(mean))
    assert residuals.mean() == pytest.approx(0, abs=0.04)
    assert residuals.var() == pytest.approx(1, abs=0.08)
    assert y.dtype == (np.float64 if "noise" in options else np.int64)


def test_a_user_function_gets_the_last_value_and_the_time():
    y = simulate(4, lambda y, u: y + u, family="normal", noise=0, initial=10)
    pd.testing.assert_series_equal(y, pd.Series([10.25, 10.75, 11.5, 12.5], name="y"))


def test_a_series_starts_at_its_own_level():
    assert simulate(1, lambda y, u: 500 + y / 2, family="normal", noise=0)[0] == pytest.approx(1000)


def test_the_seed_fixes_the_draws():
    assert simulate(50).equals(simulate(50))
    assert not simulate(50).equals(simulate(50, seed=1))


def test_dates_become_the_index():
    weeks = pd.date_range("2024-01-06", periods=3, freq="W-SAT")
    assert simulate(3, dates=weeks).index.freq == weeks.freq
    assert list(simulate(3, dates=["2024-01-06", "2024-01-13", "2024-01-20"]).index) == list(weeks)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "whole number"),
        ({"n": 10**9}, "10,000,000"),
        ({"mean": "cubic"}, "linear, saturating"),
        ({"mean": lambda y, u: -1}, "The mean is -1"),
        ({"mean": lambda y, u: 1 + 3 * y}, "for counts"),
        ({"mean": lambda y, u: np.nan, "family": "normal"}, "finite"),
        ({"family": "gamma"}, "family"),
        ({"dispersion": 0.2}, 'family="negbin"'),
        ({"family": "normal", "noise": -1}, "noise"),
        ({"initial": np.nan}, "initial"),
        ({"dates": ["2024-01-01"]}, "20 dates"),
        ({"n": 2, "dates": ["01/02/2024", "01/03/2024"]}, "2020-01-31"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(DataError, match=message):
        simulate(**{"n": 20} | options)
