"""First and last periods that the data cover only in part."""

import pandas as pd


def whole_periods(table: pd.DataFrame) -> pd.DataFrame:
    """Blank the partial first and last periods of a table, so that they are not fitted as whole ones."""
    partial = table.attrs.get("partial")
    if not partial:
        return table
    return table.assign(y=table["y"].mask(table["ds"].isin([pd.Timestamp(p) for p in partial])))
