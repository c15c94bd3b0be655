import numpy as np
import pandas as pd
import pytest

import monots


@pytest.fixture
def sales(tmp_path):
    """Two items whose sales rise with ``quality``, which is known two weeks ahead."""
    rng, dates = np.random.default_rng(0), pd.date_range("2023-01-07", periods=62, freq="W-SAT")
    table = pd.DataFrame({"unique_id": np.repeat(["a", "b"], 62), "ds": np.tile(dates, 2)})
    table["quality"] = rng.uniform(1, 3, 124)
    table["y"] = np.where(table["ds"] > dates[59], np.nan, rng.poisson(30 * table["quality"]))
    table.to_csv(tmp_path / "sales.csv", index=False)
    return table


@pytest.mark.parametrize(
    ("options", "model"),
    [("--no-pool", {"pool": False}), ("--direction quality=decreasing", {"directions": {"quality": -1}})],
)
def test_options_reach_the_model(cli, sales, options, model):
    means = cli(f"forecast sales.csv --known quality -h 2 {options}").table["mean"].tolist()
    changed, usual = (
        monots.forecast(sales, 2, known="quality", model=monots.AutoMonotone(**each))
        .to_frame()["mean"]
        .tolist()
        for each in (model, {})
    )
    assert means == pytest.approx(changed)
    assert means != pytest.approx(usual)


def test_the_explanation_multiplies_up_to_the_mean(cli, sales):
    rows = cli("forecast sales.csv --known quality -h 2 --explain").table
    np.testing.assert_allclose(rows.loc[:, "base":].prod(axis=1), rows["mean"])
    assert "quality" in cli("forecast sales.csv --known quality -h 2 --explain", terminal=True).out


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--direction up", "as in price=decreasing"),
        ("--direction price=1 -m naive", "--direction does not apply to Naive"),
        ("--explain --total", "cannot go with"),
    ],
)
def test_refusals(cli, sales, options, advice):
    assert advice in cli(f"forecast sales.csv {options}").err
