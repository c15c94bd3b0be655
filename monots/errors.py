"""What monots raises and warns."""

import warnings


class DataError(ValueError):
    """The input cannot be used as it stands; the message names the cause and what settles it."""


class FitError(RuntimeError):
    """A model could not be fitted to input that is itself valid."""


class DataNotice(UserWarning):
    """The input was read in a way that its owner should know about."""


def notice(message: str) -> None:
    warnings.warn(message, DataNotice, stacklevel=3)
