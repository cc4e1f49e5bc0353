"""Roles from what a user set by hand, with suggestions for the rest."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from liftscope.errors import InputError
from liftscope.io.labels import label_finder
from liftscope.io.names import match_column
from liftscope.plain import plain
from liftscope.screening.evidence import Evidence
from liftscope.spec import ANSWERS, TIME_ROLES, Label, Roles, TableSpec
from liftscope.study.arms import MOST_ARMS
from liftscope.study.inputs import Inputs
from liftscope.study.study import resolve_roles
from liftscope.study.suggest import (
    more_is_better,
    sensitive_columns,
    suggest_control,
    suggest_roles,
    suggest_success,
)
from liftscope.study.windows import DATED_ARMS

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
    **dict.fromkeys(("had_to_stay", "pre_trend"), ("treatment", "outcome")),
    "start": ("time",),
    "landmark": ("treatment",),
    "days": ("outcome",),
    **dict.fromkeys(("shares", "propensity", "both_arms", "panel", "attendance", "ramp_up"), ("treatment",)),
    "uneven_split": ("treatment",),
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

    def is_event(self, column: Label) -> bool:
        """Whether it holds dates that say if and when something happened, and not a few arms."""
        dated = column is not None and self.table[column].dtype.kind == "M"
        return dated and (self.blanks(column) > 0 or len(self.values(column)) > MOST_ARMS)

    def arms(self, column: Label) -> list[Label]:
        return list(DATED_ARMS) if self.is_event(column) else self.values(column)

    def blanks(self, column: Label) -> int:
        return 0 if column is None else self.of(_blanks, column)

    def is_quantity(self, column: Label) -> bool:
        return self.table[column].dtype.kind in "if" and not set(self.values(column)) <= {0, 1}

    def evidence(self, roles: Roles) -> Evidence | None:
        """None until the treatment, its control and the outcome are chosen, and can be read."""
        if None in (roles.treatment, roles.control, roles.outcome):
            return None
        said = roles.model_dump(
            include={
                "treatment",
                "control",
                "outcome",
                "blank_treatment",
                "id",
                "weights",
                "propensity",
                *TIME_ROLES,
            }
            | ({"success", "blank_outcome", "pre_trend"} if roles.time is not None else set())
        )
        with suppress(InputError):  # screening will say why
            return self.of(_evidence, Roles(**said, randomized=roles.randomized or roles.shares is not None))
        return None

    def left_out(self, roles: Roles) -> dict[Label, str]:
        """The columns that are not suggested as features, each with its reason."""
        evidence = self.evidence(roles)
        return (
            {}
            if evidence is None
            else self.inputs.once(
                ("left out", roles.replace(features=(), barred=())),
                self.spec,
                lambda: evidence.left_out(roles),
            )
        )


def _evidence(table: pd.DataFrame, roles: Roles) -> Evidence:
    return Evidence(table, resolve_roles(roles, table))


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
    arms, values = facts.arms(treatment), facts.values(outcome)
    blank_is_control = pick("blank_treatment") == "control"
    # With too many arms any control will do: the study's refusal says to cut or merge them.
    usual = arms[0] if len(arms) > MOST_ARMS else suggest_control(arms)
    controls = None if blank_is_control else [*arms, *[BLANK] * bool(facts.blanks(treatment))]
    if pick("control", usual, controls) == BLANK:
        said["blank_treatment"] = "control"
    if facts.is_event(treatment):
        said |= {"control": DATED_ARMS[0], "blank_treatment": "control"}
    counts = outcome is not None and facts.table[outcome].dtype.kind not in "ifM"
    pick("success", (values[0] if len(values) == 1 else suggest_success(values)) if counts else None, values)
    pick("higher_is_better", more_is_better(outcome, said["success"]))
    pick("unit", "")
    pick("blank_outcome")
    pick("randomized", False)
    pick_column("id", likely.id, treatment, outcome)
    pick_column("weights", None, treatment, outcome)
    pick_column("time", None, treatment, outcome, said["id"])
    for role in TIME_ROLES[1:]:
        pick(role)
    if said["time"] is None and not any(facts.is_event(name) for name in (treatment, outcome)):
        said |= dict.fromkeys(TIME_ROLES)
    said |= {role: _assignment(role, facts, choices, said) for role in ("shares", "propensity")}
    for answer in ANSWERS:
        pick(answer)
    said["timing"] = {
        name: choices["timing", name]
        for name in columns
        if ("timing", name) in choices and name not in (treatment, outcome)
    } or None
    evidence = facts.evidence(Roles(**said))
    pick_column(
        "cluster", evidence and evidence.cluster if not said["whole_groups"] else None, treatment, outcome
    )

    said["suggested"] = ["cluster"] * (said["cluster"] is not None and ("cluster",) not in choices)

    # The order of the features bears on the figures, so that of an analysis that was opened is kept.
    ordered = dict.fromkeys([*choices.get(("order",), ()), *columns])
    others = [name for name in ordered if name in columns and name not in (treatment, outcome)]
    reasons, sensitive = facts.left_out(Roles(**said)), facts.of(sensitive_columns)
    said["features"] = [name for name in others if choices.get(("features", name), name not in reasons)]
    by_hand = {about[0] for role, *about in choices if role in ("features", "timing", "confirmed")}
    said["unconfirmed"] = [name for name in others if name not in by_hand]
    usually = set(sensitive) & set(said["features"])
    said["barred"] = [name for name in others if choices.get(("barred", name), name in usually)]
    return Roles(**said)


def arms_for(role: str, facts: Facts, roles: Mapping[str, Any]) -> list[str]:
    """The arms that need a planned share, or a column of chances."""
    arms = [str(arm) for arm in facts.arms(roles["treatment"])] + [BLANK] * (roles["control"] == BLANK)
    control = label_finder(arms)(roles["control"])
    return [arm for at, arm in enumerate(arms) if role == "shares" or at != control]


def _assignment(role: str, facts: Facts, choices: Choices, said: Mapping[str, Any]) -> dict[str, Any] | None:
    """A plan or known chances count only in a trial, and once every arm has its own."""
    arms = arms_for(role, facts, said)
    given = by_arm(choices.get(choice_key(role, said)), arms)
    usable = role == "shares" or all(name in facts.table for name in given.values())
    return given if said["randomized"] and given and len(given) == len(arms) and usable else None


def by_arm(given: Any, arms: Sequence[str]) -> dict[str, Any]:
    """The entries of a mapping for these arms, under their own spelling. One entry can serve one arm."""
    if not isinstance(given, dict):
        return {arms[0]: given} if given and len(arms) == 1 else {}
    find = label_finder(arms)
    return {arms[find(arm)]: one for arm, one in given.items() if one and find(arm) >= 0}


def choices_of(roles: Roles, columns: Iterable[Label], facts: Facts | None) -> Choices:
    """The choices that give these roles. A feature that is suggested anyway is no choice."""
    said, apart = dict(roles), ("features", "barred", "timing", "unconfirmed", "suggested")
    choices = {choice_key(role, said): one for role, one in said.items() if role not in apart}
    left_out = None if facts is None else facts.left_out(roles)
    for name in (name for name in columns if name not in (roles.treatment, roles.outcome)):
        choices["barred", name] = name in roles.barred
        if when := (roles.timing or {}).get(str(name)):
            choices["timing", name] = when
        elif name not in roles.unconfirmed:
            choices["confirmed", name] = True
        suggested = left_out is not None and (name in roles.features) != (name in left_out)
        if not suggested or not (name in roles.features or name in roles.unconfirmed or when):
            choices["features", name] = name in roles.features
    if "cluster" in roles.suggested or (roles.cluster is None and roles.whole_groups is None):
        del choices["cluster",]  # it is found from the data, as in the run
    return choices | {("order",): roles.features, ("features", roles.outcome): False}
