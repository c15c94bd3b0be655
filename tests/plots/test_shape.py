import matplotlib as mpl
import matplotlib.dates as mdates
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import monots
from monots import BayesIsotonicAR, DataError, IsotonicAR, Naive, plots
from monots.plots.marks import MOST_DOTS
from monots.plots.style import BLUE
from tests.plots.drawn import bands, counts, dots, legend_of, lines, long_table, plain_texts


@pytest.fixture(scope="module")
def priced():
    rng = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=300)
    price = pd.Series(rng.uniform(1, 2, 300), days, name="$a_b$")
    y = pd.Series(50 - 20 * price + np.linspace(0, 8, 300) + rng.normal(size=300), name="_sales")
    return IsotonicAR(lags=0, season=None).fit(y, known=price)


def test_one_feature_is_drawn_over_the_data_themselves():
    fitted = BayesIsotonicAR(season=None).fit(counts())
    ax = fitted.plot(level=0.8)
    assert np.allclose(dots(ax), np.unique(fitted.design_matrix(), axis=0))
    x, mean = lines(ax, BLUE)[0].get_data()
    expected = fitted.bands(pd.DataFrame({"lag 1": x}), 0.8)
    np.testing.assert_allclose(mean, expected["mean"])
    np.testing.assert_allclose(bands(ax)[0][:, 1].max(), expected["upper"].max())
    assert "80% band" in legend_of(ax)


def test_with_several_features_a_dot_is_off_the_curve_by_the_real_error(priced):
    design = priced.design_matrix().sort_values("$a_b$")
    x, y = dots(priced.plot(feature="$a_b$")).T
    curve = priced.predict(design.assign(trend=design["trend"].median()))
    np.testing.assert_allclose(x, design["$a_b$"])
    np.testing.assert_allclose(y - curve, design["y"] - priced.predict(design), atol=1e-9)


def test_every_feature_is_shown_and_the_trend_as_dates(priced):
    ax = priced.plot()
    assert [each.get_title() for each in ax.figure.axes] == ["Rises with time", "Falls with $a_b$"]
    np.testing.assert_array_equal(dots(ax)[:, 0], mdates.date2num(priced.design_matrix().index))
    assert "$a_b$" in plain_texts(ax)
    assert priced.plot(Figure().add_subplot()).get_xlabel() == "$a_b$"


def test_the_default_model_shows_its_calendar_with_its_features():
    y = counts(210, pd.date_range("2024-01-04", periods=210))
    offer = pd.Series(np.random.default_rng(0).choice(["", "$a_b$"], 210), y.index, name="offer")
    y = y * np.where(y.index.day_of_week == 5, 3, 1) * np.where(offer == "", 1, 2)
    fitted = monots.AutoMonotone().fit(y, known=offer)
    axes = {ax.get_title(): ax for ax in fitted.plot().figure.axes}
    assert len(axes) == len(fitted.directions) + fitted.calendar().shape[1]
    week, offers = axes["Through the week"], axes["By offer"]
    x, change = lines(week, BLUE)[0].get_data()
    assert week.get_xticklabels()[int(x[change.argmax()])].get_text() == "Sat"
    np.testing.assert_allclose(np.sort(change), np.sort(fitted.calendar()["week"][-7:] - 1))
    assert [text.get_text() for text in offers.texts] == ["$a_b$", "(none)"]
    assert offers.patches[0].get_width() > offers.patches[1].get_width() + 0.4
    assert "$a_b$" in plain_texts(offers)


@pytest.mark.parametrize(
    ("index", "period", "title"),
    [
        (pd.date_range("2024-03-01 05:00", periods=120, freq="h", tz="Asia/Tokyo"), 24, "Through the day"),
        (pd.period_range("2010-05", periods=120, freq="M"), 12, "Through the year"),
        (pd.RangeIndex(120), 10, "The cycle of 10"),
    ],
)
def test_a_season_is_drawn_over_its_own_cycle(index, period, title):
    y = counts(120, index) * (1 + np.arange(120) % period)
    ax = plots.plot_calendar(monots.AutoMonotone().fit(y))
    assert ax.get_title() == title
    assert len(lines(ax, BLUE)[0].get_xdata()) in (period, 2 * period)


def test_holidays_are_named_by_date():
    births = monots.load_dataset("us_births")["2011":]
    ax = plots.plot_calendar(monots.AutoMonotone(holidays="US").fit(births), effect="holidays")
    assert "25 Dec" in [text.get_text() for text in ax.texts]


