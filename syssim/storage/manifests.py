"""The JSON file that says what a folder holds. A folder without one holds no result."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from syssim import __version__
from syssim.errors import InputError
from syssim.tables import atomic_path

MANIFEST = "syssim.json"
LOCK = ".lock"
FORMAT_VERSION = 1


def is_unused(path: Path) -> bool:
    """Say whether a path is a folder with nothing in it but what an interrupted start may leave."""
    return path.is_dir() and all(item.name == LOCK or item.name.startswith(".partial-") for item in path.iterdir())


def write_json(path: Path, content: Any) -> None:
    """Write strict JSON, whole or not at all."""
    with atomic_path(path) as partial:
        partial.write_text(json.dumps(content, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def write_manifest(folder: Path, kind: str, content: Mapping[str, Any]) -> None:
    """Record what `kind` of result a folder holds, with the format's and the package's version."""
    heading = {"kind": kind, "format_version": FORMAT_VERSION, "syssim_version": __version__}
    write_json(folder / MANIFEST, heading | dict(content))


def read_manifest(folder: Path) -> dict[str, Any]:
    """Return a folder's manifest, refusing one from a newer format."""
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} is not a folder that syssim finished writing: it has no {MANIFEST}.")
    try:
        manifest = json.loads(path.read_text(encoding="utf-8"))
        version, _ = manifest["format_version"], manifest["kind"]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error!r}") from error
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has format version {version!r}; this syssim reads {FORMAT_VERSION}. Upgrade syssim.")
    return manifest
