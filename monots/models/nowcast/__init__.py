"""Nowcasts from versions: any model, fitted to a series whose last periods are completed first."""

from monots.models.nowcast.model import Nowcasting

__all__ = ["Nowcasting"]
