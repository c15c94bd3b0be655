"""The default model's tuning constants. docs/effects.md and docs/auto-monotone.md have their equations.

Kernels take these as arguments, since a cached kernel would not notice a change here.
"""

from typing import NamedTuple

import numpy as np

# Noise about a season or a regression.
EFFECT_TAIL_DF = 4.0  # of the Student t errors that weigh outliers down
BURST_DF = 30.0  # over the mean in lumps, added to those: a burst among low counts is no outlier
LUMP_WINDOW = 53  # periods in the moving average from which lumpiness is measured
NEAR_WINDOW = 13  # periods in a first guess at the local mean
SMOOTH_VARIATION = 0.1  # below this squared coefficient of variation, beyond Poisson's, there are no lumps
LUMPY = 0.8  # a series is lumpy if its mean is less than this share of the mean plus a lump
TRIMMED = 0.01  # the share of squared errors, and at least two, that is capped in a variance
PRECISE_COUNT = 10.0  # far above this many lumps a ratio gets no more precise, so no outbreak rules the rest

# The spike-and-slab prior. The slab is a mixture of normals with tails like Cauchy's.
SLAB_SCALES = 0.5 * 3.0 ** np.arange(7)  # in standard deviations of one period's noise
SLAB_WEIGHTS = 0.5 ** np.arange(1, 8)  # of those normals

# Structural zeros.
SHUT = -30.0  # the log factor of a period that is always zero
SHUT_EVIDENCE = 4.0  # the log Bayes factor that it takes, beyond the log of the number of groups tried
FEWEST_OPEN = 3  # periods that must be left open
ACCIDENTAL_ZERO = 1e-3  # the least chance of a zero in an open period, however busy
OUTAGE_SHARE = 0.05  # of a neighbouring cycle's total: a cycle with less says nothing of a short season ...
OUTAGE_LUMPS = 50.0  # ... if that total, and the usual one, are so many lumps

# Seasons.
FEWEST_CYCLES = 1.5  # of data, before a season is tried
CYCLE_DISCOUNTS = (1.0, 0.93, 0.7)  # the weight of a short cycle one cycle later
YEAR_DISCOUNTS = (1.0, 0.65)  # the same for a year of weeks or months
MILD_DISCOUNT = 0.9  # the same for a year of days, a day's pattern by kind of day, and a special date
CYCLE_WINDOWS = (16, 5)  # neighbouring phases are pooled over a cycle divided by these
DAILY_YEAR_WINDOWS = (24, 6)  # the same for a year of days
FACTOR_PRIOR_WEIGHT = 0.02  # in cycles, of a seasonal factor of 1
BLEND_PRIOR_MEAN = 0.5  # of the sum of a season's candidates' weights
BLEND_PRIOR_SD = 0.3  # of each weight
BLEND_PENALTY = 2.0  # taken from a blend's log likelihood ratio, for the weights that it has fitted
PLAIN_SEASON_CHANCE = 0.2  # the prior probability of a season in the isotonic models and the shape tests
BLEND_WHITENING = 0.6  # the share of the errors' autocorrelation that is filtered out before the blend
BLEND_HALVINGS = 1  # of a period's weight in the blend, from the last to the first
LEAST_BLEND = 0.02  # a season with less weight in all is dropped
SPELL_SHARE = 0.23  # the share of a period's error variance that is the local one
SPELL_WINDOW = 7  # the fewest periods in that
SPELL_CAP = 50.0  # the most that one squared standardised error adds to it
LEAST_FACTOR = 1e-5  # of a phase that is not shut
LEVEL_PADDING = 0.02  # the share of the level that is added before a logarithm, so that a zero stays finite
YEAR_TOLERANCE = 0.01  # a period this close to the calendar's year, in proportion, is the year
ONE_OFF_Z = 4.0  # a value this many standard deviations from its phase's median is replaced
ONE_OFF_SWEEPS = 3  # between those values and the moving average
ONE_OFF_CYCLES = 12  # with more cycles than this, Student t weights are enough
BREAK_CYCLES = 3  # the fewest cycles on each side of a change of pattern
BREAK_SHARE = 0.75  # of the variance about the old pattern that the new one must explain

