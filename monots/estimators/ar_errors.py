"""The errors behind a test of monotonicity: their size, their persistence, and how to simulate them."""

import numpy as np

from monots.arrays import Floats, Ints
from monots.kernels.residuals import filter_and_fit

HIGHEST_ORDER = 4
FEWEST_FOR_AUTOCORRELATION = 20
STRONGEST = 0.98  # the cap on a partial autocorrelation
MOST_LAGS = 250  # lags, by which even STRONGEST has decayed to under 1%
LEAST_NOISE = 1e-6  # in standard deviations of y: rounding errors are no evidence
POOLED_ROWS = 3  # how many rows' worth of the overall variance each bin borrows
BATCH = 1 << 17  # values simulated at a time


def _quadratic_basis(x: Floats, bins: Ints, counts: Floats) -> Floats:
    """A constant, a line and a parabola, orthonormal within each bin; zero where a bin cannot carry one."""
    basis = np.zeros((len(x), 3))
    basis[:, 0] = counts[bins] ** -0.5
    offsets = x - (np.bincount(bins, x) / counts)[bins]
    for degree in (1, 2):
        column = offsets * basis[:, degree - 1]
        before = np.bincount(bins, column**2)
        for lower in basis.T[:degree]:
            column -= lower * np.bincount(bins, lower * column)[bins]
        after = np.bincount(bins, column**2)
        usable = (after > 1e-10 * before) & (counts >= 6 * degree)
        basis[:, degree] = column / np.sqrt(np.where(usable, after, np.inf))[bins]
    return basis


def _extend(ar: Floats, partial: Floats) -> Floats:
    """One step of the Durbin-Levinson recursion, for each row."""
    return np.column_stack([ar - partial[:, None] * ar[:, ::-1], partial])


def partial_autocorrelations(products: Floats) -> Floats:
    """For each row of autocovariances at lags 0 to p, the partial autocorrelations at lags 1 to p."""
    ar, left, partials = products[:, :0], products[:, 0], np.empty_like(products[:, 1:])
    for k in range(partials.shape[1]):
        gain = products[:, k + 1] - (ar * products[:, k:0:-1]).sum(axis=1)
        partials[:, k] = np.clip(gain / left, -STRONGEST, STRONGEST)
        ar, left = _extend(ar, partials[:, k]), left * (1 - partials[:, k] ** 2)
    return partials


def autoregression(partials: Floats, lags: int) -> tuple[Floats, Floats]:
    """For each row, the AR coefficients, and the autocovariances at lags 0 to ``lags`` under unit shocks."""
    order = partials.shape[1]
    ar, left = partials[:, :0], 1 / (1 - partials**2).prod(axis=1)
    covariances = np.zeros((lags + 1, len(partials)))
    covariances[0] = left
    for k in range(1, lags + 1 if order else 0):
        covariances[k] = np.einsum("ij,ji->i", ar[:, ::-1], covariances[k - ar.shape[1] : k])
        if k <= order:
            covariances[k] += partials[:, k - 1] * left
            ar, left = _extend(ar, partials[:, k - 1]), left * (1 - partials[:, k - 1] ** 2)
        elif k % 16 == 0 and np.abs(covariances[k - order : k]).max() < 1e-9:
            break
    return ar, covariances.T


def _lag_shares(bins: Ints, counts: Floats) -> Floats:
    """What the autocovariance at each lag adds to the mean square between bins.

    Near 2 at every lag when x is time, which gives the long-run variance; near 0 when x is unrelated to time.
    """
    n, share = len(bins), 1 / counts[bins]
    lags = np.arange(1, min(n - 1, MOST_LAGS) + 1)
    together = np.array([share[lag:] @ (bins[lag:] == bins[:-lag]) for lag in lags])
    return np.append(1.0, 2 * (together - (n - lags) / n) / (len(counts) - 1))


