"""Joint paths, and their sums."""

import pickle
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import stats

import monots
from monots import DataError, DataNotice, Forecast, GaussianAR, IsotonicAR, Naive, PoissonAR
from monots.evaluation import copula, forecasting, summation
from monots.protocol import ArrayFitted, ArrayModel
from tests.panel.tables import assert_same_rows, long_table, ragged_table, series_of, spread

pytestmark = pytest.mark.filterwarnings("ignore::monots.DataNotice")

IDS = [f"{store}{item}" for store in (1, 2) for item in "abc"]
SALES = long_table({key: 3 + 4 * number for number, key in enumerate(IDS)})
SALES = SALES.assign(store=SALES.unique_id.str[0].astype(int), item=SALES.unique_id.str[1])
WEIGHTS = SALES.assign(y=SALES.y * np.random.default_rng(0).lognormal(0, 1, len(SALES)))


@dataclass(frozen=True, eq=False, repr=False)
class Resampled(ArrayFitted):
    """Each period is a past value."""

    def forecast_history(self, h, seed):
        n, known = len(self.history), self.history.y[~np.isnan(self.history.y)]
        paths = np.random.default_rng(seed).choice(known, (h, 1000))
        forecast = Forecast.from_paths(self.history.timeline.labels(n, n + h), paths)
        return replace(forecast, name=self.history.name)

    def residuals(self):
        return self.history.y - np.nanmean(self.history.y)


@dataclass(frozen=True)
class Resampling(ArrayModel):
    def fit_history(self, history):
        return Resampled(history)


def forecast(table=SALES, h=3, **options):
    return monots.forecast(table, h, **{"model": IsotonicAR(), "groups": ["store", "item"]} | options)


def backtest(table=SALES, **options):
    return monots.backtest(table, [IsotonicAR(), Naive()], 2, **{"origins": 3, "sum": "store"} | options)


def of_columns(values, h=2, model=None):
    return monots.forecast(pd.DataFrame(values), h, model=model or Resampling())


@pytest.mark.parametrize("table", [SALES, WEIGHTS])
def test_sums_add_up_paths_means_histories_and_nowcasts(table):
    late = table.unique_id.map({"1a": "2021-03-02", "2b": "2021-03-04"}).astype(table.ds.dtype)
    panel = forecast(table.assign(y=table.y.mask(table.ds >= late)))
    each, stores = {key: panel[key] for key in panel}, panel.sum(by="store")
    for total, ids in ((panel.sum(), IDS), (stores[1], IDS[:3]), (stores.sum(), IDS)):
        for part in ("paths", "mean", "observed"):
            expected = sum(getattr(each[key], part) for key in ids)
            np.testing.assert_allclose(getattr(total, part), expected, rtol=0, atol=1e-12)
            assert getattr(total, part).index.equals(expected.index)
        assert total.counts == (table is SALES)
    seen = panel.sum().nowcast.paths.sub(sum(each[key].observed.fillna(0) for key in IDS).iloc[-3:], axis=0)
    np.testing.assert_allclose(seen, each["1a"].nowcast.paths.add(each["2b"].nowcast.paths, fill_value=0))
    assert list(panel.sum(by=["item", "store"]))[:2] == ["a / 1", "a / 2"]
    assert_frame_equal(
        stores.to_frame([0.123])[3:].reset_index(drop=True), stores[2].to_frame([0.123]).assign(unique_id=2)
    )


