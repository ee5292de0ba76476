"""Find the columns that hold a quantity: the one that the user named, a layout's own, or one with a plain name."""

import functools
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from syssim.errors import InputError
from syssim.tables.fields import Field
from syssim.tables.layouts import LAYOUTS, PLAIN_ERRORS, Layout
from syssim.tables.quantities import OF_STARS, QUANTITIES
from syssim.tables.table import Table, plain_name
from syssim.tables.units import is_convertible, is_unit, unit_size


def _words(label: object) -> str:
    """Return a heading in lower case, with one underscore for each run of spaces, brackets and the like."""
    return re.sub(r"[\s_()\[\]{}/$\\-]+", "_", str(label).lower()).strip("_")


@functools.lru_cache(maxsize=4096)
def _readings(label: str) -> tuple[tuple[str, str], ...]:
    """Return each way to read a heading as a name and a unit. ``Rp (R_E)`` is ``rp`` in ``R_E``, or ``rp_r_e``."""
    words = _words(label)
    if bracketed := re.fullmatch(r"([^(\[]+(?:\(i\) *)?)[(\[]([^()\[\]]+)[)\]] *", label):
        return (words, ""), (_words(bracketed[1]), bracketed[2])
    parts = words.split("_")
    splits = (("_".join(parts[:end]), "_".join(parts[end:])) for end in range(max(len(parts) - 2, 1), len(parts)))
    return (words, ""), *((name, unit) for name, unit in splits if is_unit(unit))


def recognises(quantities: Iterable[str], also: Iterable[str]) -> Callable[[str], bool]:
    """Return a test of whether a heading may hold one of `quantities`, or is one of the headings in `also`."""
    wanted = set(quantities)
    own = {plain_name(name) for layout in LAYOUTS for q in wanted & layout.columns.keys() for name in layout.columns[q]}
    own |= set(map(plain_name, also))
    plain = {name for q in wanted for name in (*QUANTITIES[q].names, QUANTITIES[q].bare) if name}
    return lambda label: plain_name(label) in own or any(name in plain for name, _ in _readings(label[:200]))


