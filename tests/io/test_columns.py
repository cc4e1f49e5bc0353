import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from liftscope.errors import InputError
from liftscope.io.columns import as_date, as_number, type_table

NAN = np.nan


def typed(values, name="x"):
    return type_table(pd.DataFrame({name: values}))[name]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "2,5", "1.000"], [1234.5, 2.5, 1000]),
        (["1 234,5", "1\u00a0000", "3"], [1234.5, 1000, 3]),
        (["1'234.50", "12,34,567"], [1234.5, 1234567]),
        (["$84,835.00 ", "($12.50)", "-$3", "$ -"], [84835, -12.5, -3, 0]),
        (["12,50 €", "EUR 3", "5,-"], [12.5, 3, 5]),
        (["$52,000", "$61,500"], [52000, 61500]),
        (["950", "1.200", "2.345"], [950, 1200, 2345]),
        (["7.3%", "100 %", "0", "(2%)"], [0.073, 1, 0, -0.02]),
        (["−3", "4-", "+5", "1e3", "１２"], [-3, -4, 5, 1000, 12]),
        (["0.125", "1.234"], [0.125, 1.234]),
        (["1", "NA", "n/a", "-", "#DIV/0!", " ", "unknown", None, "0"], [1, *[NAN] * 7, 0]),
    ],
)
def test_numbers_are_read_as_people_write_them(text, numbers):
    np.testing.assert_array_equal(typed(text), numbers)


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31", "31/01/2024", "1/31/2024", "31.01.24", "31-Jan-24", "Jan 31, 2024", "31st January 2024",
        "2024/1/31", "Wednesday, 31 January 2024", "31. Januar 2024", "31 de enero de 2024", "2024年1月31日",
        "2024-01-31T00:00:00+01:00", "1/31/2024 12:00 AM",
    ],
)  # fmt: skip
def test_dates_are_read_in_the_usual_spellings(text):
    assert typed([text, None]).tolist() == [pd.Timestamp("2024-01-31"), pd.NaT]


@pytest.mark.parametrize(
    ("name", "month"),
    [("févr.", 2), ("Mrz", 3), ("mrt", 3), ("maj", 5), ("juil.", 7), ("août", 8), ("Sept", 9), ("out", 10)],
)
def test_months_are_read_by_their_western_european_names(name, month):
    assert typed([f"15 {name} 2024"])[0] == pd.Timestamp(2024, month, 15)


def test_one_telling_date_settles_its_column():
    assert typed(["01/02/2024", "13/02/2024"])[0] == pd.Timestamp("2024-02-01")
    assert typed(["01/02/2024", "02/13/2024"])[0] == pd.Timestamp("2024-01-02")


@pytest.mark.parametrize("numbers", [[45322, 45323], [20240131, 20240201], ["45322", "45323"]])
def test_counted_dates_are_dates_only_under_a_dates_name(numbers):
    assert typed(numbers, "hire_date")[0] == pd.Timestamp("2024-01-31")
    assert typed(numbers, "sales_to_date").dtype == "int64"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (["01/02/2024", "03/04/2024"], "01/02/2024"),
        (["13/02/2024", "02/13/2024"], "13/02/2024"),
        (["24-01-15", "23-12-20"], "24-01-15"),
        (["1.234", "2.345"], "1.234"),
        (["1,234", "17"], "1,234"),
        (["$5", "€7"], "€"),
        (["5%", "7"], "5%"),
    ],
)
def test_a_column_with_two_readings_is_refused_by_name_and_value(text, named):
    with pytest.raises(InputError, match=f"Column 'x'.*{named}"):
        typed(text)


def test_another_column_settles_a_doubtful_one():
    table = type_table(pd.DataFrame({"a": ["1.234"], "b": ["2,5"], "c": ["01/02/2024"], "d": ["12/31/2024"]}))
    assert (table.a[0], table.c[0]) == (1234, pd.Timestamp("2024-01-02"))


def test_labels_that_differ_by_spaces_or_case_are_one_under_the_commonest_spelling():
    assert typed(["North", " north", "North ", "NORTH", "South"]).tolist() == ["North"] * 4 + ["South"]


@pytest.mark.parametrize(
    "labels",
    [["None", "Offer"], ["NA", "EU", "APAC"], ["None", "5", "10"], ["1", "2", "Holdout"], ["N", "S", "NA"]],
)
def test_none_and_na_are_labels_among_labels(labels):
    assert typed(labels * 5).tolist() == labels * 5