# Days that follow another weekday's profile.
SHORTEST_DAY = 8  # periods
OTHER_DAY_ODDS = 0.03  # prior odds that a day follows any other
DAY_EVIDENCE = 0.8  # the power of the likelihood, whose errors are not independent
DAY_PADDING = 0.1  # of the series' mean, added before the logarithms that are compared
USUAL_DAY = 0.8  # a day that is likelier than this to be usual is left alone


class SimilarDayPrior(NamedTuple):
    """The forecast from similar days. Times are in days, and variances in that between like days."""

    reach: int = 3  # days ahead
    fewest: int = 8  # past days
    most: int = 70
    level: float = 0.4  # the power of the ratio of levels that brings a past day toward the latest
    shift: float = 0.6  # a lasting log ratio of this size has half of the rest corrected too
    window: float = 0.6  # over which squared differences are averaged
    recent: float = 0.25  # the time constant of the periods on which days are compared ...
    shape: float = 0.85  # ... with this much of their difference in level forgiven
    distance: float = 0.6  # the scale of that distance
    missing: float = 6.0  # the distance of a period that is unknown
    sharpness: float = 8.0  # the power of the similarity that weighs a day in the mean ...
    spread_sharpness: float = 2.0  # ... and in the variance and the covariance
    profile: float = 1.25  # the power by which a difference in the usual profile weighs a day down
    adjustment: float = 0.3  # the share of that difference which is corrected
    other_days: float = 0.06  # the weight of another weekday in the covariance
    odd_day: float = 2.5  # a day with this variance has half its weight there
    empirical: float = 0.3  # the weight of that covariance in the kernel
    wandering: float = 0.07  # that of a level
    periodic: float = 0.075  # that of a level for each part of the day
    periodic_scale: float = 0.64  # its length scale
    memory: float = 2.5  # the time constant of those three
    nugget: float = 0.6  # the weight of the white noise between like days
    shock: float = 0.2  # that of a last residual which is too large for them ...
    shock_times: tuple[float, float] = (0.1, 0.2)  # ... and the time constants of its onset and its fading
    volatility: float = 1.0  # the time constant of the innovations that scale the forecast's variance
    trend: float = 2.5  # times a steady slope, which it does not carry on: added to its error
    margin: float = 1.3  # of its standard deviation
    odds: float = 1.3  # of this forecast against the paths, where both are as precise
    signal: float = 0.6  # the power of the share of variance that is not white noise, which scales them
    disagreement: float = 0.75  # the share of the variance between the two that widens the blend
    least_spread: float = 0.003  # of the root of the series' mean, added to each one's spread


SIMILAR_DAYS = SimilarDayPrior()

# Cycles that the calendar does not suggest.
LONGEST_CYCLE = 400  # periods, where the calendar has no season
LONGEST_EXTRA_CYCLE = 15  # and where it has one
EXTRA_CYCLE_ROWS = 500  # the latest periods, in which such an extra cycle is looked for
FOUND_CYCLES = 3  # the fewest repeats of such a cycle
CYCLE_CANDIDATES = 6  # the highest peaks of the autocorrelation that are tested, beside the first two
CYCLE_ALPHA = 0.01  # the level of the F tests, over all the periods that are searched

# Special dates and trading days.
MONTH_DAYS_FROM = 0.28  # years of data from which days of the month are tried
YEARLY_DATES_FROM = 1.05  # and dates of the year
SPARSE_SQUARED_Z = 6.0  # at which a small date keeps half its effect in a sparse candidate
DATE_LEVEL_Z = 2.0  # residuals are clipped to this many standard deviations in the local level
DATE_LEVEL_PARTS = 13  # special dates stand out from a moving average over a year divided by this
DATE_PRIOR = 0.3  # the number of special dates of each kind that is expected before the data are seen
DATE_RUN_ODDS = 0.3  # prior odds for the date after a special one
MOST_DATES = 60  # steps of their forward selection
DATE_SWEEPS = 2  # of backfitting between them and the moving average
TRADING_DAY_ROWS = 8  # the fewest differences from which trading days are judged
TRADING_DAY_ODDS = 0.2  # prior odds that a month's total follows its days, or its working days

