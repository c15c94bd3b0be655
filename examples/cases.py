"""Weekly deaths in an epidemic, forecast as it grew, with the last week still being reported."""

import monots

daily = monots.load_dataset("cholera_deaths")
weekly = daily["1849-01-07":"1849-08-18"].resample("W-SAT").sum()

forecast = monots.forecast(weekly, h=4, incomplete=1)
print(forecast.nowcast, forecast, sep="\n")
print("The chance of more than 5,000 deaths in a week:", forecast.prob_above(5000).round(2), sep="\n")
forecast.plot().figure.savefig("cases.png")

print(monots.AutoMonotone().fit(weekly).summary())
