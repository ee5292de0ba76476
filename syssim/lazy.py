"""Package namespaces that import nothing until a name is used."""

import importlib
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any

_ARVIZ_LOCK = threading.Lock()


def lazy_names(package: str, exports: Mapping[str, Iterable[str]]) -> tuple[Callable[[str], Any], list[str]]:
    """Return a package's ``__getattr__`` and ``__all__``, given the names that each submodule exports.

    A plugin's package is imported with its entry module on every command, so it should stay light.
    """
    homes = {name: module for module, names in exports.items() for name in names}

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(importlib.import_module(f"{package}.{homes[name]}"), name)
        setattr(sys.modules[package], name, value)
        return value

    return find, sorted(homes)


def import_with_arviz(name: str) -> Any:
    """Import ArviZ, or a package that imports it, such as corner or nutpie.

    ArviZ 0.x stamps a daily notice into the user's cache folder, and fails if it cannot. So the
    import gets a scratch cache, and the notice, which is not for our users, is dropped.
    """
    with _ARVIZ_LOCK:  # The environment and the warning filters belong to all threads.
        if "arviz" not in sys.modules:
            _import_arviz()
    return importlib.import_module(name)


def _import_arviz() -> None:
    import tempfile
    import warnings
    from unittest import mock

    importlib.import_module("matplotlib.font_manager")  # It must settle on its real cache first.
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.dict("os.environ", XDG_CACHE_HOME=scratch),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)
        importlib.import_module("arviz")
