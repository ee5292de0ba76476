"""The entry point."""

import functools
from collections.abc import Callable
from typing import Any

from syssim import hookimpl


@hookimpl
def syssim_models() -> dict[str, Callable[[], Any]]:
    from syssim_waterworlds.forward import forward_model
    from syssim_waterworlds.mixtures import MODELS

    return {f"waterworlds-{name.lower()}": functools.partial(forward_model, name) for name in MODELS}
