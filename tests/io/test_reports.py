"""Reports, dumps and other programs' files."""

import datetime as dt
import decimal
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from tests.io.conftest import workbook_bytes

import liftscope as ls

ROWS = [["North", "a", 11, 5.5], ["North", "b", 23, 7.25], ["North", "c", 37, 1.0]]
ROWS += [["South", "d", 41, 2.5], ["South", "e", 53, 9.75], ["South", "f", 67, 3.0]]
HEAD = ["region", "name", "reach", "spent"]


def text(rows):
    return "".join(",".join("" if cell is None else str(cell) for cell in row) + "\n" for row in rows)


def total(label, rows, filler=None):
    return [label, filler, *np.sum([row[2:] for row in rows], axis=0).tolist()]


def outlined(rows):
    return [rows[0], *([None, *row[1:]] for row in rows[1:])]


REPORTS = {
    "a total under the header": [total(None, ROWS), *ROWS],
    "totals of several kinds": [*ROWS, *(total(f"Total: {what}", ROWS, " --") for what in "ABCD")],
    "subtotals without a label": [*ROWS[:3], total(None, ROWS[:3]), *ROWS[3:], total(None, ROWS[3:])],
    "subtotals under the group's name": [
        *ROWS[:3],
        total("North", ROWS[:3]),
        *ROWS[3:],
        total("South", ROWS[3:]),
    ],
    "names given once": [*outlined(ROWS[:3]), *outlined(ROWS[3:]), total("Total", ROWS)],
    "both": [
        *outlined(ROWS[:3]),
        total("Subtotal", ROWS[:3]),
        *outlined(ROWS[3:]),
        total("Subtotal", ROWS[3:]),
    ],
}


@pytest.mark.parametrize(
    "write", [text, lambda rows: workbook_bytes({"Report": rows})], ids=["text", "sheet"]
)
@pytest.mark.parametrize("report", REPORTS)
def test_a_report_reads_as_its_rows(read, write, report):
    assert read(write([HEAD, *REPORTS[report]])).table.to_numpy().tolist() == ROWS


@pytest.mark.parametrize(
    "upper", [["id", "Sales", None, "Absence", None], [None, "Sales", "Sales", "Absence", "Absence"]]
)
def test_a_header_of_two_rows_names_each_column(read, upper):
    lower = [None if upper[0] else "id", "Before", "After", "Before", "After"]
    table = read(text([upper, lower, *([f"E{row}", row, 2, 3, 4] for row in range(9))])).table
    assert list(table) == ["id", "Sales Before", "Sales After", "Absence Before", "Absence After"]
    assert len(table) == 9


@pytest.mark.parametrize(
    "written",
    [
        "2026-02-13 21:30:05 EST",
        "2026-02-13T21:30:05+01:00[Europe/Paris]",
        "13-FEB-26 09.30.05.000000 PM",
        "2026-02-13-21.30.05.000000",
        "13FEB2026:21:30:05",
        "Fri Feb 13 21:30:05 UTC 2026",
        "Fri Feb 13 2026 21:30:05 GMT+0100 (Central European Standard Time)",
        "Fri, 13 Feb 2026 21:30:05 GMT",
        "13/Feb/2026:21:30:05 +0000",
        "20260213T213005Z",
        "Feb 13 2026  9:30:05:000PM",
    ],
)
def test_times_as_programs_write_them(read, written):
    assert read(f"a;b\n{written};1\n{written};2\n").table.a[0] == pd.Timestamp("2026-02-13 21:30:05")


@pytest.mark.parametrize(
    "never", ["9999-12-31", "12/31/9999", "0001-01-01 00:00:00", "1753-01-01", "1900-01-01", "2099-12-31"]
)
def test_a_stand_in_is_no_date_and_no_stray(read, never):
    table = read(f"a,b\n2025-03-14,1\n{never},2\n{never},3\n2025-04-15,4\n").table
    assert table.a.isna().tolist() == [False, True, True, False]
    assert not table.attrs["reading"]["strays"]


