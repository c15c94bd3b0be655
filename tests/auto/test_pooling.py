"""What the series of a panel learn from each other, each against a known truth."""

import numpy as np
import pandas as pd
import pytest

import monots
from monots.distributions.levels import HUB_LEVELS
from monots.features.random_effects import RandomEffect
from monots.kernels.mean_paths import mean_paths
from monots.kernels.seasonal_moves import seasonal_moves

WEEK = np.array([0.6, 0.7, 0.8, 0.9, 1.1, 1.4, 1.5])
ALONE = monots.AutoMonotone(pool=False)


def table(values, freq="D", start="2024-01-01", **covariates):
    """A long table of the rows of ``values``; covariates may run further."""
    periods = max(x.shape[1] for x in (values, *covariates.values()))
    values = np.pad(values.astype(float), ((0, 0), (0, periods - values.shape[1])), constant_values=np.nan)
    ds, ids = pd.date_range(start, periods=periods, freq=freq), [f"s{i:02}" for i in range(len(values))]
    columns = {name: x.ravel() for name, x in {"y": values, **covariates}.items()}
    return pd.DataFrame({"unique_id": np.repeat(ids, periods), "ds": np.tile(ds, len(ids)), **columns})


def both(data, h, **options):
    return (monots.forecast(data, h, model=model, missing="unknown", **options) for model in (None, ALONE))


def wis(panel, actual):
    levels = np.asarray(HUB_LEVELS)
    errors = actual.reshape(-1, 1) - panel.to_frame(levels).iloc[:, 3:].to_numpy()
    return np.maximum(levels * errors, (levels - 1) * errors).mean()


def shops(rng, series=10, days=140):
    return rng.poisson(rng.uniform(20, 60, (series, 1)) * np.resize(WEEK, days)).astype(float)


class TestCalendar:
    def test_a_series_of_five_days_gets_the_week(self):
        y = shops(np.random.default_rng(0))
        y[0, :-5] = np.nan
        pooled, alone = (panel["s00"].mean.to_numpy() for panel in both(table(y), 7))
        assert pooled / pooled.mean() == pytest.approx(WEEK, rel=0.15)
        assert alone / alone.mean() != pytest.approx(WEEK, rel=0.15)

    def test_a_series_with_its_own_week_keeps_it(self):
        rng = np.random.default_rng(1)
        y = shops(rng)
        y[0] = rng.poisson(50 * np.resize(WEEK[::-1], y.shape[1]))
        pooled, alone = (panel["s00"].mean.to_numpy() for panel in both(table(y), 7))
        assert pooled == pytest.approx(alone, rel=0.1) and pooled[0] > 2 * pooled[-1]

    def test_a_new_series_is_shut_when_the_others_are_and_learns_their_holiday(self):
        days = pd.date_range("2021-01-01", "2023-07-01")
        factor = np.where(days.day_of_week == 6, 0, np.where((days.month == 7) & (days.day == 4), 0.3, 1))
        y = np.random.default_rng(2).poisson(np.outer(np.full(5, 100), factor)).astype(float)
        y[0, :-6] = np.nan
        mean = monots.forecast(table(y, start=days[0]), 4, missing="unknown", holidays="US")["s00"].mean
        assert mean.tolist() == pytest.approx([0, 100, 30, 100], abs=15)
        assert mean.iloc[0] < 1e-3

    def test_series_with_negative_values_share_terms_at_their_own_scale(self):
        rng = np.random.default_rng(3)
        y = 10.0 ** np.arange(8)[:, None] * (np.resize(WEEK, 140) - 1 + rng.normal(0, 0.05, (8, 140)))
        y[2, :-6] = np.nan
        mean = monots.forecast(table(y), 7, missing="unknown")["s02"].mean.to_numpy()
        assert mean == pytest.approx(100 * (WEEK - 1), abs=15)


