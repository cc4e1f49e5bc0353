"""What the user knows of how rows were drawn and assigned: weights, planned shares and known chances."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from liftscope.errors import InputError
from liftscope.io.labels import label_finder
from liftscope.io.names import quoted_list
from liftscope.spec import Label, Roles

ROUNDING = 0.005  # by which logged chances may add up to more than one


def read_weights(column: pd.Series) -> np.ndarray:
    """Refuses a weight that is blank or negative. A row whose weight is zero is left out."""
    weights = _numbers(column, "weight")
    if (weights < 0).any() or not weights.any():
        raise InputError(f"The weights in '{column.name}' must be zero or more, and not all zero.")
    return weights


def planned_shares(roles: Roles, arms: Sequence[Label]) -> np.ndarray | None:
    """By arm, with a sum of one. They may be given as shares, percentages or counts."""
    if roles.shares is None:
        return None
    shares = np.array(_in_order(roles.shares, arms, "planned share"), dtype=float)
    if not shares.all():
        raise InputError("Every arm that has rows needs a planned share above zero.")
    return shares / shares.sum()


def chance_columns(roles: Roles, arms: Sequence[Label]) -> list[Label]:
    """For each treated arm, the column of its known chance; or none."""
    if not isinstance(given := roles.propensity, dict):
        if given is not None and len(arms) > 2:
            raise InputError(f"Name a column of known chances for each of {quoted_list(arms[1:])}.")
        return roles.chance_columns
    treated = {arm: name for arm, name in given.items() if label_finder(arms)(arm) != 0}
    return _in_order(treated, arms[1:], "column of known chances")


def known_propensities(table: pd.DataFrame, roles: Roles, arms: Sequence[Label]) -> np.ndarray | None:
    """(rows, arms), from a column for each treated arm. Control has the rest."""
    if not (names := chance_columns(roles, arms)):
        return None
    chances = np.column_stack([_numbers(table[name], "known chance") for name in names])
    total = chances.sum(axis=1)
    if chances.min() < 0 or total.max() > 1 + ROUNDING:
        raise InputError(
            f"The known chances in {quoted_list(names)} must lie from 0 to 1, and add up to at most 1 in "
            "each row. Write 25% as 0.25."
        )
    return np.column_stack([np.maximum(1 - total, 0).round(12), chances])


def _numbers(column: pd.Series, meaning: str) -> np.ndarray:
    if not pd.api.types.is_any_real_numeric_dtype(column):
        raise InputError(f"'{column.name}' does not hold numbers, so it cannot be each row's {meaning}.")
    if blanks := int(column.isna().sum()):
        raise InputError(
            f"'{column.name}' is blank in {blanks:,} of the rows, and each needs its {meaning}. Fill them "
            "in, or filter those rows out."
        )
    return column.to_numpy(dtype=float)


def _in_order(given: Mapping[str, Any], arms: Sequence[Label], meaning: str) -> list[Any]:
    find = label_finder(arms)
    if unknown := [arm for arm in given if find(arm) < 0]:
        raise InputError(
            f"There is a {meaning} for {quoted_list(unknown)}, but the arms are {quoted_list(arms)}."
        )
    by_place = {find(arm): one for arm, one in given.items()}
    if lacking := [arm for place, arm in enumerate(arms) if place not in by_place]:
        raise InputError(f"There is no {meaning} for {quoted_list(lacking)}. Give one for each arm.")
    return [by_place[place] for place in range(len(arms))]