# Covariates and holidays.
EFFECT_ROWS = 20_000  # the latest periods, from which they are learned
LEVEL_RATIOS = 10.0 ** np.arange(-5, 2.1, 0.7)  # tried for the level's variance over the noise's
OVERDISPERSIONS = (0.001, 0.02, 0.4)  # tried for the noise's squared coefficient of variation at high means
PERSISTENCES = (0.999, 0.98, 0.9)  # tried for the level's AR(1) slope
LEAST_DISPERSION = 0.3  # the least error variance of counts, over Poisson's
WORKING_MEANS = (1e-4, 20.0)  # limits in IRLS: in lumps, and in multiples of the largest value
LOG_PADDING = 0.1  # lumps added to a value before a first logarithm
IRLS_STEPS = 2  # after each selection of terms
LINEAR_LUMPS = 3.0  # the working response is linear below this many lumps, and logarithmic above
SEASONAL_HARMONICS = 6  # of each season, refitted beside them; no more than the cycles seen
ROWS_PER_TERM = 5  # the fewest periods for each effect
LEAST_Z = 2.0  # of an effect that is kept
UNSETTLING_PENALTY = 5.0  # log odds lost, for each unit by which an effect raises the series' log variance
LONGEST_LEAD = 28  # of a past covariate
ROWS_PER_LEAD = 10  # periods needed for each lag that is tried
LAGS_EACH = 3  # of one past covariate
LAG_ODDS = 0.5  # prior odds of an effect, shared among a past covariate's lags
MOST_CATEGORIES = 100  # levels of one factor that may have effects
HOLIDAY_REACH = 7  # days before and after a holiday that may have effects
NEAR_HOLIDAY_ODDS = 0.3  # prior odds of an effect on the next day or week; over the distance squared
KNOT_LEVELS = (0, 0.05, 0.25, 0.5, 0.75, 0.95, 1)  # the quantiles at which a covariate's line may bend
BEND_SD = 0.5  # the prior standard deviation of a segment's slope, relative to the overall one
REACH_Z = 20.0  # a line with this z-score goes on beyond its range for as far again
UNSEEN_SD = 0.5  # of the log factor of a value never seen
UNSEEN_SHIFT_SD = 1.5  # the same for a signed series, in its standard deviations
NARROWEST_RANGE = 0.3  # of a positive covariate's lowest value: the least range by which one is new
NOTICED_DISTANCE = 0.1  # beyond its range by this share of it, a covariate gets a notice
PAST_COVARIATE_ROWS = 500  # from which a past covariate's own AR(1) is learned

# The autoregression's features.
EWMA_WEIGHTS = (1.0, 0.5, 0.2, 0.06, 0.015, 0.002)  # of the newest period; the first EWMA is the last value
SEASONAL_RESIDUALS_FROM = (1, 3)  # the EWMAs from which the value one season ago is measured
MOST_ROWS = 20_000  # the latest known periods, which the dynamics use
LEADING_ZERO_EVIDENCE = (2.0, 8.0)  # minus the log chance of zeros that are cut off: for amounts, for counts
FEWEST_ACTIVE = 4  # periods that must remain after them
RELATIVE_NOISE = 0.3  # the noise that grows as a period's factor falls, over the noise that does not
COUNT_NOISE = 10.0  # over the mean of counts, added to that
LEAST_INFORMATION = 0.002  # a period with less is closed, and is skipped

# The link.
LINK_POWERS = (1.0, 0.5, 0.0)  # Box-Cox
LINK_LOG_ODDS = (0.0, 0.0, 0.0)  # their prior
LINK_RANGE_LOG_ODDS = (-5.0, -1.25, 0.0)  # added for each unit of variance in the log level
SMALLEST_MEAN = 0.1  # of a small amount, or of the series' mean if that is less
SMEARING_PRIOR_PERIODS = 3.0  # at the highest mean and with no smearing
MOST_SMEARING = 2.0

# The regression's weights.
HALF_LIFE = 1.0  # of a period's weight, as a share of the sample
SHORTEST_HALF_LIFE = 50  # periods
TAIL_DF = 7.0  # of the Student t errors, to which three terms add:
KURTOSIS_DF = 20.0  # over the squared excess kurtosis
COUNT_DF = 30.0  # over the mean of counts
ZERO_DF = 300.0  # times the squared share of zeros
VARIANCE_WINDOW = 21  # periods over which the local error variance is measured
LOCAL_VARIANCE_SHARE = 0.75  # the most that it replaces of the overall one
MEAN_PADDING = 0.1  # of a small amount, added to a mean in a variance function
ZERO_PADDING = 1.0  # times the share of zeros and the series' mean, added too


