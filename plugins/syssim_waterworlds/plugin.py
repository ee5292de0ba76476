"""The entry point."""

import functools
from collections.abc import Callable
from typing import Any

import syssim_waterworlds
from syssim import hookimpl


@hookimpl
def syssim_models() -> dict[str, Callable[[], Any]]:
    from syssim_waterworlds.clustered.model import PRESETS, preset
    from syssim_waterworlds.forward import forward_model
    from syssim_waterworlds.mixtures import MODELS

    independent = {f"waterworlds-{name.lower()}": functools.partial(forward_model, name) for name in MODELS}
    return independent | {registered: functools.partial(preset, name) for name, (registered, _) in PRESETS.items()}


@hookimpl
def syssim_statistics() -> dict[str, Callable[[], Any]]:
    from syssim_waterworlds.clustered.valley import RADIUS, VALLEY_DEPTH

    return {RADIUS.name: lambda: RADIUS, VALLEY_DEPTH.name: lambda: VALLEY_DEPTH}


@hookimpl
def syssim_loaders() -> dict[str, Callable[[], Any]]:
    names = {"fit": "load_fit", "compare": "load_comparison", "experiment": "load_experiment"}
    return {f"waterworlds-{kind}": functools.partial(getattr, syssim_waterworlds, name) for kind, name in names.items()}


@hookimpl
def syssim_commands(app: Any) -> None:
    from syssim_waterworlds import commands

    app.add_typer(commands.app, name="waterworlds")