class Headings:
    """What a table's headings say.

    Parameters
    ----------
    table
        The table.
    of_stars
        Whether each of its rows is a star, and not a planet.
    named
        For some quantities, the columns that the user chose.
    ignored
        Columns that are not to be read.

    Attributes
    ----------
    layouts
        The layouts that were recognised, best first.
    """

    def __init__(self, table: Table, of_stars: bool, named: Mapping[str, Any], ignored: Iterable[str]) -> None:
        self._table, self._of_stars, self._named = table, of_stars, named
        self.layouts = [layout for layout in LAYOUTS if self._fits(layout)]
        ignored = [*ignored, *(name for layout in self.layouts for name in layout.ignored)]
        self._taken = set(map(plain_name, [*ignored, *named.values()]))
        self._by_name: dict[str, list[tuple[Any, str]]] = {}
        for label in dict.fromkeys(table.frame.columns):
            for name, unit in _readings(str(label)[:200]):
                self._by_name.setdefault(name, []).append((label, unit))

    def _fits(self, layout: Layout) -> bool:
        """Say whether the table has a layout's signs or, if that has none, any of its columns."""
        has = self._table.has
        if layout.of_stars and not self._of_stars:
            return False
        own = [name for columns in layout.columns.values() for name in columns]
        signs = layout.signs or [(name,) for name in (*own, *(mark.columns[0] for mark in layout.marks))]
        return any(all(map(has, names)) for names in signs) and not any(map(has, layout.unless))

    def fields(self, quantity: str) -> list[Field]:
        """Return the columns that hold a quantity, best first, down to those with a bare name."""
        if quantity in self._named:
            label = self._named[quantity]
            own = (field for field in self._own(quantity, ()) if field.label == label)
            return [next(own, Field(quantity, label, self._unit(label), bare=bool(QUANTITIES[quantity].bare)))]
        found: dict[Any, Field] = {}
        for field in self._own(quantity, self._taken):
            found.setdefault(field.label, field)
        entry = QUANTITIES[quantity]
        bare = [entry.bare] if entry.bare and (quantity in OF_STARS) == self._of_stars else []
        for name in (*entry.names, *bare):
            for field in self._plain(quantity, name, needed=not found):
                found.setdefault(field.label, field)
        return list(found.values())

    def _own(self, quantity: str, taken: Iterable[str]) -> list[Field]:
        """Return the layouts' own columns for a quantity, except those whose plain names are `taken`."""
        return [
            Field(quantity, label, unit or self._table.units.get(label), layout)
            for layout in self.layouts
            for name, unit in layout.columns.get(quantity, {}).items()
            if plain_name(name) not in taken and (label := self._table.find(name)) is not None
        ]

    def _plain(self, quantity: str, name: str, *, needed: bool) -> list[Field]:
        """Return the columns of a plain name. One in doubt is an error if it is `needed`, and is else passed over."""
        ours = QUANTITIES[quantity].unit
        found: list[Field] = []
        candidates = [pair for pair in self._by_name.get(name, ()) if plain_name(pair[0]) not in self._taken]
        for label, stated in sorted(candidates, key=lambda pair: bool(pair[1]) and not unit_size(pair[1], ours)):
            size = unit_size(stated, ours) if stated else None
            if stated and not size and not (ours and str(label).rstrip()[-1] in ")]"):
                continue  # As in mass_k: a unit of another kind makes another name.
            if self._is_about_another_column(label, name, bare=name == QUANTITIES[quantity].bare):
                continue
            unit, spare = stated or self._table.units.get(label), bool(found) or not needed
            if spare and unit is not None and is_convertible(ours) and not unit_size(unit, ours):
                continue
            try:
                if self._table.find(plain_name(label)) != label:
                    continue
            except InputError:
                if spare:
                    continue
                raise
            bare = name == QUANTITIES[quantity].bare
            if bare and size and size < (unit_size("solar", ours) or 0):  # radius_earth is a planet's in any table.
                found += [] if self._of_stars else [Field(quantity, label, unit)]
            else:
                found.append(Field(quantity, label, unit, None, bare))
        return found

    def _is_about_another_column(self, label: Any, name: str, *, bare: bool) -> bool:
        """Say whether a heading's ending is no unit: ``period_min`` beside ``period``, or ``rp_e`` beside ``rp``.

        Those are a lower bound and an error bar. Beside a `bare` name, which may be the star's, ``_e`` is Earth's.
        """
        ending, has = plain_name(label).removeprefix(f"{name}_"), self._table.has
        return (ending == "min" and (has(name) or has(f"{name}_max"))) or (ending == "e" and has(name) and not bare)

    def _unit(self, label: Any) -> Any:
        """Return the unit that a heading or the file gives a column."""
        stated = [unit for _, unit in _readings(str(label)) if len(unit) > 1 or f"({unit})" in str(label)]
        return stated[0] if stated else self._table.units.get(label)

    def error_bars(self, field: Field) -> list[Field]:
        """Return the one or two columns that hold a column's error bars, or none."""
        labels, own = self._table.frame.columns, field.layout.errors if field.layout else ()
        if (chosen := self._named.get(f"{field.quantity}_err")) is not None:
            return [self._as_error_of(field, chosen)]
        if own and own[0].startswith("+"):
            after = [at for step in own if (at := list(labels).index(field.label) + int(step)) < len(labels)]
            return [field._replace(label=labels[at], position=at) for at in after if "err" in str(labels[at]).lower()]
        stems = [name for name, _ in _readings(str(field.label))]
        # A user may add radius_err beside pl_rade. Beside a column called radius, it is that column's.
        bare = QUANTITIES[field.quantity].bare
        for stem in [*stems, *([bare] if bare and not self._table.has(bare) else [])]:
            for patterns in ([own] if own else []) + list(PLAIN_ERRORS):
                found = [self._error_bar(pattern.format(stem), pattern[:2]) for pattern in patterns]
                if all(label is not None for label in found):
                    return [self._as_error_of(field, label) for label in found]
        return []

    def _as_error_of(self, field: Field, label: Any) -> Field:
        """Return an error bar's column. It is in its value's unit, unless a user's table gives it another."""
        # In radius_error_min, the ending marks the lower bar and is not minutes.
        inherits = field.layout or _words(label).endswith(("err_min", "error_min"))
        return Field(field.quantity, label, field.unit if inherits else self._unit(label) or field.unit)

    def _error_bar(self, name: str, prefix: str) -> Any:
        """Return the column of a name, in any spelling, or None. One that starts exactly with `prefix` wins."""
        labels = [label for label, _ in self._by_name.get(_words(name), ())]
        exact = [label for label in labels if str(label).startswith(prefix)]  # VizieR's E_ is up, and its e_ down.
        return next(iter(exact or labels), None)