class PriorComponent(NamedTuple):
    """A normal prior on the EWMAs' shares (fastest first), the growth terms, the constant and the trend.

    The last two have mean 0, and their ``drift_sd`` is in standard deviations of the one-step error.
    """

    odds: float
    shares: tuple[float, ...]
    shares_sd: tuple[float, ...]
    growth: tuple[float, ...]
    growth_sd: tuple[float, ...]
    drift_sd: tuple[float, ...]


# The first is also the pilot's dynamics, and starts each fit.
PRIOR_COMPONENTS = {
    "diffuse": PriorComponent(
        odds=2.0,
        shares=(0.15, 0.2, 0.25, 0.2, 0.1, 0.1),
        shares_sd=(0.25, 0.25, 0.25, 0.25, 0.25, 0.15),
        growth=(0, 0, 0),
        growth_sd=(0.2, 0.2, 0.08),
        drift_sd=(0.15, 0.1),
    ),
    "local level": PriorComponent(
        odds=2.0,
        shares=(0.08, 0.15, 0.3, 0.3, 0.12, 0.05),
        shares_sd=(0.12, 0.15, 0.2, 0.2, 0.12, 0.06),
        growth=(0, 0, 0),
        growth_sd=(0.03, 0.03, 0.02),
        drift_sd=(0.03, 0.03),
    ),
    "momentum": PriorComponent(
        odds=0.6,
        shares=(0.55, 0.3, 0.05, 0.03, 0.02, 0.05),
        shares_sd=(0.3, 0.3, 0.08, 0.05, 0.04, 0.05),
        growth=(0.3, 0.15, 0),
        growth_sd=(0.3, 0.15, 0.02),
        drift_sd=(0.08, 0.04),
    ),
    "steady growth": PriorComponent(
        odds=2.5,
        shares=(0.35, 0.3, 0.25, 0.1, 0, 0),
        shares_sd=(0.3, 0.3, 0.25, 0.1, 0.02, 0.01),
        growth=(0, 0.1, 0.05),
        growth_sd=(0.2, 0.2, 0.15),
        drift_sd=(0.8, 0.4),
    ),
    "AR(1) with trend": PriorComponent(
        odds=0.05,
        shares=(0.4, 0, 0, 0, 0, 0.6),
        shares_sd=(0.4, 0.01, 0.01, 0.01, 0.01, 0.4),
        growth=(0, 0, 0),
        growth_sd=(0.01, 0.01, 0.01),
        drift_sd=(1.0, 1.0),
    ),
    "linear trend": PriorComponent(
        odds=0.1,
        shares=(0.02, 0.02, 0.03, 0.03, 0.1, 0.8),
        shares_sd=(0.1, 0.05, 0.05, 0.05, 0.1, 0.2),
        growth=(0, 0, 0),
        growth_sd=(0.01, 0.01, 0.01),
        drift_sd=(0.3, 4.0),
    ),
    "constant mean": PriorComponent(
        odds=0.5,
        shares=(0.01, 0.01, 0.02, 0.04, 0.17, 0.75),
        shares_sd=(0.03, 0.02, 0.02, 0.05, 0.15, 0.2),
        growth=(0, 0, 0),
        growth_sd=(0.01, 0.01, 0.01),
        drift_sd=(0.1, 0.03),
    ),
    "random walk": PriorComponent(
        odds=0.6,
        shares=(0.9, 0.1, 0, 0, 0, 0),
        shares_sd=(0.2, 0.2, 0.003, 0.001, 0.0003, 0.0001),
        growth=(0.1, 0, 0),
        growth_sd=(0.3, 0.02, 0.003),
        drift_sd=(0.02, 0.01),
    ),
}
SEASONAL_LAG_SD = 0.1  # the prior standard deviation of a seasonal residual's slope
YEAR_SD = 0.5  # the same for the year's height and slope, in standard deviations of the error
WIDEST_ERROR = 0.5  # of the series' mean: larger errors widen those priors no further
UNLIKELY_COMPONENT = 0.06  # a component with less posterior probability gets no paths
NEAR_ZERO = 0.05  # a slope this small is the same on all of a component's paths
POSTERIOR_SCALE = 1.0  # of the others' draws about their modes


