import csv
import datetime as dt
import gzip
import io
import zipfile

import pandas as pd
import pytest
import xlsxwriter


def named(data, name="people.csv"):
    file = io.BytesIO(data.encode() if isinstance(data, str) else data)
    file.name = name
    return file


def workbook_bytes(sheets, *, start=(0, 0)):
    out = io.BytesIO()
    options = {"in_memory": True, "default_date_format": "dd/mm/yyyy", "strings_to_formulas": False}
    with xlsxwriter.Workbook(out, options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(start[0] + number, start[1], row)
    return out.getvalue()


def zip_bytes(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def rows_of(table, *, number=lambda x: x, date=lambda d: d, label=lambda s, row: s, blank=None):
    """The header and the rows, with each kind of cell written by its own function."""

    def cell(value, row):
        if pd.isna(value):
            return None if isinstance(value, str) else blank
        if isinstance(value, dt.datetime):
            return date(value)
        return label(value, row) if isinstance(value, str) else number(value)

    cells = table.astype(object).to_numpy()
    text = [kind.kind == "O" for kind in table.dtypes]
    body = [
        [None if is_text and pd.isna(v) else cell(v, n) for v, is_text in zip(row, text, strict=True)]
        for n, row in enumerate(cells)
    ]
    return [list(table.columns), *body]


def text_of(rows, separator=",", line_end="\n", **dialect):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator=line_end, **dialect).writerows(rows)
    return out.getvalue()


def grouped(number):
    whole, _, decimals = f"{number:,.10f}".rstrip("0").partition(".")
    return f"{whole}.{decimals:0<4}" if decimals else f"{whole}.00"


def continental(number):
    return grouped(number).translate(str.maketrans(",.", ".,"))


def accounting(number):
    return f"(${grouped(-number)})" if number < 0 else f"${grouped(number)} "


def report(table):
    totals = [table[name].sum() if table[name].dtype.kind in "if" else None for name in table]
    header, *body = rows_of(table)
    middle = len(body) // 2
    return [
        ["Spring campaign"],
        ["Exported", "2025-03-01"],
        [],
        header,
        *body[:middle],
        [],
        *body[middle:],
        ["Total", *totals[1:]],
        [],
        ["Source: customer system"],
    ]


def parquet_bytes(table):
    bare = table.copy()
    bare.attrs = {}
    return bare.to_parquet()


# Each way in which people save a table, as a function from the table to the file's bytes.
FORMS = {
    "plain": lambda t: text_of(rows_of(t)).encode(),
    "tabs, Windows line ends, UTF-16": lambda t: text_of(rows_of(t, number=grouped), "\t", "\r\n").encode(
        "utf-16"
    ),
    "bars, old Mac line ends, all quoted": lambda t: text_of(
        rows_of(t, number=grouped), "|", "\r", quoting=csv.QUOTE_ALL
    ).encode("utf-8-sig"),
    "German Excel": lambda t: text_of(
        rows_of(t, number=continental, date=lambda d: f"{d:%d.%m.%Y}", blank="#NV"), ";", "\r\n"
    ).encode("cp1252"),
    "American accounts": lambda t: text_of(
        rows_of(t, number=accounting, date=lambda d: f"{d.month}/{d.day}/{d.year}", blank="N/A")
    ).encode(),
    "French spaces": lambda t: text_of(
        rows_of(
            t, number=lambda x: continental(x).replace(".", "\u202f") + " €", date=lambda d: f"{d:%d/%m/%Y}"
        ),
        ";",
    ).encode(),
    "typed by hand": lambda t: text_of(
        rows_of(
            t, label=lambda s, row: f" {s}  " if row % 3 else s, date=lambda d: f"{d:%d %b %Y}", blank="NA"
        )
    ).encode(),
    "a report with a title and totals": lambda t: text_of(report(t)).encode(),
    "gzip": lambda t: gzip.compress(text_of(rows_of(t)).encode(), 1),
    "zip": lambda t: zip_bytes({"__MACOSX/._t.csv": "x", "export/t.csv": text_of(rows_of(t))}),
    "Excel": lambda t: workbook_bytes({"Sheet1": rows_of(t)}),
    "Excel, second sheet, from B4": lambda t: workbook_bytes(
        {"About": [["A note"]], "Data": report(t)}, start=(3, 1)
    ),
    "Parquet": parquet_bytes,
}


@pytest.fixture(scope="session", params=FORMS)
def saved(request):
    """A function that saves a table in one of the FORMS, as a file object."""
    return lambda table: named(FORMS[request.param](table))


@pytest.fixture(scope="session")
def file():
    return named


@pytest.fixture(scope="session")
def workbook():
    return lambda sheets, **options: named(workbook_bytes(sheets, **options), "people.xlsx")


@pytest.fixture(scope="session")
def archive():
    return lambda members: named(zip_bytes(members), "people.zip")
