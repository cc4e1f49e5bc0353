"""What a user can say about how a file is to be read."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from liftscope.data.dates import ORDERS
from liftscope.data.kinds import RULES
from liftscope.data.names import listed
from liftscope.errors import InputError

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
_ALIASES = {"separator": {**SEPARATORS, "\\t": "\t"}, "decimal": {".": "point", ",": "comma"}}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Whatever is left unsaid is found from the file. Rows are numbered from 1, as in a spreadsheet."""

    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    header_row: int | None = None  # 0: the file has no column names
    last_row: int | None = None
    skip_long_rows: bool = False  # leave out, and count, rows with more cells than the header
    read_as: Mapping[str, str] = field(default_factory=dict)  # column -> one of RULES
    decimal: str | None = None  # "point" or "comma", for columns that could have either
    date_order: str | None = None  # "dmy", "mdy" or "ymd", likewise
    blanks: Sequence[str] = ()  # further spellings of a blank, such as -999

    def __post_init__(self) -> None:
        for name, aliases in _ALIASES.items():
            object.__setattr__(self, name, aliases.get(getattr(self, name), getattr(self, name)))
        blanks = [self.blanks] if isinstance(self.blanks, str | int | float) else self.blanks
        object.__setattr__(self, "blanks", tuple(map(str, blanks)))
        choices: list[tuple[str, Any, Any]] = [
            ("The decimal mark", self.decimal, ("point", "comma")),
            ("The order of dates", self.date_order, ORDERS),
            *((f"Column '{column}'", rule, RULES) for column, rule in self.read_as.items()),
        ]
        for what, value, allowed in choices:
            if value is not None and value not in allowed:
                raise InputError(f"{what} cannot be read as '{value}'. Choose from {listed(allowed, 9)}.")
        if self.separator is not None and (len(self.separator.encode()) != 1 or self.separator in '"\r\n'):
            raise InputError(f"The separator must be one plain character, or one of {listed(SEPARATORS)}.")
        if (self.header_row or 0) < 0 or (
            self.last_row is not None and self.last_row <= (self.header_row or 0)
        ):
            raise InputError("Rows are numbered from 1, and the last row must come after the header row.")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise InputError(
                f"There is no encoding '{self.encoding}'. Try utf-8, utf-16, cp1252, cp1250 or cp1251."
            ) from None

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults, as plain data."""
        default = ReadOptions()
        said = {
            f.name: value
            for f in fields(self)
            if (value := getattr(self, f.name)) != getattr(default, f.name)
        }
        return {
            name: {"blanks": list, "read_as": dict}.get(name, lambda v: v)(value)
            for name, value in said.items()
        }
