"""The hyperrectangle estimator's default beside monotone LightGBM, on twenty monotone surfaces.

Needs LightGBM: ``pip install -e ".[bench]"``. The estimator's constants were chosen on ``TUNING``. The
surfaces of ``CHECK`` were written down at the same time, and first run when the constants were final.
"""

import argparse
import time

import numpy as np
from lightgbm import LGBMRegressor
from scipy.special import expit, ndtr
from scipy.stats import gmean

from monots import HyperrectangleRegressor

# Each is a number of arguments, a design, a noise and a function that rises on the unit cube.
TUNING = {
    "plane": (2, "uniform", "normal", lambda a, b: a + b),
    "Cobb-Douglas": (2, "uniform", "normal", lambda a, b: a**0.3 * b**0.6),
    "product and a jump": (2, "uniform", "normal", lambda a, b: a * b + 0.5 * (a + b > 1)),
    "additive steps": (2, "uniform", "normal", lambda a, b: (a > 0.3) + (a > 0.7) + 2.0 * (b > 0.5)),
    "logistic ridge": (2, "correlated", "student", lambda a, b: expit(10 * (a + b - 1))),
    "additive curves": (3, "uniform", "normal", lambda a, b, c: a**2 + np.sqrt(b) + expit(12 * (c - 0.5))),
    "product": (3, "uniform", "normal", lambda a, b, c: a * b * c),
    "minimum": (3, "correlated", "normal", lambda a, b, c: np.minimum(np.minimum(a, b), c)),
    "one idle argument": (3, "uniform", "student", lambda a, b, c: np.log1p(4 * a) * (1 + b)),
    "log-linear counts": (3, "skewed", "poisson", lambda a, b, c: np.exp(0.5 + 1.5 * a + b + 0.5 * c)),
}
CHECK = {
    "distance": (2, "uniform", "normal", lambda a, b: np.hypot(a, b)),
    "maximum": (2, "skewed", "normal", lambda a, b: np.maximum(a, b)),
    "saturating counts": (2, "uniform", "poisson", lambda a, b: 1 + 20 * a / (0.3 + a) * b / (0.5 + b)),
    "corner and slope": (2, "correlated", "normal", lambda a, b: (a > 0.6) * (b > 0.4) + 0.5 * a),
    "wavy": (2, "uniform", "student", lambda a, b: a + np.sin(12 * a) / 12 + b**3),
    "unequal slopes": (3, "correlated", "normal", lambda a, b, c: 3 * a + b + 0.3 * c),
    "hinge": (3, "uniform", "normal", lambda a, b, c: np.maximum(a + b + c - 1.5, 0)),
    "either cause": (3, "skewed", "student", lambda a, b, c: 1 - (1 - a) * (1 - b) * (1 - c)),
    "step and product": (3, "uniform", "normal", lambda a, b, c: 0.5 * (a > 0.5) + b * c),
    "logistic counts": (3, "uniform", "poisson", lambda a, b, c: 1 + 10 * expit(6 * a + 4 * b * c - 4)),
}


def arguments(design, n, d, rng):
    if design == "correlated":
        return ndtr((rng.normal(size=(n, d)) + rng.normal(size=(n, 1))) / np.sqrt(2))
    return rng.random((n, d)) if design == "uniform" else rng.beta(1.2, 3, (n, d))


def sample(surface, n, seed):
    """Training data, whose noise is as large as the signal unless they are counts, and fresh points."""
    d, design, noise, f = surface
    rng = np.random.default_rng(seed)
    X, fresh = arguments(design, n, d, rng), arguments(design, n, d, rng)
    mean = f(*X.T)
    if noise == "poisson":
        return X, rng.poisson(mean).astype(float), fresh, f(*fresh.T)
    errors = rng.normal(size=n) if noise == "normal" else rng.standard_t(5, n) * np.sqrt(0.6)
    return X, mean + mean.std() * errors, fresh, f(*fresh.T)


def lightgbm(d):
    return LGBMRegressor(
        monotone_constraints=[1] * d, monotone_constraints_method="advanced", n_jobs=1, verbose=-1
    )


def measure(model, surface, n, seeds):
    """The mean L1 error at fresh points, and the median CPU time to fit and predict."""
    errors, times = [], []
    for seed in range(seeds):
        X, y, fresh, truth = sample(surface, n, seed)
        start = time.process_time()
        found = model.fit(X, y).predict(fresh)
        times.append(time.process_time() - start)
        errors.append(np.abs(found - truth).mean())
    return np.array([np.mean(errors), np.median(times)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--each", action="store_true", help="print every surface")
    options = parser.parse_args()
    print("| Surfaces | n | Lower error on | Error over LightGBM's | At worst | Times as fast | At worst |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for title, surfaces in {"tuning": TUNING, "check": CHECK}.items():
        for n in options.rows:
            ratios = []
            for name, surface in surfaces.items():
                models = HyperrectangleRegressor(), lightgbm(surface[0])
                ours, theirs = (measure(model, surface, n, options.seeds) for model in models)
                ratios.append((ours[0] / theirs[0], theirs[1] / ours[1]))
                if options.each:
                    print(f"| {name} | {n:,} | | {ratios[-1][0]:.2f} | | {ratios[-1][1]:.0f} | |")
            error, speed = np.transpose(ratios)
            errors = f"{(error < 1).sum()} of {len(error)} | {gmean(error):.2f} | {error.max():.2f}"
            print(f"| {title} | {n:,} | {errors} | {gmean(speed):.0f} | {speed.min():.0f} |")


if __name__ == "__main__":
    main()
