"""The two papers' estimators. Only the thin classes import scikit-learn, which is slow to load."""
