"""Nowcasts and forecasts from data that were still coming in.

    python benchmarks/late_reports.py hub DATA_DIR       beside the RESPINOW hub's models
    python benchmarks/late_reports.py flusight DATA_DIR  with versions and with the latest values alone
    python benchmarks/late_reports.py simulated          coverage on line lists with known delays
    python benchmarks/late_reports.py scale              time and memory as the versions grow

DATA_DIR has ``late_reports/NAME_versions.csv.gz`` (unique_id, ds, as_of, y) with the hub models' WIS in
``NAME_scores.csv.gz`` (model, as_of, unique_id, horizon, wis); and ``flusight_hub/versions.csv.gz`` with
``ensemble_scores.csv.gz`` (season, cutoff, unique_id, h, wis, log_wis).
"""

import sys
import time
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from arena import LEVELS, pinball

import monots

RESPINOW_LEVELS = np.array([0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975])
LAG = pd.Timedelta(days=4)  # from the end of a week to its first report


def read(path, *dates):
    return pd.read_csv(path, dtype={"unique_id": str}, parse_dates=list(dates))


def latest(versions):
    return versions.drop_duplicates(["unique_id", "ds"], keep="last").drop(columns="as_of")


def quantiles(forecast, levels):
    """Of the last four weeks and those ahead. A week with no nowcast keeps its report."""
    reports = pd.DataFrame(dict.fromkeys(levels, forecast.observed.tail(4)))
    table = pd.concat([reports, *(part.quantile(levels) for part in (forecast.nowcast, forecast) if part)])
    return table[~table.index.duplicated("last")].sort_index().tail(4 + len(forecast))


def hub(folder):
    """WIS over each peer's on its tasks, as a geometric mean over series. Nowcasts are of two weeks."""
    rows = []
    for file in sorted((folder / "late_reports").glob("*_versions.csv.gz")):
        name, versions = file.name.removesuffix("_versions.csv.gz"), read(file, "ds", "as_of")
        peers = read(file.with_name(f"{name}_scores.csv.gz"), "as_of").query("horizon >= -1")
        final, ours = latest(versions).set_index(["unique_id", "ds"])["y"], []
        for as_of in sorted(peers["as_of"].unique()):
            seen = versions[versions["as_of"] <= as_of]
            seen = seen[seen.groupby("unique_id")["ds"].transform("max") == as_of - LAG]
            panel = monots.forecast(seen, 4, as_of="as_of") if len(seen) else ()
            for series in panel:
                q = quantiles(panel[series], RESPINOW_LEVELS)
                y, q = final[series].reindex(q.index).to_numpy(), q.to_numpy(float)
                wis = pinball(y[:, None] - q, RESPINOW_LEVELS).mean(axis=1)
                inside = (q[:, 0] <= y) & (y <= q[:, -1])
                ours += zip([as_of] * 8, [series] * 8, range(-3, 5), wis, inside, strict=True)
        both = peers.merge(
            pd.DataFrame(ours, columns=["as_of", "unique_id", "horizon", "ours", "in"]).dropna()
        )
        for (ahead, model), part in both.groupby([both["horizon"] > 0, "model"]):
            sums = part.groupby("unique_id")[["ours", "wis"]].sum()
            ratio = np.exp(np.log(sums["ours"] / sums["wis"]).mean())
            rows.append((name, "forecast" if ahead else "nowcast", model, ratio, part["in"].mean()))
    return pd.DataFrame(rows, columns=["data", "job", "peer", "wis_over_peer", "cover95"])


def flusight(folder):
    """WIS over the hub ensemble's, on counts and on log(1 + count)."""
    versions = read(folder / "flusight_hub/versions.csv.gz", "ds", "as_of").query("unique_id != 'US'")
    scored = []
    for cutoff, asked in read(folder / "flusight_hub/ensemble_scores.csv.gz", "cutoff").groupby("cutoff"):
        seen = versions[versions["as_of"] <= cutoff + LAG]
        asked = asked.assign(ds=cutoff + pd.to_timedelta(7 * asked["h"], unit="D")).merge(latest(versions))
        ways = {"versions": (seen, {"as_of": "as_of"}), "latest": (latest(seen), {"missing": "unknown"})}
        for way, (table, options) in ways.items():
            made = monots.forecast(table, 4, **options).to_frame(LEVELS)
            q = asked[["unique_id", "ds"]].merge(made).iloc[:, -len(LEVELS) :].to_numpy(float)
            y = asked[["y"]].to_numpy()
            counts, logs = (pinball(f(y) - f(q), LEVELS).mean(axis=1) for f in (np.positive, np.log1p))
            inside = (q[:, 2] <= y[:, 0]) & (y[:, 0] <= q[:, -3])
            scored.append(asked.assign(way=way, ours=counts, log_ours=logs, cover90=inside))
    means = (
        pd.concat(scored).groupby(["season", "way"])[["ours", "wis", "log_ours", "log_wis", "cover90"]].mean()
    )
    ratios = means.assign(wis=means["ours"] / means["wis"], log_wis=means["log_ours"] / means["log_wis"])
    return ratios[["wis", "log_wis", "cover90"]].reset_index()


