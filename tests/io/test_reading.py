import gzip
import io
import json
import tempfile

import numpy as np
import pandas as pd
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from liftscope.errors import InputError
from liftscope.io import delimited, limits
from liftscope.io.columns import as_number, type_table
from liftscope.io.reading import list_sheets, read_batches, read_file, read_table

HEADER = "id,arm,spend,visits\n"
BODY = "".join(f"{n},{'None' if n % 2 else 'Offer'},{n}.5,{n % 3}\n" for n in range(1, 21))
CLEAN = HEADER + BODY


def reasons(reading):
    return [(row.row, row.reason) for row in reading.left_out]


@pytest.mark.parametrize(
    ("text", "left_out"),
    [
        ("Report, spring\n\n" + CLEAN, [(1, "Above the header")]),
        ("# exported\n# by the CRM\n" + CLEAN, [(1, "Above the header"), (2, "Above the header")]),
        ("sep=,\n" + CLEAN, [(1, "Above the header")]),
        ("Who,Who,What,What\n" + CLEAN, [(1, "Above the header")]),
        (HEADER + ",,EUR,count\n" + BODY, [(2, "Units below the header")]),
        (CLEAN + ",,,\n  \n,,-,-\n", [(22, "Blank row"), (23, "Blank row"), (24, "Blank row")]),
        (CLEAN + "Grand total,,220,21\n", [(22, "Totals")]),
        (CLEAN + ",,220,21\n", [(22, "Totals")]),
        (CLEAN + "Source: CRM", [(22, "A note, not a row of data")]),
        (CLEAN.replace("\n11,", "\nSubtotal,,60,10\n11,"), [(12, "Totals")]),
        (CLEAN.replace("\n11,", f"\n{HEADER}11,"), [(12, "The header again")]),
        (CLEAN.replace("\n", ",\n"), []),
        (HEADER + BODY.replace("\n", ",\n"), []),
        (CLEAN.replace(",", ", ").replace("Offer", '"Offer"'), []),
        (CLEAN.replace(",arm,", ",,arm,").replace(",None", ",,None").replace(",Offer", ",,Offer"), []),
        (CLEAN.replace("\n", "\r\n", 5).rstrip(), []),
    ],
)
def test_what_surrounds_a_table_is_left_out_and_counted(read, text, left_out):
    reading = read(text)
    pd.testing.assert_frame_equal(reading.table, read(CLEAN).table)
    assert reasons(reading) == left_out
    assert sum(reading.table.attrs["reading"]["left_out"].values()) == len(left_out)


@pytest.mark.parametrize(
    "text",
    [
        "plan,arm,spend\nBasic,A,1\nTotal,B,2\nBasic,A,3\nTotal Care,B,4\n",
        "name,arm,spend,visits\nAnn Lee,A,1,2\nBo Li,B,2,1\nCy Wu,A,3,1\nDi Ng,B,,\n",
        "ref,arm,spend\n#1,A,1\n#2,B,2\n#3,A,3\n#4,B,4\n",
        "arm,region,spend\nA,North,tbc\nB,North,2\nA,South,3\nB,South,4\n",
        "arm,spend,visits\nA,n/a,n/a\nB,2,1\nA,3,1\nB,4,2\n",
        "arm,2023,2024\nA,1,2\nB,2,3\nA,3,4\nB,4,5\n",
        "arm,region,bought\nA,North,yes\nB,South,no\nA,North,no\nB,West,yes\n",
        'arm,item,spend\nA,5" pipe,1\nB,"two\nlines, quoted",2\nA,"say ""hi""",3\nB,it\'s,4\n',
        "spend\n1\n2\n3\n4\n",
    ],
)
def test_rows_of_data_are_never_taken_for_anything_else(read, text):
    reading = read(text)
    assert (len(reading.table), reading.left_out, reading.found["header_row"]) == (4, [], 1)


def test_blank_and_repeated_headers_get_names_of_their_own(read):
    table = read(",score,score,score (2)\n1,2,3,4\n5,6,7,8\n").table
    assert table.columns.tolist() == ["Column 1", "score", "score (3)", "score (2)"]


def test_a_file_without_names_keeps_its_first_row(read):
    assert read(BODY).table.shape == (20, 4)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("label", ["Nörd", "Não – €", "Œuvre “x”", "™©®"])
