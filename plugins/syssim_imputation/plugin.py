"""The entry point."""

from collections.abc import Callable
from typing import Any

import syssim_imputation
from syssim import hookimpl


@hookimpl
def syssim_mass_relations() -> dict[str, Callable[[], Any]]:
    return {"imputed": lambda: syssim_imputation.mass_relation()}


@hookimpl
def syssim_loaders() -> dict[str, Callable[[], Any]]:
    return {
        "imputation-scores": lambda: syssim_imputation.load_scores,
        "imputation-population": lambda: syssim_imputation.load_population,
    }


@hookimpl
def syssim_commands(app: Any) -> None:
    from syssim_imputation import commands

    app.command()(commands.impute)
    app.add_typer(commands.group, name="imputation")
