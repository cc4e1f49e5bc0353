"""All that a user decides about an analysis, as one frozen, validated, JSON-ready value.

Pages edit it, keyword arguments and flags parse into it, the script prints it, and a saved file holds it. Its
field names are those of the public arguments, and are part of the file format.
"""

import codecs
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, PlainSerializer, ValidationError, model_validator

from liftscope.errors import InputError
from liftscope.plain import as_label, plain

SMALLEST_GROUP = 10  # no observed outcome is shown for fewer people
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
SOURCES_FILE = "sources.liftscope"  # for fitted sources that the spec cannot make again
META_LEARNERS = ("s", "t", "x", "r", "dr")
# The roles that answer a question about the design.
ANSWERS = (
    "timing", "repeated_rows", "both_arms", "panel", "attendance", "had_to_stay", "ramp_up", "uneven_split",
    "whole_groups",
)  # fmt: skip


def _distinct(values: Any) -> list[Any]:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return list(dict.fromkeys(map(as_label, values if several else [] if values is None else [values])))


def _also_spelled(spellings: Mapping[Any, Any]) -> BeforeValidator:
    return BeforeValidator(lambda given: spellings.get(given, given))


Label = Any  # an arm, a column's name or one of its values, as the table gave it
_Name = Annotated[Label, BeforeValidator(as_label), PlainSerializer(as_label)]
_Names = Annotated[tuple[_Name, ...], BeforeValidator(_distinct)]
_Data = Annotated[dict[str, Any], BeforeValidator(plain)]
_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_Basis = Literal["person", "redemption"]
Rule = Literal[
    "number", "number-point", "number-comma", "date", "date-dmy", "date-mdy", "date-ymd", "label", "id"
]


_REFUSALS = {
    "literal_error": "Unknown {name} {given!r}. Choose {expected}.",
    "extra_forbidden": "There is no option '{name}'.",
    "greater_than_equal": "The {name} cannot be under {ge:g}, as {given!r} is.",
    "greater_than": "The {name} must be above zero, and {given!r} is not.",
    "int_from_float": "The {name} must be a whole number, and {given!r} is not.",
}


