"""The test for one extreme value or a monotone rise, on the records of any number of periods at once."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import linalg, special

from monots.arrays import Bools, Floats
from monots.kernels.pava import pava
from monots.monitoring.baseline import LAGS, extra_share
from monots.monitoring.scale import normal_scores, to_working

WINDOW = LAGS + 1
LEAST_SHARE = 0.35  # of the statistic that the period's own score must reach, so that no alarm lingers
CORRELATION_STEP = 0.05  # null distributions are tabled this far apart
DIRECTIONS_SIMULATED = 20_000
STATISTICS = np.append(np.linspace(0, 8, 65), np.linspace(9, 37, 29))
BISECTIONS = 30


class AlarmTest:
    """Tests each record for a rise, or with a ``sign`` of -1 for a drop."""

    def __init__(self, records: np.ndarray, sign: int) -> None:
        self.records, self.sign = records, sign
        self.mean, self.spread, self.counts, self.df = (
            np.array(records[name]) for name in ("mean", "spread", "counts", "df")
        )
        self.skew = (
            self.counts
            * np.sqrt(np.minimum(self.spread, 0.25))
            * np.minimum(2 * records["near"], 1)
            * extra_share(self.mean, self.spread, True)
        )
        self.before = self._widened(records["before"].T).T
        steps = np.rint(np.array([records["near"], records["far"]]).T / CORRELATION_STEP).astype(np.int64)
        kinds, kind = np.unique(steps @ [100, 1], return_inverse=True)
        self.groups = [(kind == place, *_null(*divmod(int(each), 100))) for place, each in enumerate(kinds)]
        self.weights = np.empty(len(records))
        for rows, weight, _ in self.groups:
            self.weights[rows] = weight

    def p_values(self) -> Floats:
        records = self.records
        y = to_working(records["y"], records["unit"], self.counts, records["logs"])
        statistic, p = self._statistic(y), np.empty(len(y))
        for rows, _, log_tails in self.groups:
            p[rows] = np.exp(np.interp(statistic[rows], STATISTICS, log_tails))
        return np.where(statistic > 0, p, special.ndtr(-statistic))

    def thresholds(self, alpha: Floats) -> Floats:
        """The most extreme value that raises no alarm, given the periods before."""
        critical = np.empty(len(alpha))
        for rows, _, log_tails in self.groups:
            critical[rows] = np.interp(-np.log(alpha[rows]), -log_tails, STATISTICS)
        return self._solve(lambda y: self._statistic(y) >= critical)

    def quantiles(self, alpha: float) -> Floats:
        """The same for the period by itself."""
        return self._solve(lambda y: self._score(y) >= -special.ndtri(alpha))

    def _score(self, y: Floats) -> Floats:
        return self._widened(normal_scores(y, self.mean, self.spread, self.counts))

    def _widened(self, scores: Floats) -> Floats:
        """Scores in the tested direction, allowing for an estimated variance and for a longer upper tail.

        Persistent noise is a product of many shocks, so it is log-normal where a negative binomial's is
        gamma. The further ``skew`` is taken out by a Cornish-Fisher term.
        """
        bend = np.maximum(self.skew / 3, 1e-9)
        scores = np.minimum(np.log1p(bend * np.maximum(scores, 0)) / bend + bend / 2, scores)
        return self.sign * _allow_for_df(scores, self.df)

    def _statistic(self, y: Floats) -> Floats:
        return _statistic(np.column_stack([self.before, self._score(y)]), self.weights)

    def _solve(self, alarms: Callable[[Floats], Bools]) -> Floats:
        """Step out from the mean until a value alarms, and then bisect."""
        whole, floor = self.records["whole"], np.where(self.counts, 0, -np.inf)
        step = np.sqrt(np.where(self.counts, 1 + self.mean * (1 + self.spread * self.mean), self.spread))
        step = self.sign * np.where(whole, np.ceil(4 * step), 4 * step)
        quiet = np.maximum(np.where(whole, np.rint(self.mean), self.mean) - step, floor)
        loud = np.maximum(quiet + 2 * step, floor)
        for _ in range(BISECTIONS):
            if not (short := ~alarms(loud) & (loud > floor)).any():
                break
            quiet, step = np.where(short, loud, quiet), 2 * step
            loud = np.where(short, np.maximum(loud + step, floor), loud)
        quiet = np.where(alarms(loud), quiet, loud)
        for _ in range(BISECTIONS * (1 + whole.all())):
            if (whole & (np.abs(loud - quiet) <= 1)).all():
                break
            middle = np.where(whole, np.floor((quiet + loud) / 2), (quiet + loud) / 2)
            hit = alarms(middle)
            quiet, loud = np.where(hit, quiet, middle), np.where(hit, middle, loud)
        logs = self.records["logs"]
        return np.where(logs, np.exp(np.minimum(quiet * logs, 700)), quiet) * self.records["unit"]


def _allow_for_df(scores: Floats, df: Floats) -> Floats:
    """Student's t as a normal score, by Wallace's approximation, since the variance is an estimate."""
    return np.sign(scores) * np.sqrt((df - 0.5) * np.log1p(scores * scores / df))


def _rise(scores: Floats) -> Floats:
    """The root of the likelihood ratio statistic for a mean that is increasing and nowhere below 0."""
    return np.sqrt((np.maximum(pava(scores, np.ones(WINDOW)), 0) ** 2).sum(axis=1))


def _statistic(scores: Floats, weights: Floats | float) -> Floats:
    latest = scores[:, -1]
    combined = np.minimum(np.maximum(latest, weights * _rise(scores)), latest / LEAST_SHARE)
    return np.where(latest > 0, combined, latest)


@cache
def _null(near: int, far: int) -> tuple[float, Floats]:
    """The weight that gives the isotonic statistic one score's 1% point, and the log tail at ``STATISTICS``.

    A statistic is proportional to the length of the scores, which has a chi distribution. So only their
    direction is simulated, and the tail is smooth far beyond the number of draws.
    """
    correlations = CORRELATION_STEP * np.array([1 / CORRELATION_STEP, near, np.sqrt(near * far), far])
    variances, axes = np.linalg.eigh(linalg.toeplitz(correlations))
    scores = _directions() @ (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
    point = np.interp(-np.log(0.01), -_log_tails(_rise(scores)), STATISTICS)
    weight = float(-special.ndtri(0.01) / point)
    return weight, _log_tails(_statistic(scores, weight))


@cache
def _directions() -> Floats:
    draws = np.random.default_rng(0).standard_normal((DIRECTIONS_SIMULATED // 2, WINDOW))
    return np.vstack([draws, -draws]) / np.tile(np.linalg.norm(draws, axis=1), 2)[:, None]


def _log_tails(slopes: Floats) -> Floats:
    numbers, edges = np.histogram(slopes[slopes > 0], 50)
    tails = special.chdtrc(WINDOW, (2 * STATISTICS[:, None] / (edges[1:] + edges[:-1])) ** 2) @ numbers
    return np.log(np.maximum(tails / len(slopes), 1e-300))
