import numpy as np
import pandas as pd
import pytest

from monots.errors import DataError
from monots.features.periods import check_season
from monots.features.terms import Known, Lag, Level, Past, TermInputs, Trend
from monots.timeline import prepare

FEATURES = [Lag(1), Lag(3), Level(0.5), Level(0.03), Trend(20), Known("price"), Past("searches", 2)]


@pytest.fixture
def history():
    y, price, searches = np.random.default_rng(0).normal(size=(3, 20))
    return prepare(y, known=pd.DataFrame({"price": price}), past=pd.DataFrame({"searches": searches}))


def test_a_simulation_reads_what_the_training_matrix_holds(history):
    matrix, inputs = TermInputs(history, history.y).matrix(FEATURES), TermInputs(history, history.y, 5)
    for t in range(5, 20):
        assert inputs.row(FEATURES, t) == pytest.approx(matrix[[t]])
        inputs.write(history.y[t])


def test_no_feature_reads_its_own_period_of_y(history):
    changed = np.where(np.arange(20) >= 10, 99, history.y)
    before, after = (TermInputs(history, y).matrix(FEATURES) for y in (history.y, changed))
    np.testing.assert_array_equal(before[:11], after[:11])


def test_lags_stay_aligned_across_a_gap(history):
    inputs = TermInputs(history, np.array([1, 2, np.nan, 4, 5]))
    np.testing.assert_array_equal(inputs.matrix([Lag(2)])[:, 0], [np.nan, np.nan, 1, 2, np.nan])
    assert inputs.row([Lag(3)], 5).item() == 2


def test_paths_get_a_row_each_and_a_past_covariate_stays_at_its_last_value(history):
    inputs = TermInputs(history, history.y)
    for _ in range(3):
        inputs.write(np.array([1.0, 2.0]))
    last = history.past["searches"][-1]
    assert inputs.row([Lag(1), Past("searches"), Trend(20)], 23).tolist() == [[1, last, 1.2], [2, last, 1.2]]


@pytest.mark.parametrize("season", ["weekly", 0, 1.5, -7, True, [7, None], np.nan])
def test_a_bad_season_is_refused(season):
    with pytest.raises(DataError, match="season"):
        check_season(season)
