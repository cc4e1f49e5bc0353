"""Several files or sheets as one table: from what she set by hand, with suggestions for the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from liftscope.drafting.part_kinds import STACKED, Kind, kind_beside, kind_under, main_rank, profile
from liftscope.drafting.role_choices import Choices
from liftscope.errors import InputError
from liftscope.io.grid import column_names
from liftscope.io.names import match_column
from liftscope.io.provenance import made_as
from liftscope.spec import Events, Join, Stack, TableSpec
from liftscope.study.calendar import likely_date
from liftscope.study.combine import MORE_ROWS, are_alike, arm_name
from liftscope.study.id_matching import likely_ids
from liftscope.study.inputs import Inputs
from liftscope.study.periods import stage_of
from liftscope.study.suggest import GIVEN, suggest_amount

TREATED: dict[str, Any] = {"unmatched": "keep-first", "repeated": "earliest"}
USUAL_DAYS = 30
_ORDER: tuple[Kind, ...] = ("periods", "people", "wave", "treated", "events")


@dataclass(eq=False)
class Layout:
    """Her choice of a `setting` for a part is under the key ("part", name, setting)."""

    inputs: Inputs
    parts: Mapping[str, TableSpec]
    choices: Choices
    kinds: dict[str, Kind] = field(default_factory=dict)
    main: str = ""  # the part that the others are joined to
    links: dict[str, Join | Events] = field(default_factory=dict)  # how each of the others is
    table: TableSpec = field(init=False)

    def __post_init__(self) -> None:
        names = sorted(self.parts, key=stage_of)  # a baseline before its follow-up
        try:
            self.table = self._joined(self._stacks(names))
        except InputError:  # whoever asks for the table is told which file it is
            self.table = Stack(tables=self.parts) if len(names) > 1 else self.parts[names[0]]

    def said(self, name: str, setting: str, default: Any = None) -> Any:
        return self.choices.get(("part", name, setting), default)

    def _once(self, function: Any, specs: list[TableSpec], *before: Any) -> Any:
        tables = map(self.inputs.table, specs)
        return self.inputs.once((function, *before, *specs[1:]), specs[0], lambda: function(*before, *tables))

    def _stacks(self, names: list[str]) -> dict[str, TableSpec]:
        """Each part that has columns of its own, with those that go below it."""
        groups: dict[str, list[str]] = {}
        for name in names:
            table = self.inputs.table(self.parts[name]) if len(names) > 1 else pd.DataFrame()
            alike = (one for one in groups if are_alike(self.inputs.table(self.parts[one]), table))
            kind, above = self.said(name, "kind"), next(alike, None)
            if above is not None and kind is None:
                kind = self._once(kind_under, [self.parts[above], self.parts[name]], (above, name))
            if kind in STACKED and groups:
                groups[above or next(reversed(groups))].append(name)
            else:
                groups[name] = [name]
            self.kinds |= {name: kind} if kind and (kind not in STACKED or name not in groups) else {}
        return {name: self._stack(members) for name, members in groups.items()}

    def _stack(self, names: list[str]) -> TableSpec:
        if len(names) == 1:
            return self.parts[names[0]]
        column = "group" if any(self.kinds.get(name) == "arm" for name in names) else MORE_ROWS
        return Stack(
            tables={name: self.parts[name] for name in names}, column=self.said(names[0], "column", column)
        )

    def _joined(self, tables: dict[str, TableSpec]) -> TableSpec:
        if len(tables) == 1:
            self.main = next(iter(tables))
            self.kinds.setdefault(self.main, "people")
            return tables[self.main]
        found = {}
        for name, spec in tables.items():
            other = max(
                (one for one in tables.values() if one is not spec),
                key=lambda one: len(self.inputs.table(one)),
            )
            key = self._once(likely_ids, [spec, other])[0]
            found[name] = self.inputs.once(
                ("profile", key), spec, partial(profile, self.inputs.table(spec), key)
            )
        most = max(one.ids for one in found.values())
        lists = [name for name in tables if self.kinds.get(name, "people") in ("people", "periods")] or list(
            tables
        )
        self.main = max(
            lists, key=lambda name: (self.kinds.get(name) == "periods", *main_rank(found[name], most))
        )
        many = (
            self.kinds.setdefault(self.main, "periods" if found[self.main].is_panel else "people")
            == "periods"
        )
        others = [name for name in tables if name != self.main]
        for name in others:
            self.kinds.setdefault(name, kind_beside(name, found[name], found[self.main]))

        main = table = tables[self.main]
        for name in sorted(others, key=lambda name: _ORDER.index(self.kinds[name])):
            on, second_on = self._ids(name, main, tables[name])
            if table is main and not many:
                table = main.then("one_row_each", column=on, repeated=self.said(self.main, "repeated"))
            pair = {
                "first": table,
                "second": tables[name],
                "on": on,
                "second_on": None if second_on == on else second_on,
            }
            if self.kinds[name] == "events":
                table = self.links[name] = Events(
                    **pair, **self._window(name, table, tables[name], second_on)
                )
                continue
            usual = TREATED if self.kinds[name] == "treated" else dict.fromkeys(TREATED)
            settled = {setting: self.said(name, setting, one) for setting, one in usual.items()}
            table = self.links[name] = Join(**pair, **settled, many=many, later=self.kinds[name] == "wave")
        return table

    def _ids(self, name: str, *sides: TableSpec) -> list[Any]:
        likely = zip(("on", "second_on"), sides, self._once(likely_ids, list(sides)), strict=True)
        return [
            chosen if (chosen := self.said(name, setting)) in self.inputs.table(side) else one
            for setting, side, one in likely
        ]

    def _window(self, name: str, people: TableSpec, spec: TableSpec, key: Any) -> dict[str, Any]:
        """The start is suggested only if a list of who was treated has a date."""
        log = self.inputs.table(spec)
        lists = (link.second for own, link in self.links.items() if self.kinds[own] == "treated")
        dated = (likely_date(self.inputs.table(one), GIVEN) for one in lists)
        starts = [one for one in dated if one is not None]
        date = self.said(name, "date", self._once(likely_date, [spec]))
        found = {"date": date if date in log else None}
        amounts = self.said(name, "amounts")
        found["amounts"] = (
            suggest_amount(log, [key]) if amounts is None else [one for one in amounts if one in log]
        )
        found |= {setting: self.said(name, setting) for setting in ("repeated", "refunds")}
        if found["repeated"] not in (None, "once", "keep"):
            found["repeated"] = None
        if found["date"] is not None:
            start = self.said(name, "start", next(iter(starts), None))
            usual = {"start": start, "since": None, "until": None, "days": None, "blank_start": None}
            usual |= {"days": USUAL_DAYS, "blank_start": "drawn"} if start in starts else {}
            found |= {setting: self.said(name, setting, one) for setting, one in usual.items()}
        return found


def layout_of(table: TableSpec) -> tuple[dict[str, TableSpec], Choices]:
    """The parts, and the choices that give this table again."""
    table, links = table.replace(steps=()), list[Join | Events]()
    while isinstance(table, Join | Events):
        links.insert(0, table)
        table = table.first
    main: dict[str, Any] = {
        "kind": "periods" if any(getattr(one, "many", False) for one in links) else "people"
    }
    if table.steps and table.steps[-1].call == "one_row_each":
        table, main["repeated"] = table.before_last_step, table.steps[-1].arguments.get("repeated")
    parts: dict[str, TableSpec] = {}
    choices: Choices = {}
    for spec, said in ((table, main), *((one.second, _settings_of(one)) for one in links)):
        stacked = isinstance(spec, Stack) and not spec.steps
        members = spec.tables if isinstance(spec, Stack) and stacked else {_name_of(spec, bool(links)): spec}
        for at, (wanted, part) in enumerate(members.items()):
            parts[name := column_names([*parts, wanted])[-1]] = part
            column = getattr(spec, "column", "group")
            own = (
                {"kind": "rows" if column == MORE_ROWS else "arm"}
                if at
                else said | {"column": column}
                if stacked
                else said
            )
            choices |= {("part", name, setting): value for setting, value in own.items()}
    return parts, choices if len(parts) > 1 else {}


def _name_of(spec: TableSpec, beside_others: bool) -> str:
    names = ((beside_others and file.options.sheet) or arm_name(file.name) for file in spec.files)
    return " + ".join(names)


def _settings_of(link: Join | Events) -> dict[str, Any]:
    said = link.model_dump(exclude={"first", "second", "steps"}) | {"second_on": link.second_on or link.on}
    if isinstance(link, Join):
        said["kind"] = "wave" if link.later else "treated" if link.repeated == "earliest" else "people"
    return said


def with_filter(table: TableSpec, inputs: Inputs, *, column: Any, **conditions: Any) -> TableSpec:
    """A filter on a log's own column goes to that log, before its rows are added up."""
    if isinstance(table, Join | Events):
        own, whole = match_column(inputs.table(table.second).columns, column), inputs.table(table)
        if own is not None and (own not in whole or own in made_as(whole, "of_one_row")):
            return table.replace(second=table.second.then("filter_rows", column=column, **conditions))
    return table.then("filter_rows", column=column, **conditions)