def test_a_birthday_on_the_first_day_of_1970_stays(read):
    assert read("a,b\n1970-01-01,1\n1971-05-17,2\n").table.a.count() == 2


def test_durations_are_hours_and_telephone_numbers_are_not_quantities(read):
    table = read(
        "a;b;c;d\n37:30;2h 15m;+447700900000;1,5\n-0:45;PT30M;+447700900001;2,5\n8;1h;+447700900002;3\n"
    ).table
    assert table[["a", "b"]].to_numpy().T.tolist() == [[37.5, -0.75, 8], [2.25, 0.5, 1]]
    assert table.c[0] == "+447700900000"


def test_a_database_dump_has_blanks_and_quotation_marks(read):
    table = read('id,note,age\n1,\\N,21\n2,"said \\"maybe\\"",\\N\n3,"called",23\n4,"x",24\n').table
    assert (table.note[1], table.note.count(), table.age.sum()) == ('said "maybe"', 3, 68)


@pytest.mark.parametrize(
    ("encoding", "city"), [("cp1251", "Москва"), ("cp1250", "Łódź Gdańsk"), ("cp932", "東京 おおさか")]
)
def test_another_code_page_is_asked_about_with_its_letters(read, encoding, city):
    with pytest.raises(ls.Question, match=city) as asked:
        read(f"age,city\n1,{city}\n2,{city}\n".encode(encoding))
    assert encoding in asked.value.answers


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav, pyreadstat.write_xport])
def test_a_statistics_programs_file_has_its_labels(tmp_path, write):
    labels = {"arm": {0: "Control", 1: "Offer"}, "mood": {1: "Low", 5: "High"}}
    more = {} if write is pyreadstat.write_xport else {"variable_value_labels": labels}
    write(pd.DataFrame({"arm": [0.0, 1, 1], "mood": [1, 3, np.nan]}), tmp_path / "study", **more)
    table = ls.read_table(tmp_path / "study")
    assert table.arm.tolist() == (["Control", "Offer", "Offer"] if more else [0, 1, 1])
    assert table.mood.sum() == 4


def test_a_warehouses_long_ids_and_far_times_are_whole(read):
    columns = {"a": [2**53 + 1, 2**53 + 3, None], "b": [decimal.Decimal(10**19 + one) for one in range(3)]}
    columns["c"] = [dt.datetime(9999, 12, 31), dt.datetime(1, 1, 1), dt.datetime(2025, 1, 1)]
    pq.write_table(
        pa.table(columns), file := io.BytesIO(), use_deprecated_int96_timestamps=True, store_schema=False
    )
    table = read(file.getvalue()).table
    assert (table.a[1], table.b[2]) == (str(2**53 + 3), str(10**19 + 2))
    assert table.c.dropna().tolist() == [pd.Timestamp("2025")]


@pytest.mark.parametrize("seed", range(40))
def test_a_person_with_a_blank_is_no_total(read, seed):
    random = np.random.default_rng(seed)
    rows = [
        [row + 1, "AB"[row % 2], 20 + row, int(random.integers(2)), int(random.poisson(1))]
        for row in range(30)
    ]
    rows[seed % 30][2] = None
    assert len(read(text([["id", "arm", "age", "bought", "visits"], *rows])).table) == 30


def test_a_sparse_first_column_of_a_plain_table_is_not_filled_down(read):
    rows = [[f"V{row:03}" if row % 4 == 0 else None, row, 2] for row in range(40)]
    assert read(text([["voucher", "a", "b"], *rows])).table.voucher.count() == 10


def test_a_title_and_a_first_person_are_no_part_of_the_header(read):
    body = "".join(f"{row},offer,{row},3\n" for row in range(9))
    assert list(read(f"Spring test,,Exported today,\n,arm,spend,age\n{body}").table)[1:] == [
        "arm",
        "spend",
        "age",
    ]
    assert read(f"id,arm,score,score\nx,control,n/a,absent\n{body}").table.columns[1] == "arm"


def test_a_few_times_of_day_stay_labels(read):
    assert set(read("sent,y\n" + "09:00,1\n18:30,2\n" * 20).table.sent) == {"09:00", "18:30"}