class Spec(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as invalid:
            # Of a union's members, the one that got deepest is the one that was meant.
            error = max(invalid.errors(), key=lambda one: len(one["loc"]))
            if isinstance(cause := error.get("ctx", {}).get("error"), InputError):
                raise cause from None
            field, given = str(error["loc"][0]), error["input"]
            name = getattr(type(self).model_fields.get(field), "title", None) or field.replace("_", " ")
            words = _REFUSALS.get(error["type"], "The {name} cannot be {given!r}. {reason}.")
            reason = error["msg"].removeprefix("Value error, ").replace("Input should", "It must")
            raise InputError(
                words.format(name=name, given=given, reason=reason, **error.get("ctx", {}))
            ) from None

    def replace(self, **changes: Any) -> Self:
        return type(self)(**dict(self) | changes)

    def given(self) -> dict[str, Any]:
        """The fields that differ from their defaults, as plain data."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def __hash__(self) -> int:
        return hash(self.model_dump_json())


class ReadOptions(Spec, frozen=True):
    """Whatever is left unsaid is found from the file. Rows are numbered from 1, as in a spreadsheet."""

    sheet: str | None = None
    separator: Annotated[str | None, _also_spelled({**SEPARATORS, "\\t": "\t"})] = None
    encoding: str | None = None
    header_row: int | None = Field(default=None, ge=0)  # 0: the file has no column names
    last_row: int | None = None
    skip_long_rows: bool = False  # leave out, and count, rows with more cells than the header
    read_as: dict[str, Rule] = {}
    # For columns that allow two readings.
    decimal: Annotated[Literal["point", "comma"] | None, _also_spelled({".": "point", ",": "comma"})] = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    blanks: Annotated[tuple[str, ...], BeforeValidator(_distinct)] = ()  # more spellings of a blank

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.separator is not None and (len(self.separator.encode()) != 1 or self.separator in '"\r\n'):
            raise InputError(f"The separator must be one plain character, or {', '.join(SEPARATORS)}.")
        if self.last_row is not None and self.last_row <= (self.header_row or 0):
            raise InputError("Rows are numbered from 1, and the last row must come after the header row.")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise InputError(
                f"There is no encoding '{self.encoding}'. Try utf-8, utf-16, cp1252, cp1250 or cp1251."
            ) from None
        return self


class Step(Spec, frozen=True):
    """A public function of a table, with its other arguments."""

    call: Literal["filter_rows", "cut_arms", "merge_arms", "drop_arms", "split_table"]
    arguments: _Data


class _Table(Spec, frozen=True):
    """Where a table comes from, and the steps that then prepare it, in order."""

    steps: tuple[Step, ...] = ()

    @property
    def parts(self) -> tuple["TableSpec", ...]:
        return ()

    @property
    def files(self) -> list["File"]:
        return [file for part in self.parts for file in part.files]

    @property
    def distinct_files(self) -> list[tuple[str, str]]:
        """Names and digests. Several sheets can come from one."""
        return list(dict.fromkeys((file.name, file.digest) for file in self.files))

    @property
    def all_steps(self) -> tuple[Step, ...]:
        """With those of its first part: what one file in its place would need."""
        return (*(self.parts[0].all_steps if self.parts else ()), *self.steps)

    @property
    def split(self) -> dict[str, Any] | None:
        """The `column` and `target`, if this is one study's part of a larger table."""
        return next((step.arguments for step in self.all_steps if step.call == "split_table"), None)

    @property
    def before_last_step(self) -> Self:
        return self.replace(steps=self.steps[:-1])

    @property
    def through_split(self) -> Self:
        """Without the steps after its own split, if it has one."""
        calls = [step.call for step in self.steps]
        return self.replace(steps=self.steps[: [*calls, "split_table"].index("split_table") + 1])

    def then(self, call: str, **arguments: Any) -> Self:
        given = {name: value for name, value in arguments.items() if value is not None}
        return self.replace(steps=(*self.steps, {"call": call, "arguments": given}))

    def map_files(self, change: Callable[["File"], "File"]) -> Any:
        return self


class File(_Table, frozen=True):
    kind: Literal["file"] = "file"
    name: str
    digest: str = ""  # SHA-256 of its bytes
    options: ReadOptions = ReadOptions()
    like: _Data = {}  # the column rules of a table read before, as read_table takes them

    @property
    def files(self) -> list["File"]:
        return [self]

    def map_files(self, change: Callable[["File"], "File"]) -> "File":
        return change(self)


class Frame(_Table, frozen=True):
    """A DataFrame that came from no file, or that the user's own code has changed since."""

    kind: Literal["frame"] = "frame"
    digest: str = ""  # of its contents
    edited: "TableSpec | None" = None

    @property
    def all_steps(self) -> tuple[Step, ...]:
        return (*(self.edited.all_steps if self.edited else ()), *self.steps)


class Stack(_Table, frozen=True):
    kind: Literal["stack"] = "stack"
    tables: Mapping[str, "TableSpec"]
    column: str = "group"

    @property
    def parts(self) -> tuple["TableSpec", ...]:
        return tuple(self.tables.values())

    def map_files(self, change: Callable[[File], File]) -> "Stack":
        return self.replace(tables={name: part.map_files(change) for name, part in self.tables.items()})


class Join(_Table, frozen=True):
    kind: Literal["join"] = "join"
    first: "TableSpec"
    second: "TableSpec"
    on: _Name
    second_on: _Name = None
    unmatched: Literal["drop", "keep-first", "keep-second", "keep-both"] | None = None
    repeated: Literal["first", "last", "sum", "drop"] | None = None

    @property
    def parts(self) -> tuple["TableSpec", ...]:
        return self.first, self.second

    @property
    def settled(self) -> dict[str, Any]:
        return self.model_dump(include={"on", "second_on", "unmatched", "repeated"})

    def map_files(self, change: Callable[[File], File]) -> "Join":
        return self.replace(first=self.first.map_files(change), second=self.second.map_files(change))


TableSpec = Annotated[File | Frame | Stack | Join, Field(discriminator="kind")]


class Roles(Spec, frozen=True):
    """What each column of a table means."""

    treatment: _Name = None
    control: _Name = None
    outcome: _Name = None
    features: _Names = ()
    cluster: _Name = None
    id: _Name = None
    randomized: Annotated[bool, _also_spelled({None: False})] = False
    success: _Name = None  # the value of a yes/no outcome that counts
    higher_is_better: bool | None = None  # None: as the outcome's name suggests
    unit: Annotated[str, _also_spelled({None: ""})] = ""
    barred: _Names = ()  # adjusted for, never used for targeting
    blank_outcome: Literal["zero", "unknown"] | None = None
    blank_treatment: Literal["control", "unknown"] | None = None
    # What the user did not decide: roles that are left to the suggestions, and columns that those placed.
    suggested: tuple[Literal["features", "barred", "cluster"], ...] = ()
    unconfirmed: _Names = ()
    weights: _Name = None
    shares: Annotated[dict[str, _Amount] | None, BeforeValidator(plain)] = None  # as planned, by arm
    propensity: Annotated[Any, BeforeValidator(plain), PlainSerializer(plain)] = (
        None  # a column, or one by arm
    )
    # Answers to questions about the design.
    timing: Annotated[dict[str, Literal["before", "after"]] | None, BeforeValidator(plain)] = (
        None  # by column
    )
    repeated_rows: Literal["once", "keep"] | None = None
    both_arms: Literal["first", "drop", "keep"] | None = None
    panel: Literal["same", "separate"] | None = None
    attendance: Literal["offer", "keep"] | None = None
    had_to_stay: Literal["yes", "no"] | None = None
    ramp_up: Literal["periods", "none"] | None = None
    uneven_split: Literal["lost", "keep"] | None = None
    whole_groups: Literal["no"] | None = None  # "no": never take a column for the cluster

    @property
    def chance_columns(self) -> list[Label]:
        given = self.propensity
        return list(given.values()) if isinstance(given, dict) else [given] * (given is not None)

    @property
    def columns(self) -> list[Label]:
        named = (self.treatment, self.cluster, self.id, self.outcome, *self.features, self.weights)
        return [name for name in dict.fromkeys((*named, *self.chance_columns)) if name is not None]

    def measured(self, when: str) -> list[Label]:
        """The columns that she said came "before" or "after" treatment."""
        return [name for name, said in (self.timing or {}).items() if said == when]

    @property
    def for_other_studies(self) -> "Roles":
        """Without what describes one study's own assignment."""
        return self.model_copy(
            update=dict.fromkeys(("weights", "shares", "propensity", *ANSWERS))
            | {"suggested": (), "unconfirmed": ()}
        )

    @property
    def sign(self) -> int:
        """Turns an effect into a benefit."""
        return -1 if self.higher_is_better is False else 1


class Settings(Spec, frozen=True):
    method: Literal["auto", "s", "t", "x", "r", "dr", "tarnet", "transfer"] = "auto"
    base: str = "boosting"  # or the class name of the user's own estimator
    alpha: _Amount = 0.0
    seed: int = Field(default=0, ge=0, lt=2**31)
    recipe: Literal["blend", "closest"] = "blend"
    source: str | None = None

    @property
    def in_use(self) -> "Settings":
        """With the defaults for what this method ignores."""
        options = {"auto": (), "tarnet": ("alpha",), "transfer": ("alpha", "recipe", "source")}
        return Settings(**self.model_dump(include={"method", "seed", *options.get(self.method, ("base",))}))


class Terms(Spec, frozen=True):
    """The terms of targeting. `cost` and `cost_per` are one for all arms, or a mapping by arm."""

    cost: Annotated[_Amount | dict[str, _Amount], BeforeValidator(plain)] = 0.0
    value: float | None = Field(default=None, gt=0, allow_inf_nan=False)  # of one unit of a better outcome
    budget: _Amount | None = None
    head_count: int | None = Field(default=None, ge=0)
    cost_per: Annotated[_Basis | dict[str, _Basis], BeforeValidator(plain)] = "person"
    currency: str = ""  # only for writing amounts

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.budget is not None and self.head_count is not None:
            raise InputError("Give a budget or a head count, not both.")
        return self


class AnalysisSpec(Spec, frozen=True):
    table: TableSpec = Frame()
    roles: Roles = Roles()
    settings: Settings = Settings()
    # For transfer: the table's other studies, a table for each study, or a file of fitted sources.
    earlier: Annotated[
        Literal["split"] | File | dict[str, TableSpec] | None, Field(union_mode="left_to_right")
    ] = None
    # The rest can change without a refit.
    terms: Terms | None = None
    among: TableSpec | None = None  # the people to choose among, if not those studied
    borrow: bool = False  # for a pilot: measure segments and profit on the close earlier studies
    smallest: int = Field(default=SMALLEST_GROUP, ge=SMALLEST_GROUP, title="smallest group")

    def with_arguments(self, **arguments: Any) -> "AnalysisSpec":
        """With the public keyword arguments, each put in its part. One kind of limit replaces the other."""
        if arguments.keys() & {"budget", "head_count"}:
            arguments = {"budget": None, "head_count": None} | arguments
        if "features" in arguments:
            unsaid = [role for role in ("features", "barred") if arguments.get(role, ()) is None]
            still = ["cluster"] * ("cluster" in self.roles.suggested and "cluster" not in arguments)
            arguments |= {"suggested": unsaid * ("features" in unsaid) + still, "unconfirmed": ()}
        elif "cluster" in arguments:
            arguments["suggested"] = [role for role in self.roles.suggested if role != "cluster"]
        parts = {"roles": self.roles, "settings": self.settings, "terms": self.terms or Terms()}
        changes = {}
        for name, part in parts.items():
            if own := {key: arguments.pop(key) for key in type(part).model_fields if key in arguments}:
                changes[name] = part.replace(**own)
        return self.replace(**changes | arguments)

    @property
    def sources_key(self) -> Spec | None:
        """Equal for two specs just when the same fitted sources serve both."""
        if isinstance(self.earlier, File | None):
            return self.earlier
        roles = self.roles.for_other_studies
        roles = roles.replace(id=None, barred=(), unit="", higher_is_better=None, randomized=False)
        table = self.table.through_split if self.earlier == "split" else Frame()
        return AnalysisSpec(
            table=table, roles=roles, settings=Settings(seed=self.settings.seed), earlier=self.earlier
        )

    def changes_from(self, fitted: "AnalysisSpec") -> list[str]:
        """The parts for which a result that was fitted to the other spec is out of date."""
        borrows = self.settings.method == fitted.settings.method == "transfer"
        aside: dict[str, Any] = dict.fromkeys(("barred", "suggested", "unconfirmed"), ())
        same = {
            "the data": self.table == fitted.table,
            "the columns' roles": self.roles.replace(**aside) == fitted.roles.replace(**aside),
            "the barred columns": set(self.roles.barred) == set(fitted.roles.barred),
            "the method": self.settings.in_use == fitted.settings.in_use,
            "the earlier studies": not borrows or self.earlier == fitted.earlier,
        }
        return [part for part, equal in same.items() if not equal]
