"""The one way that kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from numba import config, njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call: serial and free of the GIL, so that any outer pool can run it."""
    return _compiled(function)


def in_place(function: Function) -> Function:
    """A kernel that allocates no array. It counts no references, so it compiles and runs faster."""
    return _compiled(function, _nrt=False)


def inlined(function: Function) -> Function:
    """A part of a kernel that allocates no array, and that only kernels may call."""
    return _compiled(function, _nrt=False, no_cpython_wrapper=True, forceinline=True)


def _compiled(function: Function, **options: Any) -> Function:
    if config.DISABLE_JIT:  # type: ignore[attr-defined]
        return cast(Function, _interpreted(function))
    options["no_cfunc_wrapper"] = True  # nothing calls a kernel from C
    compiled = njit(nogil=True, error_model="numpy", **options)(function)
    # A read-only install with no writable cache folder compiles in every process instead.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def _interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    """Under ``NUMBA_DISABLE_JIT=1``: plain Python, which divides by zero as quietly as compiled code."""

    @wraps(function)
    def run(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*(np.float64(x) if type(x) is float else x for x in arguments))

    return run
