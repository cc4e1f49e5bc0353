"""The command line's options for reading and preparing a table."""

from __future__ import annotations

import csv
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from liftscope.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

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
_PLAIN_OPTIONS = (
    "sheet",
    "separator",
    "encoding",
    "header_row",
    "last_row",
    "skip_long_rows",
    "decimal",
    "date_order",
    "blanks",
)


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


def options_from_arguments(arguments: Namespace) -> dict[str, Any]:
    """The keyword arguments for read_table or read_batches."""
    kinds = [text.rpartition("=") for text in arguments.read_as]
    if not all(column for column, _, _ in kinds):
        raise InputError("Write --read-as as COLUMN=KIND, such as --read-as 'joined=date-dmy'.")
    read_as = {column.strip(): kind.strip().lower() for column, _, kind in kinds}
    return {name: getattr(arguments, name) for name in _PLAIN_OPTIONS} | {"read_as": read_as}


def table_from_arguments(path: str | Path, arguments: Namespace) -> pd.DataFrame:
    """The file, read and prepared. Cutting, merging and dropping apply to `arguments.treatment`."""
    # Imported here, so that opening the dashboard does not wait for them.
    from liftscope.data.prepare import cut_arms, drop_arms, filter_rows, merge_arms

    table = _combined(path, arguments)
    for text in arguments.filter:
        condition = _FILTER.fullmatch(text)
        if not condition:
            raise InputError(
                f"The filter '{text}' has no comparison. Write it as 'region=North' or 'age>=30'."
            )
        column, sign, value = condition.groups()
        table = filter_rows(
            table, column, **{_CONDITIONS[sign]: _values(value) if sign[0] in "=!" else value}
        )
    if arguments.cut:
        table = cut_arms(table, arguments.treatment, arguments.cut)
    for text in arguments.merge_arms:
        name, _, arms = text.partition("=")
        if not arms:
            raise InputError("Write --merge-arms as NEW=ARM,ARM, such as 'Any offer=Coupon,Free delivery'.")
        table = merge_arms(table, arguments.treatment, {name: _values(arms)})
    if arguments.drop_arms:
        table = drop_arms(table, arguments.treatment, arguments.drop_arms)
    return table


def _combined(path: str | Path, arguments: Namespace) -> pd.DataFrame:
    from liftscope.data.combine import arm_name, join, stack
    from liftscope.data.names import find_column
    from liftscope.data.reading import list_sheets, read_file

    options = options_from_arguments(arguments)
    joining = bool(arguments.join or arguments.join_sheet)
    if joining != bool(arguments.on):
        raise InputError("A join needs both a second table (--join) and the id column (--on).")
    if arguments.stack and arguments.stack_sheets is not None:
        raise InputError("Stack either files (--stack) or sheets (--stack-sheets), not both.")

    def read(file: str | Path, **changed: Any) -> pd.DataFrame:
        several = joining or bool(arguments.stack) or arguments.stack_sheets is not None
        return read_file(file, part=several, **options | changed).table

    if arguments.stack:
        files = [path, *arguments.stack]
        names = [arm_name(str(file)) for file in files]
        names = names if len(set(names)) == len(names) else [str(file) for file in files]
        table = stack(dict(zip(names, map(read, files), strict=True)), column=arguments.stack_column)
    elif arguments.stack_sheets is not None:
        sheets = arguments.stack_sheets or list_sheets(path)
        table = stack({sheet: read(path, sheet=sheet) for sheet in sheets}, column=arguments.stack_column)
    else:
        table = read(path)
    names = list(table.columns)
    if joining:
        # Where the first file's table lies says nothing of the second's.
        second = read(
            arguments.join or path, sheet=arguments.join_sheet, header_row=None, last_row=None, separator=None
        )
        settled = {name: getattr(arguments, name) for name in ("on", "second_on", "unmatched", "repeated")}
        table, names = join(table, second, **settled), [*names, *second.columns]
    for column in options["read_as"]:
        find_column(names, column)
    return table


def _values(text: str) -> list[str]:
    """Values between commas. One that has a comma goes in double quotes."""
    return [value.strip() for value in next(csv.reader([text], skipinitialspace=True), None) or [""]]