@pytest.mark.parametrize("h", [8, 80])
def test_a_series_keeps_its_quantiles_its_totals_and_the_link_to_its_steps(h):
    table = WEIGHTS.assign(y=WEIGHTS.groupby("unique_id").y.cumsum())
    joint = forecast(table, h, model=Naive())["2a"]
    alone = monots.forecast(series_of(table, "2a"), h, model=Naive())
    assert np.array_equal(joint.sorted_draws, alone.sorted_draws)
    np.testing.assert_allclose(joint.prob_above(900), alone.prob_above(900))
    for periods in (slice(None), slice(h // 2), slice(h // 4, h // 2)):
        ours, theirs = (np.quantile(f.draws[periods].sum(axis=0), [0.05, 0.5, 0.95]) for f in (joint, alone))
        np.testing.assert_allclose(ours, theirs, atol=0.05 * np.ptp(theirs))
    assert np.diff(joint.draws, axis=0).std() == pytest.approx(np.diff(alone.draws, axis=0).std(), rel=0.1)
    assert np.std(joint.draws[-1] - joint.steps[-1].centre) == pytest.approx(alone.steps[-1].spread, rel=0.01)


def test_a_nowcast_and_its_forecast_stay_one_path():
    forecasts = forecast(WEIGHTS, model=Naive(), incomplete=9)["1b"]
    assert np.corrcoef(forecasts.nowcast.draws[-1], forecasts.draws[0])[0, 1] == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("correlation", [-0.95, 0, 0.6])
def test_two_series_are_as_correlated_as_their_errors_at_every_step(correlation):
    noise = np.random.default_rng(1).multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], 500)
    panel = of_columns(noise, h=40)
    found = [np.corrcoef(a, b)[0, 1] for a, b in zip(panel[0].draws, panel[1].draws, strict=True)]
    assert found == pytest.approx([correlation] * 40, abs=0.2)
    assert np.mean(found) == pytest.approx(correlation, abs=0.08)


@pytest.mark.parametrize("kind", ["independent", "rare events", "new", "rival groups", "one slip"])
def test_a_large_sum_has_the_spread_of_the_real_total(kind):
    rng = np.random.default_rng(2)
    common, own = rng.standard_normal((400, 1)), rng.standard_normal((400, 120))
    values = {
        "independent": own,
        "rare events": rng.poisson(0.2 * np.exp(0.5 * common + 0 * own)),
        "rival groups": own + common * np.resize([1, -1], 120),
    }.get(kind, own + common).astype(float)
    expected = values.sum(axis=1).std()
    if kind == "new":
        values[:-40, 20:] = np.nan
    if kind == "one slip":
        values[rng.integers(0, 400, 120), np.arange(120)] = 100
    paths = of_columns(values).sum().draws
    spread = stats.iqr(paths, scale="normal") if kind == "one slip" else paths.std()
    assert spread == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize("model", [monots.AutoMonotone(), IsotonicAR()], ids=repr)
def test_a_shared_seed_gives_the_series_no_shared_error_of_simulation(model):
    rng = np.random.default_rng(5)
    panel = of_columns(rng.poisson(5 * rng.gamma(4, 0.25, (60, 40))), h=8, model=model)
    total, spreads = panel.sum(), sum(panel[each].draws.std(axis=1) for each in panel)
    standard_errors = (total.draws.mean(axis=1) - total.mean_array) / (spreads / np.sqrt(1000))
    assert np.sqrt(np.mean(standard_errors**2)) < 0.25  # near 1, were the errors the same in each series


def test_a_shared_level_makes_later_errors_more_correlated():
    rng = np.random.default_rng(3)
    values = rng.standard_normal((500, 1)).cumsum(axis=0) + 3 * rng.standard_normal((500, 6))
    panel = of_columns(values, h=20, model=GaussianAR(lags=8, trend=False))
    first, last = (np.corrcoef(panel[0].draws[step], panel[1].draws[step])[0, 1] for step in (0, -1))
    assert first < 0.4 < 0.55 < last


class Weekly:
    """A user's model, which shows no residuals."""

    def fit(self, y):
        self.means = y.groupby(y.index.day_of_week).mean()
        return self

    def forecast(self, h, seed):
        paths = np.random.default_rng(seed).normal(self.means.to_numpy()[:h, None], 1, (h, 200))
        return Forecast.from_paths(pd.RangeIndex(h), paths)