class CorrectionPrior(NamedTuple):
    """A Gaussian process on the unit square, with ``sd`` in standard deviations of the one-step error.

    On each axis the correlation is ``shared + (1 - shared) * exp(-rate * distance ** power)``.
    """

    sd: float
    power: int
    shared: tuple[float, float]
    rates: tuple[float, float]


# The isotonic correction.
CORRECTION_PRIORS = (
    CorrectionPrior(0.3, 2, (0.8, 0.0), (2.0, 8.0)),
    CorrectionPrior(0.3, 1, (0.5, 0.2), (2.0, 2.0)),
    CorrectionPrior(0.9, 1, (0.5, 0.2), (2.0, 2.0)),
)
CORRECTION_BINS = (5, 18)  # of the rest of the predictor, and of the last value
FULL_GRID_ROWS = 1000  # with fewer periods, the bins fall as their cube root
CORRECTION_RANK = 0.003  # a prior's eigenvectors with less than this share of the top variance are dropped
CORRECTION_ROWS = 60  # the fewest periods for a correction
CORRECTION_VISITS = 3.0  # the fewest times that the series must enter a bin of the last value, on average
CORRECTION_EVIDENCE = 1.0  # the log Bayes factor that it needs
CORRECTION_GAIN = 3.0  # the log likelihood that it must add once it is monotone


class RegimePrior(NamedTuple):
    """The regime filter's prior. Each hazard is updated by the series' own events."""

    outlier: float = 0.03  # the hazard of one value that stands alone
    jump: float = 0.04  # of one that the usual dynamics carry on
    shift: float = 0.013  # of a new level
    growth: float = 0.012  # of the onset of exponential growth
    prior_periods: float = 30.0  # the weight of those hazards
    most_outliers: float = 0.1  # a limit on the first
    initial_growth: float = 0.2  # the odds that a series starts in growth
    suspect: float = 0.2  # the probability of being one from which a value is drawn toward its mean
    df: int = 6  # of the usual Student t errors; a whole power is quicker
    quiet: float = 0.0  # the power of a period's information by which their variance is divided
    jump_scale: float = 4.0  # of an event's Cauchy size, in the scale of those
    jump_to_zero: float = 0.1  # the chance that an event gives a zero
    shift_decay: float = 1.5  # a jump or a shift by a factor r is rarer by r to this power
    variance_weight: float = 0.05  # of the newest error in the running variance
    variance_periods: float = 5.0  # the weight of the variance that a series or a new level starts with
    recovery: float = 0.05  # how much of the other terms comes back each period after a restart
    temporary: float = 0.6  # the chance that a new level is left for the former one
    prior_shifts: float = 2.0  # the weight of that chance
    duration: float = 2.0  # the median periods that it then lasts
    onset_slope: float = 0.3  # the mean growth rate at an onset, in logs a period
    onset_sd: float = 0.3  # its standard deviation
    damping: float = 0.9  # of the growth rate
    level_sd: float = 0.12  # of the log mean's shocks in growth
    slope_sd: float = 0.1  # of the growth rate's
    growth_ends: float = 0.1  # the hazard that growth ends while its rate is positive
    settles: float = 0.5  # the chance that it ends on a new level
    rejoin: float = 0.004  # the hazard of going over to the hypothesis with no events
    surprise: float = 2.0  # the z-score from which events are considered
    worth_ending: float = 0.05  # the probability of growth from which its end is considered
    merge: float = 0.1  # hypotheses whose means are within this many standard deviations are merged ...
    merge_age: float = 10.0  # ... once they are so many periods old
    negligible: float = 1e-4  # times its age squared: the probability below which one is dropped


REGIMES = RegimePrior()
SUB_DAILY_POWER = 0.5  # of the periods in a day: how much rarer growth and lasting shifts are in each
SUB_DAILY_QUIET = 2.0  # the filter's ``quiet`` in such periods
HYPOTHESES = 10  # the most at a time
PILOT_POWER = 0.5  # of the link in the filter's first pass
RESTART_Z = 4.5  # a shift this large in that pass restarts the regression's EWMAs
ZERO_ALLOWANCE = 0.05  # the share of periods whose zeros the filter takes for events rather than for noise
RECURRENCE = 3  # outliers are given back at no more than ...
RECURRENCE_RATIO = 3.0  # ... this many times the size that so many errors have reached
MOST_RETURNS = 0.05  # the largest share of negative values that may be net returns
RETURN_STEPS = 6.0  # how many median changes they must lie below their neighbours

