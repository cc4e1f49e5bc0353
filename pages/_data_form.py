"""The table that the Data page asks about, and where each answer starts from."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from _data_state import key, recall
from _session import workspace
from liftscope.data.roles import Roles
from liftscope.data.suggest import suggest_roles

MOST_LISTED = 1000


def values_of(table: pd.DataFrame, column: str, table_key: str) -> list[Any]:
    """A column's distinct values, up to one more than can be listed."""

    def distinct() -> list[Any]:
        found = pd.Series(table[column].dropna().unique()[: MOST_LISTED + 1]).sort_values().tolist()
        return [int(value) if isinstance(value, float) and value.is_integer() else value for value in found]

    return recall((table_key, "values", column), distinct)


@dataclass(frozen=True)
class Form:
    """A table, and the roles that came with it, as a sample's do. Those outrank suggestions."""

    table: pd.DataFrame
    table_key: str
    given: Roles | None
    turn: int

    def key(self, *parts: object) -> str:
        return key("role", self.turn, *parts)

    def default(self, role: str, otherwise: Any, **same: Any) -> Any:
        """The given role, for as long as the roles named in `same` are the given ones."""
        holds = self.given and all(getattr(self.given, name) == value for name, value in same.items())
        return getattr(self.given, role) if holds else otherwise

    def suggested(self, role: str) -> Any:
        return self.default(
            role, getattr(recall((self.table_key, "roles"), lambda: suggest_roles(self.table)), role)
        )

    def values(self, column: str) -> list[Any]:
        return values_of(self.table, column, self.table_key)

    def blanks(self, column: str) -> int:
        return recall((self.table_key, "blanks", column), lambda: int(self.table[column].isna().sum()))


def open_form(table: pd.DataFrame, table_key: str) -> Form:
    """Roles that another page set since the last visit start the controls afresh."""
    space = workspace()
    given, turn = space.settings.get("data_given", (None, 0))
    if space.roles is not None and space.roles != space.settings.get("data_roles"):
        given, turn = space.settings["data_given"] = space.roles, turn + 1
    return Form(table, table_key, given, turn)
