"""Series on a common scale, and the features from which a panel's direct regression predicts them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from monots import constants
from monots.arrays import Floats, Ints
from monots.features.detrending import lump_size
from monots.kernels.ewma import ewma_gains, run_ewmas
from monots.kernels.seasonal_moves import seasonal_moves
from monots.models.auto.inputs import Inputs
from monots.models.auto.regimes import Regimes, restarted_gains

LEVELS = 5  # the fastest of the EWMAs
PANEL_GROWTHS = slice(0, LEVELS - 1)  # the first columns
LATEST_GROWTHS = slice(0, 2)  # those of them whose slopes are never negative
OWN_GROWTHS = slice(LEVELS - 1, 2 * LEVELS - 1)
FLAT_YEAR = slice(OWN_GROWTHS.stop, OWN_GROWTHS.stop + 2)
SEASONS_FROM = FLAT_YEAR.stop + 4
SEASON_COLUMNS = 4  # the last columns, for each season


class Scaled(NamedTuple):
    """A series' latest periods from ``first`` on, over its mean: all that a track is made from.

    ``rows`` has the cleaned adjusted values, all effects, the year's alone, the information and the restarts.
    A series with negative values is standardised instead, and has no ``padding``.
    """

    rows: Floats
    first: int
    centre: float
    unit: float
    padding: float

    @classmethod
    def of(cls, regimes: Regimes, inputs: Inputs) -> "Scaled":
        """``inputs`` are those of ``regimes``, or run further."""
        domain, n = inputs.domain, inputs.start
        used = inputs.rows[inputs.rows > inputs.rows[-1] - constants.TRACK_PERIODS]
        rows, first = np.zeros((5, inputs.stop)), int(used[0])
        values = regimes.cleaned[used]
        if domain.proportional:
            grain = domain.counts + lump_size(
                inputs.y[first:], inputs.effect[first:n], inputs.context.season, domain
            )
            weights = inputs.factor[used]
            centre, unit = 0.0, float(values @ weights / weights.sum()) + 0.1 * domain.small
            padding = constants.TRACK_PADDING + constants.GRAIN_PADDING * grain / unit
        else:
            centre, unit, padding = float(values.mean()), float(values.std()) or domain.typical, 0.0
        rows[0, used] = (values - centre) / unit
        rows[1], rows[2] = inputs.effect, inputs.calendar.get("year", 0.0)
        rows[1:3] /= 1.0 if domain.proportional else unit
        rows[3], rows[4, inputs.rows[1:]] = np.fmax(inputs.information, -1.0), regimes.restarts
        rows[3, n:] = 0
        return cls(rows[:, first:], first, centre, unit, padding)

    def standard(self, values: Floats) -> Floats:
        return (values - self.centre) / self.unit


def transform(level: Any, effect: Any, padding: Any) -> Any:
    """The common scale: the log of the padded value, unless the padding is 0. ``effect`` may be None."""
    if isinstance(padding, np.ndarray) or padding:
        return np.log((level if effect is None else level * np.exp(effect)) + padding)
    return level if effect is None else level + effect


@dataclass(frozen=True, eq=False)
class Track:
    """One series, or many end to end. ``age`` counts each one's periods, and ``ordinal`` the panel's.

    ``z`` is the value on the common scale, and ``recent`` its EWMA. ``levels`` are EWMAs of the adjusted
    values, and ``past_year`` of the year's effect. ``volatility`` and ``biases`` are EWMAs of the absolute
    and the signed errors of a first guess at ``z``; the first are over each period's relative ``noise``.
    """

    z: Floats
    levels: Floats
    effect: Floats
    year: Floats
    past_year: Floats
    recent: Floats
    volatility: Floats
    noise: Floats
    biases: Floats
    padding: Any
    age: Ints
    ordinal: Ints

    @classmethod
    def of(cls, rows: Floats, padding: float, ordinal: int) -> "Track":
        values, effect, year, information, restarts = rows
        n, seen = len(values), information > 0
        information = np.where(information < 0, np.nan, information)
        gains, levels = restarted_gains(information, (restarts > 0).nonzero()[0]), np.empty((LEVELS, n))
        run_ewmas(np.ascontiguousarray(values), gains, levels)
        z = np.where(seen, transform(values, effect, padding), np.nan)
        past_year, recent, sizes = np.empty((4, n)), np.empty((2, n)), np.empty((2, n))
        run_ewmas(np.ascontiguousarray(year), gains, past_year)
        run_ewmas(z, gains, recent)
        errors = z - transform(np.concatenate([[np.nan], levels[1, :-1]]), effect, padding)
        gains = np.empty((n, 2))
        ewma_gains(np.where(np.isnan(errors), 0.0, 1.0), np.array(constants.VOLATILITY_WEIGHTS), gains)
        noise = _relative_noise(np.abs(errors), effect - year) if padding else np.ones(n)
        run_ewmas(np.abs(errors) / noise, gains, sizes)
        run_ewmas(errors, gains, biases := np.empty((2, n)))
        age = np.arange(n)
        return cls(
            z,
            levels,
            effect,
            year,
            past_year[1::2],
            recent[1],
            (sizes[0] + sizes[1]) / 2,
            noise,
            biases,
            padding,
            age,
            ordinal + age,
        )

    @classmethod
    def joined(cls, tracks: Sequence["Track"]) -> "Track":
        parts = {
            field.name: np.concatenate([getattr(track, field.name) for track in tracks], axis=-1)
            for field in fields(cls)
            if field.name != "padding"
        }
        paddings = np.repeat([track.padding for track in tracks], [len(track.z) for track in tracks])
        return cls(**parts, padding=paddings if paddings.any() else 0.0)

    def padding_at(self, t: Ints) -> Any:
        return self.padding[t] if isinstance(self.padding, np.ndarray) else self.padding


def _relative_noise(sizes: Floats, effect: Floats) -> Floats:
    """Errors are larger in proportion in quiet periods, such as nights: a power of the factor, by IRLS."""
    seen, power = ~np.isnan(sizes), 0.0
    if not sizes[seen].any():
        return np.ones(len(sizes))
    known = effect[seen]
    x = np.minimum(np.maximum(effect, known.min()), known.max()) - known.sum() / len(known)
    sizes, seen_x = sizes[seen], x[seen]
    for _ in range(constants.IRLS_STEPS):
        relative = sizes * np.exp(-power * seen_x)
        score = seen_x @ relative / relative.sum() * len(known) - power * constants.NOISE_POWER_PRECISION
        power = min(max(power + score / (seen_x @ seen_x + constants.NOISE_POWER_PRECISION), -1.0), 0.0)
    return np.exp(power * x)


@dataclass(frozen=True, eq=False)
class PanelMeans:
    """The means over series, from the period ``first``, of each EWMA's growth, ``z`` and ``recent``."""

    first: int
    table: Floats
    seasons: tuple[float, ...]

    @classmethod
    def of(cls, track: Track, seasons: tuple[float, ...]) -> "PanelMeans":
        first = int(track.ordinal.max()) + 1 - constants.TRACK_PERIODS
        rows, series = (
            np.flatnonzero(~np.isnan(track.z) & (track.ordinal >= first)),
            (track.age == 0).cumsum() - 1,
        )
        levels = transform(track.levels[:, rows], None, track.padding_at(rows))
        places, size = track.ordinal[rows] - first + 1, constants.TRACK_PERIODS + 2  # with none at each end
        counts, growths = np.bincount(places, minlength=size), -np.diff(levels, axis=0)
        # Winsorised, so that one series' launch or outbreak is no news for the others.
        ranked = np.full((len(growths), size, series[-1] + 1), np.inf)
        ranked[:, places, series[rows]] = growths
        ranked.sort()
        capped = np.minimum(np.ceil(constants.WINSORISED * counts), (counts - 1) // 2).astype(int)[places]
        growths = growths.clip(ranked[:, places, capped], ranked[:, places, counts[places] - 1 - capped])
        columns = (*growths, track.z[rows], track.recent[rows])
        table = np.array([np.bincount(places, x, size) for x in columns]) / np.where(counts, counts, np.nan)
        periods = np.count_nonzero(counts)
        return cls(first, table, tuple(s for s in seasons if constants.FEWEST_LAG_CYCLES * s < periods))


def features(track: Track, panel: PanelMeans, t: Ints, steps: Ints) -> tuple[Floats, Floats]:
    """For origins ``t`` (columns) and the periods ``steps`` later: a guess at ``z``, and each feature."""
    u, padding, place = t + steps, track.padding_at(t), track.ordinal[t] - (panel.first - 1)
    proportional = isinstance(padding, np.ndarray) or padding > 0
    levels, effect = np.full((LEVELS + 1, 1, len(t)), float(proportional)), track.effect[u]
    levels[:LEVELS, 0] = track.levels.take(t, axis=1)  # and last the series' mean
    own = transform(levels, effect, padding)
    base, x = own[1], np.empty((SEASONS_FROM + SEASON_COLUMNS * len(panel.seasons), *steps.shape))
    np.subtract(own[:-1], own[1:], out=x[OWN_GROWTHS])
    # The same levels, had the year stayed as it has been.
    flat = effect - track.year[u] + track.past_year.take(t, axis=1)[:, None]
    np.subtract(transform(levels[1:LEVELS:2], flat, padding), own[1:LEVELS:2], out=x[FLAT_YEAR])
    # How far the mean of a logarithm lies below the logarithm of the mean, for low counts and otherwise.
    padded = padding * np.exp(-base) if proportional else 0.0
    x[FLAT_YEAR.stop] = padded * (1 - padded)
    at_origin = np.concatenate(
        [
            panel.table[PANEL_GROWTHS].take(place, axis=1, mode="clip"),
            track.volatility[None, t] ** 2,
            track.biases.take(t, axis=1),
        ]
    )[:, None]
    at_origin[np.isnan(at_origin)] = 0
    x[PANEL_GROWTHS], x[FLAT_YEAR.stop + 1 : SEASONS_FROM] = at_origin[: LEVELS - 1], at_origin[LEVELS - 1 :]
    sources = (track.z, track.recent, t, track.age[t]), (panel.table[-2], panel.table[-1], place, place)
    pairs, offsets = x[SEASONS_FROM:].reshape(-1, 2, *steps.shape), track.recent[t] - base
    for (season, (z, recent, origins, reach)), out in zip(
        product(panel.seasons, sources), pairs, strict=True
    ):
        seasonal_moves(z, recent, origins, reach, steps, float(season), constants.LAG_CYCLES, offsets, out)
    return base, x