def test_western_encodings_are_found(read, encoding, label):
    assert read(CLEAN.replace("Offer", label).encode(encoding)).table.arm[1] == label


def test_utf8_full_of_symbols_is_not_taken_for_cp1252(read):
    assert read("region,spend\nNörd,−3\n").table.region[0] == "Nörd"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_a_file_decides_its_encoding(read, monkeypatch, encoding):
    monkeypatch.setattr(delimited, "_SAMPLE_BYTES", 64)
    assert read((CLEAN + "21,Café,1,1\n").encode(encoding)).table.arm[20] == "Café"


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8", "utf-16"])
def test_a_file_like_one_with_a_named_code_page_has_that_page_or_is_unicode(read, encoding):
    text = "€,город\n1,Омск\n2,Уфа\n"
    studied = read(text.encode("cp1251"), encoding="windows-1251").table
    new = read(text.encode(encoding), like=studied.attrs["reading"]).table
    assert new.to_dict("list") == {"€": [1, 2], "город": ["Омск", "Уфа"]}


def test_what_is_found_can_be_overruled(read):
    text = "x\nгород:сумма:код\nОмск:1.234:1\nУфа:999:2\nконец:0:0\n".encode("cp1251")
    options = {"separator": ":", "encoding": "cp1251", "header_row": 2, "last_row": 4, "decimal": ","}
    table = read(text, **options, blanks=[999], read_as={"КОД": "label"}).table
    expected = {
        "город": pd.Categorical(["Омск", "Уфа"]),
        "сумма": [1234, np.nan],
        "код": pd.Categorical(["1", "2"]),
    }
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected))
    pd.testing.assert_frame_equal(type_table(table), table)


def test_the_last_row_is_obeyed_in_text_and_in_a_sheet(file, workbook, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 50)
    rows = [["arm", "y"], *(["AB"[n % 2], n] for n in range(2, 400))]
    for source in (file("".join(f"{arm},{y}\n" for arm, y in rows)), workbook({"S": rows})):
        for last in (5, 203, 300):
            assert read_table(source, last_row=last).y.tolist() == list(range(2, last + 1))


def test_a_sheet_past_the_limit_on_cells_is_refused_by_its_last_cell(workbook, monkeypatch):
    book = workbook({"S": [["arm", "y"], ["A", 1]]}, start=(8, 25))
    monkeypatch.setattr(limits, "MOST_SHEET_CELLS", 270)
    assert len(read_table(book)) == 1
    monkeypatch.setattr(limits, "MOST_SHEET_CELLS", 269)
    with pytest.raises(InputError, match="cell AA10"):
        read_table(book)


def test_a_postcode_made_a_number_stays_one(read):
    table = read("zip,y\n1,1\n2,2\n3,3\n", read_as={"zip": "number"}).table
    assert type_table(table[["zip"]]).zip.dtype == "int64"


def test_strays_are_counted_and_shown(read):
    reading = read(CLEAN.replace(",7.5,", ",ask Sam,"))
    assert (reading.columns["spend"].strays, reading.columns["spend"].stray_examples) == (1, ("ask Sam",))
    assert reading.table.attrs["reading"]["strays"] == {"spend": 1}


def test_a_doubtful_column_is_refused_only_when_it_is_used(read):
    text = "joined,spend\n01/02/2024,1\n03/04/2024,2\n"
    table = read(text).table
    assert type_table(table[["spend"]]).spend.tolist() == [1, 2]
    with pytest.raises(InputError, match=r"'joined'.*day or the month"):
        type_table(table)
    assert read(text, date_order="mdy").table.joined[0] == pd.Timestamp("2024-01-02")
    assert read(text, read_as={"joined": "date-dmy"}).table.joined[0] == pd.Timestamp("2024-02-01")


def test_a_file_to_be_scored_is_read_by_the_studied_rules(read):
    studied = read("joined;spend;store;age\n31/01/2024;1,5;007;30\n01/02/2024;2,5;120;40\n").table
    rules = json.loads(json.dumps(studied.attrs["reading"]))
    new = read("STORE;Joined ;spend;age\n120;03/04/2024;1.234;young\n", like=rules).table
    assert new.iloc[0].tolist() == ["120", pd.Timestamp("2024-04-03"), 1234, "young"]
    assert new.columns.tolist() == ["store", "joined", "spend", "age"]
    with pytest.raises(InputError, match="'age' should hold numbers"):
        as_number(new.age)


