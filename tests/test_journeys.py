"""What an epidemiologist and a payments analyst meet between their files and a forecast."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import monots
from monots.cli import main

NAIVE = monots.Naive()
ignore_notices = pytest.mark.filterwarnings("ignore::monots.DataNotice")


def weekly_cases():
    """Two regions with yearly populations. The south starts late, and the north lacks two weeks."""
    weeks = pd.date_range("2022-01-08", periods=120, freq="W-SAT")
    cases = np.random.default_rng(0).poisson(80, 120)
    north = pd.DataFrame({"unique_id": "north", "ds": weeks, "y": cases})
    north["people"] = 100_000 + 1000 * (weeks.year - 2022)
    return pd.concat([north.drop([60, 61]), north[70:].assign(unique_id="south")], ignore_index=True)


def payments(end):
    """Forty payments a working day between 9 and 17, and a rare merchant's; twice as many on promotion."""
    rng = np.random.default_rng(0)
    days = pd.bdate_range("2024-01-01", end[:10])
    days = days.repeat(np.where(days.day % 10 == 0, 80, 40))
    times = days + pd.to_timedelta(rng.integers(9 * 3600, 17 * 3600, len(days)), unit="s")
    merchant = np.where(rng.random(len(days)) < 0.02, "rare", "busy")
    log = pd.DataFrame({"time": times, "merchant": merchant, "promo": (days.day % 10 == 0) * 1})
    return log[log["time"] < end]


@ignore_notices
@pytest.mark.parametrize("missing", ["zero", "unknown"])
def test_a_yearly_population_needs_no_rows_for_absent_or_future_weeks(missing):
    table, options = weekly_cases(), {"h": 3, "model": monots.PoissonAR(lags=1), "missing": missing}
    panel = monots.forecast(table, exposure="people", **options)
    assert list(panel) == ["north", "south"]
    assert "keeps its last value, 102,000" in panel.notices["message"].iloc[0]
    weeks = pd.date_range("2022-01-08", periods=123, freq="W-SAT")
    people = pd.Series(100_000 + 1000 * (weeks.year - 2022), weeks)
    pd.testing.assert_frame_equal(
        panel.to_frame(), monots.forecast(table, exposure=people, **options).to_frame()
    )


def test_an_exposure_that_varies_still_needs_its_future():
    table = weekly_cases().query("unique_id == 'south'").assign(tests=lambda rows: 500 + rows["y"])
    with pytest.raises(monots.DataError, match="exposure has no value for 2024-04-27"):
        monots.forecast(table, h=2, model=NAIVE, exposure="tests")


def test_a_late_region_gets_no_zeros_before_its_start_through_either_door():
    table = weekly_cases().drop(columns="people")
    filled = monots.read_series(table, missing="zero")
    assert filled.groupby("unique_id").size().to_dict() == {"north": 120, "south": 50}
    model = monots.PoissonAR(lags=1)
    direct = monots.forecast(table, h=2, model=model, missing="zero").to_frame()
    np.testing.assert_allclose(monots.forecast(filled, h=2, model=model).to_frame()["mean"], direct["mean"])


def test_a_late_series_first_long_period_is_whole_when_absent_rows_are_zeros():
    days = pd.date_range("2024-01-01", periods=21)
    table = pd.DataFrame({"unique_id": ["a"] * 21 + ["b"] * 11, "ds": days.append(days[10:]), "y": 1})
    assert monots.read_series(table, freq="W", missing="zero")["y"].tolist() == [7, 7, 7, 4, 7]


def test_naming_the_week_alone_takes_the_year_along_if_the_weeks_start_again():
    season = "year,week,cases\n2023,51,1\n2023,52,2\n2024,1,3\n2024,2,4\n"
    table = monots.read_series(io.StringIO(season), time="week", value="cases", weeks="iso")
    assert table["y"].tolist() == [1, 2, 3, 4]
    assert table["ds"].iloc[2] == pd.Timestamp("2024-01-01")
    with pytest.raises(monots.DataError, match="weeks="):
        monots.read_series(io.StringIO(season), time="week", value="cases")
    counted = "year,week,cases\n2023,1,1\n2023,2,2\n2024,3,3\n2024,4,4\n"
    assert monots.read_series(io.StringIO(counted), time="week", value="cases")["ds"].tolist() == [1, 2, 3, 4]


@ignore_notices
@pytest.mark.parametrize(
    ("end", "partial"),
    [
        ("2024-05-16 11:00", ["2024-05-16"]),
        ("2024-05-17 11:00", ["2024-05-17"]),
        ("2024-05-16 23:00", None),
        ("2024-05-17 23:00", None),
    ],
)
def test_a_working_day_is_partial_only_if_the_log_stops_in_it(end, partial):
    assert monots.count_events(payments(end), "B").attrs.get("partial") == partial


