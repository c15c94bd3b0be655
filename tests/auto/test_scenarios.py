import numpy as np
import pandas as pd
import pytest

import monots

DATES = pd.date_range("2023-01-01", periods=210)
MODEL = monots.AutoMonotone(directions={"price": -1})


def sales(seed, prices):
    rng = np.random.default_rng(seed)
    price = np.append(rng.choice([8.0, 9, 10, 10, 11], 200), prices)
    level = np.exp(2 + rng.normal(0, 0.1, 200).cumsum())
    y = rng.poisson(level * (price[:200] / 10) ** -4 * rng.gamma(8, 1 / 8, 200))
    return pd.DataFrame({"unique_id": seed, "ds": DATES, "y": np.append(y, [np.nan] * 10), "price": price})


def forecast(series, prices, model=MODEL):
    table = pd.concat(sales(seed, prices) for seed in range(series))
    return monots.forecast(table, 10, model=model, known="price", progress=False)


@pytest.mark.filterwarnings("ignore:The known covariate")
@pytest.mark.parametrize("series", [1, 4])
def test_a_higher_price_lowers_its_own_periods_and_leaves_the_later_ones(series):
    tables = (forecast(series, [price] * 4 + [10] * 6).to_frame() for price in (5, 8, 8.01, 11, 20, 40))
    means = np.array([table["mean"].to_numpy().reshape(series, 10) for table in tables])
    ratios = means[1:] / means[:-1]
    assert (ratios[..., :4] < 1 + 1e-12).all()
    assert (ratios[2, :, :4] < 0.6).all()
    np.testing.assert_allclose(ratios[..., 4:], 1)


def test_directions_leave_the_spread_of_periods_and_totals_as_they_were():
    directed, free = (forecast(1, [8, 11] * 5, model)[0] for model in (MODEL, monots.AutoMonotone()))
    np.testing.assert_allclose(directed.mean, free.mean, rtol=0.05)
    np.testing.assert_allclose(directed.interval(), free.interval(), rtol=0.15, atol=1)
    assert directed.total().draws.std() == pytest.approx(free.total().draws.std(), rel=0.06)
    np.testing.assert_allclose(directed.explain()["price"], free.explain()["price"])
