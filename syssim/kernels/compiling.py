"""The decorators that compile kernels, and the disk cache behind them.

Numba's cache watches only the file that defines a function, so an edit to a callee elsewhere would
leave stale machine code. Ours lives in a folder named after a hash of all the source that a kernel
can call, outside the install, which may be read-only.

No kernel uses fast-math. A vectorised loop and its scalar remainder then round alike, which is why
results do not depend on how stars are split into chunks.
"""

import contextlib
import functools
import hashlib
import inspect
import logging
import os
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import event

_KERNELS: set[Callable[..., Any]] = set()
_CONFIG_LOCK = threading.Lock()


@functools.cache
def _cache_folder(source_folder: Path) -> Path | None:
    """Return a writable cache for the kernels defined in a folder, or None if there is none."""
    digest = hashlib.sha256()
    for folder in (Path(__file__).parent, source_folder):
        for source in sorted(folder.glob("*.py")):
            digest.update(source.read_bytes())
    root = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("syssim"))
    cache = root / "kernels" / digest.hexdigest()[:16]
    with contextlib.suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache).close()
        return cache
    return None


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function that Python calls: cached on disk, and run without the GIL.

    Keywords go to `numba.njit`. The cache follows edits to any file in the function's own folder
    and to syssim's kernels. With nowhere to write, each process compiles afresh.
    """
    if function is None:
        return functools.partial(kernel, **options)
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    source = Path(inspect.getfile(function))
    cache = _cache_folder(source.parent) if source.is_file() else None
    if cache is not None and not numba.config.DISABLE_JIT:
        # Numba reads this setting once, when caching is switched on for a function.
        with _CONFIG_LOCK:
            previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, os.fspath(cache)
            try:
                compiled.enable_caching()
            finally:
                numba.config.CACHE_DIR = previous
    _KERNELS.add(function)
    return compiled


def device(function: Callable[..., Any]) -> Any:
    """Compile a helper that only kernels call. It is inlined, so their loops can vectorise."""
    return numba.njit(error_model="numpy", forceinline=True, no_cfunc_wrapper=True, no_cpython_wrapper=True)(function)


class _CompileNotice(event.Listener):
    """Explains the wait, once, when a kernel is missing from the cache."""

    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and started.data["dispatcher"].py_func in _KERNELS:
            self.given = True
            logging.getLogger("syssim").warning("syssim is compiling its kernels; later runs reuse them.")

    def on_end(self, ended: Any) -> None:
        """Nothing to say."""


event.register("numba:compile", _CompileNotice())