@pytest.mark.parametrize(
    "model", [monots.AutoMonotone(), IsotonicAR(), GaussianAR(), PoissonAR(), monots.INGARCH(), Weekly()]
)
def test_a_shared_season_is_not_taken_for_shared_noise(model):
    dates, rng = pd.date_range("2021-01-04", periods=280), np.random.default_rng(4)
    means = np.resize([20, 60, 30, 90, 40, 150, 10], (3, 280)).T
    panel = of_columns(pd.DataFrame(rng.poisson(means), dates), model=model)
    assert abs(np.corrcoef(panel[0].draws[0], panel[1].draws[0])[0, 1]) < 0.25


def test_a_sum_never_omits_a_series_unasked():
    table = ragged_table().assign(
        kind=lambda t: t.unique_id.isin(["ended", "s1"]).map({True: "x", False: "y"})
    )
    panel = forecast(table[table.unique_id != "one"], groups="kind")
    with pytest.raises(DataError, match=r"would lack 'ended'.*missing=.*skip_failed"):
        panel.sum()
    with pytest.warns(DataNotice, match="would lack 'ended'"):
        assert list(panel.sum(by="kind")) == ["y"]
    assert panel.sum(by="kind", skip_failed=True)["x"].paths.equals(panel["s1"].paths)
    with pytest.raises(DataError, match="To sum by 'store', give forecast that column in groups="):
        panel.sum(by="store")


def test_series_that_end_on_different_dates_are_summed_only_once_they_are_aligned():
    table = SALES[SALES.ds <= SALES.ds.max() - pd.to_timedelta(SALES.unique_id.map(IDS.index), "D")]
    with pytest.raises(DataError, match=r"'1a' is forecast from 2021-03-05 and '1b' from 2021-03-04"):
        forecast(table).sum()
    total = forecast(table, missing="unknown").sum()
    assert (len(total.nowcast), total.index[0]) == (5, pd.Timestamp("2021-03-05"))


def test_kept_paths_spare_a_second_fit_and_change_nothing(monkeypatch):
    panel = forecast(WEIGHTS)
    with monkeypatch.context() as patch:
        patch.delattr(forecasting.ForecastJob, "fit")
        stores = panel.sum(by="store")
    monkeypatch.setattr(summation, "BATCH_BYTES", 1)  # one sum at a time
    again = pickle.loads(pickle.dumps(panel)).sum(by="store")
    assert_frame_equal(again.to_frame([0.321]), stores.to_frame([0.321]), check_exact=True)
    assert all(again[store].paths.equals(stores[store].paths) for store in (1, 2))
    del panel._kept["1b"]  # as when there is room for some alone
    assert panel.sum(by="store")[1].paths.equals(stores[1].paths)


@pytest.mark.parametrize("model", [IsotonicAR(), monots.AutoMonotone()], ids=repr)
def test_serial_two_worker_and_dask_sums_agree_to_the_last_bit(model):
    forecast = partial(monots.forecast, h=3, model=model, groups=["store", "item"])
    backtest = partial(monots.backtest, models=model, h=2, origins=2, sum="store")
    shuffled, panel = WEIGHTS.sample(frac=1, random_state=0), forecast(WEIGHTS)
    workers, lazy = pickle.loads(pickle.dumps(forecast(shuffled, n_jobs=2))), forecast(spread(shuffled, 3))
    assert workers.sum().paths.equals(panel.sum().paths)
    for by in (None, "store"):
        assert_same_rows(lazy.sum(by).compute(), panel.sum(by).to_frame())
    scores = backtest(WEIGHTS).to_frame()
    assert_same_rows(backtest(shuffled, n_jobs=2).to_frame(), scores)
    lazy = backtest(spread(shuffled, 3))
    assert_same_rows(lazy.compute(), scores)
    assert_same_rows(lazy.backtest.compute().to_frame(), scores)


