import io

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import liftscope as ls
from liftscope.simulate import trial

ROLES = {"treatment": "arm", "control": "control", "outcome": "outcome"}


@pytest.fixture(scope="module")
def table():
    return trial(900, columns=2, seed=1).table.round(3)


def labels(visitor):
    return [one.label for one in visitor.app.button]


def analysed(visitor):
    visitor.space.draft.edit(method="r", base="linear")
    return visitor.click("Confirm and analyse").wait().space.run.analysis


def test_a_question_holds_back_the_fit_takes_one_click_and_can_be_taken_back(visitor, table):
    later = table.assign(logins=(table.outcome + np.random.default_rng(5).normal(size=900)).round(2))
    visitor.upload(study=later).set("put in their groups", True)
    assert "“logins”" in visitor.text and visitor.text.count("Then the effect is about") == 2
    assert "Confirm and analyse" not in labels(visitor) + labels(visitor.open("model"))
    assert "Run the analysis" not in labels(visitor)
    visitor.open("data").click("Before: adjust for it").click("Change my answer").click(
        "Afterwards: leave it out"
    )
    analysis = analysed(visitor)
    same = ls.analyze(later, **ROLES, randomized=True, timing={"logins": "after"}, method="r", base="linear")
    assert analysis.spec.roles.timing == {"logins": "after"}
    assert_frame_equal(analysis.average_effects, same.average_effects)


def test_an_opened_analysis_keeps_its_answers_and_is_not_asked_again(visitor, table):
    analysis = ls.analyze(pd.concat([table] * 2), **ROLES, repeated_rows="once", method="r", base="linear")
    analysis.save(file := io.BytesIO())
    assert "You said that identical rows are copies" in visitor.arrive(ls.load(file), "data").text
    visitor.set("Its unit", "x").set("Its unit", "")
    assert "Out of date" not in visitor.open("effects").text


def test_she_confirms_the_columns_that_an_observational_answer_leans_on(visitor):
    visitor.upload(study=trial(1500, confounding=0.3).table.round(3))
    assert "With “x1”, the effect is about" in visitor.text
    assert "x1" not in visitor.click("It came later").space.draft.spec.roles.features


def test_a_trial_without_features_shows_on_every_page(visitor, table):
    visitor.upload(study=table[["arm", "outcome"]]).set("put in their groups", True)
    assert analysed(visitor).spec.roles.features == ()
    assert "raised “outcome”" in visitor.text
    for page in ("trust", "segments", "model", "transfer", "share"):
        assert not visitor.open(page).app.error
    assert "all 900 people" in visitor.open("targeting").set("Cost", "0").text


def test_the_plan_the_chances_and_the_weights_are_entered_on_the_page(visitor, table):
    visitor.upload(study=table.assign(p=0.5, w=np.arange(900) % 3 + 1)).set("put in their groups", True)
    assert "not used until every arm" in visitor.set("share of “control”", "20").text
    assert "differ from the planned split" in visitor.set("share of “treated”", "80").text
    visitor.set("share of “control”", "").set("share of “treated”", "").set("chance of", "p").set(
        "Weights", "w"
    )
    roles = analysed(visitor).spec.roles
    assert (roles.shares, roles.propensity, roles.weights, roles.features) == (
        None,
        {"treated": "p"},
        "w",
        ("x1", "x2"),
    )


def test_the_answer_that_makes_an_offer_the_treatment_can_be_taken_back(visitor, table):
    keen = np.arange(900) % 2
    came = table.arm.where(keen == 1, "control")
    visitor.upload(
        study=table.assign(arm=came, wave=(table.arm == "treated") * 1, outcome=table.outcome + 4 * keen)
    )
    roles = visitor.click("Yes: measure the offer, over all who had it").space.draft.spec.roles
    assert (roles.treatment, roles.features) == ("wave", ("x1", "x2"))
    visitor.click("Change my answer")
    assert "Was it an offer?" in visitor.text


def test_an_opened_analysis_claims_no_answer_that_she_did_not_give(visitor, table):
    assert (
        "You said" not in visitor.arrive(ls.analyze(table, **ROLES, method="r", base="linear"), "data").text
    )
