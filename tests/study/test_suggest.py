import numpy as np
import pandas as pd
import pytest
from causaldata import cps_mixtape, nsw_mixtape
from liftscope.study.doubts import doubtful_columns

from liftscope.io.columns import type_table
from liftscope.io.reading import read_table
from liftscope.simulate.samples import SAMPLES
from liftscope.study.suggest import (
    more_is_better,
    sensitive_columns,
    suggest_cluster,
    suggest_control,
    suggest_roles,
    suggest_success,
)

ROWS = 4000


def doubts(table, outcome, treatment="arm", control="none"):
    table = type_table(table)
    return doubtful_columns(
        table, treatment=treatment, control=control, outcome=outcome, candidates=table.columns
    )


@pytest.fixture(scope="module")
def funnel():
    random = np.random.default_rng(0)
    history = random.exponential(100, ROWS)
    mailed = random.random(ROWS) < 0.5
    a = random.random(ROWS) < 0.1 + 0.1 * mailed + history / 2000
    b = a & (random.random(ROWS) < 0.2)
    return pd.DataFrame(
        {
            "arm": np.where(mailed, "mail", "none"),
            "history": history,
            "a": a * 1,
            "b": b * 1,
            "c": b * random.exponential(50, ROWS),
        }
    )


@pytest.mark.parametrize("outcome", ["a", "b", "c"])
def test_the_other_steps_of_a_funnel_are_doubted_without_help_from_their_names(funnel, outcome):
    assert set(doubts(funnel, outcome)) == {"a", "b", "c"} - {outcome}


def test_a_funnel_is_seen_when_the_outcome_is_blank_for_those_who_did_nothing(funnel):
    assert set(doubts(funnel.assign(c=funnel.c.replace(0, np.nan)), "c")) == {"a", "b"}


def test_a_mark_of_having_an_outcome_is_doubted(funnel):
    found = np.arange(ROWS) > 30
    assert "marked" in doubts(funnel.assign(a=funnel.a.where(found), marked=found), "a")


def test_ids_copies_and_consequences_each_get_their_reason(funnel):
    random = np.random.default_rng(1)
    mailed = funnel.arm == "mail"
    table = funnel[["arm", "a"]].assign(
        ref=[f"C{n}" for n in range(ROWS)],
        row=np.arange(ROWS),
        cell=np.where(mailed, "T", "C"),
        opened=mailed & (random.random(ROWS) < 0.2),
        rating=pd.Series(random.integers(1, 6, ROWS)).where(mailed),
        status=np.where(funnel.a, "Won", random.choice(["Cold", "Warm"], ROWS)),
        closed=pd.Series(pd.date_range("2024-01-01", periods=ROWS, freq="h")).where(funnel.a == 1),
        score_after=random.normal(size=ROWS),
    )
    expected = {
        "ref": "id",
        "row": "id",
        "cell": "copy",
        "opened": "result of the treatment",
        "rating": "blank for the whole control",
        "status": "another form",
        "closed": "consequence",
        "score_after": "afterwards",
    }
    found = doubts(table, "a")
    assert set(found) == set(expected)
    assert all(word in found[name] for name, word in expected.items())


def test_strong_honest_predictors_and_confounders_are_not_doubted():
    random = np.random.default_rng(2)
    before = random.normal(size=ROWS)
    untreated_team, treated_team = (np.arange(ROWS) % 10 == n for n in (0, 1))
    treated = ((3 * before + random.normal(size=ROWS) > 0) & ~untreated_team) | treated_team
    table = pd.DataFrame(
        {
            "arm": np.where(treated, "course", "none"),
            "sales_2023": before,
            "sales_2024": before + random.normal(0, 0.05, ROWS),
            "legal": untreated_team,
            "support": treated_team,
            "income": random.integers(0, 10**6, ROWS),
        }
    )
    assert doubts(table, "sales_2024") == {}


def test_a_precondition_of_the_outcome_is_not_doubted():
    random = np.random.default_rng(3)
    card = random.random(ROWS) < 0.5
    table = pd.DataFrame(
        {
            "arm": random.choice(["mail", "none"], ROWS),
            "has_card": card,
            "y": card & (random.random(ROWS) < 0.3),
        }
    )
    assert doubts(table, "y") == {}


def test_earlier_earnings_are_not_doubted_when_trainees_meet_survey_controls():
    trainees = nsw_mixtape.load_pandas().data.query("treat == 1")
    table = pd.concat([trainees, cps_mixtape.load_pandas().data], ignore_index=True)
    assert set(doubts(table, "re78", "treat", 0)) == {"data_id"}


def test_names_that_date_a_column_no_earlier_than_the_outcome_are_doubted():
    names = ["y_0717", "gym_0716", "gym_0717", "gym_0119", "index_yr0", "index_yr1", "x1", "x2"]
    table = pd.DataFrame(np.random.default_rng(4).normal(size=(100, 8)), columns=names).assign(
        arm=["a", "none"] * 50
    )
    assert set(doubts(table, "y_0717")) == {"gym_0717", "gym_0119", "index_yr1"}


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_the_samples_roles_are_suggested_and_their_features_not_doubted(sample):
    table, roles = read_table(sample.path), sample.roles
    suggested = suggest_roles(table)
    for role in ("treatment", "control", "outcome", "id"):
        assert getattr(suggested, role) == roles[role]
    assert not set(doubts(table, roles["outcome"], roles["treatment"], roles["control"])) & set(
        roles["features"]
    )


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


def test_a_cluster_is_a_group_that_was_assigned_as_a_whole():
    team = np.arange(400) % 20
    table = pd.DataFrame(
        {"arm": team % 2, "team": pd.Categorical(team), "region": pd.Categorical(np.arange(400) // 40)}
    )
    assert suggest_cluster(table, "arm") == "team"
    assert suggest_cluster(table.drop(columns="team"), "arm") is None
    assert suggest_cluster(pd.DataFrame({"arm": team > 9, "score": team}), "arm") is None


def test_protected_characteristics_are_found_by_name_or_by_value():
    names = ["Age", "age37_49", "YearBirth", "Ethnicity", "wage", "usage", "account_age", "Sussex"]
    table = type_table(pd.DataFrame({name: [1, 2] for name in names} | {"g": ["Male", "Female"]}))
    assert sensitive_columns(table) == ["Age", "age37_49", "YearBirth", "Ethnicity", "g"]
