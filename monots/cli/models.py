"""From what is typed to models and their settings."""

import ast
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import monots
from monots.cli.options import FileOptions, Forecasting, Modelling, Texts, listed
from monots.distributions.levels import DEFAULT_LEVELS, check_levels
from monots.errors import DataError, notice
from monots.evaluation.backtesting import name_models
from monots.features.periods import check_season
from monots.limits import check_horizon
from monots.models.directions import WORDS

MODELS = (
    "AutoMonotone",
    "IsotonicAR",
    "BayesIsotonicAR",
    "GaussianAR",
    "PoissonAR",
    "NegBinAR",
    "INGARCH",
    "Naive",
)


def parse_models(texts: list[str]) -> dict[str, Any]:
    """Models by name, from text such as ``naive,IsotonicAR(lags=[1, 7])``. Nothing in it is run."""
    nodes: list[ast.expr] = []
    for text in texts:
        try:
            node = ast.parse(text.strip(), mode="eval").body
        except (SyntaxError, ValueError):
            raise _not_a_model(text) from None
        nodes += node.elts if isinstance(node, ast.Tuple) and node.elts else [node]
    return name_models([_build(node) for node in nodes])


def with_settings(
    models: Mapping[str, Any], forecasting: Forecasting, modelling: Modelling
) -> dict[str, Any]:
    """Give ``--lags`` and its like to each model that takes it and was not given its own."""
    settings: dict[str, Any] = {}
    if forecasting.lags is not None:
        lags = numbers([forecasting.lags], "--lags", int)
        settings["lags"] = lags if "," in forecasting.lags or len(lags) != 1 else lags[0]
    if modelling.season is not None:
        settings["season"] = parse_season(modelling.season)
    if forecasting.direction:
        settings["directions"] = dict(map(_direction, forecasting.direction))
    given = {name: getattr(forecasting, name) for name in ("trend", "family", "pool")}
    settings |= {name: value for name, value in given.items() if value is not None}

    changed = dict(models)
    for option, value in settings.items():
        without = [name for name, model in models.items() if option not in _arguments(model)]
        flag = "--direction" if option == "directions" else f"--{option}"
        unmet = [] if option == "pool" and not value else without  # others keep the series apart already
        if len(unmet) == len(models):
            taker = "AutoMonotone" if option in ("pool", "directions") else "IsotonicAR"
            raise DataError(f"{flag} does not apply to {', '.join(without)}. Try --model {taker}.")
        if unmet:
            notice(f"{flag} has no effect on {', '.join(without)}.")
        for name, model in changed.items():
            if name not in without and getattr(model, option) == getattr(type(model)(), option):
                repeats_one = (
                    option == "season" and isinstance(value, list) and type(model).__name__ == "Naive"
                )
                changed[name] = replace(model, **{option: min(value) if repeats_one else value})
    return changed


def run_settings(forecasting: Forecasting, modelling: Modelling, reading: FileOptions) -> dict[str, Any]:
    """The keywords that ``forecast`` and ``backtest`` share."""
    check_horizon(forecasting.horizon)
    levels = numbers(forecasting.levels, "--levels", float) or DEFAULT_LEVELS
    return {
        "h": forecasting.horizon,
        "levels": check_levels(levels),
        "holidays": forecasting.holidays,
        "seed": forecasting.seed,
        "groups": listed(reading.groups),
        "incomplete": modelling.incomplete,
        "n_jobs": modelling.jobs,
        "missing": reading.missing and reading.missing.lower(),
    }


def _direction(text: str) -> tuple[str, int]:
    name, _, way = (part.strip() for part in text.rpartition("="))
    signs = {"1": 1, "+1": 1, "-1": -1} | {word: sign for sign, word in WORDS.items()}
    if not name or way.lower() not in signs:
        raise DataError(f"--direction takes a covariate and a way, as in price=decreasing, not {text!r}.")
    return name, signs[way.lower()]


def parse_season(text: str) -> Any:
    if text.lower() in ("auto", "none"):
        return "auto" if text.lower() == "auto" else None
    periods = [int(p) if p.is_integer() else p for p in numbers([text], "--season", float)]
    check_season(periods)
    return periods if len(periods) > 1 else next(iter(periods), None)


def numbers(texts: Texts, flag: str, kind: type) -> list[Any]:
    joined = ",".join(texts or ())
    try:
        return [kind(word) for word in joined.replace(",", " ").split()]
    except ValueError:
        whole = "whole " * (kind is int)
        raise DataError(f"{flag} takes {whole}numbers with commas between them, not {joined!r}.") from None


def full_name(typed: str, names: Any) -> str:
    """The one model whose name is, or else starts with, what was typed, in any letter case."""
    found = [name for name in names if name.lower() == typed.lower()]
    found = found or [name for name in names if name.lower().startswith(typed.lower())]
    if len(found) != 1:
        raise DataError(f"{typed!r} does not name one model. Choose from {', '.join(found or names)}.")
    return found[0]


def _build(node: ast.expr) -> Any:
    name, keywords = (node.func, node.keywords) if isinstance(node, ast.Call) else (node, [])
    if not isinstance(name, ast.Name) or getattr(node, "args", None):
        raise _not_a_model(ast.unparse(node))
    model = getattr(monots, full_name(name.id, MODELS))
    for keyword in keywords:
        if keyword.arg not in _arguments(model):
            takes = ", ".join(_arguments(model))
            raise DataError(f"{model.__name__} has no argument {keyword.arg!r}. It takes {takes}.")
    try:
        arguments = {str(keyword.arg): _literal(keyword.value) for keyword in keywords}
    except (TypeError, ValueError):
        raise _not_a_model(ast.unparse(node)) from None
    return model(**arguments)


def _literal(node: ast.expr) -> Any:
    # Shells eat quotes, so a bare word is text.
    if isinstance(node, ast.Name):
        return {"true": True, "false": False, "none": None}.get(node.id.lower(), node.id)
    return ast.literal_eval(node)


def _arguments(model: Any) -> list[str]:
    return [field.name for field in fields(model)]


def _not_a_model(text: str) -> DataError:
    return DataError(f'{text!r} is not a model. Write one of {", ".join(MODELS)}, or "IsotonicAR(lags=2)".')
