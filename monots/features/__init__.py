"""What a model looks at: lags, levels, the trend, covariates and the calendar."""
