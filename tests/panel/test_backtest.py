import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import monots
from monots import DataError, DataNotice, IsotonicAR, Naive
from tests.evaluation.naive import Fixed
from tests.panel.tables import long_table, ragged_table, series_of

MODELS = [IsotonicAR(), Naive()]


def test_a_panels_rows_are_those_of_its_series():
    table, options = long_table(), {"h": 2, "origins": 4, "window": 30, "refit": 2}
    bt = monots.backtest(table, MODELS, **options)
    frame, by_series = bt.to_frame(), bt.summary("unique_id")
    for key in bt.ids:
        alone = monots.backtest(series_of(table, key), MODELS, **options)
        assert_frame_equal(frame[frame.unique_id == key].reset_index(drop=True), alone.to_frame())
        assert_frame_equal(by_series.xs(key, level=1), alone.summary(), check_like=True)
        assert np.array_equal(bt.history(key).y, alone.history().y)
    with pytest.raises(DataError, match="name one"):
        bt.history()


def test_a_table_of_one_series_is_that_series():
    table = long_table({7: 5})
    bt = monots.backtest(table, MODELS, origins=4)
    assert_frame_equal(bt.summary(), monots.backtest(series_of(table, 7), MODELS, origins=4).summary())
    assert list(bt.to_frame().unique_id.unique()) == [7]


def test_cutoffs_are_the_same_dates_for_all():
    with pytest.warns(DataNotice):
        bt = monots.backtest(ragged_table(), MODELS, h=2, origins=6)
    cutoffs = bt.to_frame().groupby("unique_id").cutoff.unique().map(list)
    common = list(pd.date_range(end="2021-03-02", periods=6, freq="2D"))
    assert all(dates == common for dates in cutoffs.drop("ended"))
    assert cutoffs["ended"] == common[:3]
    assert list(bt.failures.unique_id) == ["one"]
    assert "too short" in bt.failures.reason[0]
    assert "1 series left out" in repr(bt)


def test_the_summary_does_not_depend_on_a_series_units():
    table = long_table()
    table["y"] += 0.5
    scaled = table.assign(y=table.y * np.where(table.unique_id == "a", 2**20, 1) + 0.0)
    models = [monots.Naive(family="continuous"), monots.Naive(family="continuous", season=7)]
    first, second = (monots.backtest(t, models, h=2, origins=8) for t in (table, scaled))
    assert_frame_equal(first.summary(), second.summary(), rtol=1e-6)
    assert_frame_equal(first.compare(), second.compare(), rtol=1e-6)


def test_win_rates_count_series():
    table = long_table({"a": 3, "b": 3, "c": 3, "d": 30})
    bt = monots.backtest(table, {"low": Fixed(3), "high": Fixed(30)}, origins=10)
    summary = bt.summary()
    assert summary.win_rate.to_dict() == {"low": 0.75, "high": 0.25}
    assert ((summary.win_rate_lower < summary.win_rate) & (summary.win_rate < summary.win_rate_upper)).all()
    assert bt.compare().win_rate.item() == 0.75
    assert bt.compare().skill.item() == pytest.approx(1 - summary.wis["low"] / summary.wis["high"])


def test_copies_of_a_series_add_no_evidence():
    table = long_table({"a": 8})
    copies = pd.concat(table.assign(unique_id=number) for number in range(20))
    one, many = (monots.backtest(t, [Fixed(8), Fixed(9)], origins=10).compare() for t in (table, copies))
    assert many.p_value.item() == pytest.approx(one.p_value.item())


def test_rows_for_the_future_are_not_origins():
    table = long_table().assign(price=np.cos(np.arange(240)))
    ahead = table.assign(y=table.y.mask(table.ds > "2021-03-01"))
    first, second = (monots.backtest(t, MODELS, origins=3, known="price") for t in (ahead, ahead.dropna()))
    assert_frame_equal(first.to_frame(), second.to_frame())


def test_count_models_join_the_default_line_up_only_if_every_series_is_counts():
    table = long_table({"a": 5, "b": 5})
    assert "PoissonAR" in monots.backtest(table, origins=1).models
    assert (
        "PoissonAR" not in monots.backtest(table.assign(y=table.y + table.index // 60 / 2), origins=1).models
    )
