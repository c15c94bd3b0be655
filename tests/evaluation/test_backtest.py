import datetime
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

import monots
from monots import DataError, DataNotice, IsotonicAR, Naive
from tests.evaluation.naive import Fixed, Spy, daily, poisson_series

MODELS = [
    "AutoMonotone",
    "IsotonicAR",
    "BayesIsotonicAR",
    "GaussianAR",
    "PoissonAR",
    "NegBinAR",
    "INGARCH",
    "Naive",
]
FORECAST = ["mean", "q0.025", "q0.25", "q0.5", "q0.75", "q0.975"]


@pytest.mark.filterwarnings("ignore::monots.DataNotice")
@pytest.mark.parametrize("options", [{}, {"window": 50, "refit": 2, "gap": 1}])
@pytest.mark.parametrize("name", MODELS)
def test_nothing_after_an_origin_changes_its_forecast(name, options):
    rng, y = np.random.default_rng(1), poisson_series(90).astype(float)
    past, known = daily(rng.normal(size=90), name="searches"), daily(rng.normal(size=90), name="price")
    if name == "BayesIsotonicAR":  # it has one feature, and no covariate
        past = known = None
    later = y.index > y.index[75]

    def forecasts(y, past):
        cutoffs = y.index[[73, 75, 80]]
        bt = monots.backtest(
            y, getattr(monots, name)(), 3, origins=cutoffs, past=past, known=known, **options
        )
        return bt.to_frame()[FORECAST]

    before = forecasts(y, past)
    assert before.notna().all(axis=None)
    for changed in (50 * y, y - 20.5, np.where(np.arange(90) < 85, np.nan, y)):
        after = forecasts(y.mask(later, changed), None if past is None else past.mask(later, 1e3 * y))
        pd.testing.assert_frame_equal(after[:6], before[:6], check_exact=True)
        assert not after[6:].equals(before[6:])


def test_a_past_covariate_gains_nothing_from_its_own_period():
    y = poisson_series(150)
    plain, helped = (monots.backtest(y, IsotonicAR(), past=x).summary().wis.item() for x in (None, 12 * y))
    assert helped > 0.9 * plain


@pytest.mark.parametrize(("window", "gap"), [(None, 0), (30, 2)])
def test_a_row_is_the_forecast_that_would_have_been_made(window, gap):
    y = poisson_series()
    frame = monots.backtest(y, IsotonicAR(), 3, origins=3, window=window, gap=gap, seed=4).to_frame()
    for cutoff, rows in frame.groupby("cutoff"):
        seen = y[:cutoff].tail(window or len(y))
        alone = monots.forecast(seen, 3 + gap, model=IsotonicAR(), seed=4).to_frame()[gap:]
        assert np.array_equal(rows[FORECAST], alone[FORECAST])
        assert list(rows.ds) == list(alone.ds)
        assert list(rows.y) == list(y[alone.ds])
        assert list(rows.step) == list((rows.ds - cutoff).dt.days)
    assert frame.ds.max() == y.index[-1]


def test_a_users_model_sees_only_its_window_and_the_known_future():
    y, spy = poisson_series(30), Spy()
    x = daily(np.arange(1.0, 31))
    monots.backtest(
        y, spy, 2, origins=4, window=10, refit=3, known=x.rename("a"), past=x.rename("b"), exposure=x
    )
    assert [call[0] for call in spy.calls if call[0] != "forecast"] == ["fit", "update", "update", "fit"]
    for (seen, covariates), periods in zip(
        spy.seen("fit") + spy.seen("update"), [(12, 22), (18, 28), (22, 24), (24, 26)], strict=True
    ):
        assert seen.equals(y.iloc[slice(*periods)].astype(float))
        assert [list(values.index) for values in covariates.values()] == [list(seen.index)] * 3
    ahead = spy.seen("forecast")[0][1]
    assert set(ahead) == {"known", "exposure"}
    assert list(ahead["known"].a) == list(ahead["exposure"]) == [23, 24]


@pytest.mark.parametrize(("refit", "fits"), [(1, 6), (True, 6), (4, 2), (0, 1), (False, 1)])
def test_refit(refit, fits):
    monots.backtest(poisson_series(), spy := Spy(), origins=6, refit=refit)
    assert (len(spy.seen("fit")), len(spy.seen("update"))) == (fits, 6 - fits)


