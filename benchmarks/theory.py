"""Reproduce the theory behind the two estimators by simulation: rates, coverage, size and power.

python benchmarks/theory.py [SECTION ...] [--effort 0.2]
"""

import argparse

import numpy as np
from scipy import signal, special

from monots.estimators.boxes import fit_boxes
from monots.estimators.monotonicity import monotonicity_test
from monots.estimators.projection import fit_posterior
from monots.kernels.pava import pava

PRIORS = ("fixed", "random_knots", "adaptive")
METHODS = ("l1", "hellinger")
SHAPES = {
    "line": lambda x: x,
    "sigmoid": lambda x: special.expit(20 * (x - 0.5)),
    "flat": np.zeros_like,
    "steps": lambda x: np.floor(3 * x) / 2,
}
NULLS = {"0": np.zeros_like, "x²/2": lambda x: x**2 / 2, "jump": lambda x: 0.5 * (x > 0.43)}


def dip(x):
    return np.exp(-50 * (x - 0.5) ** 2)


ALTERNATIVES = {
    "f1": lambda x: 15 * np.minimum(x - 0.5, 0) ** 3 + 0.3 * (x - 0.5) - np.exp(-250 * (x - 0.25) ** 2),
    "f2": lambda x: -0.15 * x,
    "f3": lambda x: -0.2 * dip(x),
    "f4": lambda x: 0.5 * np.cos(6 * np.pi * x),
    "f5": lambda x: 0.2 * x - 0.2 * dip(x),
    "f6": lambda x: 0.2 * x + 0.5 * np.cos(6 * np.pi * x),
    "f7": lambda x: 1 + x - 0.45 * dip(x),
    "5 sin πx": lambda x: 5 * np.sin(np.pi * x),
}
effort = 1.0


def average(trial, repeats):
    """The mean of ``trial(rng)``. Every call sees the same seeds, so that methods meet the same data."""
    return np.mean(
        [trial(np.random.default_rng([7, i])) for i in range(max(2, round(repeats * effort)))], axis=0
    )


def table(title, *header):
    print(f"\n### {title}\n")
    row(*header)
    row(*["---"] * len(header))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def percents(shares):
    return [f"{100 * share:.1f}%" for share in np.ravel(shares)]


def slope(sizes, errors):
    return f"{np.polyfit(np.log(sizes), np.log(errors), 1)[0]:.3f}"


def times(n):
    return np.arange(1, n + 1) / n


def autoregressive(rng, n, *ar):
    return signal.lfilter([1], [1, *np.negative(ar)], rng.standard_normal(n + 200))[200:]


def overdispersed(rng, mean):
    return rng.poisson(mean * rng.gamma(2, 1 / 2, np.shape(mean)))


def feedback(rng, n, draw):
    """A lag and the next value of the series in which ``y[t] = draw(rng, y[t - 1], t / n)``."""
    y = np.zeros(n + 1)
    for t in range(n):
        y[t + 1] = draw(rng, y[t], t / n)
    return y[:-1], y[1:]


def accuracy():
    sizes = (100, 1000, 10_000)
    table(
        "L1 error of the posterior mean over PAVA's (noise 0.3)", "f", "prior", *(f"n = {n:,}" for n in sizes)
    )
    for name, f in SHAPES.items():

        def errors(rng, n, f=f):
            x = times(n)
            y = f(x) + rng.normal(0, 0.3, n)
            fits = [fit_posterior(x, y, prior=prior, n_draws=200, seed=rng).mean(x) for prior in PRIORS]
            return np.abs([pava(y, np.ones(n)), *fits] - f(x)).mean(axis=1)

        means = np.array([average(lambda rng, n=n: errors(rng, n), 100) for n in sizes]).T
        for prior, error in zip(PRIORS, means[1:], strict=True):
            row(name, prior, *(f"{ratio:.2f}" for ratio in error / means[0]))


