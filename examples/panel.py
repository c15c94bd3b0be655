"""Weekly cases in several regions: forecasts, a hub submission, and a backtest on common dates."""

import monots
from monots.integrations import to_hub

cases = monots.load_dataset("simulated_cases")

forecasts = monots.forecast(cases, h=4)  # n_jobs=-1 shares a large table among all cores
print(forecasts.to_frame([0.05, 0.5, 0.95]))
print("Series that failed:", len(forecasts.failures))
to_hub(forecasts, target="wk inc cases").to_csv("submission.csv", index=False)

backtest = monots.backtest(cases, [monots.AutoMonotone(), monots.NegBinAR(), monots.Naive()], h=4, origins=8)
print(backtest.summary(), backtest.verdict(), sep="\n")
