"""One row for each id."""

from typing import Any

import numpy as np
import pandas as pd

from liftscope.errors import InputError, Question
from liftscope.io.names import find_column
from liftscope.io.provenance import made_as, merged_record, record_of, recorded, spec_of, without_record
from liftscope.study.calendar import likely_date
from liftscope.study.combine import MORE_ROWS, arm_name
from liftscope.study.id_matching import id_codes
from liftscope.study.suggest import GIVEN

REPEATED = {
    "first": "Take its first row",
    "last": "Take its last row",
    "earliest": "Take its row with the earliest date",
    "sum": "Add up its numbers",
    "drop": "Leave that id out",
}
BY_CHANCE = 1e-3


def one_row_each(table: pd.DataFrame, column: str, repeated: str | None = None) -> pd.DataFrame:
    """Of the rows that share an id, take the "first", the "last" or the "earliest" by date; "sum" their
    quantities; or "drop" the id. Rows that are mere copies count once without being asked about.
    """
    if repeated not in (None, *REPEATED):
        raise InputError(f"Unknown repeated {repeated!r}. Choose {', '.join(map(repr, REPEATED))}.")
    column, record, bare = find_column(table.columns, column), record_of(table), without_record(table)
    codes = id_codes(bare[column], bare[column].iloc[:0])[0]
    codes, title = np.where(codes < 0, -1 - np.arange(len(codes)), codes), arm_name(record["name"])
    if repeated is None and not are_copies(bare.drop(columns=_sources(table)), codes, column, sure=True):
        ids = len(pd.unique(codes[pd.Index(codes).duplicated()]))
        message = (
            f"Some ids are repeated, in rows that differ: {ids:,} in '{title}'. Say what to do with them."
        )
        raise Question(message, "repeated", REPEATED)
    rows, of_one_row = settle(bare.reset_index(drop=True), codes, column, repeated or "copies")
    rows.index = table.index[rows.index]
    spec = spec_of(table).then("one_row_each", column=column, repeated=repeated)
    record = merged_record([record], record["columns"], of_one_row=of_one_row)
    return recorded(rows, record, spec, {reason_for(repeated or "copies", title): len(table) - len(rows)})


def settle(table: pd.DataFrame, codes: np.ndarray, key: Any, rule: str) -> tuple[pd.DataFrame, list[Any]]:
    """The rows that stay, in order. After a sum, also the columns that speak for only one of the rows."""
    order = np.arange(len(table))
    if rule == "earliest" and (date := likely_date(table, GIVEN)) is not None:
        order = np.argsort(table[date].to_numpy(), kind="stable")
    keep: Any = {"last": "last", "drop": False}.get(rule, "first")
    kept = order if rule == "keep" else np.sort(order[~pd.Index(codes[order]).duplicated(keep)])
    rows, varying = table.iloc[kept], []
    if rule == "sum" and len(rows) < len(table):
        by_id = table.drop(columns=key).groupby(codes, sort=False)
        for name in table.columns.drop(key):
            if table[name].dtype.kind in "iuf":
                rows[name] = by_id[name].sum(min_count=1).array
            elif by_id[name].nunique().max() > 1:
                varying.append(name)
    return rows, varying


def are_copies(table: pd.DataFrame, codes: np.ndarray, key: Any, *, sure: bool = False) -> bool:
    """Whether the rows of each id agree in everything; unless `sure`, more often than chance would."""
    repeats = int(pd.Index(codes).duplicated().sum())
    if not repeats:
        return True
    rest = row_codes(table.drop(columns=key))
    if pd.DataFrame({"id": codes, "rest": rest}).duplicated().sum() < repeats:
        return False
    return sure or bool(np.sum((np.bincount(rest) / len(rest)) ** 2) ** repeats < BY_CHANCE)


def row_codes(table: pd.DataFrame) -> np.ndarray:
    """Equal for identical rows."""
    if not table.shape[1]:
        return np.zeros(len(table), dtype=int)
    return pd.factorize(pd.util.hash_pandas_object(table, index=False))[0]


def reason_for(rule: str, title: str) -> str:
    how = {"sum": " (added to its first row)", "copies": " (a copy of its first row)"}
    return f"Repeated id in '{title}'{how.get(rule, '')}"


def _sources(table: pd.DataFrame) -> list[Any]:
    """Someone in two files of one list is a copy. Someone in two arms is not."""
    return [name for name in made_as(table, "source") if name == MORE_ROWS]
