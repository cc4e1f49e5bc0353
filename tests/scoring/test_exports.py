import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

import liftscope as ls
from liftscope.io import excel_writer
from liftscope.io.writers import table_bytes
from liftscope.scoring.exports import scored_table
from liftscope.simulate import trial

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =A1", "\t=A1", "-1+A1"]
HARMLESS = ["-5", "-1.5", "+10%", "-", "a=b", "007", 'Zoë, "Z"', "http://localhost/x", "{=A1}"]


def test_each_row_stands_beside_its_own_id_and_status(analysis, people):
    table = scored_table(analysis.result).set_index("id")
    assert table.index.tolist() == people["id"].tolist()
    assert np.array_equal(table[["A", "B"]], analysis.effects[["A", "B"]], equal_nan=True)
    assert table["status"].iloc[[3, 7]].tolist() == ["left out: no outcome", "left out: no arm"]
    studied = table[table["A"].notna()]
    assert set(studied["status"][studied["region"] == "east"]) == {"unsupported for B"}
    assert set(studied["status"][studied["region"] != "east"]) == {"supported"}


def test_ids_that_differ_only_by_case_or_zeros_stay_apart():
    study = trial(120, columns=2)
    ids = [f"{start}{number}" for number in range(30) for start in ("aB", "Ab", "0", "00")]
    analysis = ls.analyze(study.table.assign(key=ids), **study.roles, id="key", method="t", base="linear")
    assert scored_table(analysis.result)["key"].tolist() == ids


def test_where_names_collide_the_arm_keeps_its_own_and_nothing_is_lost():
    study = trial(120, columns=2, arms=["none", "x1", "status", "row"])
    analysis = ls.analyze(study.table, **study.roles, method="t", base="linear")
    table = scored_table(analysis.result)
    assert table[list(analysis.effects)].equals(analysis.effects)
    assert table["x1 (2)"].equals(study.table["x1"].rename("x1 (2)"))
    assert table["row (2)"].tolist() == list(range(120))
    assert set(table["status (2)"]) == {"supported"}


def test_in_csv_a_formula_is_marked_as_text_and_all_else_is_as_typed():
    table = pd.DataFrame({"=head": pd.Categorical(FORMULAS + HARMLESS), "effect": -0.5})
    head, *lines = csv.reader(io.StringIO(table_bytes([table], "csv").decode("utf-8-sig")))
    assert head == ["'=head", "effect"]
    assert [line[0] for line in lines] == ["'" + text for text in FORMULAS] + HARMLESS
    assert {line[1] for line in lines} == {"-0.5"}


def test_in_excel_text_is_text_as_typed_and_numbers_are_numbers():
    texts = FORMULAS + HARMLESS
    table = pd.DataFrame({"=head": texts, "effect": -0.5, "id": 10**17 + 1, "blank": np.nan})
    sheet = openpyxl.load_workbook(io.BytesIO(table_bytes([table], "xlsx"))).active
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"]] == [
        (text, "s", None) for text in ["=head", *texts]
    ]
    assert [cell.value for cell in sheet[2]][1:] == [-0.5, "100000000000000001", None]


def test_a_table_too_long_for_excel_is_refused_and_not_cut(monkeypatch):
    monkeypatch.setattr(excel_writer, "EXCEL_ROWS", 3)
    assert (
        len(
            pd.read_excel(io.BytesIO(table_bytes([pd.DataFrame({"a": range(3)})], "xlsx")), engine="openpyxl")
        )
        == 3
    )
    with pytest.raises(ls.InputError, match="Choose CSV or Parquet"):
        table_bytes([pd.DataFrame({"a": range(4)})], "xlsx")