def test_a_long_row_is_refused_or_on_request_counted(read):
    text = CLEAN.replace("7.5", "7,5", 1)
    with pytest.raises(InputError, match=r"Row 8 of 'people\.csv' has 5 cells"):
        read(text)
    assert reasons(read(text, skip_long_rows=True)) == [(8, "More cells than the header")]


def test_short_rows_are_padded_and_noted(read):
    reading = read(CLEAN.replace(",0\n", "\n"))
    assert reading.table.visits.isna().sum() == 6
    assert "6 of the rows" in reading.table.attrs["reading"]["notes"][0]


def test_the_likely_sheet_comes_first_and_any_can_be_chosen(workbook):
    data = [["arm", "rate"], *[["A", 1.234]] * 9]
    book = workbook(
        {"About": [["Field", "Meaning"], ["arm", "What was sent"]], "Data": data, "More": data[:8]}
    )
    assert read_file(book).found["sheet"] == "Data"
    assert read_table(book).rate[0] == 1.234
    assert len(read_table(book, sheet="more")) == 7
    assert list_sheets(book) == ["Data", "About", "More"]
    with pytest.raises(InputError, match="no sheet 'Nope'"):
        read_table(book, sheet="Nope")


def test_rows_of_a_sheet_have_the_numbers_that_excel_shows(workbook):
    rows = [["Title"], ["arm", "y"], ["A", 1], ["B", 2], ["Total", 3]]
    reading = read_file(workbook({"S": rows}, start=(2, 1)))
    assert reasons(reading) == [(3, "Above the header"), (7, "Totals")]
    assert reading.table.columns.tolist() == ["arm", "y"]


def test_a_cell_merged_down_a_column_holds_for_each_row():
    out = io.BytesIO()
    with pd.ExcelWriter(out, engine="xlsxwriter") as writer:
        index = pd.MultiIndex.from_product([["North", "South"], ["A", "B"]], names=["region", "arm"])
        pd.DataFrame({"y": [1, 2, 3, 4]}, index).to_excel(writer, startrow=1, startcol=1)
    assert read_table(out).region.tolist() == ["North", "North", "South", "South"]


