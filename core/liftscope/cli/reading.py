"""The command line's options for reading and preparing a table."""

import csv
import re
from argparse import Namespace
from typing import Any

from liftscope.drafting.layout import TREATED, with_filter
from liftscope.drafting.part_kinds import alike_sheets
from liftscope.errors import InputError
from liftscope.io.names import find_column
from liftscope.io.reading import list_sheets
from liftscope.spec import Events, File, Join, ReadOptions, Stack, TableSpec
from liftscope.study.combine import part_names
from liftscope.study.inputs import Inputs
from liftscope.study.reuse import LAYOUT

_FILTER = re.compile(r"(.+?)\s*(>=|<=|!=|==?|>|<)\s*(.*)")
_CONDITIONS = {"=": "keep", "!=": "drop", ">=": "at_least", "<=": "at_most", ">": "above", "<": "below"}


def options_from_arguments(arguments: Namespace) -> ReadOptions:

    kinds = [text.rpartition("=") for text in arguments.read_as]
    if not all(column for column, _, _ in kinds):
        raise InputError("Write --read-as as COLUMN=KIND, such as --read-as 'joined=date-dmy'.")
    read_as = {column.strip(): kind.strip().lower() for column, _, kind in kinds}
    return ReadOptions().replace(
        **{name: getattr(arguments, name) for name in ReadOptions.model_fields} | {"read_as": read_as}
    )


def with_step_flags(table: TableSpec, arguments: Namespace, inputs: Inputs, treatment: Any) -> TableSpec:
    for text in arguments.filter:
        if not (condition := _FILTER.fullmatch(text)):
            raise InputError(
                f"The filter '{text}' has no comparison. Write it as 'region=North' or 'age>=30'."
            )
        column, sign, value = condition.groups()
        given = {_CONDITIONS[sign.replace("==", "=")]: _values(value) if sign[0] in "=!" else value}
        table = with_filter(table, inputs, column=column, **given)
    if arguments.cut:
        table = table.then("cut_arms", column=treatment, edges=arguments.cut)
    for text in arguments.merge_arms:
        name, _, arms = text.partition("=")
        if not arms:
            raise InputError("Write --merge-arms as NEW=ARM,ARM, such as 'Any offer=Coupon,Free delivery'.")
        table = table.then("merge_arms", column=treatment, merges={name: _values(arms)})
    return (
        table.then("drop_arms", column=treatment, arms=arguments.drop_arms) if arguments.drop_arms else table
    )


def combined_table(path: str, arguments: Namespace, inputs: Inputs) -> TableSpec:
    """The file, with those that the flags stack under it or join to it."""

    options, joining = options_from_arguments(arguments), bool(arguments.join or arguments.join_sheet)
    if (joining or bool(arguments.treated or arguments.events)) != bool(arguments.on):
        raise InputError(
            "A join needs both a second table (--join, --treated or --events) and the id column (--on)."
        )
    if arguments.stack and arguments.stack_sheets is not None:
        raise InputError("Stack either files (--stack) or sheets (--stack-sheets), not both.")

    def file(source: str, **changed: Any) -> File:
        return inputs.add_file(source).replace(options=options.replace(**changed))

    table: TableSpec = file(path)
    if arguments.stack:
        paths = [path, *arguments.stack]
        tables = dict(zip(part_names(paths), map(file, paths), strict=True))
        table = Stack(tables=tables, column=arguments.stack_column)
    elif arguments.stack_sheets is not None:
        tables = {sheet: file(path, sheet=sheet) for sheet in arguments.stack_sheets or list_sheets(path)}
        if not arguments.stack_sheets:
            tables = {name: tables[name] for name in alike_sheets(tables, inputs)}
        table = Stack(tables=tables, column=arguments.stack_column)
    if joining:
        second = file(arguments.join or path, **dict.fromkeys(LAYOUT) | {"sheet": arguments.join_sheet})
        names = ("on", "second_on", "unmatched", "repeated", "many", "later")
        table = Join(first=table, second=second, **{name: getattr(arguments, name) for name in names})

    def paired(source: str, second_on: str | None) -> dict[str, Any]:
        second = file(source, **dict.fromkeys(LAYOUT))
        return {
            "first": table,
            "second": second,
            "on": arguments.on,
            "second_on": second_on or arguments.second_on,
        }

    if (arguments.treated or arguments.events) and not (joining or arguments.many):
        table = table.then("one_row_each", column=arguments.on, repeated=arguments.repeated)
    if arguments.treated:
        table = Join(**paired(arguments.treated, arguments.treated_on), **TREATED, many=arguments.many)
    if arguments.events:
        own = {name[7:]: one for name, one in vars(arguments).items() if name.startswith("events_")}
        table = Events(**paired(arguments.events, own.pop("on")), **own)
    return table


def refuse_unknown_columns(table: TableSpec, arguments: Namespace, inputs: Inputs) -> None:
    """Each file takes the rules for its own columns, so one that fits none would pass unnoticed."""

    for column in options_from_arguments(arguments).read_as:
        find_column([name for file in table.files for name in inputs.reading(file).columns], column)


def _values(text: str) -> list[str]:
    """Values between commas. One that has a comma goes in double quotes."""
    return [value.strip() for value in next(csv.reader([text], skipinitialspace=True), None) or [""]]
