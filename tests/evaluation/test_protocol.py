from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import ThreadpoolController

import monots
from monots import DataError, IsotonicAR
from tests.evaluation.naive import Spy, poisson_series


@dataclass
class Wrapped:
    """A built-in model that is reached only through the public protocol."""

    inner: object

    def fit(self, y, **covariates):
        return Wrapped(self.inner.fit(y, **covariates))

    def update(self, y, **covariates):
        return Wrapped(self.inner.update(y, **covariates))

    def forecast(self, h, **options):
        return self.inner.forecast(h, **options)


def test_the_public_protocol_gives_what_the_fast_path_does():
    rng, y = np.random.default_rng(0), poisson_series()
    x = pd.DataFrame(rng.uniform(1, 2, (80, 3)), y.index, ["price", "searches", "size"])
    x["promotion"] = rng.choice(["none", "flyer"], 80)
    covariates = {"known": x[["price", "promotion"]], "past": x[["searches"]], "exposure": x["size"]}
    bt = monots.backtest(y, [IsotonicAR(), Wrapped(IsotonicAR())], 2, origins=5, refit=3, **covariates)
    assert bt.failures.empty
    fast, public = (
        rows.drop(columns="model").reset_index(drop=True) for _, rows in bt.to_frame().groupby("model")
    )
    pd.testing.assert_frame_equal(fast, public)


def test_a_users_forecast_gets_the_series_dates_and_names():
    y = poisson_series().rename("cases")
    forecast = monots.forecast(y, 2, model=Spy())
    assert list(forecast.index) == list(pd.date_range(y.index[-1], periods=3)[1:])
    assert (forecast.name, forecast.model) == ("cases", "Spy")
    assert np.array_equal(forecast.observed, y)


def test_a_subclass_that_overrides_fit_has_it_called():
    class Recent(IsotonicAR):
        def fit(self, y):
            return super().fit(y[-20:])

    y = poisson_series()
    assert np.array_equal(
        monots.forecast(y, 2, model=Recent()).draws, IsotonicAR().fit(y[-20:]).forecast(2).draws
    )


def test_a_model_must_return_a_forecast():
    class Points(Spy):
        def forecast(self, h, seed):
            return [1.0] * h

    with pytest.raises(DataError, match="from_paths"):
        monots.forecast(poisson_series(), 2, model=Points())


def test_the_top_level_call_is_fit_then_forecast():
    y = poisson_series()
    expected = monots.AutoMonotone().fit(y, exposure=5.0).forecast(3, seed=2)
    assert np.array_equal(monots.forecast(y, 3, exposure=5.0, seed=2).draws, expected.draws)


def test_models_run_on_one_blas_thread_and_the_setting_is_put_back():
    blas = ThreadpoolController().select(user_api="blas")

    def threads():
        return {library["num_threads"] for library in blas.info()}

    class Counting(Spy):
        def fit(self, y):
            IsotonicAR().fit(y)
            seen.update(threads())
            return self

    seen = set()
    with blas.limit(limits=2):
        before = threads()
        monots.forecast(poisson_series(), 1, model=Counting())
        monots.backtest(poisson_series(), Counting(), origins=1)
        assert threads() == before
    assert seen <= {1}


def test_incomplete_periods_are_left_out_and_nowcast():
    y = poisson_series()
    forecast = monots.forecast(y.mask(y.index > y.index[-3], 0), 2, model=IsotonicAR(), incomplete=2)
    assert list(forecast.nowcast.index) == list(y.index[-2:])
    unknown = monots.forecast(y.mask(y.index > y.index[-3]), 2, model=IsotonicAR())
    assert np.array_equal(forecast.draws, unknown.draws)
    for bad in (-1, 0.5, 80):
        with pytest.raises(DataError, match="incomplete"):
            monots.forecast(y, 2, model=IsotonicAR(), incomplete=bad)


def test_holidays_set_the_models_field_or_are_refused():
    y = poisson_series()
    assert "holidays='US'" in monots.forecast(y, 2, holidays="US").model
    with pytest.raises(DataError, match="no effect on Spy"):
        monots.forecast(y, 2, model=Spy(), holidays="US")
