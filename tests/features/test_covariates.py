import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats

import monots
from monots import constants
from monots.features.shrinkage import posterior_share, slab
from monots.kernels.kalman import innovations, kalman_gains, smoothed_level
from tests.features.test_calendar import assert_follows, draw, flat, forecast

MEAN = flat(400, "2024-10-31")


def width(found):
    return np.ptp(found.interval().to_numpy(), axis=1)


@pytest.mark.parametrize("values", [(0, 1), (False, True), ("out", "in"), (1, 0)])
@pytest.mark.parametrize("strays", [0.0, 0.02])
def test_a_stock_flag_is_believed_however_it_is_written(values, strays):
    stocked = np.ones(400, int)
    stocked[np.r_[100:114, 250:264, 380:395]] = 0
    known = pd.DataFrame({"stock": np.array(values)[stocked]}, MEAN.index)
    found = forecast(MEAN * (stocked + strays), 7, known=known)
    np.testing.assert_allclose(found.mean, MEAN[-7:] * (stocked + strays)[-7:], rtol=0.12, atol=0.5)


def test_no_stock_at_all_means_no_sales():
    stock = pd.Series(np.random.default_rng(0).integers(0, 12, 400) * 100.0, MEAN.index, name="stock")
    stock.iloc[-3] = 0
    assert_follows(MEAN * (stock > 0), 7, 0.06, known=stock)


def test_a_strong_indicator_is_followed_to_a_record():
    t = np.arange(230)
    mean = 10 + sum(
        size * np.exp(-np.abs(t - at) / 3) for size, at in [(3e3, 20), (9e3, 80), (2e3, 150), (3e4, 229)]
    )
    mean = pd.Series(mean, pd.date_range("2020", periods=230, freq="W"))
    assert_follows(mean, 2, 0.15, past=mean.shift(-2)[:-2].rename("lead"))


def test_a_weak_line_is_not_stretched_beyond_its_range():
    price = pd.Series(np.where(np.arange(400) // 20 % 2, 1.0, 1.02), MEAN.index, name="price")
    mean = MEAN / 20 * np.where(price > 1, 1.3, 1)
    price.iloc[-7:] = 1.25
    with pytest.warns(monots.DataNotice, match="'price' is 1.25 at 2024-10-25, but ran from 1 to 1.02"):
        assert forecast(mean, 7, known=price).mean.max() < 1.2 * mean.max()


@pytest.mark.parametrize(("usual", "new"), [(0, 1), ("none", "flyer")])
@pytest.mark.parametrize("shift", [0, -300])
def test_a_first_promotion_gets_a_notice_and_a_wider_interval(usual, new, shift):
    known = pd.DataFrame({"promotion": np.where(np.arange(400) == 395, new, usual)}, MEAN.index)
    with pytest.warns(monots.DataNotice, match="'promotion' is .* at 2024-10-27"):
        found = monots.forecast(draw(MEAN)[:-7] + shift, 7, known=known)
    assert width(found)[2] > 1.5 * np.delete(width(found), 2).max()
    np.testing.assert_allclose(found.mean, 200 + shift, rtol=0.06)


def test_familiar_values_get_no_notice():
    known = pd.Series(np.arange(400.0), MEAN.index, name="day")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert_follows(MEAN, 7, 0.05, known=known)


def test_two_wandering_series_are_not_taken_for_cause_and_effect():
    walks = [np.random.default_rng(seed).normal(size=(2, 300)).cumsum(axis=1) for seed in range(12)]
    fits = [monots.AutoMonotone().fit(y, known=pd.DataFrame({"x": x})) for x, y in walks]
    assert sum("x" in fit.directions for fit in fits) <= 2


def test_the_prior_shrinks_weak_evidence_and_believes_strong():
    weak, strong = posterior_share(np.array([1.0, 30.0]), np.full(2, 4.0), np.zeros(2))
    assert weak < 0.3
    assert strong > 0.99


@given(st.floats(-6, 6), st.floats(0.1, 100))
def test_the_slab_is_a_mixture_of_normals(z, information):
    deviations = np.sqrt(1 + information * constants.SLAB_SCALES**2)
    expected = constants.SLAB_WEIGHTS @ stats.norm.pdf(z, 0, deviations) / stats.norm.pdf(z)
    assert slab(np.array([z]), np.array([information]))[0][0] == pytest.approx(np.log(expected), abs=1e-9)


@given(st.integers(0, 2**31))
def test_the_kalman_filter_is_generalised_least_squares(seed):
    rng = np.random.default_rng(seed)
    rows, step = rng.normal(size=(2, 12)), rng.uniform(0.01, 2)
    variances = np.where(rng.permutation(12) < 3, np.inf, rng.uniform(0.2, 2, 12))
    noise, level = np.diag(1 / variances), step / (1 - 0.9**2) * linalg.toeplitz(0.9 ** np.arange(12))
    smoother = np.linalg.solve(noise + np.linalg.inv(level), noise)
    gains, precisions, backward = kalman_gains(variances, step, 0.9)
    white = innovations(rows, gains, precisions, 0.9)
    np.testing.assert_allclose(white @ white.T, rows @ (noise - noise @ smoother) @ rows.T, atol=1e-9)
    np.testing.assert_allclose(smoothed_level(rows[0], gains, backward, 0.9), smoother @ rows[0], atol=1e-9)


@pytest.mark.parametrize("seed", [1, 3])
def test_price_rises_at_the_ends_of_stock_outs_do_not_raise_sales(seed):
    mean = flat(900, "2024-10-31", 12.0) * np.linspace(2, 0.5, 900)
    mean.iloc[np.r_[150:220, 400:470, 700:770]] = 0
    price = pd.Series(np.repeat([0.9, 0.93, 0.96, 1.15], [220, 250, 423, 7]), mean.index, name="price")
    with pytest.warns(monots.DataNotice):
        assert monots.forecast(draw(mean, seed)[:-7], 7, known=price).mean.max() < 10


def test_a_flag_on_the_only_sale_leaves_a_series_to_fit():
    y = flat(23, "2024-10-31", 0.0)
    y.iloc[2] = 9
    assert np.isfinite(monots.forecast(y[:-3], 3, known=(y > 0).rename("open")).mean).all()
