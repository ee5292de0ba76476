"""Options that the core's commands and the plugins' share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from syssim.cli.config import apply_config, assignments
from syssim.errors import InputError


def named_values(flag: str, help: str) -> Any:
    """Return a repeatable ``NAME=VALUE`` option; read it with `assignments`."""
    return typer.Option(flag, metavar="NAME=VALUE", help=help, show_default=False)


Config = Annotated[
    Path | None, typer.Option(callback=apply_config, is_eager=True, help="A YAML file of these options.")
]
Seed = Annotated[int | None, typer.Option(help="Fixes the result; by default a fresh one, which is recorded.")]
Threads = Annotated[int | None, typer.Option(help="By default all cores.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier result of this command.")]
ModelName = Annotated[str, typer.Argument(help="A name from `syssim models`.")]
Values = Annotated[list[str] | None, named_values("--set", "Set a parameter, or mass_relation.")]
Stars = Annotated[Path | None, typer.Option(help="Your own star table, in place of the model's survey.")]
Planets = Annotated[Path | None, typer.Option(help="The planets detected around those stars.")]
Detection = Annotated[list[str] | None, named_values("--detection", "A survey setting, such as span=27.")]
Subset = Annotated[str | None, typer.Option(help="Only these stars: bluer, redder, or a test like 'teff < 5000'.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]
Metric = Annotated[str, typer.Option(help="ks, or ad for the modified Anderson-Darling distance.")]


def chosen_model(context: typer.Context) -> Any:
    """Return the model of a command that has `model` and `values`."""
    from syssim import api

    return api.model(context.params["model"], **assignments(context, "values"))


def chosen_survey(context: typer.Context, model: Any) -> Any:
    """Return the survey of a command that has `stars`, `planets`, `detection` and `subset`."""
    from syssim.api.lookup import find_survey
    from syssim.survey import Survey

    stars, planets, subset = (context.params.get(name) for name in ("stars", "planets", "subset"))
    settings = assignments(context, "detection")
    if clash := settings.keys() & {"stars", "planets"}:
        raise InputError(f"Give {min(clash)} as --{min(clash)}, not as a detection setting.")
    if stars or planets:
        survey = Survey(stars or find_survey(None, model).stars, planets, **settings)
    else:
        survey = find_survey(None, model)
        survey = survey.with_settings(**settings) if settings else survey
    return survey.subset(subset) if subset else survey
