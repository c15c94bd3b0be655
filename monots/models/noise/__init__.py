"""How far values scatter around a fitted mean."""

from monots.models.noise.dispersion import count_dispersion
from monots.models.noise.families import NoiseFamily

__all__ = ["NoiseFamily", "count_dispersion"]
