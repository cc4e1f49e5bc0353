from argparse import ArgumentParser

import pandas as pd
import pytest

from liftscope.cli.flags import add_reading_arguments
from liftscope.cli.reading import (
    combined_table,
    options_from_arguments,
    refuse_unknown_columns,
    with_step_flags,
)
from liftscope.errors import InputError
from liftscope.spec import ReadOptions
from liftscope.study.inputs import Inputs


def parsed(*flags, preparing=True):
    parser = ArgumentParser()
    parser.add_argument("--treatment")
    add_reading_arguments(parser, preparing=preparing)
    return parser.parse_args(flags)


def table_from_arguments(path, arguments):
    inputs = Inputs()
    table = combined_table(path, arguments, inputs)
    refuse_unknown_columns(table, arguments, inputs)
    return inputs.table(with_step_flags(table, arguments, inputs, arguments.treatment))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "control.csv").write_text('id,region,hours\n1,"North, far",0\n2,South,0\n')
    (tmp_path / "course.csv").write_text("id;region;hours\n3;South;4,5\n4;West;12\n5;South;30\n")
    (tmp_path / "results.csv").write_text("who,day,score\n1,01/02/2024,5\n3,03/04/2024,7\n3,03/04/2024,1\n")


def test_every_reading_option_has_a_flag_with_the_same_default():
    assert options_from_arguments(parsed(preparing=False)) == ReadOptions()


def test_files_are_stacked_joined_and_filtered():
    flags = [
        "--stack",
        "course.csv",
        "--join",
        "results.csv",
        "--on",
        "id",
        "--second-on",
        "who",
        "--unmatched",
        "drop",
        "--repeated",
        "sum",
        "--read-as",
        "day=date-dmy",
        "--filter",
        'region="North, far",south',
    ]
    table = table_from_arguments("control.csv", parsed(*flags))
    assert table[["group", "score"]].to_dict("list") == {"group": ["control", "course"], "score": [5, 8]}
    assert table.day[0] == pd.Timestamp("2024-02-01")


def test_a_numeric_treatment_is_cut_and_its_arms_merged_and_dropped():
    flags = [
        "--treatment",
        "hours",
        "--stack",
        "course.csv",
        "--filter",
        "hours <= 30",
        "--cut",
        "0",
        "5",
        "20",
        "--merge-arms",
        "Some=over 0 to 5,over 5 to 20",
        "--drop-arms",
        "over 20",
    ]
    assert (
        table_from_arguments("control.csv", parsed(*flags)).hours.tolist() == ["up to 0"] * 2 + ["Some"] * 2
    )


def test_sheets_are_stacked():
    with pd.ExcelWriter("both.xlsx") as writer:
        for sheet in ("Control", "Test"):
            pd.DataFrame({"x": [1], "y": [2]}).to_excel(writer, sheet_name=sheet, index=False)
    assert table_from_arguments(
        "both.xlsx", parsed("--stack-sheets", "--stack-column", "arm")
    ).arm.tolist() == ["Control", "Test"]


@pytest.mark.parametrize(
    "flags",
    [
        ["--filter", "region"],
        ["--read-as", "date"],
        ["--join", "results.csv"],
        ["--merge-arms", "A"],
        ["--stack", "course.csv", "--read-as", "nope=id"],
    ],
)
def test_a_flag_that_cannot_be_meant_is_refused(flags):
    with pytest.raises(InputError):
        table_from_arguments("control.csv", parsed(*flags))