def test_a_model_that_scribbles_on_its_input_harms_nothing():
    class Scribbler(Spy):
        def fit(self, y):
            y[:] = -1
            return self

    y = poisson_series()
    frame = monots.backtest(y, [Scribbler(), Naive()], origins=3).to_frame()
    assert np.array_equal(frame.wis[3:], monots.backtest(y, Naive(), origins=3).to_frame().wis)


def test_a_failed_fit_is_a_counted_row_and_models_meet_on_common_origins():
    bt = monots.backtest(poisson_series(40), [Spy(fails=(34, 38)), Fixed(8)], h=2, origins=5)
    assert list(bt.failures.reason) == ["ZeroDivisionError: no luck"] * 2
    frame, summary = bt.to_frame(), bt.summary()
    assert len(frame) == 20
    assert frame[frame.failed][["mean", "q0.5", "wis", "coverage_90"]].isna().all(axis=None)
    assert set(frame[frame.failed].cutoff) == set(bt.failures.cutoff)
    assert summary.failures.to_dict() == {"Spy": 2, "Fixed(8)": 0}
    common = frame[(frame.model == "Fixed(8)") & ~frame.cutoff.isin(bt.failures.cutoff)]
    assert summary.wis["Fixed(8)"] == pytest.approx(common.wis.mean())
    assert list(summary.forecasts) == [6, 6]


def test_a_model_that_always_fails_does_not_take_the_others_down():
    broken = Spy(fails=range(100))
    bt = monots.backtest(poisson_series(), [Fixed(8), Fixed(30), broken])
    assert list(bt.summary().index) == ["Fixed(8)", "Fixed(30)", "Spy"]
    assert list(bt.summary().wis.isna()) == [False, False, True]
    assert list(bt.compare().baseline) == ["Fixed(30)"] * 2
    assert list(bt.compare().p_value.isna()) == [False, True]
    assert "Spy failed too often" in bt.verdict()
    assert set(bt.pit().model) == set(bt.coverage().model) == {"Fixed(8)", "Fixed(30)"}

    hopeless = monots.backtest(poisson_series(), [broken, broken])
    assert "every fit failed" in repr(hopeless)
    assert hopeless.pit().empty
    assert hopeless.compare().skill.isna().all()


def test_unknown_values_are_not_scored():
    y = poisson_series(40).astype(float)
    y.iloc[[35, 38, 39]] = np.nan
    bt = monots.backtest(y, Fixed(8), origins=4)
    assert bt.to_frame().ds.max() == y.index[37]
    assert list(bt.to_frame().wis.isna()) == [False, True, False, False]
    assert bt.summary().forecasts.item() == 3


def test_incomplete_periods_are_not_scored_and_make_a_gap():
    y = poisson_series()
    late = monots.backtest(y, Naive(), origins=3, incomplete=2).to_frame()
    pd.testing.assert_frame_equal(late, monots.backtest(y[:-2], Naive(), origins=3, gap=2).to_frame())


@pytest.mark.parametrize(
    ("n", "h", "origins", "step"),
    [
        (4, 1, 2, 1),
        (24, 6, 7, 1),
        (120, 4, 50, 1),
        (300, 4, 50, 2),
        (3000, 7, 50, 7),
        (5000, 7, 30, 7),
        (50_000, 7, 10, 7),
    ],
)
def test_default_origins_suit_the_length(n, h, origins, step):
    bt = monots.backtest(np.arange(n), Fixed(8), h)
    assert (bt.settings["origins"], bt.settings["step"]) == (origins, step)
    assert bt.settings["cutoffs"][0] >= n // 2 - 1
    assert bt.settings["cutoffs"][-1] == n - 1 - h


