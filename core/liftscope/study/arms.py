"""Which arm each row got."""

import numpy as np
import pandas as pd

from liftscope.errors import InputError, Question
from liftscope.io.labels import label_finder, label_key
from liftscope.io.names import quoted_list
from liftscope.spec import Label, Roles

MOST_ARMS = 20
FEWEST_ROWS_AN_ARM = 3
BLANK_TREATMENT = {"control": "Control: they got nothing", "unknown": "Unknown: leave those rows out"}


def read_arms(column: pd.Series, roles: Roles) -> tuple[tuple[Label, ...], np.ndarray]:
    """The arms, control first, and each row's arm index (-1 for unknown).

    Treated arms are in order of first appearance, so that renaming one changes no result.
    """
    ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    codes, found = pd.factorize(column, sort=bool(ordered))
    if len(found) > MOST_ARMS:
        raise InputError(
            f"The treatment column '{roles.treatment}' has {len(found):,} different values; the limit is "
            f"{MOST_ARMS} arms. Choose another column, or cut or merge it into a few arms."
        )
    labels = [int(one) if isinstance(one, float) and one.is_integer() else one for one in found.tolist()]
    if roles.control is None and roles.blank_treatment is None and not (codes < 0).any():
        raise Question("Choose the control.", "control", {label: str(label) for label in labels})
    first, blanks = label_finder(labels)(roles.control), int(np.sum(codes < 0))

    if blanks and roles.blank_treatment is None and (first < 0 or len(labels) == 1):
        raise Question(
            f"The treatment column '{roles.treatment}' has {quoted_list(labels) or 'no labels'} and "
            f"{blanks:,} blanks. Say whether a blank means control or unknown.",
            "blank_treatment",
            BLANK_TREATMENT,
        )
    if first < 0:
        if not (blanks and roles.blank_treatment == "control"):
            raise InputError(
                f"No row of '{roles.treatment}' is '{roles.control}'. Name one of {quoted_list(labels)} as "
                "the control."
            )
        first = len(labels)
        labels.append("(blank)" if pd.isna(roles.control) or not label_key(roles.control) else roles.control)
    order = [first, *(index for index in range(len(labels)) if index != first)]
    place = np.append(np.argsort(order), 0 if roles.blank_treatment == "control" else -1)
    return tuple(labels[index] for index in order), place[codes]


def refuse_small_arms(
    arms: tuple[Label, ...], arm: np.ndarray, cluster: np.ndarray | None, roles: Roles
) -> None:
    counts = np.bincount(arm, minlength=len(arms))
    if len(arms) == 1:
        raise InputError(
            f"All {counts[0]:,} rows are in the arm '{arms[0]}', so there is nothing to compare. Add the "
            f"treated rows, or choose another treatment column than '{roles.treatment}'."
        )
    for index, label in enumerate(arms):
        count, what = counts[index], "row(s) with an outcome"
        if cluster is not None and count >= FEWEST_ROWS_AN_ARM:
            count, what = len(pd.unique(cluster[arm == index])), f"value(s) of the cluster '{roles.cluster}'"
        if count < FEWEST_ROWS_AN_ARM:
            raise InputError(
                f"The arm '{label}' has only {count} {what.replace('(s)', 's' * int(count != 1))}, and an "
                f"arm needs at least {FEWEST_ROWS_AN_ARM}. Drop it or merge it with another, or add rows."
            )