def priced(rng, elasticity, series=16, n=60, h=2, level=30):
    price = np.exp(rng.normal(0, 0.1, (series, n + h)))
    return rng.poisson(level * price[:, :n] ** elasticity), price


class TestCovariates:
    def test_a_price_that_never_changed_has_the_others_elasticity(self):
        rng = np.random.default_rng(0)
        y, price = priced(rng, -2)
        y[0], price[0] = rng.poisson(30, 60), np.append(np.ones(61), 0.85)
        with pytest.warns(monots.DataNotice, match="was always 1"):
            pooled, alone = (
                panel["s00"].explain() for panel in both(table(y, price=price), 2, known=["price"])
            )
        assert pooled["price"].iloc[1] / pooled["price"].iloc[0] == pytest.approx(0.85**-2, rel=0.08)
        assert "price" not in alone

    def test_a_series_departs_where_its_data_say_so(self):
        rng = np.random.default_rng(1)
        y, price = priced(rng, -2, level=300)
        y[0], price[:, -2:] = rng.poisson(300 * price[0, :60]), (0.9, 1.1)
        mean = monots.forecast(table(y, price=price), 2, known=["price"])["s00"].mean
        assert mean.tolist() == pytest.approx([270, 330], rel=0.06)

    def test_a_category_is_shared(self):
        rng = np.random.default_rng(2)
        offer = np.where(rng.random((12, 62)) < 0.2, "sale", "none")
        offer[0] = ["none"] * 61 + ["sale"]
        y = rng.poisson(30 * (1 + (offer[:, :60] == "sale")))
        with pytest.warns(monots.DataNotice, match="never was"):
            mean = monots.forecast(table(y, offer=offer), 2, known=["offer"])["s00"].mean
        assert mean.iloc[1] / mean.iloc[0] == pytest.approx(2, rel=0.15)

    @pytest.mark.parametrize("pool", [True, False])
    @pytest.mark.parametrize("elasticity", [2, 0, -2])
    def test_a_direction_holds_whatever_the_data_say(self, pool, elasticity):
        y, price = priced(np.random.default_rng(3), elasticity, series=6)
        price[:, -2:] = 0.95, 1.05
        model = monots.AutoMonotone(pool=pool, directions={"price": "decreasing"})
        panel = monots.forecast(table(y, price=price), 2, model=model, known=["price"])
        ratios = [np.divide(*panel[each].explain().get("price", [1, 1])) for each in panel]
        assert min(ratios) >= (1.1 if elasticity < 0 else 1)

    @pytest.mark.parametrize(
        ("directions", "message"),
        [({"cost": -1}, "names 'cost'"), ({"price": 2}, "A direction is"), (-1, "by covariate")],
    )
    def test_a_wrong_direction_is_refused(self, directions, message):
        with pytest.raises(monots.DataError, match=message):
            monots.AutoMonotone(directions=directions).fit(
                [1, 2, 3], known=pd.DataFrame({"price": [1, 2, 1]})
            )

    def test_the_summary_and_the_plot_show_the_shared_response(self):
        from matplotlib.figure import Figure

        y, price = priced(np.random.default_rng(4), -2)
        price[:, -2:] = 1
        panel = monots.forecast(table(y, price=price), 2, known=["price"])
        line = next(line for line in panel.summary().splitlines() if "shared price" in line)
        mean, low, high = (float(word.strip("x)")) for word in line.split() if word.startswith("x"))
        assert low < mean < high and low < 1.1**-2 < high
        ax = monots.plots.plot_responses(panel.fitted("s00"), Figure().add_subplot())
        x, change = ax.lines[0].get_data()
        assert np.polyfit(np.log(x), np.log1p(change), 1)[0] == pytest.approx(-2, abs=0.2)
        assert len(ax.collections) == 2