# Paths.
LEVEL_ERROR = 3.0  # times the share of zeros: how many of the level's sampling variances paths spread by
DRIFT_PERIODS = 80.0  # over the periods seen, added to the drift's variance ratio: few hide its changes
TREND_BLOCKS = 6  # of the history, between whose means slopes are compared
STEADY_TREND = 0.2  # where they agree, a trend changes this much as fast as where they do not
TREND_DAMPING = 3.0  # over a history's length: the odds by which the trend's move is cut ...
TREND_CHANGE_SD = 2.3  # ... and the standard deviation of its relative change
WIDEST_TREND = 0.5  # the largest log move to which those two apply
WIDEST_DRIFT_ERROR = 0.4  # of the series' mean: with errors this large, that drift is halved
HEADROOM = 4.0  # the lowest ceiling, over the record
HEADROOM_FROM_GROWTH = 1.6  # the highest adds this power of the record's rise since the first half


class VolatilityPrior(NamedTuple):
    """A hidden Markov chain on ``LOG_VARIANCE_GRID``."""

    jitter: float  # the standard deviation of one period's log variance about the hidden state
    jump: float  # the odds that it jumps upward instead
    step: float  # the odds that the state moves to a given neighbour
    spread: float  # the scale, in log variance, over which the long-run distribution is smoothed
    most_periods: int  # the weight of the data in the first guess at that distribution


# The noise.
NOISE_ROWS = 300  # the latest periods, on which families are compared and the volatility is filtered
LOG_VARIANCE_GRID = 0.9 * np.arange(-5, 8)  # about the usual variance
LOG_VARIANCE_SD = 3.0  # of the prior on that grid
HEAVY_TAILED = VolatilityPrior(jitter=0.6, jump=0.02, step=0.015, spread=0.5, most_periods=20)
LIGHT_TAILED = VolatilityPrior(jitter=0.3, jump=0.002, step=0.001, spread=0.15, most_periods=200)
LIGHT_TAIL_LOG_ODDS = -1.0
VARIANCE_JUMP_SCALE = 2.0  # of a jump's exponential size in log variance
VOLATILITY_RESET = 0.06  # the hazard of a fresh draw from the long-run distribution
LONG_RUN_PRIOR_PERIODS = 5.0  # the weight of the first guess at it
LEAST_VARIANCE_SHARE = 0.02  # of the mean squared error: the least for a variance from the median one
VARIANCE_SLOTS = 13  # parts of the shortest season with their own variance; the last is for special dates
LOG_SQUARE_PADDING = 0.1  # added to a standardised squared error before its logarithm
LOG_SQUARE_STRETCH = 1.3  # undoes the flattening that the padding causes
DISPERSION_DECAYS = (0.0, 0.7)  # the negative binomial's dispersion falls as the mean to one of these powers
LARGEST_DISPERSION = 50.0
COUNT_LOG_ODDS = 2.0  # for a negative binomial over a rounded normal
LOW_COUNT = 3.0  # below this mean, a rounded normal is not tried
FEWEST_FOR_LOG = 20  # periods for a log-normal
WIDEST_LOG_SD = 1.2  # beyond it, one wild draw would rule the mean
LUMPY_VARIATION = 0.5  # the coefficient of variation, beyond Poisson's, from which errors are lumpy
MOST_CALIBRATION = 1.5  # the factor by which the means of lumps may be scaled to their total
CALIBRATION_PRIOR_SIZES = 20.0  # the weight of a factor of 1
HURDLE_LOG_ODDS = -2.0
HURDLE_POWER = 0.5  # minus the log chance of a zero goes as the mean to this power, as in a Tweedie law
FEWEST_SIZES = 6  # positive values for a hurdle
BANDWIDTHS = (0.3, 0.8)  # of its kernel density, over sd * n ** -0.2 of the log sizes
NARROWEST_BANDWIDTH = 0.01

