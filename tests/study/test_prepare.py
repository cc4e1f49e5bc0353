import json

import numpy as np
import pandas as pd
import pytest

from liftscope.errors import InputError
from liftscope.io.provenance import spec_of
from liftscope.study.prepare import cut_arms, drop_arms, filter_rows, merge_arms

TEXT = """arm,region,discount,joined
None,North,0,2024-01-01 00:00
Mail,South,5,2024-01-31 15:00
Text,North,10,2024-02-01 00:00
Mail,,20,2024-03-01 00:00
None,NA,,2024-04-01 00:00
"""


@pytest.fixture
def table(read):
    return read(TEXT).table


@pytest.mark.parametrize(
    ("column", "condition", "rows"),
    [
        ("Region", {"keep": ["north ", "NA"]}, [0, 2, 4]),
        ("region", {"drop": "North"}, [1, 3, 4]),
        ("region", {"drop": [None]}, [0, 1, 2, 4]),
        ("discount", {"at_least": "5", "below": 20}, [1, 2]),
        ("discount", {"keep": ["5.0", 0]}, [0, 1]),
        ("joined", {"at_most": "31 Jan 2024"}, [0, 1]),
    ],
)
def test_a_filter_keeps_the_index_and_counts_what_it_leaves_out(table, column, condition, rows):
    kept = filter_rows(table, column, **condition)
    assert kept.index.tolist() == rows
    assert sum(kept.attrs["reading"]["left_out"].values()) == 5 - len(rows)


def test_cutting_puts_each_edge_in_the_lower_arm_and_leaves_blanks_blank(table):
    arms = cut_arms(table, "discount", [10, 0]).discount
    assert arms.tolist() == ["up to 0", "over 0 to 10", "over 0 to 10", "over 10", np.nan]


def test_arms_can_be_merged_and_dropped(table):
    assert merge_arms(table, "arm", {"Any": ["mail", "Text"]}).arm.tolist() == [
        "None",
        "Any",
        "Any",
        "Any",
        "None",
    ]
    assert merge_arms(table, "discount", {"5": [10, 20]}).discount.tolist() == ["0", "5", "5", "5", np.nan]
    assert drop_arms(table, "arm", ["Text"]).arm.cat.categories.tolist() == ["Mail", "None"]


def test_the_recorded_steps_repeat_the_preparation_and_the_input_is_untouched(table, read):
    prepared = drop_arms(
        cut_arms(filter_rows(table, "discount", at_most=np.int64(20)), "discount", [0, 10]),
        "discount",
        "over 10",
    )
    again = table
    for step in json.loads(spec_of(prepared).model_dump_json())["steps"]:
        again = globals()[step["call"]](again, **step["arguments"])
    pd.testing.assert_frame_equal(again, prepared)
    pd.testing.assert_frame_equal(table, read(TEXT).table)
    assert spec_of(table).steps == ()


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (lambda t: filter_rows(t, "region", keep=["Nrth"]), "no value 'Nrth'"),
        (lambda t: filter_rows(t, "region", above=3), "no order"),
        (lambda t: filter_rows(t, "discount", above=99), "leaves no rows"),
        (lambda t: filter_rows(t, "joined", above="01/02/2024"), "2025-01-31"),
        (lambda t: cut_arms(t, "arm", [1]), "should hold numbers"),
        (lambda t: cut_arms(t[:4], "discount", [50]), "one arm"),
        (lambda t: merge_arms(t, "arm", {"A": ["Mail"], "B": ["Mail"]}), "one merge"),
        (lambda t: drop_arms(t, "arms", ["Mail"]), "Did you mean 'arm'"),
    ],
)
def test_a_step_that_cannot_be_meant_is_refused(table, step, cause):
    with pytest.raises(InputError, match=cause):
        step(table)
