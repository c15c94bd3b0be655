"""The terms that a careful analyst would try on a series, and the search among them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np

from monots.arrays import Bools
from monots.features.harmonics import factor_terms, seasonal_terms
from monots.features.tape import Known, Lag, Past, Trend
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


class Menu:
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
        self.rows = self.columns.complete(terms, self.rows)
        self._fewest_rows = ROWS_KEPT * self.rows.sum()
        self.choices.append(Choice([terms]))

    def fix_if_known(self, terms: Terms) -> bool:
        """Add such terms unless gaps in them would leave too little to fit."""
        left = self.columns.complete(terms, self.rows).sum()
        if enough := bool(left >= min(self.rows.sum() / 2, ENOUGH_ROWS)):
            self.fix(terms)
        return enough

    def offer(self, options: Sequence[Terms], start: int = 0) -> None:
        """Add a choice between no terms and those options that cost few rows."""
        affordable: list[Terms] = [()]
        for option in dict.fromkeys(filter(None, options)):
            rows = self.columns.complete(option, self.rows)
            if rows.sum() >= self._fewest_rows:
                self.rows = rows
                affordable.append(option)
        self.choices.append(Choice(affordable, min(start, len(affordable) - 1)))

    def add_trend(self, trend: bool | str) -> None:
        term = (Trend(self.columns.tape.start),)
        if trend == "auto":
            self.offer([term] if self.rows.sum() >= ROWS_FOR_TREND else [], start=1)
        elif trend:
            self.fix(term)

    def add_covariates(self) -> None:
        tape = self.columns.tape
        for name in sorted(tape.history.known):
            self.fix_if_known((Known(name),))
        for name in sorted(tape.history.past):
            self.fix_if_known((Past(name),))
        for name in sorted(tape.history.factors):
            self.fix(factor_terms(tape, name, min(MOST_LEVELS, int(self.rows.sum()) // 4)))

    def offer_harmonics(self, periods: Sequence[float]) -> None:
        for period in periods:
            if self._span >= 2 * period:
                self.offer([seasonal_terms(period, orders) for orders in ORDERS[1:]], start=2)

    def offer_seasonal_lags(self, periods: Sequence[float], widths: Sequence[int]) -> None:
        for period in periods:
            # A year is 52 weeks near enough, but 365 days miss the weekday.
            whole = period == round(period) or period < 60
            if whole and 3 < period <= LONGEST_SEASONAL_LAG and self._span > 3 * period:
                self.offer([lag_terms(range(round(period), round(period) + width)) for width in widths])

    def offer_older_covariates(self) -> None:
        for name in sorted(self.columns.tape.history.past):
            self.offer([tuple(Past(name, k) for k in range(2, depth + 1)) for depth in PAST_DEPTHS])

    def search(self, criterion: Callable[[Terms], float]) -> Terms:
        """Change one choice at a time, by up to two places, until no change lowers the criterion."""
        value = cache(lambda picks: criterion(self._terms(picks)))
        picks, before = tuple(choice.start for choice in self.choices), None
        while picks != before:
            before = picks
            for place, choice in reversed(list(enumerate(self.choices))):
                near = range(max(picks[place] - 2, 0), min(picks[place] + 3, len(choice.options)))
                if len(near) > 1:
                    picks = min(((*picks[:place], pick, *picks[place + 1 :]) for pick in near), key=value)
        return self._terms(picks)

    def _terms(self, picks: Sequence[int]) -> Terms:
        chosen = (choice.options[pick] for choice, pick in zip(self.choices, picks, strict=True))
        return tuple(dict.fromkeys(chain.from_iterable(chosen)))

    @property
    def _span(self) -> int:
        known = np.flatnonzero(~np.isnan(self.columns.tape.y.observed))
        return int(known[-1] - known[0]) + 1


def lag_terms(lags: Sequence[int]) -> Terms:
    return tuple(Lag(int(lag)) for lag in lags)
