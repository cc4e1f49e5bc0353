"""What to tell the user about a table: how its columns were read, and which rows are not used."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import pandas as pd

from liftscope.io.kinds import RULES
from liftscope.io.names import quoted_list
from liftscope.io.provenance import record_of, without_record
from liftscope.io.reading import Reading
from liftscope.study.bands import spell

_MOST_LISTED = 1000  # left-out rows, for each file and step


def open_questions(table: pd.DataFrame, readings: Sequence[Reading]) -> dict[str, str]:
    """For each column that can still be read in two ways, what the user must say."""
    asked = {
        name: column.question for one in readings for name, column in one.columns.items() if column.question
    }
    return {
        name: asked.get(name, "its values allow more than one reading")
        for name, rule in record_of(table)["columns"].items()
        if rule == "unclear" and name in table and table[name].dtype == "str"
    }


def describe_columns(table: pd.DataFrame, readings: Sequence[Reading]) -> pd.DataFrame:
    """For each column: how it was read, its values, its blanks and any notes."""
    rules, questions = record_of(table)["columns"], open_questions(table, readings)
    lines = []
    for name, values in without_record(table).items():
        columns = [one.columns[str(name)] for one in readings if name in one.columns]
        strays = sum(column.strays for column in columns)
        examples = dict.fromkeys(text for column in columns for text in column.stray_examples)
        merged = dict.fromkeys(text for column in columns for text in column.merged)
        notes = [
            f"Not settled: {questions[name]}." if name in questions else "",
            f"{strays:,} did not fit and count as blank: {quoted_list(examples, 3)}." if strays else "",
            f"Joined to another spelling: {quoted_list(merged, 3)}." if merged else "",
        ]
        is_label = isinstance(values.dtype, pd.CategoricalDtype)
        kind = RULES.get("label" if is_label else rules.get(name, ""), "Text")
        note = " ".join(filter(None, notes))
        lines.append((name, kind, _summarise_values(values), int(values.isna().sum()), note))
    return pd.DataFrame(lines, columns=["Column", "Read as", "Values", "Blank", "Note"])


def _summarise_values(values: pd.Series) -> str:
    if not values.count():
        return ""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return quoted_list(values.cat.categories, 4)
    if values.dtype.kind == "M":
        return f"{spell(values.min())} to {spell(values.max())}"
    if values.dtype.kind in "if":
        return " to ".join(
            f"{end:,.0f}" if abs(end) >= 10_000 else f"{end:.5g}" for end in (values.min(), values.max())
        )
    return f"such as {quoted_list(values.dropna().iloc[:2])}"


def rows_left_out(readings: Mapping[str, Reading], stages: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The first rows left out by reading, and by each step from one stage of the table to the next."""
    lines = [
        (f"{name}, row {row.row:,}", row.reason, row.text)
        for name, reading in readings.items()
        for row in reading.left_out[:_MOST_LISTED]
    ]
    for before, after in pairwise(stages):
        was, now = (record_of(stage)["left_out"] for stage in (before, after))
        reason = next((reason for reason in now if now[reason] != was.get(reason)), "")
        dropped = before.loc[before.index.difference(after.index)[:_MOST_LISTED]]
        cells = dropped.iloc[:, :12].astype(object).fillna("").to_numpy()
        for index, row in zip(dropped.index, cells, strict=True):
            lines.append((f"Row {index + 1:,} of the table", reason, " | ".join(map(str, row))[:120]))
    return pd.DataFrame(lines, columns=["Where", "Why", "The row"])
