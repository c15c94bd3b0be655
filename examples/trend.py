"""Did the Nile's flow only ever fall? A test, the fitted trend with its band, and a forecast."""

import monots

flow = monots.load_dataset("nile")
years = flow.index.year.to_numpy()

print(monots.monotonicity_test(years, flow, increasing=False))
print(monots.monotonicity_test(years, flow, increasing=True))

posterior = monots.ProjectionPosterior(increasing=False, random_state=0).fit(years[:, None], flow)
shown = [[1880], [1900], [1960]]
for (year,), mean, lower, upper in zip(
    shown, posterior.predict(shown), *posterior.interval(shown, 0.95), strict=True
):
    print(f"{year}: {mean:.0f} ({lower:.0f} to {upper:.0f})")

print(monots.forecast(flow, h=5, model=monots.BayesIsotonicAR(on="trend")))
