import re
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import monots
from monots import DataError, GaussianAR, IsotonicAR, Naive
from monots.report import write_report
from tests.evaluation.naive import Fixed
from tests.plots.drawn import NAMES, counts, long_table

SECTIONS = [
    "verdict",
    "forecast",
    "record",
    "leaderboard",
    "calibration",
    "shape",
    "monotonicity",
    "failures",
    "settings",
]


class Broken:
    def fit(self, y, **covariates):
        raise RuntimeError(f"<b>no licence</b> for {y.name!r} after {len(y)} periods")


class Page(HTMLParser):
    """A report's tags, its pieces of text, and each section's text."""

    def __init__(self, bt, path):
        super().__init__()
        self.tags, self.pieces, self.sections, self.section = [], [], {}, None
        self.source = bt.report(path).read_text(encoding="utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag == "section":
            self.section = dict(attrs)["id"]

    def handle_data(self, data):
        self.pieces.append(data)
        if self.section:
            self.sections.setdefault(self.section, []).append(data)

    def __getitem__(self, section):
        return " ".join("".join(self.sections[section]).split())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    y = counts(name="<script>x</script>")
    models = {"<i>mine</i>": IsotonicAR(), "Naive": Naive(), "broken": Broken()}
    bt = monots.backtest(y, models, h=2, origins=10, window=60)
    return bt, Page(bt, tmp_path_factory.mktemp("single") / "report.html")


def test_the_verdict_leads_and_the_sections_follow_in_order(single):
    bt, page = single
    assert list(page.sections) == SECTIONS
    assert page["verdict"].startswith(f"Verdict {bt.verdict()}")


def test_the_leaderboard_has_the_backtests_numbers_best_first(single):
    bt, page = single
    summary, board = bt.summary(), page["leaderboard"]
    places = [board.index(f"{name} {wis:.2f}") for name, wis in summary["wis"].dropna().items()]
    assert places == sorted(places)
    assert f"{bt.compare().loc['<i>mine</i>', 'skill']:+.0%}" in board
    assert not {"nan", "None", "nan%"} & set(" ".join(page.pieces).split())


def test_the_shape_is_of_the_monotone_model_on_the_training_window(single):
    assert "<i>mine</i> learns from the last 60 periods" in single[1]["shape"]
    assert "time No clear violation" in single[1]["monotonicity"]


def test_only_the_current_trend_gives_the_series_a_direction(path):
    y = counts(60) + np.append(np.zeros(52, int), 20 * 2 ** np.arange(8))
    page = Page(monots.backtest(y, [monots.AutoMonotone(), IsotonicAR()], origins=2), path)
    assert "is rising" in page["forecast"]
    assert not re.search("flat|creasing in t|with the trend", page["shape"] + page["monotonicity"], re.I)


def test_the_opening_has_the_current_forecast_and_the_record(path):
    y = pd.Series([10, 14] * 15, pd.date_range("2024-01-01", periods=30))
    page = Page(monots.backtest(y, Fixed(9), h=2, origins=5), path)
    assert "expects a total of 18.0 for y from 2024-01-31 to 2024-02-01" in page["forecast"]
    assert all(f"{figure}25%" in page["record"] for figure in ("Bias −", "WAPE ", "Error of totals "))


def test_poor_coverage_while_rising_is_not_averaged_away(path):
    y = counts(200) + np.append(np.zeros(186, int), (8 * 1.4 ** np.arange(14)).astype(int))
    page = Page(monots.backtest(y.to_numpy(), Naive(), h=2, origins=140, step=1), path)
    assert "of the values when the series was rising" in page["verdict"]


def test_no_skill_range_contradicts_the_verdict(path):
    y = np.random.default_rng(6).normal(10, 1, 40)
    bt = monots.backtest(y, {str(k): Fixed(10 + k / 4) for k in range(5)}, origins=20)
    assert "no clear difference" in bt.verdict() and "clearly" not in bt.verdict()
    assert bt.compare()["lower"].iloc[0] > 0
    assert re.search(r"\+\d+%\s*could be luck", Page(bt, path)["leaderboard"])


def test_failures_of_one_kind_are_counted_once(single):
    failures = single[1]["failures"]
    assert "broken failed 10 times" in failures
    assert failures.count("<b>no licence</b>") == 1


def test_the_page_is_self_contained_and_text_stays_text(single):
    tags = single[1].tags
    assert not {"script", "link", "iframe", "b", "i"} & {tag for tag, _ in tags}
    targets = [attrs[key] for _, attrs in tags for key in ("src", "srcset", "href") if key in attrs]
    assert len(targets) > 10
    assert all(target.startswith(("data:image/png;base64,", "#")) for target in targets)
    assert all(attrs["alt"] for tag, attrs in tags if tag == "img")


def test_a_panel_keeps_every_name_distinct(path):
    names = [*NAMES, "6", "東京"]
    page = Page(monots.backtest(long_table(names), [Naive(), GaussianAR()], origins=3), path)
    assert set(names) <= set(page.pieces)
    assert "No monotone model took part" in page["shape"]
    assert "東京, the largest" in page["monotonicity"]


def test_the_season_is_taken_out_even_if_a_model_ignores_it(path):
    y = counts() * (1 + np.arange(120) % 7)
    page = Page(monots.backtest(y, [monots.AutoMonotone(), Naive(season=None)], origins=2), path)
    assert "Taken out first: a season of 7 periods" in page["monotonicity"]
    assert "Through the week" in page["shape"]


def test_a_large_panel_gives_a_small_page(path):
    table = long_table([f"item {number}" for number in range(300)], n=12)
    page = Page(monots.backtest(table, [Naive(), Broken()], origins=1), path)
    assert "the 100 largest" in page["leaderboard"]
    assert "failed 300 times" in page["failures"] and "292 more" in page["failures"]
    assert len(page.source) < 600_000


def test_a_backtest_where_everything_fails_still_gets_its_page(path):
    page = Page(monots.backtest(counts(20), [Broken(), IsotonicAR(lags=[50])], origins=2), path)
    assert list(page.sections) == SECTIONS
    assert "nothing to rank" in page["leaderboard"]
    assert "could not be fitted" in page["shape"]


@pytest.mark.parametrize(
    "y", [[0] * 12, pd.Series([1.5, np.nan, 2, 1, 3], pd.period_range("2020", periods=5, freq="Y"))]
)
def test_a_series_with_little_to_say_gets_its_page(path, y):
    page = Page(monots.backtest(y, Naive(), origins=1), path)
    assert "nothing to compare" in page["verdict"]
    assert not {"nan", "None", "nan%"} & set(" ".join(page.pieces).split())


def test_the_leaderboard_shows_the_bias(path):
    bt = monots.backtest([10] * 30, Fixed(6), origins=5)
    assert "−40%" in Page(bt, path).sections["leaderboard"]


def test_a_panel_gives_the_forecast_of_each_large_series(path):
    wide = pd.DataFrame({f"shop {size}": size for size in range(1, 15)}, pd.date_range("2024", periods=20))
    text = Page(monots.backtest(wide, Naive(), 3, origins=2), path)["forecast"]
    assert re.search(r"shop 14 2024-01-23 ?42\.0.*shop 3 2024-01-23 ?9\.00", text)
    assert "the 12 largest" in text and "shop 2 " not in text


def test_a_bad_month_is_not_lost_in_a_good_year(path):
    y = pd.Series(6, pd.date_range("2024-01-01", "2025-01-31"))
    y["2024-12"] = 24
    record = Page(monots.backtest(y, Fixed(6), 8, origins=31, step=8), path)["record"]
    assert "from 2024-12-01 to 2024-12-31, the 90% interval held 0% of 31 values" in record
    assert "the bias was −75%" in record


def test_an_error_leaves_the_old_file(single, path, monkeypatch):
    def full_disk(file, text, **options):
        file.write_bytes(text[:100].encode())
        raise OSError(28, "No space left on device")

    path.write_text("old")
    monkeypatch.setattr(type(path), "write_text", full_disk)
    with pytest.raises(OSError, match="No space"):
        single[0].report(path)
    assert path.read_text() == "old"
    with pytest.raises(DataError, match="no folder"):
        single[0].report(path.parent / "missing" / "report.html")
    with pytest.raises(DataError, match="backtest"):
        write_report(counts(), path)


def test_the_page_is_reproducible_and_needs_no_pyplot(tmp_path):
    script = """
import sys, monots
bt = monots.backtest([3, 1, 4, 1, 5, 9, 2, 6], monots.Naive(), origins=2)
assert bt.report("a.html").read_bytes() == bt.report("b.html").read_bytes()
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
