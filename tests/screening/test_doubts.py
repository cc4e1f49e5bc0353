import numpy as np
import pandas as pd
import pytest
from causaldata import cps_mixtape, nsw_mixtape

from liftscope.drafting.late_names import late_name
from liftscope.io.reading import read_table
from liftscope.screening.evidence import Evidence
from liftscope.simulate.samples import SAMPLES
from liftscope.spec import Roles

ROWS = 4000


def doubts(table, outcome, treatment="arm", control="none", **more):
    roles = Roles(treatment=treatment, control=control, outcome=outcome, **more)
    return Evidence(table, roles).left_out(roles)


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
    )
    expected = {
        "ref": "id",
        "row": "id",
        "cell": "copy",
        "opened": "result of the treatment",
        "rating": "blank for the control",
        "status": "another form",
        "closed": "another form",
    }
    found = doubts(table, "a", randomized=True)
    assert set(found) == set(expected)
    for name, word in expected.items():
        assert word in found[name]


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
    # A team that was treated as a whole looks like a result of treatment. It is asked about if it matters.
    assert set(doubts(table, "sales_2024")) == {"support"}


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


def test_a_few_stray_rows_hide_no_pattern(funnel):
    mailed, strays = funnel.arm == "mail", np.arange(ROWS) % 2000 == 1
    rating = pd.Series(np.arange(ROWS) % 5).where((mailed & (np.arange(ROWS) % 3 == 0)) | strays)
    assert {"rating", "b"} <= set(doubts(funnel.assign(rating=rating, b=funnel.b.mask(strays, 1)), "a"))


def test_thousands_of_stores_are_a_feature_even_under_the_name_of_an_id():
    random = np.random.default_rng(5)
    table = pd.DataFrame({"arm": random.choice(["mail", "none"], 12_000), "y": random.normal(size=12_000)})
    assert doubts(table.assign(store_id=random.integers(2_500, size=12_000)), "y") == {}


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_the_samples_features_are_not_doubted(sample):
    roles = {role: sample.roles[role] for role in ("outcome", "treatment", "control")}
    assert not set(doubts(read_table(sample.path), **roles)) & set(sample.roles["features"])


def test_names_that_date_a_column_no_earlier_than_the_outcome_are_put_to_her():
    names = ["gym_0716", "gym_0717", "gym_0119", "index_yr0", "index_yr1", "x1", "score_after"]
    late = [name for name in names if late_name(name, "y_0717", names)]
    assert late == ["gym_0717", "gym_0119", "index_yr1", "score_after"]