def test_a_second_table_is_refused_with_the_rows_to_choose(workbook):
    one = [["day", "visits"], ["2024-01-01", 5], ["2024-01-02", 6], ["2024-01-03", 6]]
    book = workbook({"S": [["Web"], *one, [], ["App"], *one, ["2024-01-04", 7]]})
    with pytest.raises(InputError, match=r"second table.*last row to 5.*header row to 8"):
        read_table(book)
    assert (len(read_table(book, last_row=5)), len(read_table(book, header_row=8))) == (3, 4)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b" \n\n", "is empty"),
        (HEADER, "no rows of data"),
        (CLEAN[:-8], "cut short"),
        (CLEAN.replace("3,None", '3,"None', 1), "Row 4 .* quotation mark"),
        (CLEAN.replace("3.5,0", '3.5,"0', 1), "Row 4 .* quotation mark"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
        (b"PK\x03\x04 half a workbook", "cut short"),
        (b"PAR1 half a file", "cut short"),
        ("a;b\n1,5;2,5\n3,5;4,5\n", "separator"),
        (b"\xd0\xcf\x11\xe0" + bytes(600) + "EncryptedPackage".encode("utf-16-le"), "password"),
        (b"%PDF-1.7", "PDF"),
        (b'[{"a": 1}]', "JSON"),
        (b"<html><table>", "web page"),
        (np.random.default_rng(0).bytes(5000), "not text"),
        (bytes(5000), "not a table"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "file",
)
def test_a_file_that_cannot_be_read_is_refused_by_name_and_cause(read, data, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(data)
    assert "people.csv" in str(refusal.value)


def test_archives_without_exactly_one_open_table_are_refused(archive, file):
    with pytest.raises(InputError, match="several tables"):
        read_table(archive({"a.csv": CLEAN, "b.csv": CLEAN}))
    with pytest.raises(InputError, match="no table"):
        read_table(archive({"word/document.xml": "<w/>"}))
    locked = bytearray(archive({"a.csv": CLEAN}).getvalue())
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(InputError, match="password"):
        read_table(file(bytes(locked)))


@pytest.mark.parametrize(
    "options",
    [
        {"separator": ";;"},
        {"encoding": "klingon"},
        {"read_as": {"arm": "text"}},
        {"read_as": {"nope": "id"}},
        {"header_row": 99},
    ],
)
def test_an_impossible_option_is_refused(read, options):
    with pytest.raises(InputError):
        read(CLEAN, **options)


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match=r"folder|cannot be opened"):
        read_table(tmp_path)


def test_the_limits_are_well_above_real_use():
    assert limits.MOST_BYTES >= 2**30
    limits.check_shape("tall", 5_000_000, 100)
    limits.check_shape("wide", 1_000_000, 500)


@pytest.mark.parametrize(("limit", "most"), [("MOST_ROWS", 19), ("MOST_COLUMNS", 3), ("MOST_CELLS", 79)])
def test_a_table_past_a_limit_is_refused_in_every_form(read, saved, monkeypatch, limit, most):
    source = saved(read(CLEAN).table)
    monkeypatch.setattr(limits, limit, most)
    with pytest.raises(InputError, match="limit"):
        read_table(source)


def test_the_limit_on_bytes_counts_them_unpacked_and_spares_streaming(file, archive, monkeypatch):
    text = HEADER + BODY * 100
    monkeypatch.setattr(limits, "MOST_BYTES", 5000)
    for source in (file(text), file(gzip.compress(text.encode())), archive({"a.csv": text})):
        with pytest.raises(InputError, match="limit"):
            read_table(source)
        assert sum(len(batch) for batch, _ in read_batches(source)) == 2000


def test_an_upload_stays_open_and_leaves_nothing_behind(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    upload = file(CLEAN)
    read_table(upload)
    assert not upload.closed
    assert not list(tmp_path.iterdir())
    assert not MemoryFileSystem.store


def test_paths_and_text_streams_read_alike(tmp_path):
    (tmp_path / "a b.CSV").write_text(CLEAN)
    pd.testing.assert_frame_equal(read_table(tmp_path / "a b.CSV"), read_table(io.StringIO(CLEAN)))


def test_batches_add_up_to_the_table_in_every_form(read, saved, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 700)
    table = read(HEADER + BODY * 20, read_as={"id": "id"}).table
    batches, shares = zip(*read_batches(saved(table), like=table.attrs["reading"], rows=150), strict=True)
    assert [len(batch) for batch in batches] == [150, 150, 100]
    assert list(shares) == sorted(shares)
    assert shares[-1] == 1
    pd.testing.assert_frame_equal(pd.concat(batches), table, check_dtype=False)


def test_a_quoted_cell_survives_the_edge_of_a_block(read, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 50)
    table = read("n,note\n" + "".join(f'{n},"one\ntwo\nthree"\n' for n in range(300))).table
    assert table.n.tolist() == list(range(300))


def test_batches_are_read_only_as_they_are_asked_for(file, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 10_000)
    source = file(HEADER + BODY * 3000)
    _, done = next(batches := read_batches(source, rows=100))
    assert done < 0.1
    assert source.tell() < len(source.getvalue()) / 10
    batches.close()


def test_batches_keep_unstudied_columns_as_text_and_refuse_a_change_of_convention(file):
    like = {"columns": {"joined": "date-dmy"}}
    batches = read_batches(file("ref,joined\n1,01/02/2024\nA07,01/31/2024\n"), like=like, rows=1)
    assert next(batches)[0].ref.tolist() == ["1"]
    with pytest.raises(InputError, match="'joined'"):
        next(batches)


def test_a_row_with_a_blank_is_not_a_total_because_its_label_sounds_like_one():
    rows = [
        f"{'Sales' if n % 4 else 'Total Rewards'},{'AB'[n % 3 > 0]},{n if n != 40 else ''},1"
        for n in range(99)
    ]
    reading = read_file(io.StringIO("\n".join(["department,arm,age,y", *rows, "Total,,4811,99\n"])))
    assert (len(reading.table), reasons(reading)) == (99, [(101, "Totals")])
