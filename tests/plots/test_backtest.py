import matplotlib.dates as mdates
import numpy as np
import pytest
from matplotlib.figure import Figure

import monots
from monots import DataError, GaussianAR, IsotonicAR, Naive
from monots.plots import plot_backtest, plot_coverage, plot_pit, plot_scores
from monots.plots.style import BLUE, ORANGE
from tests.plots.drawn import NAMES, counts, legend_of, lines, long_table, plain_texts


class Broken:
    def fit(self, y, **covariates):
        raise RuntimeError("always")


@pytest.fixture(scope="module")
def bt():
    y = counts()
    y.iloc[-4] = 500
    models = {"$a_b$": IsotonicAR(), "_under": Naive(), "broken": Broken()}
    return monots.backtest(y, models, h=3, origins=12, step=1)


def rows_of(bt, model):
    return bt.to_frame().query("model == @model")


def test_fans_are_whole_horizons_that_do_not_overlap(bt):
    ax, rows = plot_backtest(bt, model="_under"), rows_of(bt, "_under")
    cutoffs = bt.settings["cutoffs"][2::3]
    for fan, cutoff in zip(lines(ax, BLUE), cutoffs, strict=True):
        made = rows[rows["cutoff"] == cutoff]
        np.testing.assert_allclose(fan.get_xydata(), np.c_[mdates.date2num(made["ds"]), made["mean"]])
    shown = rows[rows["cutoff"].isin(cutoffs)]
    missed = shown.loc[shown["coverage_90"] == 0, "y"].tolist()
    assert 500 in missed
    assert lines(ax, ORANGE)[0].get_ydata().tolist() == missed


def test_one_step_ahead_uses_every_origin(bt):
    (line,) = lines(bt.plot(model="$a_b$", step=2), BLUE)
    drawn = line.get_ydata()
    np.testing.assert_allclose(drawn[~np.isnan(drawn)], rows_of(bt, "$a_b$").query("step == 2")["mean"])


def test_models_share_a_scale_and_one_that_always_fails_is_left_out(bt):
    axes = bt.plot().figure.axes
    assert [ax.get_title() for ax in axes] == list(bt.summary().index[:2])
    assert axes[0].get_ylim() == axes[1].get_ylim()


def test_scores_coverage_and_pit_are_the_backtests_own(bt):
    best = bt.summary().index[0]
    scores, coverage, pit = plot_scores(bt, score="mae"), plot_coverage(bt), plot_pit(bt, bins=5)
    np.testing.assert_allclose(scores.lines[0].get_ydata(), bt.summary(by="step").loc[best, "mae"])
    np.testing.assert_allclose(
        coverage.lines[1].get_ydata(), bt.coverage().query("model == @best")["adjusted"]
    )
    heights = [bar.get_height() for bar in pit.patches]
    np.testing.assert_allclose(heights, bt.pit(5).query("model == @best")["share"])
    assert scores.lines[0].get_color() == coverage.lines[1].get_color() != scores.lines[1].get_color()
    assert sorted(legend_of(scores)) == ["$a_b$", "_under"]
    for ax in (scores, coverage, pit):
        assert {"$a_b$", "_under"} <= set(plain_texts(ax))


def test_a_long_legend_leaves_room_for_the_plot():
    bt = monots.backtest(counts(30), {f"{'a long name ' * 8}{k}": Naive() for k in range(12)}, h=2, origins=2)
    ax = plot_scores(bt)
    ax.figure.draw_without_rendering()
    assert ax.bbox.height > 2 * ax.figure.dpi
    assert ax.get_legend().get_window_extent().y0 >= 0


def test_a_single_step_is_drawn_as_bars():
    bt = monots.backtest(counts(), [Naive(), GaussianAR()], origins=4)
    np.testing.assert_allclose([bar.get_width() for bar in plot_scores(bt).patches], bt.summary()["wis"])


def test_a_panel_keeps_names_as_text():
    bt = monots.backtest(long_table(NAMES), Naive(), h=2, origins=2)
    assert set(NAMES) <= set(plain_texts(bt.plot(ids=NAMES)))
    assert bt.plot(ax=Figure().add_subplot()).get_title().startswith(NAMES[-1])


@pytest.mark.parametrize("plot", [plot_backtest, plot_scores, plot_pit, plot_coverage])
def test_a_backtest_with_no_scores_is_refused(plot):
    with pytest.raises(DataError, match="failures"):
        plot(monots.backtest(counts(), Broken(), origins=2))


@pytest.mark.parametrize(
    "options", [{"model": "x"}, {"model": "broken"}, {"step": 4}, {"ids": []}, {"periods": 1.5}]
)
def test_bad_options_are_refused(bt, options):
    with pytest.raises(DataError):
        bt.plot(**options)
