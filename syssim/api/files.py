"""Write catalogues, and open whatever syssim wrote."""

import os
from pathlib import Path
from typing import Any

from syssim.api import lookup
from syssim.errors import InputError, SyssimError
from syssim.population import Model
from syssim.registry import installed
from syssim.storage import catalogs, describe_model, read_manifest
from syssim.storage.records import restore_survey, stored_values
from syssim.survey import Catalog, Observed, Survey


def save(
    catalog: Catalog | Observed, folder: str | os.PathLike[str], *, format: str = "parquet", overwrite: bool = False
) -> None:
    """Write a catalogue, or detections alone, with the seed, parameters and survey.

    Parameters
    ----------
    format
        ``"parquet"`` or ``"csv"``.
    overwrite
        Replace a catalogue that is in the folder already. Other files are never touched.
    """
    catalogs.write_catalog(catalog, Path(folder), format, overwrite)


def load(folder: str | os.PathLike[str]) -> Any:
    """Open any catalogue or finished run that syssim or a plugin wrote."""
    path = Path(folder).expanduser()
    manifest = read_manifest(path)
    if manifest["kind"] != "catalog":
        if manifest.get("results") is None:
            raise InputError(f"The run in {path} has not finished; run the same command again to resume it.")
        return installed().get("kind of run", manifest["kind"])(path)
    survey = stored_survey(path, manifest["survey"])
    return catalogs.read_catalog(path, manifest, survey, stored_model(manifest["model"]))


def stored_survey(folder: Path, record: dict[str, Any]) -> Survey:
    """Return the survey that a manifest describes."""
    return installed().get("survey", record["name"]) if record["name"] else restore_survey(folder, record)


def stored_model(record: dict[str, Any] | None) -> Model | None:
    """Rebuild a model from its record, if it is a registered one with the same stages and rules."""
    if record is None:
        return None
    try:
        model = lookup.model(record["name"])
        if record["mass_relation"] != describe_model(model)["mass_relation"]:
            model = lookup.model(model, mass_relation=record["mass_relation"])
        model = model.with_values(**stored_values(record))
    except SyssimError:
        return None
    rebuilt = describe_model(model)
    return model if all(rebuilt[part] == record[part] for part in ("stages", "rules", "window")) else None
