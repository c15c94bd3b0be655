import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import monots


def fitted_at_random(seed):
    """A bent process with a season and two covariates: counts, positive amounts or signed values."""
    rng, n = np.random.default_rng(seed), 400
    y = monots.simulate(n, ["threshold", "saturating", "interaction"][seed % 3], seed=seed).to_numpy()
    price, leader = rng.uniform(1, 3, n), rng.normal(size=n)
    factor = np.exp(0.3 * np.roll(leader, 2)) * np.tile([1, 1, 1.2, 0.6], n // 4) / price
    y = [(y * factor).round(), (y + 0.5) * factor, y + 8 * np.log(factor) - 9, y][seed // 3 % 4]
    return monots.AutoMonotone(season=4).fit(
        y, known=pd.DataFrame({"price": price}), past=pd.Series(leader, name="x")
    )


@given(st.integers(0, 10_000))
def test_the_mean_is_monotone_in_each_feature_inside_and_outside_the_training_range(seed):
    fitted = fitted_at_random(seed)
    design = fitted.design_matrix().drop(columns="y")
    low, span = design.min(), design.max() - design.min()
    wild = low + span * np.random.default_rng(seed).uniform(-2, 3, design.shape[1])
    anchors = pd.concat([design.sample(4, random_state=seed), wild.to_frame().T])
    for name, direction in fitted.directions.items():
        points = anchors.iloc[np.repeat(np.arange(5), 200)].copy()
        points[name] = np.tile(low[name] + span[name] * np.linspace(-3, 4, 200), 5)
        means = fitted.predict(points).to_numpy().reshape(5, 200)
        assert (direction * np.diff(means) >= -1e-9 * np.abs(means).max()).all(), name


@pytest.mark.parametrize("process", ["threshold", "linear"])
def test_the_named_features_give_the_mean_that_is_forecast(process):
    y = monots.simulate(600, process, seed=1)
    fitted = monots.AutoMonotone().fit(y[:-1])
    named = fitted.predict(fitted.update(y[-1:]).design_matrix()[-1:])
    assert named.iloc[0] == pytest.approx(fitted.forecast(1).mean.iloc[0], rel=0.02)


def test_the_isotonic_step_finds_a_threshold_that_a_regression_smooths_over():
    y = monots.simulate(1000, "threshold")

    def jump(model):
        fitted = model.fit(y)
        points = pd.DataFrame([fitted.design_matrix().median()] * 2).assign(last=[7, 8])
        return fitted.predict(points).diff().iloc[1]

    assert jump(monots.AutoMonotone()) > 4
    assert jump(monots.AutoMonotone(isotonic=False)) < 1.5


def test_a_linear_process_gets_no_isotonic_correction():
    assert "isotonic correction  none" in monots.AutoMonotone().fit(monots.simulate(1000, "linear")).summary()


def test_bands_hold_the_mean_and_narrow_with_data():
    widths = []
    for n in (100, 2000):
        bands = monots.AutoMonotone().fit(monots.simulate(n, "linear")).bands()
        assert (bands["lower"] <= bands["mean"]).all()
        assert (bands["mean"] <= bands["upper"]).all()
        widths.append((bands["upper"] - bands["lower"]).median())
    assert 0 < widths[1] < 0.7 * widths[0]
