"""Make any parameter linear or stepped in any star column."""

import dataclasses
import math
import numbers
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from syssim import InputError
from syssim.errors import check_number, unknown_name
from syssim.population import Model, Parameter, Rule, Uniform

Floats = NDArray[np.float64]
Range = tuple[float, float]

COLOR_ANCHOR = 0.81
"""The median dereddened Gaia bp − rp of the Kepler sample, rounded as in the paper."""
COLOR_RANGE = (0.5, 1.7)
_EVERYTHING = (-math.inf, math.inf)


class Linear(Rule):
    """``name + name_slope × (column − anchor)``, with the column held in `hold` and the result in `clip`."""

    def __init__(self, base: Parameter, column: str, anchor: float, hold: Range, clip: Range) -> None:
        self.name, self.column, self.anchor, self.clip = base.name, column, anchor, clip
        self.columns = {column: hold}
        self.parameters = (
            Parameter(f"{base.name}_slope", 0.0, -1e6, 1e6, f"Change in {base.name} per unit of {column}"),
        )

    def evaluate(self, values: Mapping[str, Any], star: Callable[[str], Floats]) -> Floats:
        offset = star(self.column).clip(*self.columns[self.column]) - self.anchor
        return (values[self.name] + values[f"{self.name}_slope"] * offset).clip(*self.clip)


class Stepped(Rule):
    """One parameter for stars whose column is under `edge`, and another for the rest."""

    replaces = True

    def __init__(self, base: Parameter, column: str, edge: float, suffixes: tuple[str, str]) -> None:
        self.column, self.edge = column, edge
        self.columns = {column: _EVERYTHING}
        self.parameters = tuple(
            dataclasses.replace(
                base, name=f"{base.name}_{suffix}", description=f"{base.description}, {column} {side} {edge:g}"
            )
            for suffix, side in zip(suffixes, ("under", "from"), strict=True)
        )

    def evaluate(self, values: Mapping[str, Any], star: Callable[[str], Floats]) -> Floats:
        below, above = (values[parameter.name] for parameter in self.parameters)
        return np.where(star(self.column) < self.edge, below, above)


def stage_parameter(model: Model, parameter: str) -> Parameter:
    """Return a parameter as its stage declares it, whether or not a rule replaces it."""
    if not isinstance(model, Model):
        raise InputError(f"model is {model!r}; give a Model, such as syssim.model('clustered').")
    declared = {found.name: found for stage in model.stages for found in stage.parameters}
    if parameter not in declared:
        raise unknown_name("parameter", parameter, declared)
    return declared[parameter]


def check_range(name: str, given: Any) -> Range:
    """Return a pair of numbers, the lower first. An end may be infinite."""
    if np.shape(given) == (2,) and all(isinstance(end, numbers.Real) for end in given) and given[0] < given[1]:
        return float(given[0]), float(given[1])
    raise InputError(f"{name} is {given!r}; give two numbers, (low, high), with low < high.")


def _write_products(result: Any, folder: Path) -> None:
    from syssim_color.products import write_products

    write_products(result, folder)


def _apply(model: Model, parameter: str, rule: Rule) -> Model:
    return model.with_rule(parameter, rule).derive(products=tuple(dict.fromkeys((*model.products, _write_products))))


def _pivot(role: str, given: float | None, column: str) -> float:
    if given is None and column != "color":
        raise InputError(f"A trend in {column!r} needs `{role}`, a value of that column; only colour has a default.")
    return COLOR_ANCHOR if given is None else check_number(role, given, *_EVERYTHING)


def linear(
    model: Model,
    parameter: str,
    column: str = "color",
    *,
    slope: float = 0.0,
    anchor: float | None = None,
    hold: Range | None = None,
    clip: Range | None = None,
    prior: Range | None = None,
) -> Model:
    """Return a model in which a parameter is linear in a star column; it gains ``<parameter>_slope``.

    Parameters
    ----------
    anchor
        The column's value at which the parameter takes its own value; 0.81 for colour.
    hold
        Stars beyond this range of the column count as at its nearest end; 0.5 to 1.7 for colour.
    clip
        Limits on the result; by default the parameter's whole range.
    prior
        A box for the slope, if a fit should free it.
    """
    base = stage_parameter(model, parameter)
    hold = (COLOR_RANGE if column == "color" else _EVERYTHING) if hold is None else check_range("hold", hold)
    clip = (base.low, base.high) if clip is None else check_range("clip", clip)
    rule = Linear(base, column, _pivot("anchor", anchor, column), hold, clip)
    varied = _apply(model, parameter, rule).with_values(**{f"{parameter}_slope": slope})
    return varied.with_priors(Uniform(f"{parameter}_slope", *check_range("prior", prior))) if prior else varied


def stepped(
    model: Model,
    parameter: str,
    column: str = "color",
    *,
    below: float,
    above: float,
    edge: float | None = None,
    suffixes: tuple[str, str] = ("below", "above"),
    prior: Range | None = None,
) -> Model:
    """Return a model in which ``<parameter>_below`` and ``<parameter>_above`` replace a parameter.

    Parameters
    ----------
    below, above
        Their values, for stars whose column is under `edge` and for the rest.
    edge
        0.81 for colour.
    prior
        A box for both, if a fit should free them.
    """
    rule = Stepped(stage_parameter(model, parameter), column, _pivot("edge", edge, column), suffixes)
    names = [found.name for found in rule.parameters]
    varied = _apply(model, parameter, rule).with_values(**dict(zip(names, (below, above), strict=True)))
    return varied.with_priors(*(Uniform(name, *check_range("prior", prior)) for name in names)) if prior else varied
