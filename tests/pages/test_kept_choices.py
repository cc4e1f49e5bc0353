"""What an opened analysis or a second tab must not change."""

import io
from unittest.mock import Mock

import pandas as pd
import pytest

import liftscope as ls
from liftscope.simulate import trial

ROLES = {"treatment": "arm", "control": "control", "outcome": "outcome", "features": ["x1", "x2"]}
QUICK = {"method": "t", "base": "linear"}


def read(name, table):
    file = io.BytesIO(table.to_csv(index=False).encode())
    file.name = name
    return ls.read_table(file)


@pytest.fixture(scope="module")
def table():
    return trial(300, columns=3, arms=3).table


def test_rows_are_not_saved_from_a_tab_that_says_they_are_not(new_visitor, table):
    first = new_visitor().arrive(ls.analyze(table, **ROLES, **QUICK), "share").set("Include the rows", False)
    new_visitor(first.space).open("share").set("Include the rows", True)
    first.click("Save the analysis")
    assert not first.app.get("download_button")
    assert "fallen behind" in first.app.toast[0].value


def test_the_arm_on_show_outlasts_any_number_of_page_changes(visitor, table):
    visitor.arrive(ls.analyze(table, **ROLES, **QUICK), "effects").set("Treatment", "B")
    for page in ("trust", "segments", "effects", "trust"):
        assert visitor.open(page).run().control("Treatment").value == "B"


def test_an_edit_elsewhere_leaves_the_roles_of_an_opened_analysis_alone(visitor, table):
    analysis = ls.analyze(table, **ROLES, **QUICK, barred=["x3"])
    visitor.arrive(analysis, "data").set("Smallest group", "20").set("Its unit", "h").set("Its unit", "")
    assert "Out of date" not in visitor.open("effects").text


def test_an_earlier_outcome_is_not_suggested_as_known_beforehand(visitor, table):
    visitor.arrive(ls.analyze(table, **ROLES, **QUICK), "data").set("Outcome", "x3")
    assert visitor.space.draft.spec.roles.features == ("x1", "x2")


def test_going_back_to_a_result_keeps_terms_that_were_half_entered(visitor, table):
    visitor.arrive(ls.analyze(table, **ROLES, **QUICK).with_terms(cost=2, budget=9), "targeting")
    visitor.set("Budget", "").open("data").set("Barred from", ["x1"])
    visitor.open("targeting").click("Go back to this result's data and settings")
    assert visitor.control("Cost of").value == "2"


def test_an_opened_stack_keeps_its_column_of_arms(visitor, table):
    parts = {arm: part.drop(columns="arm") for arm, part in table.groupby("arm")}
    stacked = ls.stack({arm: read(f"{arm}.csv", part) for arm, part in parts.items()}, column="arm")
    visitor.arrive(ls.analyze(stacked, **ROLES, **QUICK), "data")
    roles = visitor.upload(**parts).set("Files and sheets", ["control", "A"]).space.draft.spec.roles
    assert (roles.treatment, roles.control) == ("arm", "control")


def test_the_file_of_new_people_is_still_named_after_opening_and_fitting_again(visitor, table):
    analysis = ls.analyze(table, **ROLES, **QUICK).with_terms(cost=0, among=read("next.csv", table))
    analysis.save(file := io.BytesIO())
    visitor.arrive(ls.load(file), "data").set("known before", ["x1"]).click("Confirm and analyse").wait()
    assert "read_table('next.csv')" in visitor.space.run.analysis.python()


def test_another_outcome_that_fails_leaves_the_result_current(visitor, table, monkeypatch):
    visitor.arrive(ls.analyze(table, **ROLES, **QUICK), "share").tab("share", "Use these settings again")
    monkeypatch.setattr("liftscope.analysis.fit_cate", Mock(side_effect=ls.InputError("Refused.")))
    visitor.set("another outcome", "x3").click("Analyse this outcome").wait()
    assert not visitor.space.changes_since(visitor.space.run)


def test_an_analysis_whose_columns_have_two_levels_opens(visitor, table):
    nested = pd.concat({"all": table}, axis=1)
    roles = {role: ("all", ROLES[role]) for role in ("treatment", "outcome")}
    analysis = ls.analyze(nested, **roles, control="control", features=[("all", "x1")], **QUICK)
    analysis.save(file := io.BytesIO())
    visitor.arrive(ls.load(file), "data").set("Its unit", "h").set("Its unit", "")
    assert "Out of date" not in visitor.open("effects").text


def test_a_corrected_file_under_another_name_keeps_her_choices(visitor, table):
    visitor.upload(first=table).set("How were people put", True)
    assert visitor.upload(second=table[1:]).space.draft.spec.roles.randomized
    assert not visitor.upload(other=table.assign(more=1)).space.draft.spec.roles.randomized
