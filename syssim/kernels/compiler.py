"""The decorators that compile kernels. With ``NUMBA_DISABLE_JIT=1`` they leave them as Python, to step through.

No kernel that draws or observes planets uses fast-math. A vectorised loop and its scalar remainder then round
alike, which is why results do not depend on how stars are split into chunks.
"""

import contextlib
import functools
import gc
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np

from syssim.kernels.cache import KernelCache
from syssim.kernels.interrupts import make_interruptible

INTERPRETED = bool(numba.config.DISABLE_JIT)
"""Whether kernels run as plain Python."""


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function that Python calls: cached on disk, and run without the GIL.

    The cache follows edits to any file in the function's own folder and to syssim's kernels. With nowhere
    to write, each process compiles afresh.

    Parameters
    ----------
    function
        A function of numbers, arrays and tuples of them.
    **options
        Further keywords for `numba.njit`.

    Returns
    -------
    callable
        The compiled function or, given only options, a decorator.
    """
    if function is None:
        return functools.partial(kernel, **options)
    if INTERPRETED:
        return _interpret(function)
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    if Path(inspect.getfile(function)).is_file():
        compiled._cache = KernelCache(function)
    compiled.compile = _collector_paused()(compiled.compile)
    make_interruptible(compiled)
    return compiled


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause Python's garbage collector, whose passes over the compiler's many objects take an eighth of its time."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


def device(function: Callable[..., Any]) -> Any:
    """Compile a helper that only kernels call. It is inlined, so their loops can vectorise.

    Parameters
    ----------
    function
        A function of numbers, arrays and tuples of them.

    Returns
    -------
    callable
        The compiled function. Python cannot call it.
    """
    return numba.njit(error_model="numpy", forceinline=True, no_cfunc_wrapper=True, no_cpython_wrapper=True)(function)


def in_python(meaning: Callable[..., Any]) -> Callable[[Any], Any]:
    """Return a decorator that puts `meaning` in the place of a machine operation, when nothing is compiled."""
    return lambda operation: meaning if INTERPRETED else operation


def _interpret(function: Callable[..., Any]) -> Callable[..., Any]:
    """Give a function the machine's arithmetic: integers wrap and floats reach infinity, both in silence."""

    @functools.wraps(function)
    def run(*arguments: Any, **keywords: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*(np.float64(value) if type(value) is float else value for value in arguments), **keywords)

    return run
