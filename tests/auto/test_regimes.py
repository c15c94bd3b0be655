"""The filter that tells outliers, level shifts and growth apart."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import monots
from monots import constants
from monots.kernels import regimes as k
from monots.kernels.ewma import ewma_gains
from tests.auto import naive


@given(st.integers(0, 2**31))
def test_without_events_it_matches_a_plain_robust_filter(seed):
    rng, n = np.random.default_rng(seed), 60
    x, weights, gains, ones = (
        rng.standard_t(2, n),
        rng.dirichlet(np.ones(k.EWMAS)),
        np.empty((n, k.EWMAS)),
        np.ones(n),
    )
    ewma_gains(ones, np.array(constants.EWMA_WEIGHTS), gains)
    prior, none = constants.REGIMES._replace(shift=0.0, jump=0.0), np.empty(0, np.int64)
    data = k.Observations(x, ones, ones, gains, False, 1e-3, 1.0, k.ZeroRate(1.0, 1.0, False))
    dynamics = k.Dynamics(k.Link(1.0, 0.0, -np.inf), weights, np.empty((0, 0)), none, none, 0 * ones)
    lineage, workspace = np.zeros((k.TRACED, n)), np.empty((n, 3, k.TRACED))
    k.filter_regimes(
        data, dynamics, prior, 1.0, np.zeros((3, k.COLUMNS)), np.empty((0, n)), workspace, lineage
    )
    expected = naive.outlier_filter(x, gains, weights, 1.0, prior)
    np.testing.assert_allclose(lineage[[k.MEAN, k.P_OUTLIER], 1:], expected, atol=1e-8)


@given(st.integers(0, 2**31), st.sampled_from(["counts", "amounts", "signed"]))
def test_any_wild_series_gives_probabilities_and_a_finite_forecast(seed, kind):
    rng = np.random.default_rng(seed)
    n = rng.integers(4, 120)
    level = np.exp((rng.normal(0, 3, n) * (rng.random(n) < 0.1)).cumsum().clip(-8, 14))
    y = rng.poisson(level * rng.gamma(3, 1, n) * (rng.random(n) < rng.uniform(0.2, 1.5))).astype(float)
    y = {"counts": y, "amounts": 0.37 * y, "signed": y - y.mean() + 0.1}[kind]
    y[2:][rng.random(n - 2) < 0.1] = np.nan
    fitted = monots.AutoMonotone().fit(y)
    assert fitted.trained.hypotheses[:, k.WEIGHT].sum() == pytest.approx(1)
    forecast = fitted.forecast(20)
    assert np.isfinite(forecast.mean).all()
    assert kind == "signed" or forecast.draws.min() >= 0


@pytest.mark.parametrize(
    ("ending", "event"),
    [
        ([900] + [100] * 20, "outlier at 200"),
        ([30] * 20, "level shift at 200"),
        ([150, 240, 400, 650], "growth now"),
    ],
)
def test_the_summary_names_what_happened(ending, event):
    y = np.random.default_rng(0).poisson([100] * 200 + ending)
    assert event in monots.AutoMonotone().fit(y).summary()
