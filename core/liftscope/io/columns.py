"""The typed form of a table.

Quantities are float64 or int64, dates datetime64, labels `category`, ids `str`, and blanks missing.
A column that can be read in two ways stays text, and is refused only when it is used.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from liftscope.errors import InputError, Question
from liftscope.io.kinds import Column, Request, read_column
from liftscope.io.provenance import without_record


def type_table(frame: pd.DataFrame, *, labels: Collection[Any] = (), by_name: bool = True) -> pd.DataFrame:
    """Any frame in the typed form, on the same index.

    Categories stay labels, as does text in the columns named in `labels`, and a column that read_table
    typed keeps its kind. A column that can be read in two ways is refused. Without `by_name`, numbers stay
    numbers even under the name of a code or a date.
    """
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"The table has two columns named '{repeated}'. Rename one of them.")
    recorded_rules = frame.attrs.get("reading", {}).get("columns", {})
    series = dict(without_record(frame).items())
    requests = {}
    for name, values in series.items():
        rule = recorded_rules.get(name, "unclear")
        if rule == "id" and values.dtype == "str":
            continue
        if name in labels and pd.api.types.is_string_dtype(values.dtype):
            requests[name] = Request("text")
        elif (rule != "unclear" or not by_name) and pd.api.types.is_any_real_numeric_dtype(values):
            requests[name] = Request("number")
        elif rule != "unclear" and values.dtype == "str":
            requests[name] = Request("label")
        else:
            requests[name] = Request()
    for name, column in read_columns(series, requests).items():
        _refuse_if_unclear(name, column)
        series[name] = column.values
    typed = pd.DataFrame({name: values.array for name, values in series.items()}, frame.index, copy=False)
    typed.attrs = frame.attrs
    return typed


def read_columns(
    series: Mapping[Any, pd.Series],
    requests: Mapping[Any, Request],
    *,
    decimal: str | None = None,
    date_order: str | None = None,
) -> dict[Any, Column]:
    """Type each column. Where its own values allow two readings, these settle it, in turn:
    the `decimal` and `date_order` given here, what the other columns prove, and its request's fallbacks.
    """
    columns = {
        name: read_column(name, series[name], replace(request, decimal=decimal, date_order=date_order))
        for name, request in requests.items()
    }
    proven = {column.rule for column in columns.values() if column.proven}
    marks, orders = (
        {rule.split("-")[1] for rule in proven if rule.startswith(kind)} for kind in ("number", "date")
    )
    for name, column in columns.items():
        if column.question:
            request = requests[name]
            second = replace(
                request,
                decimal=_consensus(marks, request.decimal),
                date_order=_consensus(orders, request.date_order),
            )
            columns[name] = read_column(name, series[name], second)
    return columns


def as_number(series: pd.Series, rule: str | None = None) -> pd.Series:
    """A column that must hold quantities, as float64. `rule` is how the studied file's column was read."""
    return _as_kind(series, "number", rule).astype("float64")


def as_date(series: pd.Series, rule: str | None = None) -> pd.Series:
    """A column that must hold dates. `rule` is how the studied file's column was read."""
    return _as_kind(series, "date", rule)


def request_like(rule: str) -> Request:
    """Force a studied column's kind, with its convention as a fallback for ambiguous values."""
    kind, _, convention = rule.partition("-")
    if kind == "number":
        return Request(kind, decimal=convention or None)
    return Request() if kind == "unclear" else Request(kind, date_order=convention or None)


def _refuse_if_unclear(name: object, column: Column) -> None:
    if column.question:
        raise Question(f"Column '{name}' can be read in two ways: {column.question}.", "read_as")


def _as_kind(series: pd.Series, kind: str, rule: str | None) -> pd.Series:
    column = read_column(series.name, series, request_like(rule if rule and rule.startswith(kind) else kind))
    _refuse_if_unclear(series.name, column)
    if column.strays > column.values.count():
        raise InputError(
            f"Column '{series.name}' should hold {kind}s, but has values such as "
            f"'{column.stray_examples[0]}'. Check that it is the right column."
        )
    return column.values.set_axis(series.index).rename(series.name)


def _consensus(proven: set[str], fallback: str | None) -> str | None:
    return fallback if not proven else next(iter(proven)) if len(proven) == 1 else None
