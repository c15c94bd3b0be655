import numpy as np
import pandas as pd
import pytest

import monots
from monots.distributions.levels import HUB_LEVELS
from monots.integrations import to_hub

WEEKS = pd.date_range(end="2024-01-06", periods=40, freq="W-SAT")
VALUES = np.random.default_rng(0).poisson(500, 40)


def naive(index=WEEKS, h=4, values=VALUES):
    return monots.forecast(pd.Series(values, index, name="06"), h, model=monots.Naive())


@pytest.fixture(scope="module")
def panel():
    return monots.forecast(pd.DataFrame({6: VALUES, 36: 3 * VALUES}, WEEKS), 4, model=monots.Naive())


def test_columns_dates_and_quantiles():
    forecast = naive()
    rows = to_hub(forecast, target="wk inc flu hosp")
    assert (
        ",".join(rows)
        == "reference_date,target,horizon,target_end_date,location,output_type,output_type_id,value"
    )
    assert set(rows["reference_date"]) == {pd.Timestamp("2024-01-13")}
    assert rows["horizon"].unique().tolist() == [0, 1, 2, 3]
    assert (rows["target_end_date"] - rows["reference_date"]).dt.days.tolist() == (
        7 * rows["horizon"]
    ).tolist()
    assert set(rows["location"]) == {"06"}
    assert rows["output_type_id"].tolist()[:4] == ["0.01", "0.025", "0.05", "0.1"]
    assert rows["value"].dtype == np.float64
    np.testing.assert_array_equal(rows["value"].to_numpy().reshape(4, 23), forecast.quantile(HUB_LEVELS))


@pytest.mark.parametrize("reference", ["2024-01-20", pd.Timestamp("2024-01-20").date()])
def test_a_later_reference_date_moves_the_horizons_and_not_the_weeks(reference):
    rows = to_hub(naive(), "x", reference)
    assert rows["horizon"].unique().tolist() == [-1, 0, 1, 2]
    assert rows["target_end_date"].equals(to_hub(naive(), "x")["target_end_date"])


@pytest.mark.parametrize("h", [1, 12])
@pytest.mark.parametrize("index", [WEEKS.to_period("W-SAT"), WEEKS.tz_localize("America/New_York")])
def test_periods_and_zones_give_the_same_dates(index, h):
    assert to_hub(naive(index, h), "x").to_csv() == to_hub(naive(h=h), "x").to_csv()


def test_samples_are_whole_paths_with_ids_of_their_own(panel):
    rows = to_hub(panel, "x", samples=50)
    samples = rows[rows["output_type"] == "sample"]
    assert set(rows["location"]) == {"6", "36"}
    assert samples.groupby("output_type_id")["location"].nunique().tolist() == [1] * 100
    for location, part in samples.groupby("location"):
        paths = part.pivot(index="output_type_id", columns="horizon", values="value").to_numpy()
        assert set(map(tuple, paths)) <= set(map(tuple, panel[int(location)].draws.T))
    assert rows.equals(to_hub(panel, "x", samples=50))


def test_samples_spread_like_the_forecast():
    rows = to_hub(forecast := naive(), "x", samples=200).query("output_type == 'sample' and horizon == 0")
    assert rows["value"].std() == pytest.approx(forecast.draws[0].std(), rel=0.2)


def test_continuous_values_are_not_rounded():
    assert to_hub(naive(values=VALUES / 1e4), "x")["value"].between(0.01, 0.1).all()


@pytest.mark.parametrize("h", [1, 4])
@pytest.mark.parametrize("index", [pd.date_range("2024-01-01", periods=40), pd.RangeIndex(40)])
def test_only_weeks_are_taken(index, h):
    with pytest.raises(monots.DataError, match="weekly dates"):
        to_hub(naive(index, h), "x")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"target": ""}, "Name what"),
        ({"reference_date": "2024-01-15"}, "Monday 2024-01-15"),
        ({"reference_date": "01/02/2024"}, "a date such as"),
        ({"target": "peak week inc flu hosp"}, "names something else"),
        ({"target": "wk cum death"}, "names something else"),
        ({"samples": -1}, "0 or more"),
        ({"samples": 10**6}, "too many"),
    ],
)
def test_bad_arguments(panel, arguments, advice):
    with pytest.raises(monots.DataError, match=advice):
        to_hub(panel, **{"target": "x"} | arguments)


def test_iso_weeks_end_on_their_sunday():
    mondays = WEEKS - pd.Timedelta(days=5)
    assert to_hub(naive(mondays), "x")["target_end_date"].min() == pd.Timestamp("2024-01-14")
    assert to_hub(naive(mondays), "x", "2024-01-08")["target_end_date"].min() == pd.Timestamp("2024-01-08")


def test_only_a_series_with_negative_values_gets_negative_ones():
    small = np.random.default_rng(0).exponential(1, 40)
    assert (
        naive(values=small).quantile(0.01).min().item() < 0 == to_hub(naive(values=small), "x")["value"].min()
    )
    assert to_hub(naive(values=small - 1), "x")["value"].min() < 0
