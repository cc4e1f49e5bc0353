"""One table that holds several studies."""

import numpy as np
import pandas as pd

from liftscope.errors import InputError
from liftscope.io.names import find_column, match_column, quoted_list
from liftscope.io.provenance import record_of, recorded, spec_of
from liftscope.spec import Label, Roles
from liftscope.study.encoding import is_quantity

MOST_SOURCES = 100
FEWEST_SOURCE_ROWS = 60


def study_columns(table: pd.DataFrame, roles: Roles) -> list[str]:
    """The columns that could name a study: those with a few values, some of them large enough to lend."""
    taken, found = (roles.treatment, roles.outcome, roles.id), []
    for name, column in table.items():
        if name not in taken and column.iloc[:5_000].nunique() <= MOST_SOURCES + 1:
            sizes = column.value_counts()
            if 1 < np.count_nonzero(sizes) <= MOST_SOURCES + 1 and sizes.max() >= FEWEST_SOURCE_ROWS:
                found.append(name)
    return sorted(found, key=lambda name: (is_quantity(table[name]), name in roles.features))


def study_names(column: pd.Series) -> pd.Series:
    """Each row's study as text; blank rows have none."""
    codes, values = pd.factorize(column, sort=True)
    if len(values) > MOST_SOURCES + 1:
        raise InputError(
            f"'{column.name}' has {len(values):,} different values, and the limit is {MOST_SOURCES} earlier "
            "studies. Choose a column that names the study, such as a region, a site or a year."
        )
    whole = (int(one) if isinstance(one, float) and one.is_integer() else one for one in values)
    names = [str(one).removesuffix(" 00:00:00") for one in whole]
    return pd.Series(np.array([*names, None], dtype=object)[codes], column.index, "category")


def split_table(
    table: pd.DataFrame, column: str, target: Label
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The rows whose `column` is `target`, and a table for each other value. Blank rows are in neither."""
    column = find_column(table.columns, column)
    parts = {str(name): part for name, part in table.groupby(study_names(table[column]).array)}
    found = match_column(parts, target)
    if found is None:
        raise InputError(
            f"No row of '{column}' is '{target}'. Name one of {quoted_list(parts)} as the target."
        )
    if len(parts) == 1:
        raise InputError(
            f"Every row of '{column}' is '{target}', so there is no earlier study to borrow from."
        )
    spec, record = spec_of(table), record_of(table) | {"studies": list(parts)}
    parts = {
        name: recorded(part, record, spec.then("split_table", column=column, target=name))
        for name, part in parts.items()
    }
    return parts.pop(found), parts