# Pooling: the panel's prior.
SAMPLED_SERIES = 64  # about how many of a larger panel are fitted in the second round
INDEX_NOISE = 0.25  # added to a series' relative noise variance, whose inverse is its weight in the index
LOADING_SD = 0.5  # of a series' loading on a layer of the panel's calendar, about 1, in that round
LEAST_LOADING_SD = 0.15  # added in quadrature to the spread that the sample then shows
SHARED_LOADING = 0.3  # a layer on which the sample's mean loading is smaller is not shared
LEAST_LOADING = 0.05  # a smaller one is dropped
MOST_LOADING = 2.0
SEASON_STACKING_PRIOR = (0.6, 0.4)  # the mean and sd of the weight of the panel's season against the own one
SHARED_CATEGORIES = 20  # levels of one factor that may have shared effects
RELATED_LOG_ODDS = 2.5  # that a series has any share in what its panel shows
RANDOM_EFFECT_STEPS = 10  # of IRLS for the mean and the spread of an effect over series
FEWEST_FOR_PRIOR = 30  # periods that a series needs to inform the prior of the dynamics
PANEL_ODDS = 2.0  # of the panel's own prior component, against all the others
PANEL_PRIOR_SERIES = 4.0  # the weight of the default odds of the components and of the links
LEAST_SLOPE_SD = 0.01  # added to the standard deviation of each slope over series

# Pooling: the direct regression.
TRACK_PERIODS = 600  # the latest of each series, from which its features are made
TRACK_BURN_IN = 3  # the first of those, which are no origins
TRACK_PADDING = 0.02  # of a series' mean, added before the logarithm ...
GRAIN_PADDING = 0.5  # ... with this much of a count and of a lump
VOLATILITY_WEIGHTS = (0.15, 0.02)  # of two EWMAs of absolute one-step errors, whose mean scales the errors
NOISE_POWER_PRECISION = 10.0  # of the prior on the power of a period's factor to which its errors go
LEAST_VOLATILITY = 0.15  # of its mean over the panel, added to it
WINSORISED = 0.15  # the share of series at each end whose growth is capped in the panel's mean
CONFLICT = 4.0  # mean absolute deviations of the paths, at which a direct forecast has half its weight
LAG_CYCLES = 3  # whose moves are averaged
FEWEST_LAG_CYCLES = 1.2  # of data, before a season has such features
DIRECT_STEPS = (1, 2, 3, 4, 6, 9, 14, 21, 32, 48)  # that have a regression
DIRECT_ROWS = 6_000  # about the most in one regression
FEWEST_DIRECT_ROWS = 100
PERIODS_PER_STEP = 3  # origins needed for each step ahead
DIRECT_DF = 30.0  # of its Student t errors
PANEL_RIDGE = 3.0  # the weight of a slope of 0 on the panel's growth, in periods, at one step
OWN_RIDGE = 0.5  # the same on a series' own features
SEASONAL_RIDGE = 3.0  # the same on the seasonal lags, in cycles
FOLDS = 5  # blocks of periods, in its cross-validation
BEND_BINS = (8, 10)  # of the predicted move and of the level, in its isotonic correction
BEND_PRIOR = CorrectionPrior(0.6, 2, (0.2, 0.2), (4.0, 4.0))
BEND_ROWS = 2.0  # the most independent rows that one period counts as there
LEVERAGE_LEVEL = 0.99  # beyond this quantile of the rows' leverage, the direct forecast loses weight
STACKING_ROWS = 150  # the latest origins of a series, on which that weight is estimated
STACKING_SERIES = 24  # the most from which its mean over the panel is estimated
STACKING_PRIOR = (0.6, 0.25)  # the prior mean and standard deviation of that
STACKING_ERROR = 0.1  # added in quadrature to its standard error
STACKING_SD = 0.15  # of a series' weight about it
SEASON_CYCLES = 6.0  # with so few cycles of a short season, the direct forecast has half its weight
MOST_STACKING = 0.9
FLATTEST_SCALE = 0.25  # the least slope of the padded logarithm in the logarithm
SPREAD_PRIOR_ROWS = 20.0  # times the steps: the weight of the panel's spread against a series' own
OFFSET_PRIOR_ROWS = 20.0  # the weight of no bias in the direct forecasts of a series
SPREAD_MARGIN = 1.05  # of that spread, which is measured on fitted errors
MOST_STRETCH = 2.0  # of the direct forecast's spread over the paths'
