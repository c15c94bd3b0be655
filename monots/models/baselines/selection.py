"""The terms that a careful analyst would try on a series, and the search among them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from monots.arrays import Bools
from monots.features.fourier import MOST_PHASES, seasonal_terms
from monots.features.terms import Known, Lag, Past, Trend, factor_terms
from monots.models.baselines.design import Columns, Terms

ORDERS = (0, 1, 2, 3, 6, 12)  # how many harmonics of a season
PAST_DEPTHS = (1, 2, 4)
LONGEST_SEASONAL_LAG = 2016  # a week of five-minute periods
MOST_LEVELS = 60
ROWS_KEPT = 0.6  # the share of rows that must outlast the optional lags
ENOUGH_ROWS = 30
ROWS_FOR_TREND = 10


@dataclass(frozen=True)
class Choice:
    """Alternative sets of terms, simplest first, and the one at which the search starts."""

    options: Sequence[Terms]
    start: int = 0


class TermSearch:
    """The choices for one series, and the rows on which all their terms are known, so that fits compare.

    Earlier choices take precedence where terms are collinear, or too many for the rows.
    """

    def __init__(self, columns: Columns, rows: Bools) -> None:
        self.columns, self.rows = columns, rows
        self.choices: list[Choice] = []
        self._fewest_rows = ROWS_KEPT * rows.sum()

    @property
    def features(self) -> Terms:
        return tuple(dict.fromkeys(f for choice in self.choices for option in choice.options for f in option))

    def fix(self, terms: Terms) -> None:
        """Add terms that are in every candidate."""
        self._narrow(terms)
        self.choices.append(Choice([terms]))

    def fix_if_known(self, terms: Terms) -> None:
        """Add such terms unless gaps in them would leave too little to fit."""
        if self._leave_enough(terms):
            self.fix(terms)

    def offer(self, options: Sequence[Terms], start: int = 0) -> None:
        """Add a choice between no terms and those options that cost few rows."""
        affordable: list[Terms] = [()]
        for option in dict.fromkeys(filter(None, options)):
            rows = self.columns.complete(option, self.rows)
            if np.count_nonzero(rows) >= self._fewest_rows:
                self.rows = rows
                affordable.append(option)
        self.choices.append(Choice(affordable, min(start, len(affordable) - 1)))

    def offer_lags(self, depths: Sequence[int], periods: Sequence[float]) -> None:
        last = lag_terms([1])
        if self._leave_enough(last) and not any(self._hide_a_phase(last, period) for period in periods):
            self._narrow(last)
            deepest = max(2, self.rows.sum() // 10)
            self.offer([lag_terms(range(1, depth + 1)) for depth in depths if depth <= deepest], start=2)

    def add_trend(self, trend: bool | str) -> None:
        term = (Trend(self.columns.inputs.start),)
        if trend == "auto":
            self.offer([term] if self.rows.sum() >= ROWS_FOR_TREND else [], start=1)
        elif trend:
            self.fix(term)

    def add_covariates(self) -> None:
        inputs = self.columns.inputs
        for name in sorted(inputs.history.known):
            self.fix_if_known((Known(name),))
        for name in sorted(inputs.history.past):
            self.fix_if_known((Past(name),))
        for name in sorted(inputs.history.factors):
            most = min(MOST_LEVELS, int(self.rows.sum()) // 4)
            self.fix(factor_terms(inputs.history, name, ~np.isnan(inputs.y.observed), most))

    def offer_harmonics(self, periods: Sequence[float]) -> None:
        for period in periods:
            if self.rows.sum() >= 1.7 * period:  # two cycles, less the rows that lags took
                self.offer([seasonal_terms(period, orders) for orders in ORDERS[1:]], start=2)

    def offer_seasonal_lags(self, periods: Sequence[float], widths: Sequence[int]) -> None:
        for period in periods:
            # A year is 52 weeks near enough, but 365 days miss the weekday.
            whole = period == round(period) or period < 60
            if whole and 3 < period <= LONGEST_SEASONAL_LAG and self.rows.sum() > 3 * period:
                options = (lag_terms(range(round(period), round(period) + width)) for width in widths)
                self.offer([lags for lags in options if not self._hide_a_phase(lags, min(periods))])

    def offer_older_covariates(self) -> None:
        for name in sorted(self.columns.inputs.history.past):
            self.offer([tuple(Past(name, k) for k in range(2, depth + 1)) for depth in PAST_DEPTHS])

    def best(self, criterion: Callable[[Terms, float], float]) -> Terms:
        """Change one choice at a time until no change lowers the criterion.

        That is also given the lowest value so far, and may be infinite for terms that cannot match it.
        """
        picks, before = tuple(choice.start for choice in self.choices), None
        lowest = criterion(self._terms(picks), np.inf)
        seen = {picks}
        while picks != before:
            before = picks
            for place, choice in reversed(list(enumerate(self.choices))):
                # The largest first, since they rule out the others. Of equals, the simplest wins.
                for option in reversed(range(len(choice.options))):
                    if (other := (*picks[:place], option, *picks[place + 1 :])) not in seen:
                        seen.add(other)
                        lowest, picks = min((lowest, picks), (criterion(self._terms(other), lowest), other))
        return self._terms(picks)

    def _terms(self, picks: Sequence[int]) -> Terms:
        chosen = (choice.options[pick] for choice, pick in zip(self.choices, picks, strict=True))
        return tuple(dict.fromkeys(chain.from_iterable(chosen)))

    def _narrow(self, terms: Terms) -> None:
        self.rows = self.columns.complete(terms, self.rows)
        self._fewest_rows = ROWS_KEPT * self.rows.sum()

    def _leave_enough(self, terms: Terms) -> bool:
        return bool(self.columns.complete(terms, self.rows).sum() >= min(self.rows.sum() / 2, ENOUGH_ROWS))

    def _hide_a_phase(self, terms: Terms, period: float) -> bool:
        """Whether they are never known at some phase, as lag 1 is not on Mondays if Sundays are closed."""
        if period != round(period) or period > MOST_PHASES:
            return False
        had, left = (
            np.bincount(np.flatnonzero(rows) % int(period), minlength=int(period))
            for rows in (self.rows, self.columns.complete(terms, self.rows))
        )
        by_chance = period * (1 - left.sum() / had.sum()) ** had
        return bool(((left == 0) & (by_chance < 0.01)).any())


def lag_terms(lags: Sequence[int]) -> Terms:
    return tuple(Lag(int(lag)) for lag in lags)
