"""Row filters and arm edits. Each function keeps the index, and counts the rows that it leaves out."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from liftscope.errors import InputError
from liftscope.io.columns import as_date, as_number, type_table
from liftscope.io.kinds import Request, as_text, read_column
from liftscope.io.labels import label_key, tidy_label
from liftscope.io.names import find_column, quoted_list
from liftscope.io.provenance import made_as, record_of, recorded, spec_of
from liftscope.spec import TableSpec
from liftscope.study.arms import MOST_ARMS

MOST_CUTS = MOST_ARMS - 1
_COMPARISONS = {"at_least": operator.ge, "at_most": operator.le, "above": operator.gt, "below": operator.lt}


def filter_rows(
    table: pd.DataFrame,
    column: str,
    *,
    keep: Sequence[Any] | None = None,
    drop: Sequence[Any] | None = None,
    at_least: Any = None,
    at_most: Any = None,
    above: Any = None,
    below: Any = None,
) -> pd.DataFrame:
    """The rows that meet every condition. Among `keep` or `drop`, None or "" stands for a blank."""
    column = find_column(table.columns, column)
    if column in made_as(table, "of_one_row"):
        raise InputError(
            f"'{column}' differs between rows that were added up, so it is too late to filter by it. Filter "
            "that file before its rows are added up."
        )
    values = type_table(table[[column]])[column]
    keep, drop = (None if chosen is None else _as_list(chosen) for chosen in (keep, drop))
    kept, said = np.ones(len(table), dtype=bool), []
    if keep is not None:
        kept &= _isin(values, keep)
        said.append(f"is not {_list_text(keep)}")
    if drop:
        kept &= ~_isin(values, drop)
        said.append(f"is {_list_text(drop)}")
    bounds = {"at_least": at_least, "at_most": at_most, "above": above, "below": below}
    for name, bound in bounds.items():
        if bound is not None:
            limit = _parse_like(values, bound)
            # "At most 31 January" includes that day's afternoon.
            whole_days = isinstance(limit, pd.Timestamp) and limit == limit.normalize()
            kept &= _COMPARISONS[name](values.dt.normalize() if whole_days else values, limit).to_numpy()
            said.append(f"is not {name.replace('_', ' ')} {bound}")
    reason = f"'{column}' {', or '.join(said)}"
    if not kept.any():
        raise InputError(f"The filter leaves no rows: in every one, {reason}. Loosen it.")
    spec = spec_of(table).then("filter_rows", column=column, keep=keep, drop=drop, **bounds)
    return _subset(table, kept, spec, f"Filtered: {reason}")


def drop_arms(table: pd.DataFrame, column: str, arms: Sequence[Any]) -> pd.DataFrame:
    """The table without the rows of these arms."""
    column, arms = find_column(table.columns, column), _as_list(arms)
    kept = ~_isin(table[column], arms)
    if not kept.any():
        raise InputError(f"Dropping {quoted_list(arms)} leaves no rows. Keep at least two arms.")
    spec = spec_of(table).then("drop_arms", column=column, arms=arms)
    return _subset(table, kept, spec, f"Arm dropped: {_list_text(arms)}")


def merge_arms(table: pd.DataFrame, column: str, merges: Mapping[str, Sequence[Any]]) -> pd.DataFrame:
    """Each list of arms as one arm under its new name: {"E-mail": ["Mens E-Mail", "Womens E-Mail"]}."""
    column = find_column(table.columns, column)
    merges = {tidy_label(str(name)): _as_list(arms) for name, arms in merges.items()}
    labels = np.asarray(as_text(table[column]), dtype=object)
    taken = np.zeros(len(table), dtype=bool)
    for name, arms in merges.items():
        chosen = _isin(table[column], arms)
        if not name or (chosen & taken).any():
            raise InputError(
                f"Give the merged arm of {quoted_list(arms)} a name, and put each arm in one merge only."
            )
        labels[chosen], taken = name, taken | chosen
    merged = table.copy(deep=False)
    merged[column] = read_column(column, pd.Series(labels, dtype="str"), Request("label")).values.array
    return recorded(merged, record_of(table), spec_of(table).then("merge_arms", column=column, merges=merges))


def cut_arms(table: pd.DataFrame, column: str, edges: Sequence[Any]) -> pd.DataFrame:
    """A quantity as arms. Edges 0 and 10 give "up to 0", "over 0 to 10" and "over 10"."""
    column = find_column(table.columns, column)
    record = record_of(table)
    values = as_number(table[column], record["columns"].get(column))
    cuts = sorted({float(_parse_like(values, edge)) for edge in _as_list(edges)})
    if not 1 <= len(cuts) <= MOST_CUTS:
        raise InputError(f"Cut '{column}' at between 1 and {MOST_CUTS} values.")
    shown = [f"{cut:.12g}" for cut in cuts]
    middle = [f"over {low} to {high}" for low, high in pairwise(shown)]
    names = [f"up to {shown[0]}", *middle, f"over {shown[-1]}"]
    arms = pd.cut(values, [-np.inf, *cuts, np.inf], labels=names, ordered=False)
    arms = arms.cat.remove_unused_categories()
    if len(arms.cat.categories) < 2 and not values.hasnans:
        raise InputError(
            f"Cutting '{column}' at {', '.join(shown)} gives one arm, because it runs from "
            f"{values.min():g} to {values.max():g}. Cut it between those."
        )
    cut = table.copy(deep=False)
    cut[column] = arms.array
    return recorded(cut, record, spec_of(table).then("cut_arms", column=column, edges=cuts))


def _subset(table: pd.DataFrame, kept: np.ndarray, spec: TableSpec, reason: str) -> pd.DataFrame:
    rows = table[kept]
    for name in rows.select_dtypes("category"):
        rows[name] = rows[name].cat.remove_unused_categories()
    return recorded(rows, record_of(table), spec, {reason: int((~kept).sum())})


def _isin(values: pd.Series, chosen: Iterable[Any]) -> np.ndarray:
    codes, distinct = pd.factorize(values)
    keys = np.array([*map(label_key, distinct), ""], dtype=object)  # a blank's code, -1, is the last
    found = np.zeros(len(keys), dtype=bool)
    for value in chosen:
        key = ""
        if not _is_blank(value):
            key = label_key(_parse_like(values, value) if values.dtype.kind in "ifM" else value)
        if not (keys == key).any():
            raise InputError(
                f"Column '{values.name}' has no value '{value}'. Its values are {quoted_list(distinct)}."
            )
        found |= keys == key
    return found[codes]


def _parse_like(values: pd.Series, value: Any) -> Any:
    """Parse `value` as a number or a date, whichever the column holds."""
    if values.dtype.kind not in "ifM":
        raise InputError(
            f"Column '{values.name}' holds labels, which have no order. Choose the values to keep."
        )
    convert, rule = (as_date, None) if values.dtype.kind == "M" else (as_number, "number-point")
    try:
        converted = convert(pd.Series([str(value)], name=values.name), rule).iloc[0]
    except InputError:
        converted = None
    if pd.isna(converted):
        example = "a date such as 2025-01-31" if convert is as_date else "a number"
        raise InputError(f"'{value}' cannot be compared with column '{values.name}'. Give {example}.")
    return converted


def _is_blank(value: Any) -> bool:
    return pd.isna(value) or value == ""


def _as_list(values: Any) -> list[Any]:
    return list(values) if pd.api.types.is_list_like(values) else [values]


def _list_text(values: Sequence[Any]) -> str:
    return quoted_list(["(blank)" if _is_blank(value) else value for value in values], 4)