def test_spellings_of_yes_and_no_become_two_labels():
    assert typed(["Yes", "Yes", "y", "TRUE", "No", "No", "n", "NA"]).tolist()[:7] == ["Yes"] * 4 + ["No"] * 3


@pytest.mark.parametrize(
    ("name", "values", "kept"),
    [
        ("x", ["007", "120", "031"], ["007", "120", "031"]),
        ("ZIP Code", [91107, 90089, 94720], ["91107", "90089", "94720"]),
        ("customerId", [1.0, 2.0, 3.0], ["1", "2", "3"]),
        (
            "x",
            ["12345678901234567890", "12345678901234567891"],
            ["12345678901234567890", "12345678901234567891"],
        ),
        ("id", ["aB3", "Ab3 "], ["aB3", "Ab3"]),
    ],
)
def test_ids_and_postcodes_are_not_quantities(name, values, kept):
    assert typed(values, name).tolist() == kept


@pytest.mark.parametrize("name", ["paid", "zip_median_income", "lines_of_code", "number of orders"])
def test_a_quantity_is_not_taken_for_a_code(name):
    assert typed([10, 20, 30], name).dtype == "int64"


def test_a_unit_beside_each_of_many_numbers_is_dropped():
    assert typed(["1 year", *(f"{n} years" for n in range(2, 30))]).tolist() == list(range(1, 30))
    assert typed(["2 days", "5 days"]).tolist() == ["2 days", "5 days"]


def test_a_few_stray_words_leave_a_column_numeric():
    column = typed([*map(str, range(30)), "ask Sam", "tbc"])
    assert column.dtype == "float64"
    assert column.isna().sum() == 2


def test_every_pandas_type_gets_the_typed_form_once_and_for_all():
    frame = pd.DataFrame(
        {
            "nullable": pd.array([1, None, 3], "Int64"),
            "small": np.array([1, 2, 3], "int8"),
            "money": [Decimal("1.5"), None, Decimal(2)],
            "mixed": [1, "2", 3.5],
            "flag": [True, False, True],
            "maybe": pd.array([True, None, False]),
            "day": [dt.date(2024, 1, 1), None, dt.date(2024, 1, 3)],
            "zoned": pd.to_datetime(["2024-01-01 09:00"] * 3).tz_localize("Asia/Tokyo"),
            "arrow": pd.array([0.5, None, 1], "float[pyarrow]"),
            "arms": pd.Categorical(["0", "5", "10"]),
        },
        index=[7, 7, 2],
    )
    before = frame.copy()
    table = type_table(frame)
    kinds = [
        "float64",
        "int64",
        "float64",
        "float64",
        "category",
        "category",
        *["datetime64[us]"] * 2,
        "float64",
        "category",
    ]
    assert list(map(str, table.dtypes)) == kinds
    assert table.index.tolist() == [7, 7, 2]
    pd.testing.assert_frame_equal(type_table(table), table)
    pd.testing.assert_frame_equal(frame, before)


def test_arms_named_as_labels_keep_their_text():
    assert type_table(pd.DataFrame({"arm": ["0", "5", "10"]}), labels=["arm"]).arm.tolist() == [
        "0",
        "5",
        "10",
    ]


def test_the_studied_rule_settles_doubt_but_yields_to_evidence():
    assert as_number(pd.Series(["1.234"]), "number-comma")[0] == 1234
    assert as_number(pd.Series(["1.234", "0.5"]), "number-comma")[0] == 1.234
    assert as_date(pd.Series(["01/02/2024"]), "date-dmy")[0] == pd.Timestamp("2024-02-01")
    assert as_date(pd.Series(["01/02/2024", "01/31/2024"]), "date-dmy")[0] == pd.Timestamp("2024-01-02")


def test_a_column_of_another_kind_is_refused_rather_than_blanked():
    with pytest.raises(InputError, match=r"'age' should hold numbers.*young"):
        as_number(pd.Series(["young", "old"], name="age"))
    with pytest.raises(InputError, match="'joined' should hold dates"):
        as_date(pd.Series([3, 4], name="joined"))


@pytest.mark.parametrize(
    ("name", "kind"),
    [("salary_when_hired", "i"), ("spend_since", "i"), ("pay_at_start_date", "i"), ("pay_date", "M")],
)
def test_an_amount_at_some_date_is_not_itself_a_date(name, kind):
    assert typed([30_000, 45_322, 52_100], name).dtype.kind == kind