@ignore_notices
def test_a_partial_day_is_not_fitted_in_a_series_taken_from_the_table():
    y = monots.count_events(payments("2024-05-16 11:00"), "B").set_index("ds")["y"]
    blanked = pd.Series([*y[:-1], np.nan], y.index, name="y")
    for series in (y, y.set_axis(y.index.date)):
        np.testing.assert_array_equal(NAIVE.fit(series).forecast(2).mean, NAIVE.fit(blanked).forecast(2).mean)


def test_a_table_of_one_series_answers_as_its_forecast_and_one_of_many_says_how():
    log = payments("2024-05-16 23:00")
    one = monots.forecast(monots.count_events(log, "D"), h=2, model=NAIVE)
    pd.testing.assert_frame_equal(one.interval(0.9), one["events"].interval(0.9))
    many = monots.forecast(monots.count_events(log, "D", id="merchant"), h=2, model=NAIVE)
    with pytest.raises(AttributeError, match=r"\['busy'\].interval"):
        many.interval(0.9)


@ignore_notices
def test_a_covariate_without_rows_for_the_zeros_does_not_raise_the_forecast():
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=402)
    table = pd.DataFrame({"ds": days, "y": rng.poisson(0.7, 402), "price": 5.0 + days.month % 2})
    table = table.assign(y=table["y"].where(table.index < 400)).query("y != 0")
    for rows in (table, monots.read_series(table, covariates="price", missing="zero")):
        fc = monots.forecast(rows, h=2, model=monots.PoissonAR(lags=1), known="price", missing="zero")
        np.testing.assert_allclose(fc.mean, 0.7, atol=0.2)


def test_the_future_rows_of_one_series_put_no_zeros_in_another():
    days = pd.date_range("2024-01-01", periods=6)
    table = pd.DataFrame({"unique_id": [*"aaaaaabbb"], "ds": days.append(days[:3]), "y": 1.0})
    table.loc[[4, 5], "y"] = np.nan
    assert monots.read_series(table, missing="zero").query("unique_id == 'b'")["y"].tolist() == [1, 1, 1, 0]


@ignore_notices
def test_a_quiet_merchant_shares_the_promotion_that_the_others_saw():
    table = monots.read_series(payments("2024-05-16 23:00"), freq="B", id="merchant", covariates="promo")
    assert (table["y"] == 0).any()
    assert (table["promo"] == (table["ds"].dt.day % 10 == 0)).all()


@ignore_notices
def test_freq_opens_closed_weekends_or_closes_open_ones():
    working = pd.DataFrame({"ds": pd.bdate_range("2024-01-01", periods=20), "y": 5})
    assert len(monots.read_series(working, missing="zero")) == 20
    daily = monots.read_series(working, freq="D", missing="zero")
    assert daily["y"].tolist() == ([5] * 5 + [0, 0]) * 3 + [5] * 5
    assert monots.read_series(daily[:21].assign(y=1), freq="B")["y"].tolist() == [1, 1, 1, 1, 3] * 3


def test_a_log_takes_its_promotions_from_a_file_of_their_own(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    payments("2024-05-16 23:00").to_csv("log.csv", index=False)
    days = pd.date_range("2024-01-01", "2024-06-30")
    pd.DataFrame({"day": days, "promo": days.day % 10 == 0}).to_csv("plan.csv", index=False)
    command = ["forecast", "log.csv", "--freq", "B", "-h", "3", "-m", "PoissonAR(lags=1)"]
    with pytest.raises(SystemExit):
        main([*command, "--known", "promo"])
    assert "--known-file" in capsys.readouterr().err
    with pytest.raises(SystemExit):
        main([*command, "--known-file", "plan.csv"])
    means = pd.read_csv(io.StringIO(capsys.readouterr().out))["mean"]
    np.testing.assert_allclose(means, [40, 80, 40], rtol=0.1)


def test_a_file_name_in_place_of_data_says_how_to_read_it():
    with pytest.raises(monots.DataError, match="read_series"):
        monots.forecast("cases.csv", h=2)


def test_a_verdict_counts_the_models_that_it_has_no_room_to_name():
    models = {f"a model with a long and telling name, number {n}": NAIVE for n in range(8)}
    verdict = monots.backtest(np.arange(60) % 7, models, origins=10).verdict()
    assert "6 other models" in verdict
    assert len(verdict) < 350


def test_plots_and_integrations_are_reached_from_a_bare_import():
    code = "import monots; monots.plots.plot_pit; monots.integrations.to_hub"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