def rates():
    sizes = (100, 1000, 10_000, 100_000)
    columns = [f"n = {n:,}" for n in sizes]
    table(
        "Mean L1 distance of a draw from a line (noise 0.3)", "prior", *columns, "slope", "slope for the mean"
    )
    for prior in PRIORS:

        def distances(rng, n, prior=prior):
            x, grid = rng.random(n), times(1000) - 0.0005
            draws = fit_posterior(x, x + rng.normal(0, 0.3, n), prior=prior, n_draws=200, seed=rng)
            return np.abs(draws.sample(grid) - grid).mean(), np.abs(draws.mean(grid) - grid).mean()

        spread, error = np.array([average(lambda rng, n=n: distances(rng, n), 30) for n in sizes]).T
        row(prior, *(f"{value:.4f}" for value in spread), slope(sizes, spread), slope(sizes, error))

    def independent(rng, n, d):
        X = rng.random((n, d))
        return X, X.mean(axis=1) + rng.normal(0, 0.3, n), X.mean(axis=1)

    def counts(rng, n):
        lag, y = feedback(rng, n, lambda rng, last, t: rng.poisson(2 + 0.5 * last + 4 * t))
        return np.column_stack([lag, times(n)]), y, 2 + 0.5 * lag + 4 * (times(n) - 1 / n)

    designs = [
        (f"d = {d}", lambda rng, n, d=d: independent(rng, n, d), f"{-1 / (d + 2):.3f}") for d in (1, 2, 3)
    ]
    table("L1 error of the hyperrectangle estimator", "design", *columns, "slope", "theory")
    for name, design, theory in [*designs, ("count lag and trend", counts, "-0.333")]:

        def error(rng, n, design=design):
            X, y, truth = design(rng, n)
            return np.abs(fit_boxes(X, y).predict(X) - truth).mean()

        errors = [average(lambda rng, n=n: error(rng, n), 20) for n in sizes]
        row(name, *(f"{value:.4f}" for value in errors), slope(sizes, errors), theory)


def covered(draws, points, truth):
    lower, upper = draws.interval(points, 0.95)
    return (lower <= truth) & (truth <= upper)


def coverage():
    def along(rng, n, f, draw=None, **settings):
        x = times(n)
        y = draw(rng, f(x)) if draw else f(x) + rng.normal(0, 0.3, n)
        points = np.array([x[0], 1, *np.linspace(0.2, 0.8, 13)])
        hits = covered(fit_posterior(x, y, n_draws=300, seed=rng, **settings), points, f(points))
        return hits[0], hits[2:].mean(), hits[1]

    def report(label, sizes, *arguments, **settings):
        shares = [average(lambda rng, n=n: along(rng, n, *arguments, **settings), 100) for n in sizes]
        row(*label, *(" / ".join(f"{100 * share:.0f}" for share in three) for three in shares))

    sizes = (10, 100, 1000, 10_000)
    columns = [f"n = {n:,}" for n in sizes]
    table("Coverage of 95% bands in per cent: left end / interior / right end", "f", "prior", *columns)
    for name in ("line", "flat", "sigmoid"):
        for prior in PRIORS:
            report((name, prior), sizes, SHAPES[name], prior=prior)
    report(("flat", "fixed, `correct_ends=False`"), sizes, SHAPES["flat"], correct_ends=False)
    table("The same for counts", "mean", "counts", *columns)
    means = {"2 + 8x": lambda x: 2 + 8 * x, "5": lambda x: 5 + 0 * x, "0.3": lambda x: 0.3 + 0 * x}
    for name, f in (means | {"exp(1 + 5x)": lambda x: np.exp(1 + 5 * x)}).items():
        for kind, draw in (("Poisson", np.random.Generator.poisson), ("overdispersed", overdispersed)):
            report((name, kind), sizes, f, draw, family="poisson")


def surfaces():
    inside = np.stack(np.meshgrid(*[[0.25, 0.5, 0.75]] * 2), axis=-1).reshape(-1, 2)
    points = np.array([[0, 0], [1, 1], [0, 0.5], [0.5, 1], *inside])
    table(
        "Coverage of 95% bands with two arguments", "f", "n", "interior", "sides", "lowest and highest corner"
    )
    for name, f in (("(x1 + x2) / 2", lambda X: X.mean(axis=1)), ("flat", lambda X: 0 * X[:, 0])):
        for n in (200, 2000):

            def trial(rng, n=n, f=f):
                X = rng.random((n, 2))
                draws = fit_posterior(X, f(X) + rng.normal(0, 0.3, n), n_draws=200, seed=rng)
                hits = covered(draws, points, f(points))
                return hits[4:].mean(), hits[2:4].mean(), hits[:2].mean()

            row(name, n, *percents(average(trial, 50)))