@pytest.mark.parametrize(
    ("index", "cutoffs"),
    [
        (pd.date_range("2021-01-01", periods=30), ["2021-01-21", datetime.date(2021, 1, 11)]),
        (
            pd.date_range("2021-01-01", periods=30, tz="Asia/Tokyo"),
            ["2021-01-11", datetime.datetime(2021, 1, 21)],
        ),
        (pd.date_range("2021-01-31", periods=30, freq="ME"), ["2021-11", np.datetime64("2022-09-30")]),
        (pd.period_range("2021-01", periods=30, freq="M"), ["2021-11", "2022-09", "2022-09"]),
        (pd.Index(range(1990, 2020)), range(2000, 2011, 10)),
    ],
)
def test_cutoffs_as_people_write_them(index, cutoffs):
    frame = monots.backtest(pd.Series(8, index), Fixed(8), origins=cutoffs).to_frame()
    assert list(frame.cutoff) == list(index[[10, 20]])
    assert list(frame.ds) == list(index[[11, 21]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"origins": 500}, "at most 78 origins"),
        ({"origins": 10**12}, "at most 78 origins"),
        ({"origins": 0}, "origins must be"),
        ({"origins": 0.2}, "origins must be"),
        ({"origins": []}, "no cutoff"),
        ({"origins": ["2019-01-01"]}, "2019-01-01 is not one of the periods"),
        ({"origins": [40, 50]}, "40 is not one of the periods"),
        ({"origins": ["2021-03-24"]}, "no later value"),
        ({"origins": ["2021-03-01"], "step": 2}, "step="),
        ({"step": 0}, "step must be"),
        ({"window": 80}, "too few"),
        ({"window": 1.5}, "window must be"),
        ({"h": 79}, "too few"),
        ({"h": 10**9}, "limit"),
        ({"gap": -1}, "gap must be"),
        ({"refit": "never"}, "refit must be"),
        ({"seed": None}, "seed must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"levels": [95]}, "0.95"),
        ({"missing": "drop"}, "missing= must be"),
        ({"models": []}, "empty"),
        ({"models": 4}, "h=4"),
        ({"models": [Naive]}, "not its class"),
        ({"models": Naive}, "not its class"),
        ({"models": "naive"}, "not a model"),
        ({"models": Spy(), "holidays": "US"}, "no effect on Spy"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(DataError, match=message):
        monots.backtest(poisson_series(), **{"models": Naive(), **options})


def test_names():
    y = poisson_series()
    assert list(monots.backtest(y, [Naive(), Naive(), Spy()], origins=1).models) == [
        "Naive",
        "Naive #2",
        "Spy",
    ]
    assert list(monots.backtest(y, {"a": Naive()}, origins=1).to_frame().model) == ["a"]


def test_the_default_line_up_has_count_models_only_for_counts():
    y, everywhere = poisson_series(), {"AutoMonotone", "IsotonicAR", "GaussianAR", "Naive"}
    for values, names in ((y, everywhere | {"PoissonAR", "NegBinAR"}), (y + 0.5, everywhere)):
        bt = monots.backtest(values, origins=2)
        assert set(bt.models) == names
        assert bt.failures.empty


def test_holidays_reach_the_models_that_take_them():
    with pytest.warns(DataNotice, match="no effect on Spy"):
        bt = monots.backtest(poisson_series(), [monots.AutoMonotone(), Spy()], origins=1, holidays="US")
    assert bt.models["AutoMonotone"].holidays == "US"


def test_a_warning_at_every_origin_is_given_once():
    class Grumbler(Spy):
        def fit(self, y):
            warnings.warn(f"only {len(y)} values", RuntimeWarning, stacklevel=1)
            return self

    with pytest.warns(RuntimeWarning) as heard:
        bt = monots.backtest(poisson_series(), Grumbler(), origins=9)
    assert len(heard) == len(bt.notices) == 1
    assert heard[0].filename == __file__
    assert bt.failures.empty


def test_the_result_shows_itself_and_survives_pickling():
    y = poisson_series().rename("<b>")
    bt = pickle.loads(
        pickle.dumps(monots.backtest(y, {"<i>": Naive(), "box": IsotonicAR()}, origins=5, levels=0.33))
    )
    assert bt.verdict() in repr(bt)
    assert "<b>" not in bt._repr_html_()
    assert "<i>" not in bt._repr_html_()
    assert np.array_equal(bt.history().y, y)
    assert list(bt.to_frame().filter(regex="^q")) == ["q0.33"]
    assert list(bt.to_frame([0.01, 0.35000000000000003]).filter(regex="^q")) == ["q0.01", "q0.35"]
    with pytest.raises(DataError, match="levels="):
        bt.to_frame(0.34)


def test_the_progress_bar_is_for_terminals(capsys, monkeypatch):
    monots.backtest(poisson_series(), Naive(), origins=2)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monots.backtest(poisson_series(), Naive(), origins=2)
    shown = capsys.readouterr()
    assert "Backtesting" in shown.err
    assert not shown.out
