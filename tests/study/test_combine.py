import numpy as np
import pandas as pd
import pytest

from liftscope.errors import InputError, Question
from liftscope.study.combine import stack
from liftscope.study.joining import Matches, join, match_ids

NAN = np.nan


def test_stacking_names_each_rows_file_and_matches_columns_by_name(read):
    one, other = (
        read("Region,y,group\nNorth,1,a\nTotal,1,\n").table,
        read("y,region,group\n2.5,north,a\n").table,
    )
    table = stack({"control": one, "test": other})
    assert table.to_dict("list") == {
        "group (2)": ["control", "test"],
        "Region": ["North"] * 2,
        "y": [1, 2.5],
        "group": ["a"] * 2,
    }
    assert table.attrs["reading"]["left_out"] == {"Totals": 1}


def test_what_one_file_shows_of_a_column_holds_for_the_others(read):
    one = read("day,store,left\n01/02/2024,120,\n").table
    other = read("day,store,left\n13/02/2024,007,2024-05-01\n").table
    table = stack({"a": one, "b": other})
    assert table.day[0] == pd.Timestamp("2024-02-01")
    assert table.store.tolist() == ["120", "007"]
    assert table.left.tolist() == [pd.NaT, pd.Timestamp("2024-05-01")]


def test_unlike_tables_are_not_stacked(read):
    with pytest.raises(InputError, match="join them by id"):
        stack({"a": read("id,arm\n1,A\n").table, "b": read("id,y\n1,2\n").table})


@pytest.fixture
def people(read):
    return read("id,arm\n001,A\n002,B\n003,A\n,B\n", "people.csv").table


@pytest.fixture
def orders(read):
    return read("Customer,spend\n1,10\n1,5\n2,7\n9,1\n", "orders.csv").table


def test_unmatched_and_repeated_ids_are_counted_and_never_settled_unasked(people, orders):
    assert match_ids(people, orders, on="id", second_on="customer") == Matches(2, (2, 1), (0, 1))
    with pytest.raises(Question, match=r"repeated: 1 in 'orders'.*Pass repeated='first' or"):
        join(people, orders, on="id", second_on="Customer")
    with pytest.raises(Question, match=r"no match: 2 in 'people' and 1 in 'orders'.*Pass unmatched="):
        join(people, orders, on="id", second_on="Customer", repeated="sum")


@pytest.mark.parametrize(
    ("unmatched", "repeated", "ids", "spend"),
    [
        ("drop", "sum", ["001", "002"], [15, 7]),
        ("drop", "drop", ["002"], [7]),
        ("keep-first", "first", ["001", "002", "003", NAN], [10, 7, NAN, NAN]),
        ("keep-second", "last", ["001", "002", "9"], [5, 7, 1]),
        ("keep-both", "drop", ["002", "003", NAN, "9"], [7, NAN, NAN, 1]),
    ],
)
def test_ids_are_settled_as_the_user_says(people, orders, unmatched, repeated, ids, spend):
    table = join(people, orders, on="id", second_on="Customer", unmatched=unmatched, repeated=repeated)
    assert table.id.tolist() == ids
    np.testing.assert_array_equal(table.spend, spend)
    used = sum(
        (table[mark] == "yes").sum() if mark in table else len(table) for mark in ("In people", "In orders")
    )
    assert used + sum(table.attrs["reading"]["left_out"].values()) == len(people) + len(orders)


def test_a_bare_list_of_who_was_treated_becomes_a_yes_no_column(read):
    staff, trained = read("id,y\nA1,1\nA2,2\nA3,3\n").table, read("id\na3\n", "trained.csv").table
    assert join(staff, trained, on="id", unmatched="keep-first")["In trained"].tolist() == ["no", "no", "yes"]


def test_ids_that_differ_only_by_case_stay_apart_and_shared_columns_lose_nothing(read):
    one, other = (
        read("id,age,y\naB,30,1\nAb,40,2\n").table,
        read("id,age,y\nAb,40,4\naB,30,3\n", "later.csv").table,
    )
    assert join(one, other, on="id").to_dict("list") == {
        "id": ["aB", "Ab"],
        "age": [30, 40],
        "y": [1, 2],
        "y (later)": [3, 4],
    }


def test_a_join_with_no_id_in_common_is_refused(people, orders):
    with pytest.raises(InputError, match="No value of 'arm'"):
        join(people, orders, on="arm", second_on="Customer", unmatched="keep-both", repeated="first")
