"""Folders of results, in open formats with a version."""

from syssim.storage.manifests import MANIFEST, read_manifest, write_manifest
from syssim.storage.records import describe_model

__all__ = ["MANIFEST", "describe_model", "read_manifest", "write_manifest"]
