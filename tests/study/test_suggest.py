import numpy as np
import pandas as pd
import pytest

from liftscope.io.columns import type_table
from liftscope.io.reading import read_table
from liftscope.simulate.samples import SAMPLES
from liftscope.study.suggest import (
    more_is_better,
    sensitive_columns,
    suggest_control,
    suggest_roles,
    suggest_success,
)


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_the_samples_roles_are_suggested(sample):
    table, roles = read_table(sample.path), sample.roles
    suggested = suggest_roles(table)
    for role in ("treatment", "control", "outcome", "id"):
        assert getattr(suggested, role) == roles[role]


def test_nothing_is_suggested_where_nothing_points_to_it():
    suggested = suggest_roles(pd.DataFrame({"p": [0, 1, 0, 1], "q": [1.5, 2, 3, 4]}))
    assert (suggested.treatment, suggested.outcome, suggested.id) == (None, None, None)


@pytest.mark.parametrize(
    ("arms", "control"),
    [
        (["Mens E-Mail", "No E-Mail"], "No E-Mail"),
        (["Offer", "None"], "None"),
        ([10, 0, 5], 0),
        (["Sim", "Não"], "Não"),
        (["over 0", "up to 0"], "up to 0"),
        (["Red", "Blue"], None),
    ],
)
def test_the_control_is_the_arm_that_sounds_like_no_treatment(arms, control):
    assert suggest_control(arms) == control


@pytest.mark.parametrize(
    ("outcome", "success", "better"),
    [
        ("Attrition", "Yes", False),
        ("Attrition", "No", True),
        ("churned", 1, False),
        ("sick_days", None, False),
        ("status", "Left", False),
        ("Attrition", "Stayed", True),
        ("spend", None, True),
        ("bought", "No", False),
        *((name, 1, False) for name in ("Termd", "VolTerm", "chrnd", "unsub", "isterminated", "daysabsent")),
        *((name, 1, True) for name in ("term_deposit", "trained", "determined", "attended", "retained")),
        *((name, None, True) for name in ("gpa_next_term", "revenue_long_term")),
    ],
)
def test_less_is_better_for_churn_unless_staying_is_what_counts(outcome, success, better):
    assert more_is_better(outcome, success) is better


def test_the_event_is_suggested_as_what_counts():
    assert [suggest_success(pair) for pair in (["Stayed", "Left"], ["yes", "no"], ["Red", "Blue"])] == [
        "Left",
        "yes",
        None,
    ]


def test_protected_characteristics_are_found_by_name_or_by_value():
    names = ["Age", "age37_49", "YearBirth", "Ethnicity", "wage", "usage", "account_age", "Sussex"]
    table = type_table(pd.DataFrame({name: [1, 2] for name in names} | {"g": ["Male", "Female"]}))
    assert sensitive_columns(table) == ["Age", "age37_49", "YearBirth", "Ethnicity", "g"]


def test_protected_characteristics_are_found_in_names_run_together_and_in_years_of_birth():
    years = np.resize(np.arange(1962, 2002), 80)
    table = pd.DataFrame(dict.fromkeys(("yearofbirth", "ageband", "RaceDesc", "manager", "stage"), years % 7))
    assert sensitive_columns(table.assign(v1=years, v2=years % 15 + 2010)) == [
        "yearofbirth",
        "ageband",
        "RaceDesc",
        "v1",
    ]
