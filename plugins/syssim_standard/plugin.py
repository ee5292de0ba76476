"""The entry point."""

from collections.abc import Callable
from typing import Any

import syssim_standard
from syssim import hookimpl


@hookimpl
def syssim_models() -> dict[str, Callable[[], Any]]:
    return {"standard": lambda: syssim_standard.standard()}