def line_list(rng, days, rate, delay, series, weekends):
    """Negative binomial delays. Without ``weekends`` reports wait for Monday, and days differ in delay."""
    means = rate * np.exp(rng.normal(0, 0.02, (series, days)).cumsum(axis=1))
    which, onset = np.divmod(np.arange(means.size).repeat(rng.poisson(means).ravel()), days)
    waits = delay * np.exp(rng.normal(0, 0 if weekends else 0.2, days))[onset]
    reported = onset + rng.poisson(rng.gamma(2, waits / 2))
    reported += np.array([0, 0, 0, 0, 0, 2, 1])[reported % 7] * (not weekends)
    monday = np.datetime64("2024-01-01")
    return pd.DataFrame({"id": which, "onset": monday + onset, "reported": monday + reported})


def simulated():
    """The last three periods' nowcasts. Coverage is by the randomised PIT, since counts are whole."""
    settings = {
        "daily, 100 a day": ("D", 150, 100, 4, 1, True),
        "the same, no reports at weekends": ("D", 150, 100, 4, 1, False),
        "the same, five weeks of data": ("D", 35, 100, 4, 1, False),
        "daily, 10 series of 2 a day": ("D", 150, 2, 4, 10, False),
        "weekly, 20 a day": ("W", 400, 20, 8, 1, True),
        "weekly, 10 series of 0.5 a day": ("W", 400, 0.5, 5, 10, True),
    }
    rows = []
    for name, (freq, days, rate, delay, series, weekends) in settings.items():
        rng, found = np.random.default_rng(0), []
        for run in range(max(100 // series, 21)):
            cases = line_list(rng, days + run % 7, rate, delay, series, weekends)
            options = {"time": "onset", "id": "id"}
            final = monots.count_events(cases, freq, **options).set_index(["unique_id", "ds"])["y"]
            end = cases["onset"].max() - pd.Timedelta(days=7 * (freq == "W"))
            versions = monots.count_events(cases, freq, **options, as_of="reported", end=end)
            panel = monots.forecast(versions, 1, as_of="as_of")
            for each in panel:
                forecast = panel[each]
                y, draws = final[each][forecast.nowcast.index].to_numpy()[-3:], forecast.nowcast.draws[-3:].T
                pit = (draws < y).mean(axis=0) + rng.random(len(y)) * (draws == y).mean(axis=0)
                reports = forecast.observed.to_numpy()[-len(y) :]
                found += zip(
                    abs(pit - 0.5) < 0.25, abs(pit - 0.5) < 0.475, draws.mean(axis=0), reports, y, strict=True
                )
        half, most, mean, reported, true = np.nanmean(found, axis=0)
        rows.append((name, half, most, reported / true, mean / true))
    return pd.DataFrame(
        rows, columns=["setting", "cover50", "cover95", "report_over_final", "mean_over_final"]
    )


def snapshots(series, weeks, releases):
    """The whole history at each of the last releases."""
    final, dates = (
        np.random.default_rng(0).poisson(500, (series, weeks)),
        pd.date_range("2000-01-02", periods=weeks, freq="W"),
    )
    s, t, r = np.indices((series, weeks, releases)).reshape(3, -1)
    s, t, r = (x[t <= weeks - 1 - r] for x in (s, t, r))
    y = (final[s, t] * (1 - 0.3 ** (weeks - r - t))).round()
    return pd.DataFrame({"unique_id": s, "ds": dates[t], "as_of": dates[weeks - 1 - r] + LAG, "y": y})


def scale():
    rows = []
    for shape in [(2, 50, 5), (10, 1000, 10), (10, 1000, 100), (10, 1000, 1000), (100, 1000, 10)]:
        table, start = snapshots(*shape), time.process_time()
        monots.forecast(table, 4, as_of="as_of")
        seconds = time.process_time() - start
        tracemalloc.start()
        monots.forecast(table, 4, as_of="as_of")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        start = time.process_time()
        monots.forecast(table[table["as_of"] == table["as_of"].max()].drop(columns="as_of"), 4)
        rows.append((*shape, len(table), seconds, peak / 1e6, time.process_time() - start))
    columns = ["series", "weeks", "releases", "rows", "seconds", "MB", "seconds_on_latest"]
    return pd.DataFrame(rows[1:], columns=columns)  # the first loads the kernels


if __name__ == "__main__":
    warnings.simplefilter("ignore", monots.DataNotice)
    job = {"hub": hub, "flusight": flusight, "simulated": simulated, "scale": scale}[sys.argv[1]]
    print(job(*map(Path, sys.argv[2:])).round(3).to_string(index=False))
