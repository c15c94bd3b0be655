"""From a log of payments to a daily forecast, and a check that the model deserves trust."""

import numpy as np
import pandas as pd

import monots

# A stand-in for a real log: a row for each of the bundled purchases, at a made-up time of day.
daily = monots.load_dataset("cd_purchases")
days = daily.index.repeat(daily.to_numpy())
log = pd.DataFrame(
    {"paid_at": days + pd.to_timedelta(np.random.default_rng(0).uniform(8, 22, len(days)), "h")}
)

payments = monots.count_events(log, "D", time="paid_at").set_index("ds")["y"]

forecast = monots.forecast(payments, h=14, holidays="US")
print(forecast)
print("The two weeks together:", forecast.total().interval(0.9), sep="\n")
print("The chance of more than 100 on each day:", forecast.prob_above(100).round(2), sep="\n")

backtest = monots.backtest(payments, h=7, origins=20)
print(backtest.summary(), backtest.verdict(), sep="\n")
backtest.report("transactions.html")