def test_a_backtest_scores_the_sum_that_was_forecast_at_each_cutoff(tmp_path):
    table = SALES[(SALES.unique_id != "2c") | (SALES.ds > "2021-02-27")]  # launched after the first cutoff
    bt = monots.backtest(table, Naive(), 2, origins=3, sum=True)
    for cutoff, rows in bt.to_frame().groupby("cutoff"):
        seen = table[table.ds <= cutoff].groupby("unique_id").filter(lambda own: len(own) > 1)
        expected = monots.forecast(seen, 2, model=Naive()).sum().to_frame()
        assert_same_rows(rows[list(expected)], expected)
        later = table[table.unique_id.isin(seen.unique_id)].groupby("ds").y.sum()
        assert list(rows.y) == list(later[rows.ds])
    assert list(bt.history().y) == list(table.groupby("ds").y.sum())
    assert "total" in bt.report(tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("model", [IsotonicAR(), monots.AutoMonotone()], ids=repr)
def test_nothing_after_a_cutoff_changes_a_sum_and_a_broken_series_spoils_only_its_own(model):
    cutoff, numbers = pd.Timestamp("2021-02-20"), ["mean", "q0.05", "q0.95"]
    later = WEIGHTS.ds > cutoff
    changed = WEIGHTS.assign(y=WEIGHTS.y.mask(later, 1000))[~later | (WEIGHTS.unique_id != "1b")]
    changed = pd.concat([changed, changed.tail(1).assign(y=5)], ignore_index=True)  # '2c' cannot be read
    first, second = (monots.backtest(t, model, 2, origins=[cutoff], sum="store") for t in (WEIGHTS, changed))
    rows = [bt.to_frame().query("unique_id == 1")[numbers].reset_index(drop=True) for bt in (first, second)]
    assert_frame_equal(*rows, check_exact=True)
    assert list(second.failures.unique_id) == [2]
    assert "'2c'" in second.failures.reason[0]


def test_a_series_that_has_ended_fails_its_sum_unless_it_is_zero_since():
    table = SALES[(SALES.unique_id != "1a") | (SALES.ds < "2021-02-01")]
    assert (
        backtest(table).failures.reason.str.contains("lack '1a'. It ends at 2021-01-31").tolist()
        == [True] * 6
    )
    assert backtest(table, missing="zero").failures.empty


@given(st.integers(1, 40), st.integers(1, 30), st.integers(0, 40), st.sampled_from([0, 1e-200, 1, 1e15]))
def test_ranks_are_a_permutation_whatever_the_paths(rows, paths, residuals, scale):
    rng = np.random.default_rng(rows)
    draws, own = (
        scale * rng.poisson(0.5, (rows, paths)).astype(float),
        rng.integers(-9, 9, residuals).astype("f2"),
    )
    ranks = copula.joint_ranks(draws, rows // 3, own, [own, np.ones(50)], rng, (0, "origin"))
    assert (np.sort(ranks) == np.arange(paths)).all()


def test_ranks_and_normal_scores_match_their_naive_twins():
    values = np.random.default_rng(0).integers(-9, 9, (3, 50)).astype(np.float32)
    assert (copula._ranks(values) == stats.rankdata(values, "ordinal", axis=1) - 1).all()
    scores = pd.Series(stats.norm.ppf((stats.rankdata(values[1], "ordinal") - 0.5) / 50))
    np.testing.assert_allclose(
        copula._normal_scores(values)[1][1], scores.groupby(values[1]).transform("mean"), atol=1e-6
    )


@pytest.mark.parametrize("table", [SALES, WEIGHTS], ids=["counts", "continuous"])
def test_horizon_totals_are_each_series_own(table):
    panel = monots.forecast(table, 3, model=IsotonicAR(), groups="store", incomplete=1)
    for forecasts in (panel, panel.sum(by="store"), pickle.loads(pickle.dumps(panel))):
        totals, levels = forecasts.total(), [0.123, 0.95]
        each = pd.concat([forecasts[name].total().to_frame(levels) for name in forecasts], ignore_index=True)
        assert_frame_equal(totals.to_frame(levels).iloc[:, 1:], each.iloc[:, 1:])
        assert totals.to_frame()["q0.95"].tolist() == pytest.approx(each["q0.95"].tolist())
    assert panel.total().sum().paths.equals(panel.sum().total().paths)
    assert repr(panel.total()).startswith("Totals of 6 series")
