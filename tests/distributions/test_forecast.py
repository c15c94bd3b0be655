import numpy as np
import pandas as pd
import pytest
from scipy import stats

from monots.distributions.families import NegativeBinomial, Smooth
from monots.distributions.forecast import Forecast
from monots.errors import DataError

LEVELS = [1e-7, 1e-4, 0.025, 0.35, 0.5, 0.975, 1 - 1e-4, 1 - 1e-7]


def forecast_of(*steps):
    rng = np.random.default_rng(0)
    draws = np.array([step.draw(rng, 1000) for step in steps])
    return Forecast(pd.RangeIndex(len(steps)), draws, steps, isinstance(steps[0], NegativeBinomial), "<y>")


def test_quantiles_are_right_even_beyond_the_draws():
    counts = forecast_of(NegativeBinomial(40.0)).quantile(LEVELS)
    assert (counts.dtypes == np.int64).all()
    assert counts.iloc[0].tolist() == stats.poisson(40).ppf(LEVELS).tolist()
    smooth = forecast_of(Smooth(-3.0, 2.0)).quantile(LEVELS)
    assert smooth.iloc[0].tolist() == pytest.approx(stats.norm(-3, 2).ppf(LEVELS), abs=1e-3)


def test_a_probability_needs_no_draw_to_get_there():
    assert forecast_of(NegativeBinomial(4.0)).prob_above(30)[0] == pytest.approx(
        stats.poisson(4).sf(30), abs=0
    )


def test_the_total_sums_each_path():
    forecast = forecast_of(NegativeBinomial(4.0), NegativeBinomial(6.5))
    total = forecast.total()
    assert total.mean.to_dict() == {1: 10.5}
    assert (total.paths.iloc[0] == forecast.paths.sum()).all()
    assert total.prob_above(12)[1] == pytest.approx(stats.poisson(10.5).sf(12), abs=0.03)


def test_tables_are_labelled_copies():
    forecast = forecast_of(Smooth(0.0, 1.0), Smooth(5.0, 1.0))
    assert list(forecast.to_frame([0.05, 7 * 0.05])) == ["unique_id", "ds", "mean", "q0.05", "q0.35"]
    assert forecast.interval(0.9).loc[1].tolist() == pytest.approx([3.355, 6.645], abs=1e-3)
    mean, paths = forecast.mean, forecast.paths
    mean.iloc[0] = paths.iloc[0, 0] = 99.0
    assert forecast.mean[0] == 0
    assert forecast.draws.max() < 99
    assert "<y>" in repr(forecast)
    assert "<y>" not in forecast._repr_html_()


@pytest.mark.parametrize(
    ("method", "argument", "message"),
    [
        ("interval", 95, "0.95"),
        ("interval", [0.8, 0.9], "one level"),
        ("quantile", [0.5, 1], "strictly"),
        ("quantile", np.nan, "strictly"),
        ("quantile", "median", "numbers"),
        ("prob_above", "9", "finite number"),
        ("prob_above", np.nan, "finite number"),
    ],
)
def test_bad_arguments_are_refused(method, argument, message):
    with pytest.raises(DataError, match=message):
        getattr(forecast_of(Smooth(0.0, 1.0)), method)(argument)


@pytest.mark.parametrize("paths", [[[0, 0, 0]], [[2.5, 2.5]], [[1, 4, 9]], [[7]]])
def test_bare_paths_give_finite_scores_anywhere(paths):
    forecast = Forecast.from_paths(pd.RangeIndex(1), paths)
    assert forecast.counts == isinstance(paths[0][0], int)
    assert forecast.mean[0] == pytest.approx(np.mean(paths))
    assert np.isfinite(forecast.steps[0].log_density(1000))


@pytest.mark.parametrize("paths", [[1, 2], [[1], [2]], [[np.nan]], [[]]])
def test_misshapen_paths_are_refused(paths):
    with pytest.raises(DataError, match="a row for each"):
        Forecast.from_paths(pd.RangeIndex(1), paths)