class ARErrors:
    """An autoregression with shocks of unequal size, fitted to the residuals from a quadratic in each bin.

    Rows are in time order, and ``y`` has unit variance. Residuals from the bins' means would not do, as the
    slope within a bin would pass for autocorrelation. ``fitted`` has orthonormal columns, such as a season's,
    that were fitted to ``y`` beside a line in time, and taken out. That took some noise with it, so every
    simulated series loses them too.

    Attributes
    ----------
    sigma : float
        The standard deviation that independent errors would need to scatter the bins' means as widely.
    ar : ndarray
        The autoregressive coefficients, corrected for the bias that the fit leaves.
    relative_variances : ndarray
        Each bin's variance of shocks, over the pooled variance.
    """

    def __init__(
        self, x: Floats, y: Floats, bins: Ints, independent: bool, fitted: Floats, rng: np.random.Generator
    ) -> None:
        self._fitted, self._estimator = fitted, fitted.T
        if fitted.size:
            self._estimator = np.linalg.pinv(np.column_stack([fitted, np.linspace(-1, 1, len(y))]))[:-1]
        self._bins, self._rng, self._seed = bins, rng, rng.integers(2**63)
        self._counts = np.bincount(bins).astype(np.float64)
        self._basis = _quadratic_basis(x, bins, self._counts)
        self._kept = np.maximum(1 - (self._basis**2).sum(axis=1), 1e-6)
        self._residuals = y.copy()
        self._left = 1 - fitted.shape[1] / len(y)  # the share of the noise that was not fitted
        order = (
            0 if independent or len(y) < FEWEST_FOR_AUTOCORRELATION else min(HIGHEST_ORDER, 1 + len(y) // 100)
        )
        products = self._fit(self._residuals[:, None], np.zeros(order))[1]
        self._adopt(np.zeros(0))
        self._seen: Floats = np.zeros(0)
        self._gains: Floats = np.zeros(0)
        self._shares: Floats = np.ones(1)
        if order:
            seen = partial_autocorrelations(products)[0]
            corrected = self._correct_bias(seen)
            # One lag is always kept: a weak autocorrelation that BIC overlooks still inflates the size.
            bic = len(y) * np.log1p(-(corrected**2)).cumsum() + np.arange(order) * np.log(len(y))
            order = int(bic.argmin()) + 1
            self._seen = seen[:order]
            if order < len(seen):
                self._correct_bias(self._seen)
            self._gains = self._measure_gains()
            self._shares = _lag_shares(bins, self._counts)
        self.sigma = float(self._sigmas(products[:, : order + 1])[0])

    def flat_means(self, size: int) -> Floats:
        """The bins' means in ``size`` series with a flat f, each over its own estimate of sigma."""
        means, products = self._simulate(size, self._rng)
        return means / self._sigmas(products)[:, None]

    def cautious_sigma(self) -> float:
        """Sigma plus one standard error, for a test that does not simulate the estimate's own error."""
        return self.sigma * float(np.exp(np.log(self._sigmas(self._simulate(64, self._rng)[1])).std()))

    def _correct_bias(self, seen: Floats) -> Floats:
        """Adopt the autoregression whose residuals look, on average, like those seen."""
        partials = seen
        for _ in range(3):
            partials = np.clip(partials + seen - self._expect(partials), -STRONGEST, STRONGEST)
        self._adopt(partials)
        return partials

    def _measure_gains(self) -> Floats:
        """How far each corrected value moves with the one seen: the correction magnifies its error."""
        partials, step = self._partials, np.zeros(len(self._partials))
        step[0] = 0.1
        high = np.minimum(partials + step, STRONGEST)
        slopes = np.full(len(partials), self._kept.mean())
        slopes[0] = (self._expect(high) - self._expect(high - step))[0] / step[0]
        self._adopt(partials)
        return 1 / np.clip(slopes, 0.2, 1)

    def _expect(self, partials: Floats) -> Floats:
        """The partial autocorrelations that residuals show on average, always from the same signs."""
        self._adopt(partials)
        products = self._simulate(64, np.random.default_rng(self._seed))[1]
        return partial_autocorrelations(products).mean(axis=0)

    def _adopt(self, partials: Floats) -> None:
        self._partials = partials
        self.ar = autoregression(partials[None], len(partials))[0][0].copy()
        squares = np.convolve(self._residuals, np.append(1.0, -self.ar))[: len(self._bins)] ** 2 / self._left
        pooled = squares.sum() / self._kept.sum() + LEAST_NOISE**2
        freedom = np.bincount(self._bins, self._kept)
        own = freedom / (freedom + POOLED_ROWS)
        self.relative_variances = own * np.bincount(self._bins, squares) / freedom / pooled + 1 - own
        sizes = np.sqrt(own[self._bins] * squares / self._kept + (1 - own[self._bins]) * pooled)
        self._sizes = np.append(np.resize(sizes, MOST_LAGS // 2 if len(partials) else 0)[::-1], sizes)

    def _simulate(self, size: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """A wild bootstrap: each shock keeps its size and its place in time, and takes a random sign."""
        length, batches = len(self._sizes), []
        columns = max(32, BATCH // length)
        for start in range(0, size, columns):
            signs = rng.integers(0, 2, (length, min(columns, size - start)), dtype=np.bool_)
            shocks = (2 * signs.view(np.int8) - 1) * self._sizes[:, None]
            batches.append(self._fit(*self._without_fitted(shocks)))
        means, products = zip(*batches, strict=True)
        return np.concatenate(means), np.concatenate(products)

    def _without_fitted(self, shocks: Floats) -> tuple[Floats, Floats]:
        """The arguments of ``_fit`` for the series that the shocks drive, less the fitted columns."""
        if not self._fitted.size:
            return shocks, self.ar
        from scipy.signal import lfilter

        series = lfilter([1], np.append(1, -self.ar), shocks, axis=0)[-len(self._bins) :]
        return np.ascontiguousarray(series - self._fitted @ (self._estimator @ series)), 0 * self.ar

    def _fit(self, shocks: Floats, ar: Floats) -> tuple[Floats, Floats]:
        fit, sums = (
            np.zeros((len(self._counts), 3, shocks.shape[1])),
            np.zeros((len(ar) + 1, shocks.shape[1])),
        )
        filter_and_fit(shocks, ar, self._bins, self._basis, fit, sums)
        products = sums.T / (self._kept.sum() * self._left)
        products[:, 0] += LEAST_NOISE**2
        return np.ascontiguousarray(fit[:, 0].T) / np.sqrt(self._counts), products

    def _sigmas(self, products: Floats) -> Floats:
        seen = partial_autocorrelations(products)
        partials = np.clip(self._partials + self._gains * (seen - self._seen), -STRONGEST, STRONGEST)
        covariances = autoregression(partials, len(self._shares) - 1)[1]
        shocks = products[:, 0] * (1 - seen**2).prod(axis=1)
        return np.sqrt(shocks * np.maximum(covariances @ self._shares, 0.01))
