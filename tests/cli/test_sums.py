import pytest


@pytest.fixture
def regions(weekly, tmp_path):
    table = weekly("a", "b", "c")
    table = table.assign(region=table.unique_id.map({"a": "01", "b": "01", "c": "02"}))
    table.to_csv(tmp_path / "weekly.csv", index=False)
    return table


def test_a_forecast_of_the_total_or_of_each_group(cli, regions):
    each, total, groups = (
        cli(f"forecast weekly.csv -m Naive {flags}").table for flags in ("", "--sum", "--groups region --sum")
    )
    assert list(groups.unique_id.unique()) == ["01", "02"]
    for sums in (total, groups):
        assert list(sums.groupby("ds")["mean"].sum()) == pytest.approx(list(each.groupby("ds")["mean"].sum()))


def test_a_backtest_of_each_groups_sum(cli, regions):
    rows = cli("backtest weekly.csv -m Naive -h 1 --origins 3 --groups region --sum --table forecasts").table
    assert list(rows.y) == list(regions.groupby(["region", "ds"]).y.sum().groupby("region").tail(3))
