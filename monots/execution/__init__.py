"""Running a job over the series of a panel: here, by joblib or by Dask. It knows no model."""