def rejections(data, repeats):
    def trial(rng):
        x, y = data(rng)
        return [monotonicity_test(x, y, method, seed=rng.integers(2**31)).reject for method in METHODS]

    return percents(average(trial, repeats))


def size():
    table("Size with x = i/n", "f", "errors", "n", *METHODS)
    for phi, sizes in ((0, (100, 500)), (0.5, (500,)), (0.8, (500,))):
        for n in sizes:
            for name, f in NULLS.items():

                def data(rng, n=n, f=f, phi=phi):
                    return times(n), f(times(n)) + 0.1 * autoregressive(rng, n, phi)

                row(
                    name,
                    f"AR(1), φ = {phi}" if phi else "independent",
                    n,
                    *rejections(data, 400 if name == "0" else 100),
                )


def robustness():
    x = times(500)
    cases = {
        "independent, n = 10": lambda rng: (times(10), rng.standard_normal(10)),
        "independent, n = 30": lambda rng: (times(30), rng.standard_normal(30)),
        "AR(1), φ = 0.5, n = 100": lambda rng: (times(100), autoregressive(rng, 100, 0.5)),
        "AR(1), φ = 0.8, n = 100": lambda rng: (times(100), autoregressive(rng, 100, 0.8)),
        "AR(1), φ = 0.8, n = 2,000": lambda rng: (times(2000), autoregressive(rng, 2000, 0.8)),
        "AR(1), φ = 0.95": lambda rng: (x, autoregressive(rng, 500, 0.95)),
        "AR(2), φ = 0.4, 0.3": lambda rng: (x, autoregressive(rng, 500, 0.4, 0.3)),
        "Student's t, 2 degrees of freedom": lambda rng: (x, rng.standard_t(2, 500)),
        "Poisson, mean 0.05": lambda rng: (x, rng.poisson(0.05, 500)),
        "overdispersed, mean 5": lambda rng: (x, overdispersed(rng, 5 + 0 * x)),
        "overdispersed, mean 1 then 50": lambda rng: (x, overdispersed(rng, np.where(x > 0.5, 50, 1))),
        "x is the lag of overdispersed counts": lambda rng: feedback(
            rng, 500, lambda rng, last, t: overdispersed(rng, 2 + min(last, 2))
        ),
        "x is the lag of independent counts": lambda rng: feedback(
            rng, 500, lambda rng, *_: overdispersed(rng, 3.0)
        ),
        "x is 90% zeros, Poisson y": lambda rng: (
            rng.poisson(3, 500) * (rng.random(500) < 0.1),
            rng.poisson(2, 500),
        ),
        "x and the errors are AR(1), φ = 0.8": lambda rng: (
            autoregressive(rng, 500, 0.8),
            autoregressive(rng, 500, 0.8),
        ),
    }
    table("Size on harder nulls (flat f, x = i/n and n = 500 unless stated)", "data", *METHODS)
    for name, data in cases.items():
        row(name, *rejections(data, 200))


def power():
    x = times(500)
    table("Power at n = 500", "f", "errors", *METHODS)
    for name, f in ALTERNATIVES.items():
        row(
            name,
            "independent, sd 0.1",
            *rejections(lambda rng, f=f: (x, f(x) + rng.normal(0, 0.1, 500)), 100),
        )
    arch = ALTERNATIVES["5 sin πx"](x)
    for phi in (0, 0.5, 0.8):
        shares = rejections(lambda rng, phi=phi: (x, arch + autoregressive(rng, 500, phi)), 100)
        row("5 sin πx", f"AR(1), φ = {phi}, shocks of sd 1", *shares)

    def ricker(rng, last, t):
        return rng.poisson(1 + 6 * last * np.exp(-last / 8))

    row("1 + 6x exp(-x/8), x a lag", "Poisson", *rejections(lambda rng: feedback(rng, 500, ricker), 100))


if __name__ == "__main__":
    sections = {f.__name__: f for f in (accuracy, rates, coverage, surfaces, size, robustness, power)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(sections)}; default all"
    )
    parser.add_argument("--effort", type=float, default=1.0, help="multiplies the number of repeats")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(sections):
        parser.error(f"unknown section {unknown.pop()!r}; choose from {', '.join(sections)}")
    effort = arguments.effort
    for name in arguments.sections or sections:
        sections[name]()
