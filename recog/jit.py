"""How inner loops are compiled: serial, free of the GIL and cached on disk."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, which lets loops use vector instructions; NaN and infinity keep their meaning.
_OPTIONS = {"fastmath": {"reassoc", "contract", "arcp", "nsz"}, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function of arrays and numbers on its first call. Division by zero gives inf or NaN, as in numpy."""
    compiled = numba.njit(function, nogil=True, **_OPTIONS)
    with contextlib.suppress(RuntimeError):  # with nowhere to write, each process compiles
        compiled.enable_caching()
    return cast(Function, compiled)


def subkernel(function: Function) -> Function:
    """For a function that only kernels call: with no entry from Python, it compiles in much less time."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """For a small subkernel in an inner loop, where a call with arrays would cost more than the work."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))
