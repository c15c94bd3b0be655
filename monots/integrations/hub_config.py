"""What a hubverse hub's ``tasks.json`` asks of a submission for one target."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd

from monots.errors import DataError, Option

OUTPUT_TYPES = ("quantile", "median", "mean", "sample")
ALIASES = {"target_date": "target_end_date", "origin_date": "reference_date"}
_ISO_DATE = r"\d{4}-\d\d-\d\d"


def load_config(config: Any) -> Mapping[str, Any]:
    """From the file, the hub's folder or the parsed JSON."""
    if isinstance(config, str | PathLike):
        path = Path(config).expanduser()
        path = path / "hub-config" / "tasks.json" if path.is_dir() else path
        try:
            config = json.loads(path.read_bytes())
        except OSError as error:
            raise DataError(f"The hub's configuration, {path}, cannot be read: {error.strerror}.") from None
        except (ValueError, RecursionError) as error:
            raise DataError(f"{path} is not JSON, as a hub's tasks.json is: {error}.") from None
    try:
        for task in HubTask.all_of(config):
            _ = task.targets, task.columns, task.column_types, [task.limits(kind) for kind in task.outputs]
        _ = config["rounds"][0]["model_tasks"][0]
    except (AttributeError, LookupError, TypeError, ValueError):
        raise DataError(
            Option("config"),
            " takes a hub's tasks.json, with its rounds of model_tasks, and this is not one.",
        ) from None
    return config


def _listed(values: Mapping[str, Any]) -> list[Any]:
    return [value for kind in ("required", "optional") for value in values.get(kind) or () if value != "NA"]


@dataclass(frozen=True, eq=False)
class HubTask:
    """One of the ``model_tasks`` of one ``round`` of a hub's ``config``."""

    config: Mapping[str, Any]
    round: Mapping[str, Any]
    task: Mapping[str, Any]

    @classmethod
    def all_of(cls, config: Mapping[str, Any]) -> Iterator[Self]:
        return (cls(config, each, task) for each in config["rounds"] for task in each["model_tasks"])

    @classmethod
    def for_target(cls, config: Mapping[str, Any], target: str) -> list[Self]:
        """Those of each round that has the target. Refuses one that weekly values do not answer."""
        every = list(cls.all_of(config))
        if not (tasks := [task for task in every if target in task.targets]):
            names = dict.fromkeys(repr(name) for task in every for name in task.targets)
            raise DataError(f"The hub has no target {target!r}. It has {', '.join(names)}.")
        if not (weekly := [task for task in tasks if not task._obstacle(target)]):
            raise DataError(
                f"The hub's {target!r} {tasks[0]._obstacle(target)}, and monots makes quantiles, means and "
                "samples of each week's value."
            )
        return weekly

    @property
    def columns(self) -> dict[str, str]:
        """The hub's name for each of its task ids, by the name that FluSight gives it."""
        names = dict(ALIASES)
        if self.round.get("round_id_from_variable"):
            names[self.round["round_id"]] = "reference_date"
        for about in self.task.get("target_metadata", ()):
            names |= dict.fromkeys(list(about.get("target_keys") or ())[:1], "target")
        ids = self.task["task_ids"]
        return {name if names.get(name) in ids else names.get(name, name): name for name in ids}

    @property
    def targets(self) -> list[str]:
        return self.allowed("target") or [about["target_id"] for about in self.task["target_metadata"]]

    @property
    def outputs(self) -> Mapping[str, Any]:
        return self.task["output_type"]

    def allowed(self, column: str) -> list[Any]:
        return _listed(self.task["task_ids"].get(self.columns.get(column), {}))

    def required(self, column: str) -> list[Any]:
        return self.task["task_ids"].get(self.columns.get(column), {}).get("required") or []

    def requires(self, kind: str) -> bool:
        """Older schemas say so by listing required ids."""
        output = self.outputs.get(kind, {})
        older = (
            self.sampling.get("is_required")
            if kind == "sample"
            else output.get("output_type_id", {}).get("required")
        )
        return bool(output.get("is_required", older))

    @property
    def levels(self) -> list[float]:
        return sorted(_listed(self.outputs["quantile"]["output_type_id"]))

    @property
    def sampling(self) -> Mapping[str, Any]:
        return self.outputs.get("sample", {}).get("output_type_id_params", {})

    def limits(self, kind: str) -> tuple[float, float, bool]:
        """The least and greatest value of an output type, and whether it is whole."""
        value = self.outputs[kind]["value"]
        return (
            float(value.get("minimum", "-inf")),
            float(value.get("maximum", "inf")),
            value["type"] == "integer",
        )

    @property
    def column_types(self) -> dict[str, str]:
        """The hubverse's type of each column: the simplest that holds what any task may put there."""
        found: dict[str, set[str]] = {"output_type": {"character"}, "output_type_id": set(), "value": set()}
        for each in self.all_of(self.config):
            for name, values in each.task["task_ids"].items():
                found.setdefault(name, set()).update(_types(_listed(values)))
            for kind, output in each.outputs.items():
                ids = (
                    {each.sampling["type"]} if kind == "sample" else _types(_listed(output["output_type_id"]))
                )
                found["output_type_id"] |= ids
                found["value"].add(output["value"]["type"])
        if (stated := self.config.get("output_type_id_datatype", "auto")) != "auto":
            found["output_type_id"] = {stated}
        return {
            name: kinds.pop()
            if len(kinds) == 1
            else "double"
            if kinds == {"integer", "double"}
            else "character"
            for name, kinds in found.items()
        }

    def _obstacle(self, target: str) -> str | None:
        described = self.task.get("target_metadata", ())
        own = [each for each in described if target in (each.get("target_keys") or {}).values()]
        about: Mapping[str, Any] = next(iter(own or described), {})
        if not about.get("is_step_ahead", True):
            return "is not a number of weeks ahead"
        if about.get("time_unit", "week") != "week":
            return f"goes by the {about['time_unit']}"
        others = [kind for kind in self.outputs if kind not in OUTPUT_TYPES]
        if needed := others if len(others) == len(self.outputs) else list(filter(self.requires, others)):
            return f"needs the output type {needed[0]}"
        return None


def _types(values: list[Any]) -> set[str]:
    texts = pd.Series([value for value in values if isinstance(value, str)], dtype=object)
    dated = {"Date" if is_date else "character" for is_date in set(texts.str.fullmatch(_ISO_DATE))}
    return dated | {"integer" if isinstance(x, int) else "double" for x in values if not isinstance(x, str)}