def epidemic(rng, series=16, weeks=124):
    growth = np.zeros(weeks)
    for t in range(2, weeks):
        growth[t] = 1.7 * growth[t - 1] - 0.8 * growth[t - 2] + rng.normal(0, 0.1)
    return rng.poisson(
        rng.uniform(8, 25, (series, 1)) * np.exp(growth) * rng.gamma(12, 1 / 12, (series, weeks))
    )


class TestDirectForecast:
    def test_the_neighbours_growth_helps(self):
        waves = [epidemic(np.random.default_rng(seed)) for seed in range(5)]
        pooled, alone = np.mean(
            [[wis(panel, y[:, -4:]) / y.mean() for panel in both(table(y[:, :-4], "W"), 4)] for y in waves],
            axis=0,
        )
        assert pooled < 0.97 * alone

    def test_one_series_shift_stays_its_own(self):
        rng = np.random.default_rng(1)
        y = rng.poisson(1000, (10, 150)).astype(float)
        y[0, -7:] = rng.poisson(600, 7)
        ends = monots.forecast(table(y), 28).to_frame(0.5).groupby("unique_id")["q0.5"].last()
        assert ends.tolist() == pytest.approx([600] + [1000] * 9, rel=0.04)

    def test_the_mean_of_lumpy_sales_stays_whole(self):
        rng = np.random.default_rng(2)
        y = (rng.random((16, 300)) < 0.15) * rng.geometric(1 / 20, (16, 300))
        assert monots.forecast(table(y), 28).to_frame()["mean"].mean() == pytest.approx(3, rel=0.12)

    def test_a_longer_horizon_changes_no_earlier_step(self):
        data = table(epidemic(np.random.default_rng(3), series=6), "W")
        short, long = (monots.forecast(data, h)["s00"].mean for h in (5, 70))
        assert short.tolist() == pytest.approx(long[:5].tolist())


class TestIndependence:
    def test_pool_false_gives_each_series_its_own_forecast(self):
        data = table(shops(np.random.default_rng(0), series=3))
        own = monots.forecast(data[data["unique_id"] == "s01"].set_index("ds")["y"], 5).quantile()
        pooled, alone = (panel["s01"].quantile() for panel in both(data, 5))
        assert alone.equals(own) and not pooled.equals(own)

    def test_series_of_another_kind_teach_nothing(self):
        y = shops(np.random.default_rng(1), series=2)
        y[1] -= y[1].mean()
        pooled, alone = (panel.to_frame() for panel in both(table(y), 5))
        assert pooled.equals(alone)

    @pytest.mark.parametrize("n", [3, 15, 90])
    def test_odd_series_spoil_nothing(self, n):
        rng, t = np.random.default_rng(n), np.arange(n)
        odd = [
            0 * t,
            0 * t + 5,
            0 * t - 2.5,
            t - 1.5,
            7 * (t == n - 1),
            1e-9 * rng.random(n),
            -1e90 * rng.random(n),
        ]
        y = np.vstack([shops(rng, 4, n), odd])
        y[1, n // 2] = 1e9
        pooled, alone = both(table(y), 7)
        assert pooled.failures.empty and pooled.notices.equals(alone.notices)
        assert 0.5 < pooled["s00"].mean.mean() / y[0].mean() < 2


class TestExplain:
    def test_the_factors_are_the_true_ones_and_multiply_to_the_mean(self):
        rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=287)
        week, offer = (
            np.resize(np.append(WEEK[:6], 0), 287),
            pd.Series(1.0 * (rng.random(287) < 0.2), days, name="trend"),
        )
        size = pd.Series(np.where(np.arange(287) < 280, 1.0, 2.0), days)
        y = pd.Series(rng.poisson(200 * week * (1 + 0.5 * offer)), days)[:280]
        forecast = monots.forecast(y, 7, known=offer, exposure=size)
        parts = forecast.explain()
        assert parts.index.equals(forecast.index)
        assert parts.prod(axis=1).tolist() == pytest.approx(forecast.mean.tolist())
        assert parts["week"].tolist() == pytest.approx(week[:7] / week.mean(), abs=0.05)
        assert (parts["trend (effect)"] / (1 + 0.5 * offer[280:])).std() < 0.02
        assert parts["exposure"].tolist() == pytest.approx([2] * 7)
        assert parts["trend"].tolist() == pytest.approx([1] * 7, abs=0.05)

    def test_terms_add_up_for_a_series_with_negative_values(self):
        y = pd.Series(np.resize(WEEK, 140) - 1 + np.random.default_rng(0).normal(0, 0.05, 140))
        forecast = monots.forecast(y, 7, model=monots.AutoMonotone(season=7))
        assert forecast.explain().sum(axis=1).tolist() == pytest.approx(forecast.mean.tolist())
        assert forecast.explain()["cycle of 7"].tolist() == pytest.approx(WEEK - 1, abs=0.05)

    def test_a_pooled_forecast_and_another_models(self):
        forecast = monots.forecast(table(epidemic(np.random.default_rng(0), series=6), "W"), 3)["s00"]
        assert forecast.explain().prod(axis=1).tolist() == pytest.approx(forecast.mean.tolist())
        assert (forecast.explain()["pooling"] != 1).all()
        assert monots.forecast([1, 2, 3], 2, model=monots.Naive()).explain().columns.tolist() == ["base"]


