"""What goes in comes out."""

import csv
import datetime as dt
import io

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.io.conftest import named, workbook_bytes

import liftscope as ls
from liftscope.cli import main
from liftscope.io.writers import table_bytes
from liftscope.scoring.exports import scored_table
from liftscope.scoring.folders import score_folder
from liftscope.scoring.scorer import score_file

FORMS = ["csv", "xlsx", "parquet"]
ROLES = {
    "treatment": "arm",
    "control": "no",
    "outcome": "y",
    "features": ["x"],
    "method": "t",
    "base": "linear",
}


def study(rows=60):
    random = np.random.default_rng(0)
    arm = np.resize(["no", "yes"], rows)
    return {
        "x": random.integers(99, size=rows).tolist(),
        "arm": arm.tolist(),
        "y": (random.integers(9, size=rows) + 9 * (arm == "yes")).tolist(),
    }


def written(columns, form):
    rows, file = [list(columns), *map(list, zip(*columns.values(), strict=True))], io.BytesIO()
    if form == "parquet":
        pq.write_table(pa.table(columns), file)
        return file.getvalue()
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode() if form == "csv" else workbook_bytes({"Sheet": rows})


def cells(data, form):
    if form == "parquet":
        return pq.read_table(io.BytesIO(data)).to_pydict()
    if form == "csv":
        head, *rows = (
            [cell or None for cell in row] for row in csv.reader(io.StringIO(data.decode("utf-8-sig")))
        )
    else:
        head, *rows = openpyxl.load_workbook(io.BytesIO(data)).active.values
    return dict(zip(head, map(list, zip(*rows, strict=True)), strict=True))


def as_held(values, form):
    return (
        [None if one is None else str(one).removesuffix(" 00:00:00") for one in values]
        if form == "csv"
        else values
    )


@pytest.fixture(scope="module")
def analysis():
    return ls.analyze(pd.DataFrame(study()), **ROLES)


def column(values):
    return st.lists(st.one_of(values, st.none()), min_size=3, max_size=3).filter(any)


@pytest.mark.parametrize("source", FORMS)
@pytest.mark.parametrize("out", FORMS)
@settings(max_examples=8, derandomize=True, deadline=None)
@given(
    st.fixed_dictionaries(
        {
            "code": column(st.integers(0, 999).map("{:06}".format)),
            "card": column(st.integers(10**11, 10**14)),
            "long": column(st.integers(10**17, 10**21).map(str)),
            "price": column(st.integers(1, 9999).map(lambda cents: cents + 0.25)),
            "note": column(
                st.sampled_from(["N/A", "-", "+44 20 7946 0000", "null", "North ", 'é, "x"', "1,5"])
            ),
            "day": column(
                st.dates(dt.date(1950, 1, 1), dt.date(2050, 1, 1)).map(
                    lambda day: dt.datetime(*day.timetuple()[:3])
                )
            ),
        }
    )
)
def test_a_scored_file_has_every_cell_as_it_was(analysis, source, out, carried):
    given = {"x": [1, 2, 3], **carried}
    data = written({name: as_held(values, source) for name, values in given.items()}, source)
    score_file(analysis.scorer, named(data), file := io.BytesIO(), out)
    found = cells(file.getvalue(), out)
    assert {name: found[name] for name in given} == {name: as_held(one, out) for name, one in given.items()}


@pytest.mark.parametrize("source", FORMS)
def test_cells_outlast_a_stack_a_join_a_filter_and_saving(tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    ids = [f"{row:05}" for row in range(60)]
    people = {"id": ids, **study(), "note": np.resize(["N/A", "ok", "OK "], 60).tolist()}
    for name, rows in (("a", slice(30)), ("b", slice(30, None))):
        (tmp_path / name).write_bytes(written({key: values[rows] for key, values in people.items()}, source))
    (tmp_path / "c").write_bytes(
        written({"id": list(range(59, -1, -1)), "phone": [f"+44770090{one}" for one in ids[::-1]]}, source)
    )
    flags = "--treatment arm --control no --outcome y --features x --id id --method t --base linear --cost 0"
    assert not main(
        [
            "analyze",
            "a",
            "--stack",
            "b",
            "--join",
            "c",
            "--on",
            "id",
            "--filter",
            "x>20",
            "--out",
            "out",
            *flags.split(),
        ]
    )
    kept, saved = [row for row in range(60) if people["x"][row] > 20], ls.load("out/analysis.liftscope")
    expected = {"id": ids, "note": people["note"], "phone": [f"+44770090{one}" for one in ids]}
    exports = [cells(table_bytes([scored_table(saved.result, saved.cells)], form), form) for form in FORMS]
    for found in (*exports, cells((tmp_path / "out/targets.csv").read_bytes(), "csv")):
        assert {name: found[name] for name in expected} == {
            name: [one[row] for row in kept] for name, one in expected.items()
        }
    assert len(saved.cells) == len(kept)


def test_what_excel_cannot_hold_is_text_and_said_or_is_refused():
    table, said = pd.DataFrame({"a": pd.to_datetime(["1899-05-01", "2025-01-02"]), "b": [10**16 + 1, 1]}), []
    found = cells(table_bytes([table], "xlsx", said), "xlsx")
    assert found == {"a": ["1899-05-01", dt.datetime(2025, 1, 2)], "b": [str(10**16 + 1), "1"]}
    assert len(said) == 2
    with pytest.raises(ls.InputError, match="32,767"):
        table_bytes([pd.DataFrame({"a": ["x" * 40_000]})], "xlsx")


def test_a_partitioned_folder_is_scored_whole_or_refused(analysis, tmp_path):
    parts = {
        "x=3/part-0": {"tags": [["a"]], "blob": [b"\xff"], "n": pa.array([1], pa.int32())},
        "x=50/part-1.snappy": {"n": [2**40], "blob": [None], "tags": [["b", "c"]]},
    }
    for name, columns in parts.items():
        (path := tmp_path / "in" / name).parent.mkdir(parents=True)
        pq.write_table(pa.table(columns), path)
    (tmp_path / "in/_SUCCESS").touch()
    for out in ("all.parquet", "all.csv", "folder"):
        assert score_folder(analysis.scorer, tmp_path / "in", tmp_path / out).rows == 2
    for out in ("all.parquet", "folder"):
        found = pq.read_table(tmp_path / out).to_pydict()
        assert [found[name] for name in ("x", "n", "tags", "blob")] == [
            [3, 50],
            [1, 2**40],
            [["a"], ["b", "c"]],
            [b"\xff", None],
        ]
    pq.write_table(pa.table({"n": [1]}), tmp_path / "in/x=3/part-2")
    with pytest.raises(ls.InputError, match="only one has 'blob', 'tags'"):
        score_folder(analysis.scorer, tmp_path / "in", tmp_path / "other.csv")
