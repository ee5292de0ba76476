"""The entry point."""

from collections.abc import Callable
from typing import Any

from syssim import hookimpl


@hookimpl
def syssim_models() -> dict[str, Callable[[], Any]]:
    from syssim_color import models

    return {
        "color-fraction": models.color_fraction,
        "color-period": models.color_period,
        "color-step": models.color_step,
        "color-fraction-period": models.color_fraction_period,
        "color-eccentricity": models.color_eccentricity,
    }