def test_a_random_effect_recovers_the_mean_and_the_spread_despite_an_odd_series():
    rng = np.random.default_rng(0)
    errors = rng.uniform(0.1, 0.5, 400)
    estimates = rng.normal(-2, np.hypot(0.3, errors))
    estimates[0] = 1e6
    effect = RandomEffect.of(estimates, errors)
    assert effect.mean == pytest.approx(-2, abs=2.5 * effect.standard_error)
    assert 0.15 < effect.spread < 0.35


def test_mean_paths_match_a_naive_recursion():
    rng, n = np.random.default_rng(0), 30
    states, gains, weights = rng.random((4, 20)), rng.random((4, n)), rng.dirichlet(np.ones(4))
    drift, seasonal, residuals = rng.random(n), rng.random((2, 2)), rng.normal(size=(2, n))
    lags, sources, out = np.array([2, 5]), np.array([1, 3]), np.zeros((8, 20))
    terms = weights, drift[11:], seasonal, lags, sources, residuals
    mean_paths(states.copy(), gains[:, 11:].copy(), *terms, np.empty((8, 2, 20)), out)
    for state, origin, column in zip(states.T, range(10, n), out.T, strict=True):
        seen, expected = residuals.copy(), np.zeros(8)
        for step, t in enumerate(range(origin + 1, min(origin + 9, n))):
            expected[step] = drift[t] + weights @ state + (seasonal.T * seen[:, t - lags]).sum()
            seen[:, t] = expected[step] - state[sources]
            state += gains[:, t] * (expected[step] - state)
        assert column == pytest.approx(expected)


@pytest.mark.parametrize("season", [4.0, 5.25])
def test_seasonal_moves_match_their_definition(season):
    rng, origins, out = np.random.default_rng(0), np.arange(45), np.empty((2, 2, 45))
    z, recent = np.where(rng.random(40) < 0.3, np.nan, rng.random(40)), rng.random(40)
    steps, offsets = rng.integers(1, 9, (2, 45)), rng.random((2, 45))
    seasonal_moves(z, recent, origins, origins - 2, steps, season, 3, offsets, out)
    for row, t in np.ndindex(steps.shape):
        then = t - np.rint(season * (np.ceil(steps[row, t] / season) + np.arange(3))).astype(int)
        moves = [z[s + steps[row, t]] - recent[s] if 2 <= s < 40 - steps[row, t] else np.nan for s in then]
        moves = np.ma.masked_invalid(moves) + offsets[row, t]
        assert out[:, row, t] == pytest.approx([moves.filled(0)[0], moves.mean() or 0])
