"""The default model while a panel teaches it, in two rounds of sums.

Series learn from those on the same calendar whose effects are of the same kind, factors or terms. The first
round adds up each such group's index. The second fits a bounded sample of its series, and gathers their
estimates and their latest values.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from monots import constants
from monots.arrays import Floats
from monots.features.domain import Domain
from monots.features.effects import fit_effects
from monots.features.random_effects import RandomEffect
from monots.features.responses import Responses
from monots.features.shared_calendar import PanelCalendar
from monots.features.shared_responses import estimate_slopes, pool_slopes
from monots.models.auto.direct import DirectModel
from monots.models.auto.fitted import AutoFitted
from monots.models.auto.inputs import Context, Inputs
from monots.models.auto.panel_index import GRAIN, index_of, index_terms
from monots.models.auto.panel_prior import PanelPrior
from monots.models.auto.posterior import GROWTH
from monots.models.auto.priors import Priors
from monots.models.auto.stacking import own_forecasts, with_weights
from monots.models.auto.tracks import Scaled, Track
from monots.protocol import ArrayModel
from monots.stages import Stages, finish
from monots.timeline import History, Timeline, is_counts

if TYPE_CHECKING:
    from monots.models.auto.model import AutoMonotone

ROUNDS = 2
Group = tuple[Timeline, bool]
Statistics = dict[Hashable, ArrayLike]


def index_statistics(model: "AutoMonotone", history: History) -> Statistics:
    """One series' part in the first round."""
    if (context := _context(model, history)) is None:
        return {}
    group, n = _group(history, context), len(history)
    terms: Statistics = {(group, key): rows for key, rows in index_terms(Inputs(context, history, n, n))}
    return {**terms, (group, "series"): np.ones(1, bool)} if terms else {}


@dataclass(frozen=True, eq=False)
class PooledModel(ArrayModel):
    """The ``model`` with what each group has taught it so far."""

    model: "AutoMonotone"
    priors: Mapping[Group, PanelPrior]

    @classmethod
    def of(cls, model: "AutoMonotone", totals: Mapping[Hashable, Floats]) -> "PooledModel":
        """After the first round."""
        priors = {}
        for group, sums in _by_group(totals).items():
            if (series := round(sums.pop("series")[0])) > 1:
                index = index_of(group[0], sums)
                known = index.y[~np.isnan(index.y)]
                domain = replace(Domain.of(known, False), proportional=group[1])
                periods = model.periods(index.timeline, index.y)
                calendar, responses = fit_effects(
                    index, index.y, np.zeros(len(index)), periods, domain, model.holidays
                )
                holidays = Responses(place=responses.place, holidays=responses.holidays)
                priors[group] = PanelPrior(
                    series, PanelCalendar(replace(index, known={}), calendar, holidays), periods
                )
        return cls(model, priors)

    @property
    def name(self) -> str:
        return self.model.name

    def fit_history(self, history: History) -> AutoFitted:
        return finish(self.fit_in_stages(history))

    def fit_in_stages(self, history: History) -> Stages[AutoFitted]:
        context = _context(self.model, history)
        if context is None or (prior := self.priors.get(_group(history, context))) is None:
            return self.model.fit_history(history)  # type: ignore[return-value]
        counts = is_counts(history, self.model.family)
        return (yield from self.model.estimate_in_stages(history, counts, context, prior))

    def statistics(self, history: History) -> Statistics:
        """Under the series' own name, if it is in the sample; which depends on that name alone."""
        digest = blake2b(history.name.encode(errors="replace"), digest_size=8).digest()
        share = int.from_bytes(digest) / 2**64
        groups = [
            group for group, prior in self.priors.items() if share * prior.series < constants.SAMPLED_SERIES
        ]
        context = _context(self.model, history) if groups else None
        if context is None or (group := _group(history, context)) not in groups:
            return {}
        return {(group, (kind, history.name)): x for kind, x in _estimates(self.fit_history(history)).items()}

    def pooled(self, totals: Mapping[Hashable, Floats]) -> "PooledModel":
        priors = dict(self.priors)
        for group, sums in _by_group(totals).items():
            gathered = defaultdict(list)
            for (kind, _), values in sums.items():
                gathered[kind].append(values)
            if len(gathered["track"]) > 1:
                priors[group] = self._learned(priors[group], gathered)
        return replace(self, priors=priors)

    def _learned(self, prior: PanelPrior, gathered: dict[Any, list[Floats]]) -> PanelPrior:
        def rows(kind: str) -> dict[Any, Floats]:
            return {key[1]: np.array(x) for key, x in gathered.items() if key[0] == kind and len(x) > 1}

        loadings = {name: RandomEffect.of(*x.T) for name, x in rows("loading").items()}
        tracks = [
            Track.of(GRAIN * track, padding, round(ordinal))
            for track, (padding, ordinal) in zip(gathered["track"], gathered["scale"], strict=True)
        ]
        dynamics, direct = prior.dynamics, DirectModel.of(tracks, prior.periods, self.model.isotonic)
        if len(gathered["dynamics"]) > 1:
            dynamics = Priors.of(*(np.array(gathered[kind]) for kind in ("dynamics", "components", "link")))
        return replace(
            prior,
            calendar=replace(prior.calendar, loadings=loadings),
            slopes=pool_slopes(rows("slope"), self.model.signs),
            dynamics=dynamics,
            direct=direct and with_weights(direct, tracks, [GRAIN * own for own in gathered["own"]]),
        )


def _estimates(fitted: AutoFitted) -> Statistics:
    """What one fitted series has to tell the others."""
    history, context, predictor, inputs = (
        fitted.history,
        fitted.context,
        fitted.predictor,
        fitted.trained.inputs,
    )
    scaled = Scaled.of(fitted.trained, inputs)
    found: Statistics = {
        "track": np.rint(scaled.rows / GRAIN),
        "own": np.rint(
            own_forecasts(inputs, predictor, fitted.trained, scaled, np.array(constants.DIRECT_STEPS)) / GRAIN
        ),
        "scale": [scaled.padding, history.timeline.ordinal + scaled.first],
    }
    if context.shared:
        found |= {("loading", name): size for name, size in context.shared.estimates.items()}
    if history.known or history.factors:
        offset = inputs.effect - context.responses.known_effect(history, len(history))
        slopes = estimate_slopes(history, inputs.y, offset, context.season, context.domain)
        found |= {("slope", slope): row for slope, row in slopes.items()}
    if len(inputs.rows) >= constants.FEWEST_FOR_PRIOR and np.ptp(inputs.y[inputs.rows]):
        found["dynamics"], found["components"] = (
            predictor.coefficients[: GROWTH.stop],
            predictor.probabilities,
        )
        found["link"] = np.equal(constants.LINK_POWERS, predictor.link.power)
    return found


def _context(model: "AutoMonotone", history: History) -> Context | None:
    """None for a series that is too short to fit."""
    if np.count_nonzero(~np.isnan(history.y)) < model.fewest_values:
        return None
    return Context.of(history, is_counts(history, model.family), model.family)


def _group(history: History, context: Context) -> Group:
    return history.timeline.shifted(-history.timeline.ordinal), context.domain.proportional


def _by_group(totals: Mapping[Any, Floats]) -> dict[Group, dict[Any, Floats]]:
    groups: dict[Group, dict[Any, Floats]] = defaultdict(dict)
    for (group, key), values in totals.items():
        groups[group][key] = values
    return groups
