"""Catalogue folders: the tables of one catalogue or of a numbered ensemble, and a manifest."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from syssim.errors import InputError, unknown_name
from syssim.population import Model
from syssim.storage import syssim_reader, syssim_writer
from syssim.storage.manifests import MANIFEST, is_unused, read_manifest, write_manifest
from syssim.storage.records import (
    describe_model,
    describe_survey,
    describe_window,
    store_survey,
    stored_values,
    stored_window,
)
from syssim.storage.syssim_layout import OBSERVED, PHYSICAL
from syssim.survey import Catalog, Observed, Survey
from syssim.tables import read_table, write_table

FORMATS = ("parquet", "csv", "syssim")

_IN_SYSSIM_FILES = {
    stem: [name for name, _ in layout.values()] for stem, layout in (("planets", PHYSICAL), ("observed", OBSERVED))
}


def check_destination(folder: Path, format: str, overwrite: bool) -> list[str]:
    """Refuse a folder that has files in it, unless it is a catalogue to overwrite. Return that one's files."""
    if format not in FORMATS:
        raise unknown_name("format", format, FORMATS)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; give a folder that is new or empty.")
    if not folder.exists() or is_unused(folder):
        return []
    if not (folder / MANIFEST).exists() or (manifest := read_manifest(folder))["kind"] != "catalog":
        raise InputError(f"{folder} holds files that are not a syssim catalogue; give a folder that is new or empty.")
    if not overwrite:
        raise InputError(f"{folder} holds a catalogue already; give another folder, or ask to overwrite it.")
    return [Path(name).name for name in manifest["files"]]


def _file_name(stem: str, run: str, format: str) -> str:
    """Name a table. Beside SysSim's files it holds only the columns that those have no place for."""
    return f"{stem}_extras{run}.parquet" if format == "syssim" else f"{stem}{run}.{format}"


def _write_tables(catalog: Catalog | Observed, folder: Path, format: str, run: str) -> dict[str, Any]:
    """Write one catalogue, and return its part of the manifest."""
    tables = (
        {"planets": catalog, "observed": catalog.observed} if isinstance(catalog, Catalog) else {"observed": catalog}
    )
    observed = catalog.observed if isinstance(catalog, Catalog) else catalog
    observed.require_all_stars()
    if format == "syssim":
        syssim_writer.write_syssim_files(catalog, folder, run)
    for stem, table in tables.items():
        elsewhere = _IN_SYSSIM_FILES[stem] if format == "syssim" else []
        write_table(table.planets.drop(columns=elsewhere, errors="ignore"), folder / _file_name(stem, run, format))
    return {
        "seed": catalog.seed,
        "model": describe_model(catalog.model) if catalog.model else None,
        **({} if catalog.model else {"parameters": {k: np.asarray(v).tolist() for k, v in catalog.parameters.items()}}),
        "window": observed.window and describe_window(observed.window),
        "rows": {stem: len(table.planets) for stem, table in tables.items()},
        "types": {stem: table.planets.dtypes.astype(str).to_dict() for stem, table in tables.items()},
        "labels": dict(catalog.labels),
        "report": dict(catalog.report) if isinstance(catalog, Catalog) else {},
    }


def write_catalog(
    catalogs: Catalog | Observed | Iterable[Catalog | Observed], folder: Path, format: str, overwrite: bool
) -> None:
    """Write into a scratch folder first, and move the manifest into place last.

    Several catalogues are written one at a time, numbered from 1.
    """
    folder = folder.expanduser()
    replaced = check_destination(folder, format, overwrite)
    single = isinstance(catalogs, Catalog | Observed) or not isinstance(catalogs, Iterable)
    runs: Iterable[Any] = [catalogs] if single else catalogs  # type: ignore[assignment]
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as name:
        scratch, survey, records = Path(name), None, []
        for number, catalog in enumerate(runs, start=1):
            if not isinstance(catalog, Catalog | Observed):
                raise InputError(f"A {type(catalog).__name__} cannot be saved; give a catalogue, or several.")
            survey = catalog.survey if survey is None else survey
            if catalog.survey is not survey and catalog.survey.fingerprint != survey.fingerprint:
                raise InputError(f"Catalogue {number} has other stars than the first; give it a folder of its own.")
            records.append(_write_tables(catalog, scratch, format, "" if single else str(number)))
        if survey is None:
            raise InputError("There are no catalogues to save.")
        store_survey(survey, scratch)
        files = sorted(path.name for path in scratch.iterdir())
        if clashes := [name for name in files if (folder / name).exists() and name not in replaced]:
            raise InputError(f"{folder} has a {clashes[0]} that is not part of its catalogue; move it first.")
        shared = {"survey": describe_survey(survey), "format": format, "files": files}
        write_manifest(scratch, "catalog", (records[0] if single else {"runs": records}) | shared)
        for name in [MANIFEST, *replaced]:
            (folder / name).unlink(missing_ok=True)
        for name in [*files, MANIFEST]:
            (scratch / name).replace(folder / name)


def read_catalog(
    folder: Path, manifest: dict[str, Any], survey: Survey, model: Model | None, run: str = ""
) -> Catalog | Observed:
    """Read the tables that a manifest lists. For one of an ensemble, the manifest includes that run's record."""
    labels = {name: tuple(names) for name, names in manifest["labels"].items()}
    parameters = stored_values(manifest["model"] or {"parameters": manifest.get("parameters", {})})
    origin = (survey, model, manifest["seed"], parameters, labels)
    text = syssim_reader.read_tables(folder, run) if manifest["format"] == "syssim" else None

    def columns(stem: str) -> dict[str, Any]:
        types = manifest["types"][stem]
        outside = getattr(text, stem, None) or {}
        inside = {name: kind for name, kind in types.items() if not (text and name in _IN_SYSSIM_FILES[stem])}
        table = read_table(folder / _file_name(stem, run, manifest["format"]), expect=types, what="The catalogue")
        for source, rows in [(table.source, len(table.frame))] + [(str(folder), len(v)) for v in outside.values()]:
            if rows != manifest["rows"][stem]:
                raise InputError(f"{source} has {rows:,} rows, but {manifest['rows'][stem]:,} were written.")
        cells = {name: table.frame[table.require(name)].astype(kind) for name, kind in inside.items()}
        found = outside | {
            name: (
                pd.Categorical(values.astype(str), labels[name]).codes if name in labels else values.to_numpy()
            ).copy()
            for name, values in cells.items()
        }
        return {name: found[name] for name in types if name in found}

    observed = Observed(columns("observed"), *origin, window=manifest["window"] and stored_window(manifest["window"]))
    if "planets" not in manifest["rows"]:
        return observed
    return Catalog(columns("planets"), *origin, observed=observed, report=manifest["report"])