def test_noise_is_not_called_an_effect():
    fitted = IsotonicAR().fit(np.random.default_rng(1).normal(size=200))
    assert all(ax.get_title().startswith(("May", "Flat")) for ax in fitted.plot().figure.axes)


def test_the_surface_has_time_across_and_goes_the_fitted_ways(priced):
    ax = plots.plot_surface(priced, features=["$a_b$", "trend"])
    means = ax.collections[0].get_array()
    assert np.diff(means, axis=1).min() > -1e-9 and np.diff(means, axis=0).max() < 1e-9
    assert means[0, -1] - means[-1, 0] > 20
    assert "$a_b$" in plain_texts(ax)


def test_many_periods_are_sampled_and_the_legend_says_so():
    ax = IsotonicAR(trend=False).fit(np.random.default_rng(0).normal(size=20_001)).plot()
    assert len(dots(ax)) == MOST_DOTS
    assert "data (3,000 of 20,000)" in legend_of(ax)


def test_the_axis_says_when_it_bends_or_cuts():
    rng = np.random.default_rng(0)
    x = np.arange(400)
    assert "square-root" in monots.monotonicity_test(x, rng.lognormal(3, 2, 400)).plot().get_ylabel()
    ax = monots.monotonicity_test(x, np.append(rng.uniform(size=399), 50)).plot()
    assert "1 off scale" in ax.get_ylabel()
    assert ax.get_ylim()[1] < 2


@pytest.mark.parametrize("values", [[0] * 30, [2.5] * 30, [1, 2, 3]])
def test_constant_and_tiny_series_can_be_drawn(values):
    fitted = IsotonicAR().fit(values)
    for ax in (fitted.plot(), plots.plot_surface(fitted)):
        assert "lag 1" in plain_texts(ax)


@pytest.mark.parametrize(
    "x",
    [
        np.arange(200) / 7,
        pd.date_range("2024-01-01", periods=200, freq="h", tz="America/New_York"),
        pd.period_range("2000-01", periods=200, freq="M"),
    ],
)
def test_the_violation_is_shaded_over_the_bins_that_fall(x):
    y = np.sin(np.linspace(0, 3, 200)) + np.random.default_rng(0).normal(0, 0.05, 200)
    result = monots.monotonicity_test(x, y)
    ax = result.plot()
    (shade,) = ax.patches
    left, right = ax.transData.inverted().transform(shade.get_window_extent())[:, 0]
    assert dots(ax)[60, 0] < left < dots(ax)[120, 0] and right == pytest.approx(dots(ax)[-1, 0])
    np.testing.assert_allclose(lines(ax, BLUE)[0].get_ydata()[::2], result.projected)
    assert ax.get_title().startswith("Not increasing")


def test_bad_options_are_refused(priced):
    with pytest.raises(DataError, match="'trend'"):
        priced.plot(feature="lag 9")
    with pytest.raises(DataError, match="two different"):
        plots.plot_surface(priced, features=["trend", "trend"])
    with pytest.raises(DataError, match="two features"):
        plots.plot_surface(IsotonicAR(trend=False).fit(counts()))
    with pytest.raises(DataError, match="no calendar"):
        plots.plot_calendar(priced)
    with pytest.raises(DataError, match="monotone model"):
        plots.plot_shape(Naive().fit(counts()))


def test_every_plot_returns_the_given_axes_and_leaves_global_state_alone(priced):
    y = counts()
    bt = monots.backtest(y, Naive(), h=2, origins=3)
    subjects = dict.fromkeys(["plot_backtest", "plot_scores", "plot_pit", "plot_coverage"], bt) | {
        "plot_forecast": Naive().fit(y).forecast(3),
        "plot_panel": monots.forecast(long_table(["a", "b"]), 3, model=Naive()),
        "plot_alarms": monots.monitor(y),
        "plot_shape": priced,
        "plot_surface": priced,
        "plot_calendar": monots.AutoMonotone().fit(y * (1 + y.index.day_of_week)),
        "plot_monotonicity": monots.monotonicity_test(y.index, y),
    }
    settings = dict(mpl.rcParams)
    for name in sorted({*plots.__all__} - {"plot_responses"}):  # that needs a pooled panel
        ax = Figure().add_subplot()
        assert getattr(plots, name)(subjects[name], ax) is ax
        assert ax.has_data() and ax.get_title() in plain_texts(ax)
    assert dict(mpl.rcParams) == settings
    assert not plt.get_fignums()
