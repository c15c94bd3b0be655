"""The options of ``monots monitor``."""

from dataclasses import dataclass
from typing import Annotated

from monots.cli.options import _option


@dataclass(frozen=True)
class Alarms:
    """Alarms"""

    last: Annotated[int, _option("N", "Check the last N periods, each with what was known by then.")] = 1
    alpha: Annotated[float, _option("RATE", "The share of ordinary periods that may raise an alarm.")] = 0.01
    fdr: Annotated[float | None, _option("RATE", "Instead, the false discovery rate among the series.")] = (
        None
    )
    direction: Annotated[str, _option("up|down|both", "Look for rises, for drops, or for either.")] = "up"
    holidays: Annotated[str | None, _option("COUNTRY", "Learn its public holidays; such as US.")] = None
    family: Annotated[
        str | None, _option("KIND", "count or continuous. By default, whole numbers from 0 up are counts.")
    ] = None
    table: Annotated[str, _option("KIND", "All the periods, only the alarms, or the trends.")] = "periods"
