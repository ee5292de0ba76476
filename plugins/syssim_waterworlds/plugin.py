"""The entry point."""

import functools
from collections.abc import Callable
from typing import Any

import syssim_waterworlds
from syssim import hookimpl


@hookimpl
def syssim_models() -> dict[str, Callable[[], Any]]:
    from syssim_waterworlds.forward import forward_model
    from syssim_waterworlds.mixtures import MODELS

    return {f"waterworlds-{name.lower()}": functools.partial(forward_model, name) for name in MODELS}


@hookimpl
def syssim_loaders() -> dict[str, Callable[[], Any]]:
    names = {"fit": "load_fit", "compare": "load_comparison", "experiment": "load_experiment"}
    return {f"waterworlds-{kind}": functools.partial(getattr, syssim_waterworlds, name) for kind, name in names.items()}


@hookimpl
def syssim_commands(app: Any) -> None:
    from syssim_waterworlds import commands

    app.add_typer(commands.app, name="waterworlds")
