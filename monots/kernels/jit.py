"""The one way that kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call: serial and free of the GIL, so that any outer pool can run it."""
    compiled = njit(nogil=True, error_model="numpy")(function)
    # A read-only install with no writable cache folder compiles in every process instead.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)
