"""The outcome as numbers."""

import numpy as np
import pandas as pd

from liftscope.errors import InputError, Question
from liftscope.io.labels import label_finder, yes_no
from liftscope.io.names import quoted_list
from liftscope.spec import Label, Roles

DOUBTFUL_BLANKS = 0.04  # above this share, blanks in an outcome without zeros may stand for zeros
BLANK_OUTCOME = {"zero": "Zero or no: nothing happened", "unknown": "Unknown: leave those rows out"}


def read_outcome(
    column: pd.Series, roles: Roles, aside: np.ndarray | None = None
) -> tuple[np.ndarray, Label]:
    """Each row's outcome (NaN for unknown), and the value that counts as yes (None for a quantity).

    The blanks of rows that are set `aside` need no explaining.
    """
    if not column.count():
        raise InputError(f"The outcome '{roles.outcome}' is blank in every row. Choose another column.")
    if pd.api.types.is_datetime64_any_dtype(column):
        raise InputError(f"The outcome '{roles.outcome}' holds dates. Choose a quantity or a yes/no column.")
    if roles.success is None and pd.api.types.is_any_real_numeric_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        success = 1 if ((values == 0) | (values == 1) | np.isnan(values)).all() else None
    else:
        codes, found = pd.factorize(column)
        success = _success_label(found.tolist(), bool((codes < 0).any()), roles)
        values = np.array([*(float(label == success) for label in found.tolist()), np.nan])[codes]

    blank, made = np.isnan(values), column.attrs.get("reading", {}).get("made", {})
    if column.name in made.get("window", ()):
        return values, success
    if roles.blank_outcome == "zero":
        return np.where(blank, 0, values), success
    asked = slice(None) if aside is None else ~aside
    unmatched = column.name in made.get("unmatched", ()) and blank[asked].mean() > DOUBTFUL_BLANKS
    if roles.blank_outcome is None and (unmatched or _blanks_may_be_zeros(values[asked], blank[asked])):
        zero = "zero" if success is None else "no"
        why = ", whose ids the other file lacks" if unmatched else f" and is seldom or never {zero}"
        raise Question(
            f"The outcome '{roles.outcome}' is blank in {blank.sum():,} of {len(blank):,} rows{why}. Say "
            f"whether a blank means {zero} or unknown.",
            "blank_outcome",
            BLANK_OUTCOME,
        )
    return values, success


def _success_label(labels: list[Label], blanks: bool, roles: Roles) -> Label:
    if roles.success is not None:
        if (place := label_finder(labels)(roles.success)) >= 0:
            return labels[place]
        raise InputError(
            f"The outcome '{roles.outcome}' is never '{roles.success}'. It has {quoted_list(labels)}."
        )
    if len(labels) == 1 and blanks:
        return labels[0]
    if pair := yes_no(labels):
        return pair[1]
    raise Question(
        f"The outcome '{roles.outcome}' has the labels {quoted_list(labels)}. Say which of them counts, and "
        "whether more of it is better.",
        "success",
        {label: str(label) for label in labels[:8]},
    )


def _blanks_may_be_zeros(values: np.ndarray, blank: np.ndarray) -> bool:
    known = values[~blank]
    if blank.any() and len(known) and known.min() == known.max() != 0:
        return True
    # Tolerate some values at or below zero, such as refunds: more of them, the more blanks there are.
    tolerated = min(blank.sum(), len(known)) / (4 if blank.mean() > 0.3 else 20)
    return bool(blank.mean() > DOUBTFUL_BLANKS and np.sum(known <= 0) < tolerated)
