"""The largest table that is held in memory. A file to be scored is streamed, and can be of any length."""

from liftscope.errors import InputError

MOST_BYTES = 2 * 1000**3
MOST_ROWS = 10_000_000
MOST_COLUMNS = 2_000
MOST_CELLS = 500_000_000
MOST_SHEET_CELLS = 100_000_000


def check_bytes(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"'{name}' holds more than {MOST_BYTES / 1000**3:g} GB of data, which is the limit. "
            "Export fewer columns, or a random sample of the rows."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    for count, most, what, remedy in (
        (columns, MOST_COLUMNS, "columns", "Export only the columns that you need"),
        (rows, MOST_ROWS, "rows", "Export a random sample of the rows"),
        (rows * columns, MOST_CELLS, "cells", "Export fewer columns, or a random sample of the rows"),
    ):
        if count > most:
            raise InputError(f"'{name}' has more than {most:,} {what}, which is the limit. {remedy}.")
