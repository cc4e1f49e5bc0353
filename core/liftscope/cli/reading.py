"""The command line's options for reading and preparing a table."""

from __future__ import annotations

import csv
import re
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from liftscope.errors import InputError

if TYPE_CHECKING:
    from liftscope.spec import File, ReadOptions, TableSpec
    from liftscope.study.inputs import Inputs

_FILTER = re.compile(r"(.+?)\s*(>=|<=|!=|==?|>|<)\s*(.*)")
_CONDITIONS = {
    "=": "keep",
    "==": "keep",
    "!=": "drop",
    ">=": "at_least",
    "<=": "at_most",
    ">": "above",
    "<": "below",
}


def add_reading_arguments(parser: ArgumentParser, *, preparing: bool = True) -> None:
    """`preparing=False` is for a file that is streamed, which can be read but not combined or cut."""
    add = parser.add_argument_group("reading the file (found from the file unless given)").add_argument
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--separator", metavar="MARK", help="comma, semicolon, tab, bar, space, or any one character")
    add("--encoding", metavar="NAME", help="such as utf-8, cp1250 or shift_jis")
    add("--header-row", type=int, metavar="N", help="the row with the column names, from 1; 0 for none")
    add("--last-row", type=int, metavar="N", help="the last row to read")
    add("--skip-long-rows", action="store_true", help="leave out rows with more cells than the header")
    add(
        "--read-as",
        action="append",
        default=[],
        metavar="COLUMN=KIND",
        help="number, number-point, number-comma, date, date-dmy, date-mdy, date-ymd, label or id",
    )
    add("--decimal", choices=("point", "comma"), help="the decimal mark of numbers such as 1.234")
    add("--date-order", choices=("dmy", "mdy", "ymd"), help="the order of dates such as 01/02/2024")
    add("--blanks", nargs="+", default=[], metavar="VALUE", help="more spellings of a blank, such as 999")
    if not preparing:
        return
    add = parser.add_argument_group("preparing the table (in this order)").add_argument
    add("--stack", nargs="+", default=[], metavar="FILE", help="more files, each an arm named after its file")
    add("--stack-sheets", nargs="*", metavar="SHEET", help="these sheets, or all, each an arm")
    add("--stack-column", default="group", metavar="NAME", help="the new column of arms (default: group)")
    add("--join", metavar="FILE", help="a second file about the same people")
    add("--join-sheet", metavar="NAME", help="its sheet; without --join, a second sheet of the first file")
    add("--on", metavar="COLUMN", help="the id to join by")
    add("--second-on", metavar="COLUMN", help="the id's name in the second file, if it differs")
    add(
        "--unmatched",
        choices=("drop", "keep-first", "keep-second", "keep-both"),
        help="what to do with ids that only one file has",
    )
    add("--repeated", choices=("first", "last", "sum", "drop"), help="what to do with an id in several rows")
    add(
        "--filter",
        action="append",
        default=[],
        metavar="CONDITION",
        help="'region=North,South', 'region!=West' or 'age>=30'; repeatable",
    )
    add("--cut", nargs="+", metavar="EDGE", help="cut a numeric treatment into arms at these values")
    add("--merge-arms", action="append", default=[], metavar="NEW=ARM,ARM", help="merge arms; repeatable")
    add("--drop-arms", nargs="+", metavar="ARM", help="leave out these arms")


def options_from_arguments(arguments: Namespace) -> ReadOptions:
    from liftscope.spec import ReadOptions  # imported late, so that the dashboard does not wait for it

    kinds = [text.rpartition("=") for text in arguments.read_as]
    if not all(column for column, _, _ in kinds):
        raise InputError("Write --read-as as COLUMN=KIND, such as --read-as 'joined=date-dmy'.")
    read_as = {column.strip(): kind.strip().lower() for column, _, kind in kinds}
    return ReadOptions().replace(
        **{name: getattr(arguments, name) for name in ReadOptions.model_fields} | {"read_as": read_as}
    )


def with_step_flags(table: TableSpec, arguments: Namespace, treatment: Any) -> TableSpec:
    for text in arguments.filter:
        if not (condition := _FILTER.fullmatch(text)):
            raise InputError(
                f"The filter '{text}' has no comparison. Write it as 'region=North' or 'age>=30'."
            )
        column, sign, value = condition.groups()
        table = table.then(
            "filter_rows", column=column, **{_CONDITIONS[sign]: _values(value) if sign[0] in "=!" else value}
        )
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
    from liftscope.io.reading import list_sheets
    from liftscope.spec import Join, Stack
    from liftscope.study.combine import part_names

    options, joining = options_from_arguments(arguments), bool(arguments.join or arguments.join_sheet)
    if joining != bool(arguments.on):
        raise InputError("A join needs both a second table (--join) and the id column (--on).")
    if arguments.stack and arguments.stack_sheets is not None:
        raise InputError("Stack either files (--stack) or sheets (--stack-sheets), not both.")

    def file(source: str, **changed: Any) -> File:
        return inputs.add_file(source).replace(options=options.replace(**changed))

    table: TableSpec = file(path)
    if arguments.stack:
        paths = [path, *arguments.stack]
        table = Stack(
            tables=dict(zip(part_names(paths), map(file, paths), strict=True)), column=arguments.stack_column
        )
    elif arguments.stack_sheets is not None:
        sheets = arguments.stack_sheets or list_sheets(path)
        table = Stack(
            tables={sheet: file(path, sheet=sheet) for sheet in sheets}, column=arguments.stack_column
        )
    if joining:
        # Where the first file's table lies says nothing of the second's.
        second = file(
            arguments.join or path, sheet=arguments.join_sheet, header_row=None, last_row=None, separator=None
        )
        settled = {name: getattr(arguments, name) for name in ("on", "second_on", "unmatched", "repeated")}
        table = Join(first=table, second=second, **settled)
    return table


def refuse_unknown_columns(table: TableSpec, arguments: Namespace, inputs: Inputs) -> None:
    """Each file takes the rules for its own columns, so one that fits none would pass unnoticed."""
    from liftscope.io.names import find_column

    for column in options_from_arguments(arguments).read_as:
        find_column([name for file in table.files for name in inputs.reading(file).columns], column)


def _values(text: str) -> list[str]:
    """Values between commas. One that has a comma goes in double quotes."""
    return [value.strip() for value in next(csv.reader([text], skipinitialspace=True), None) or [""]]
