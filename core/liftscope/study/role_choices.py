"""Roles from what a user set by hand, with suggestions for the rest."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from liftscope.io.labels import label_finder
from liftscope.io.names import match_column
from liftscope.spec import Label, Roles, TableSpec, plain
from liftscope.study.arms import MOST_ARMS
from liftscope.study.describe import columns_left_out
from liftscope.study.inputs import Inputs
from liftscope.study.suggest import (
    more_is_better,
    sensitive_columns,
    suggest_cluster,
    suggest_control,
    suggest_roles,
    suggest_success,
)

BLANK = "(blank)"  # as a control
MOST_LISTED = 1000
# A choice holds for as long as the roles that it is about are the same.
_ABOUT = {
    "control": ("treatment",),
    "blank_treatment": ("treatment",),
    "success": ("outcome",),
    "unit": ("outcome",),
    "blank_outcome": ("outcome",),
    "higher_is_better": ("outcome", "success"),
}
Choices = dict[tuple[Any, ...], Any]


def choice_key(role: str, roles: Mapping[str, Any]) -> tuple[Any, ...]:
    return role, *(roles[other] for other in _ABOUT.get(role, ()))


@dataclass(frozen=True)
class Facts:
    """What is found by a pass over a table, each found once."""

    inputs: Inputs
    spec: TableSpec

    @property
    def table(self) -> pd.DataFrame:
        return self.inputs.table(self.spec)

    def of(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        key = (function, *arguments, *options.values())
        return self.inputs.once(key, self.spec, lambda: function(self.table, *arguments, **options))

    def values(self, column: Label) -> list[Label]:
        """A column's distinct values, up to one more than can be listed."""
        return [] if column is None else self.of(_distinct, column)

    def blanks(self, column: Label) -> int:
        return 0 if column is None else self.of(_blanks, column)

    def is_quantity(self, column: Label) -> bool:
        return self.table[column].dtype.kind in "if" and not set(self.values(column)) <= {0, 1}

    def left_out(self, roles: Mapping[str, Any]) -> dict[Label, str]:
        """The columns that are not suggested as features, each with its reason."""
        main = {role: roles[role] for role in ("treatment", "control", "outcome")}
        if None in main.values():
            return {}
        reasons = dict(self.of(columns_left_out, **main))
        if (cluster := self.of(suggest_cluster, roles["treatment"])) is not None:
            reasons.setdefault(cluster, "Each of its groups got one arm as a whole, so it is the cluster.")
        return reasons


def _distinct(table: pd.DataFrame, column: Label) -> list[Label]:
    found = pd.Series(table[column].dropna().unique()[: MOST_LISTED + 1]).sort_values().tolist()
    return plain([int(one) if isinstance(one, float) and one.is_integer() else one for one in found])


def _blanks(table: pd.DataFrame, column: Label) -> int:
    return int(table[column].isna().sum())


def complete_roles(facts: Facts, choices: Choices) -> Roles:
    columns, likely = list(facts.table.columns), facts.of(suggest_roles)
    said: dict[str, Any] = {}

    def pick(role: str, default: Any = None, among: Sequence[Any] | None = None) -> Any:
        """The user's choice, unless the table no longer has it."""
        value = choices.get(choice_key(role, said), default)
        said[role] = value if among is None or value is None or label_finder(among)(value) >= 0 else default
        return said[role]

    def pick_column(role: str, default: Label, *taken: Label) -> Any:
        name = pick(role, default, columns)
        said[role] = None if name is None or name in taken else match_column(columns, name)
        return said[role]

    treatment = pick_column("treatment", likely.treatment)
    outcome = pick_column("outcome", likely.outcome, treatment)
    arms, values = facts.values(treatment), facts.values(outcome)
    blank_is_control = pick("blank_treatment") == "control"
    # With too many arms any control will do: the study's refusal says to cut or merge them.
    usual = arms[0] if len(arms) > MOST_ARMS else suggest_control(arms)
    controls = None if blank_is_control else [*arms, *[BLANK] * bool(facts.blanks(treatment))]
    if pick("control", usual, controls) == BLANK:
        said["blank_treatment"] = "control"
    counts = outcome is not None and facts.table[outcome].dtype.kind not in "if"
    pick("success", (values[0] if len(values) == 1 else suggest_success(values)) if counts else None, values)
    pick("higher_is_better", more_is_better(outcome, said["success"]))
    pick("unit", "")
    pick("blank_outcome")
    pick("randomized", False)
    pick_column("id", likely.id, treatment, outcome)
    cluster = None if treatment is None else facts.of(suggest_cluster, treatment)
    pick_column("cluster", cluster, treatment, outcome)

    # The order of the features bears on the figures, so that of an analysis that was opened is kept.
    ordered = dict.fromkeys([*choices.get(("order",), ()), *columns])
    others = [name for name in ordered if name in columns and name not in (treatment, outcome)]
    reasons, sensitive = facts.left_out(said), facts.of(sensitive_columns)
    said["features"] = [name for name in others if choices.get(("features", name), name not in reasons)]
    usually = set(sensitive) & set(said["features"])
    said["barred"] = [name for name in others if choices.get(("barred", name), name in usually)]
    return Roles(**said)


def choices_of(roles: Roles, columns: Iterable[Label], facts: Facts | None) -> Choices:
    """The choices that give these roles. A feature that is suggested anyway is no choice."""
    said = dict(roles)
    choices = {
        choice_key(role, said): one for role, one in said.items() if role not in ("features", "barred")
    }
    for name in columns:
        if name not in (roles.treatment, roles.outcome):
            choices["barred", name] = name in roles.barred
            if name not in roles.features or facts is None or name in facts.left_out(said):
                choices["features", name] = name in roles.features
    return choices | {("order",): roles.features, ("features", roles.outcome): False}
