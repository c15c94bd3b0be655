"""Results in the formats of other tools: Nixtla's tables, forecast hubs and sktime."""

from importlib import import_module
from typing import Any

# Names load on first use, since sktime is optional and slow to import.
_HOMES = {"to_hub": "hub", "to_nixtla": "nixtla", "MonotsForecaster": "forecaster"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
