"""Where a table comes from: its files, how each is read, and how they are combined and prepared."""

import codecs
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from liftscope.errors import InputError
from liftscope.spec.values import MOST_DAYS, Data, Name, Names, Spec, also_spelled, distinct

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
Rule = Literal[
    "number", "number-point", "number-comma", "date", "date-dmy", "date-mdy", "date-ymd", "label", "id"
]


class ReadOptions(Spec, frozen=True):
    """Whatever is left unsaid is found from the file. Rows are numbered from 1, as in a spreadsheet."""

    sheet: str | None = None
    separator: Annotated[str | None, also_spelled({**SEPARATORS, "\\t": "\t"})] = None
    encoding: str | None = None
    header_row: int | None = Field(default=None, ge=0)  # 0: the file has no column names
    last_row: int | None = None
    skip_long_rows: bool = False  # leave out, and count, rows with more cells than the header
    read_as: dict[str, Rule] = Field(default={})
    # For columns that allow two readings.
    decimal: Annotated[Literal["point", "comma"] | None, also_spelled({".": "point", ",": "comma"})] = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    blanks: Annotated[tuple[str, ...], BeforeValidator(distinct)] = ()  # more spellings of a blank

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

    call: Literal["filter_rows", "cut_arms", "merge_arms", "drop_arms", "one_row_each", "split_table"]
    arguments: Data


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
    like: Data = Field(default={})  # the column rules of a table read before, as read_table takes them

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


class _Pair(_Table, frozen=True):
    """Two tables whose rows belong together by an id."""

    first: "TableSpec"
    second: "TableSpec"
    on: Name
    second_on: Name = None

    @property
    def parts(self) -> tuple["TableSpec", ...]:
        return self.first, self.second

    @property
    def settled(self) -> dict[str, Any]:
        """The arguments of its public function, after the tables."""
        return self.model_dump(exclude={"kind", "first", "second", "steps"}, exclude_defaults=True)

    def map_files(self, change: Callable[[File], File]) -> Self:
        return self.replace(first=self.first.map_files(change), second=self.second.map_files(change))


class Join(_Pair, frozen=True):
    kind: Literal["join"] = "join"
    unmatched: Literal["drop", "keep-first", "keep-second", "keep-both"] | None = None
    repeated: Literal["first", "last", "earliest", "sum", "drop"] | None = None
    many: bool = False  # the first table keeps all the rows of an id
    later: bool = False  # the second was measured after treatment


class Events(_Pair, frozen=True):
    kind: Literal["events"] = "events"
    date: Name = None
    start: Name = None
    days: int | None = Field(default=None, gt=0, le=MOST_DAYS)
    amounts: Names = ()
    since: Name = None
    until: Name = None
    blank_start: Literal["drawn", "unknown"] | None = None
    repeated: Literal["once", "keep"] | None = None
    refunds: Literal["subtract", "add"] | None = None


TableSpec = Annotated[File | Frame | Stack | Join | Events, Field(discriminator="kind")]
