"""A spec in the making. Each edit changes what it names, and keeps every other choice that still applies."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from liftscope.drafting.layout import Layout, layout_of
from liftscope.drafting.part_kinds import alike_sheets, corrects
from liftscope.drafting.role_choices import Choices, Facts, choice_key, choices_of, complete_roles
from liftscope.errors import DesignQuestion, InputError, Question
from liftscope.io.grid import column_names
from liftscope.io.reading import list_sheets
from liftscope.screening.pivotal import Pivotal
from liftscope.screening.screen import screen
from liftscope.spec import AnalysisSpec, File, Frame, Label, ReadOptions, Step, TableSpec
from liftscope.study.combine import arm_name
from liftscope.study.inputs import Inputs
from liftscope.study.reuse import earlier_like
from liftscope.study.study import Design


class Screening(NamedTuple):
    """What is kept of a screened study: not its rows."""

    design: Design
    pivotal: tuple[Pivotal, ...]


@dataclass(eq=False)
class Draft:
    spec: AnalysisSpec = field(default_factory=AnalysisSpec)
    inputs: Inputs = field(default_factory=Inputs)
    parts: dict[str, TableSpec] = field(default_factory=dict)  # each file or sheet, by its name as an arm
    earlier: dict[str, File] = field(default_factory=dict)  # the files of earlier studies
    choices: Choices = field(default_factory=dict)  # what the user set by hand, which outranks suggestions

    def copy(self) -> "Draft":
        inputs = replace(self.inputs, files=dict(self.inputs.files), made=dict(self.inputs.made))
        return Draft(self.spec, inputs, dict(self.parts), dict(self.earlier), dict(self.choices))

    @property
    def steps(self) -> tuple[Step, ...]:
        """Those that the user can undo, which come before any split."""
        return tuple(step for step in self.spec.table.steps if step.call != "split_table")

    @property
    def facts(self) -> Facts:
        """Of the table before any split, if its files are at hand."""
        table = self.spec.table
        return Facts(self.inputs, table.replace(steps=self.steps) if self.inputs.has(table) else table)

    def in_use(self, files: Mapping[str, Any]) -> list[str]:
        """Of `parts` or `earlier`."""
        return [
            name for name, one in files.items() if self.choices.get(("use", files is self.parts, name), True)
        ]

    def design(self) -> Design:
        return self.screening().design

    def screening(self) -> Screening:
        """Refuses or asks, as a fit would."""
        roles = self.spec.roles
        if roles.treatment is not None and roles.control is None:
            raise Question("Choose the control.", "control")
        # These cannot spoil a study, so changing them costs no pass over the table.
        roles, facts = roles.replace(barred=(), higher_is_better=True), Facts(self.inputs, self.spec.table)

        def find() -> Screening:
            found = screen(facts.table, roles, facts.evidence(roles))
            return Screening(found.study.design, found.pivotal)

        return self.inputs.once(("screening", roles), facts.spec, find)

    def answer(self, asked: DesignQuestion, value: Any) -> None:
        roles, changes = self.spec.roles, asked.choices[value].roles
        if asked.setting == "timing":
            self.date_columns({name: value[str(name)] for name in asked.columns})
            return
        if asked.setting == "attendance" and changes:
            self.choices["offer", changes["treatment"]] = roles.treatment
            self.choices["timing", roles.treatment] = "after"
        elif changes:
            self.choices["before", asked.setting] = changes, {role: getattr(roles, role) for role in changes}
        for role, new in (changes or {asked.setting: value}).items():
            self.choose(role, new)

    def undo_answer(self, setting: str) -> None:
        """Take back an answer that gave columns other roles."""
        for role, old in self.choices.pop(("before", setting))[1].items():
            self.choose(role, old)

    def undo_offer(self) -> None:
        """Go back from an offer to who took it up."""
        taken_up = self.choices.pop(("offer", self.spec.roles.treatment))
        self.choices.pop(("timing", taken_up), None)
        self.choose("treatment", taken_up)

    def date_columns(self, timing: Mapping[Label, str | None]) -> None:
        """Say of each column whether it came "before" or "after" treatment; None takes that back."""
        for name, when in timing.items():
            for role in ("features", "timing", "confirmed"):
                self.choices.pop((role, name), None)
            self.choices |= {} if when is None else {("timing", name): when}
        self.edit()

    def edit(self, **changes: Any) -> None:
        """`changes` are fields of the spec, or public arguments other than roles."""
        self.spec = self.spec.with_arguments(**changes)
        with suppress(InputError):  # whoever next asks for the table is told
            if not changes or "table" in changes:
                self.spec = self.spec.replace(roles=complete_roles(self.facts, self.choices))
            if self.earlier and self.spec.earlier != "split":
                self.spec = self.spec.replace(earlier=self._earlier_studies())
        earlier = self.spec.earlier.values() if isinstance(self.spec.earlier, dict) else ()
        needed = [self.spec.table, *self.parts.values(), *self.earlier.values(), *earlier]
        self.inputs = self.inputs.keeping(needed, self.spec.sources_key)

    def choose(self, role: str, value: Any) -> None:
        roles = self.spec.roles
        if role in ("features", "barred"):
            self.choices |= {(role, name): name in value for name in set(value) ^ set(getattr(roles, role))}
            for name in set(value) ^ set(roles.features) if role == "features" else ():
                self.choices.pop(("timing", name), None)
        else:
            self.choices[choice_key(role, dict(roles))] = value
            if role == "cluster":
                self.choices[choice_key("whole_groups", dict(roles))] = "no" if value is None else None
            if role in ("shares", "propensity"):
                self.choices.pop(choice_key("uneven_split", dict(roles)), None)
        self.edit()

    def confirm(self) -> None:
        """Once they are fitted, suggested roles are the user's own."""
        said = dict(self.spec.roles)
        self.choices |= {choice_key(role, said): said[role] for role in ("treatment", "control", "outcome")}
        self.choices["features", said["outcome"]] = False  # it came after treatment, whatever is studied next

    def adopt(self, spec: AnalysisSpec, columns: Iterable[Label] = ()) -> None:
        """Go on from a finished spec. `columns` are its table's, for when that is not at hand."""
        self.spec, (self.parts, laid_out), facts = (
            spec.replace(terms=None, among=None),
            layout_of(spec.table),
            None,
        )
        with suppress(InputError):
            columns, facts = [*columns, *self.facts.table.columns], self.facts
        self.choices |= choices_of(spec.roles, columns, facts)
        self.choices |= {("use", True, name): True for name in self.parts}
        self.choices |= laid_out

    def add_files(self, files: Sequence[File], *, replacing: bool = False) -> None:
        """A file takes the place of one with its name that it corrects or, when `replacing`, of any."""
        old, known = [one for part in self.parts.values() for one in part.files], len(self.parts)
        for file in files:
            twins = [
                one for one in old if one.name == file.name and (replacing or self._gives_way(one, file))
            ]
            if twins and {one.options.sheet for one in twins} <= {None, *self._sheets(file)}:
                self._swap(twins[0], file)
                old = [one for one in old if (one.name, one.digest) != (file.name, twins[0].digest)]
            elif all(file.digest != one.digest for one in old):
                self._add(file, prefixed=len(files) > 1 or bool(self.parts))
        if len(self.parts) > known:
            self._combine()
        self.edit()

    def replace_file(self, name: str, data: bytes) -> str | None:
        """Put a file in the place of the only one, if it has the same columns. Returns that one's name."""
        old = self.spec.table.replace(steps=())
        if not isinstance(old, File) or not self.inputs.has(old) or len(self.parts) > 1:
            return None
        new = self.inputs.add_bytes(name, data).replace(options=old.options.replace(last_row=None))
        with suppress(InputError):
            if list(self.inputs.table(new)) == list(self.inputs.table(old)):
                self.inputs.table(table := new.replace(steps=self.spec.table.steps))
                self.parts = {arm_name(name): new}
                self.edit(table=table)
                return old.name
        return None

    def _gives_way(self, old: File, new: File) -> bool:
        old = old.replace(steps=())
        return not self.inputs.has(old) or corrects(old, old.replace(digest=new.digest), self.inputs)

    def _sheets(self, file: File) -> list[str]:
        with suppress(InputError):  # reading it will say why
            return self.inputs.once("sheets", file, lambda: list_sheets(self.inputs.open(file)))
        return []

    def _add(self, file: File, *, prefixed: bool) -> None:
        sheets, stem, added = self._sheets(file), arm_name(file.name), {}
        for sheet in sheets if len(sheets) > 1 else [None]:
            wanted = f"{stem}: {sheet}" if sheet and prefixed else sheet or stem
            name = column_names([*self.parts, wanted])[-1]
            self.parts[name] = added[name] = file.replace(
                options=ReadOptions(sheet=sheet, blanks=self.blanks)
            )
        used = alike_sheets(added, self.inputs, joined=True)
        self.choices |= {("use", True, name): name in used for name in added}

    def _swap(self, old: File, new: File) -> None:
        def swap(one: File) -> File:
            if (one.name, one.digest) != (old.name, old.digest) or one.digest == new.digest:
                return one
            return one.replace(digest=new.digest, options=one.options.replace(last_row=None))  # may be longer

        self._map_files(swap)

    def _map_files(self, change: Callable[[File], File]) -> None:
        self.parts = {name: part.map_files(change) for name, part in self.parts.items()}
        self.spec = self.spec.replace(table=self.spec.table.map_files(change))

    @property
    def blanks(self) -> tuple[str, ...]:
        return next((file.options.blanks for part in self.parts.values() for file in part.files), ())

    def set_options(self, part: str | None, **options: Any) -> None:
        """For one part, or for all. `read_as` adds to a file's rules, and a rule of None is taken away."""

        own = None if part is None else self.parts[part].files

        def change(file: File) -> File:
            if own is not None and file not in own and file.replace(steps=()) not in own:
                return file
            rules = file.options.read_as | options.get("read_as", {})
            rules = {column: rule for column, rule in rules.items() if rule}
            return file.replace(options=file.options.replace(**options | {"read_as": rules}))

        self._map_files(change)
        if self.spec.table.parts and self.inputs.has(self.spec.table):
            self._combine()  # files that could not be read gave no hint
        self.edit()

    def use(self, files: Mapping[str, Any], names: Sequence[str]) -> None:
        """Of `parts` or `earlier`."""
        self.choices |= {("use", files is self.parts, name): name in names for name in files}
        if files is self.parts:
            self._combine()
        self.edit()

    def set_part(self, name: str, **settings: Any) -> None:
        """A part's `kind`, or the arguments of its join. Another kind starts from the suggestions."""
        if "kind" in settings:
            self.choices = {key: one for key, one in self.choices.items() if key[:2] != ("part", name)}
        self.choices |= {("part", name, setting): value for setting, value in settings.items()}
        self._combine()
        self.edit()

    def filter_part(self, name: str, steps: Sequence[Step]) -> None:
        """Steps that the part refuses are not taken."""
        self.inputs.table(part := self.parts[name].replace(steps=steps))
        self.parts[name] = part
        self.set_part(name)

    def layout(self) -> Layout:
        return Layout(self.inputs, {name: self.parts[name] for name in self.in_use(self.parts)}, self.choices)

    def _combine(self) -> None:
        table = self.layout().table if self.in_use(self.parts) else Frame()
        if table.steps:  # one part is left, and its own filters become the table's
            name = self.in_use(self.parts)[0]
            self.parts[name] = table.replace(steps=())
        self.spec = self.spec.replace(table=table.replace(steps=(*table.steps, *self.spec.table.steps)))

    def set_steps(self, steps: Sequence[Step], split: Mapping[str, Any] | None) -> None:
        table, earlier = self.spec.table.replace(steps=steps), self.spec.earlier
        if split:
            table, earlier = table.then("split_table", **split), "split"
        self.edit(table=table, earlier=None if earlier == "split" and not split else earlier)

    def add_step(self, call: str, **arguments: Any) -> None:
        """A step that the table refuses is not added."""
        table = self.facts.spec.then(call, **arguments)
        self.inputs.table(table)
        if self.inputs.has(table):
            self.set_steps(table.steps, self.spec.table.split)
        else:
            self.edit(table=table)

    def add_earlier(self, files: Sequence[File]) -> None:
        for file in files:
            if all(file.digest != other.digest for other in self.earlier.values()):
                self.earlier[column_names([*self.earlier, arm_name(file.name)])[-1]] = file
        self.edit()

    def _earlier_studies(self) -> File | dict[str, TableSpec] | None:
        files = {name: self.earlier[name] for name in self.in_use(self.earlier)}
        if len(files) == 1 and (only := next(iter(files.values()))).name.endswith(".liftscope"):
            return only
        studies: dict[str, TableSpec] = dict(files)
        for name, file in files.items():
            with suppress(InputError):  # whoever reads it next is told
                studies[name] = earlier_like(file, self.spec.table, self.inputs)
        return studies or None
