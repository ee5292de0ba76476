"""Catalogue folders: two planet tables and a manifest."""

import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from syssim.errors import InputError, unknown_name
from syssim.population import Model
from syssim.storage.manifests import MANIFEST, read_manifest, write_manifest
from syssim.storage.records import describe_model, describe_survey, store_survey, stored_values
from syssim.survey import Catalog, Observed, Survey
from syssim.tables import read_table, write_table

FORMATS = ("parquet", "csv")


def check_destination(folder: Path, format: str, overwrite: bool) -> list[str]:
    """Refuse a folder that has files in it, unless it is a catalogue to overwrite. Return that one's files."""
    if format not in FORMATS:
        raise unknown_name("format", format, FORMATS)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; give a folder that is new or empty.")
    if not folder.exists() or not any(folder.iterdir()):
        return []
    if not (folder / MANIFEST).exists() or (manifest := read_manifest(folder))["kind"] != "catalog":
        raise InputError(f"{folder} holds files that are not a syssim catalogue; give a folder that is new or empty.")
    if not overwrite:
        raise InputError(f"{folder} holds a catalogue already; give another folder, or ask to overwrite it.")
    return [Path(name).name for name in manifest["files"]]


def write_catalog(catalog: Catalog | Observed, folder: Path, format: str, overwrite: bool) -> None:
    """Write into a scratch folder first, and move the manifest into place last."""
    folder = folder.expanduser()
    replaced = check_destination(folder, format, overwrite)
    tables = (
        {"planets": catalog, "observed": catalog.observed} if isinstance(catalog, Catalog) else {"observed": catalog}
    )
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as name:
        scratch = Path(name)
        for stem, table in tables.items():
            write_table(table.planets, scratch / f"{stem}.{format}")
        store_survey(catalog.survey, scratch)
        files = sorted(path.name for path in scratch.iterdir())
        if clashes := [name for name in files if (folder / name).exists() and name not in replaced]:
            raise InputError(f"{folder} has a {clashes[0]} that is not part of its catalogue; move it first.")
        content = {
            "seed": catalog.seed,
            "model": describe_model(catalog.model) if catalog.model else None,
            "survey": describe_survey(catalog.survey),
            "format": format,
            "rows": {stem: len(table.planets) for stem, table in tables.items()},
            "types": {stem: table.planets.dtypes.astype(str).to_dict() for stem, table in tables.items()},
            "labels": dict(catalog.labels),
            "report": dict(catalog.report) if isinstance(catalog, Catalog) else {},
            "files": files,
        }
        write_manifest(scratch, "catalog", content)
        for name in [MANIFEST, *replaced]:
            (folder / name).unlink(missing_ok=True)
        for name in [*files, MANIFEST]:
            (scratch / name).replace(folder / name)


def read_catalog(folder: Path, manifest: dict[str, Any], survey: Survey, model: Model | None) -> Catalog | Observed:
    """Read the tables that a manifest lists."""
    labels = {name: tuple(names) for name, names in manifest["labels"].items()}
    origin = (survey, model, manifest["seed"], stored_values(manifest["model"]) if manifest["model"] else {}, labels)

    def columns(stem: str) -> dict[str, Any]:
        types = manifest["types"][stem]
        table = read_table(folder / f"{stem}.{manifest['format']}", expect=types, what="The catalogue")
        if len(table.frame) != manifest["rows"][stem]:
            raise InputError(
                f"{table.source} has {len(table.frame):,} rows, but {manifest['rows'][stem]:,} were written."
            )
        cells = {name: table.frame[table.require(name)].astype(kind) for name, kind in types.items()}
        return {
            name: (
                pd.Categorical(values.astype(str), labels[name]).codes if name in labels else values.to_numpy()
            ).copy()
            for name, values in cells.items()
        }

    observed = Observed(columns("observed"), *origin)
    if "planets" not in manifest["rows"]:
        return observed
    return Catalog(columns("planets"), *origin, observed=observed, report=manifest["report"])
