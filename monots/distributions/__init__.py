"""One-step distributions, and the forecast that mixes them over simulated paths."""
