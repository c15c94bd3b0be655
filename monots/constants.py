"""Tuning constants of the effects."""

import numpy as np

# Noise about a season or a regression.
EFFECT_TAIL_DF = 4.0  # of the Student t errors that weigh outliers down
BURST_DF = 30.0  # over the mean in lumps, added to those: a burst among low counts is no outlier
LUMP_WINDOW = 53  # periods in the moving average from which lumpiness is measured
NEAR_WINDOW = 13  # periods in a first guess at the local mean
LUMPY = 0.8  # a series is lumpy if its mean is less than this share of the mean plus a lump
TRIMMED = 0.01  # the share of squared errors, and at least two, that is capped in a variance
PRECISE_COUNT = 10.0  # far above this many lumps a ratio gets no more precise, so no outbreak rules the rest

# The spike-and-slab prior. The slab is a mixture of normals with tails like Cauchy's.
SLAB_SCALES = 0.5 * 3.0 ** np.arange(7)  # in standard deviations of one period's noise
SLAB_WEIGHTS = 0.5 ** np.arange(1, 8)

# Structural zeros.
SHUT = -12.0  # the log factor of a period that is always zero
SHUT_EVIDENCE = 4.0  # the log Bayes factor that it takes, beyond the log of the number of groups tried
ACCIDENTAL_ZERO = 1e-3  # the least chance of a zero in an open period, however busy

# Seasons.
FEWEST_CYCLES = 1.5
CYCLE_DISCOUNTS = (1.0, 0.93, 0.7)  # the weight of a short cycle one cycle later
YEAR_DISCOUNTS = (1.0, 0.65)  # the same for a year of weeks or months
DAILY_YEAR_DISCOUNT = 0.9  # the same for a year of days, and for a day's pattern by kind of day
CYCLE_WINDOWS = (16, 5)  # neighbouring phases are pooled over a cycle divided by these
DAILY_YEAR_WINDOWS = (24, 6)  # the same for a year of days
FACTOR_PRIOR_WEIGHT = 0.02  # in cycles, of a seasonal factor of 1
BLEND_PRIOR_MEAN = 0.5  # of the sum of a season's candidates' weights
BLEND_PRIOR_SD = 0.3  # of each weight
BLEND_PENALTY = 2.0  # taken from a blend's log likelihood ratio, for the weights that it has fitted
BLEND_WHITENING = 0.6  # the share of the errors' autocorrelation that is filtered out before the blend
BLEND_HALVINGS = 3  # of a period's weight in the blend, from the last to the first
LEAST_BLEND = 0.02  # a season with less weight in all is dropped
VOLATILE_SHARE = 0.23  # the share of a period's error variance that is the local one
ONE_OFF_Z = 4.0  # a value this many standard deviations from its phase's median is replaced
ONE_OFF_SWEEPS = 3  # between those values and the moving average
ONE_OFF_CYCLES = 12  # with more cycles than this, Student t weights are enough
BREAK_CYCLES = 3  # the fewest cycles on each side of a change of pattern
BREAK_SHARE = 0.75  # of the variance about the old pattern that the new one must explain

# Special dates and trading days.
DATE_LEVEL_PARTS = 13  # special dates stand out from a moving average over a year divided by this
DATE_TAIL_DF = 3.0  # of the Student t errors under which a date is judged
DATE_PRIOR = 0.3  # the number of special dates of each kind that is expected before the data are seen
DATE_RUN_ODDS = 0.3  # prior odds for the date after a special one
DATE_DISCOUNT = 0.9  # the weight of a special date one occurrence later
MOST_DATES = 60  # steps of their forward selection
DATE_SWEEPS = 2  # of backfitting between them and the moving average
TRADING_DAY_ODDS = 0.2  # prior odds that a month's total follows its days, or its working days

# Covariates and holidays.
EFFECT_ROWS = 20_000  # the latest periods, from which they are learned
LEVEL_RATIOS = 10.0 ** np.arange(-5, 2.1, 0.7)  # tried for the level's variance over the noise's
OVERDISPERSIONS = (0.001, 0.02, 0.4)  # tried for the noise's squared coefficient of variation at high means
LEAST_DISPERSION = 0.3  # the least error variance of counts, over Poisson's
LINEAR_LUMPS = 3.0  # the working response is linear below this many lumps, and logarithmic above
SEASONAL_HARMONICS = 6  # of each season, refitted beside them; no more than the cycles seen
ROWS_PER_TERM = 5  # the fewest periods for each effect
LEAST_Z = 2.0  # of an effect that is kept
LONGEST_LEAD = 28
LAGS_EACH = 3  # of one past covariate
LAG_ODDS = 0.5  # prior odds of an effect, shared among a past covariate's lags
MOST_CATEGORIES = 100
HOLIDAY_REACH = 7  # days before and after a holiday that may have effects
NEAR_HOLIDAY_ODDS = 0.3  # prior odds of an effect on the next day or week; divided by the distance beyond
KNOT_LEVELS = (0, 0.05, 0.25, 0.5, 0.75, 0.95, 1)  # the quantiles at which a covariate's line may bend
BEND_SD = 0.5  # the prior standard deviation of a segment's slope, relative to the overall one
REACH_Z = 20.0  # a line with this z-score goes on beyond its range for as far again
UNSEEN_SD = 0.5  # of the log factor of a value never seen
UNSEEN_SHIFT_SD = 1.5  # the same for a signed series, in its standard deviations
NOTICED_DISTANCE = 0.1  # beyond its range by this share of it, a covariate gets a notice
PAST_COVARIATE_ROWS = 500  # from which a past covariate's own AR(1) is learned
