"""The entry point."""

from collections.abc import Callable
from typing import Any

import syssim_amd
from syssim import hookimpl

Offers = dict[str, Callable[[], Any]]


@hookimpl
def syssim_models() -> Offers:
    return {"max-amd": lambda: syssim_amd.max_amd()}


@hookimpl
def syssim_mass_relations() -> Offers:
    return {"ning-2018-rocky": lambda: syssim_amd.ning_2018_rocky()}
