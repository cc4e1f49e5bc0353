import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import liftscope as ls
from _workspace import Run, Upload
from liftscope.decisions.record import Decisions
from liftscope.simulate import markets, trial


def analyze(study, **options):
    return ls.analyze(study.table, **{**study.roles, "method": "r", "base": "linear", **options})


@pytest.fixture(scope="module")
def study():
    return trial(2000, effect="step")


@pytest.fixture(scope="module")
def varied(study):
    return analyze(study, barred=["x4"])


def arrive(visitor, analysis, page):
    visitor.space.add_run(Run(1, "R-learner", "trial.csv", analysis, {}, None))
    return visitor.open(page)


def view(visitor, page, name):
    visitor.app.session_state[f"{page}_view"] = name
    return visitor.run()


def enter(visitor, label, value):
    controls = [*visitor.app.number_input, *visitor.app.selectbox]
    next(one for one in controls if one.label.startswith(label)).set_value(value)
    return visitor.run()


def charts(visitor):
    return len(visitor.app.get("plotly_chart"))


@pytest.mark.parametrize("page", ["segments", "targeting"])
def test_opened_too_early_the_page_says_what_is_missing(visitor, page):
    assert "no data yet" in visitor.open(page).text


def test_segments_leads_with_the_rule_and_each_view_has_its_chart(visitor, varied):
    assert "works best where x1 is 0 or more" in arrive(visitor, varied, "segments").text
    assert "differs mainly with “x1”" in visitor.text
    for name in ("By a column", "By two columns", "One person"):
        assert charts(view(visitor, "segments", name)) == 2
    assert "“x1” raises it most" in visitor.text or "“x1” lowers it most" in visitor.text


def test_a_constant_effect_has_no_segments_and_targeting_claims_nothing(visitor):
    assert "No segments" in arrive(visitor, analyze(trial(1000, seed=1)), "segments").text
    assert "Targeting does not beat the best simple policy" in visitor.open("targeting").text


def test_a_larger_smallest_group_hides_the_segments(visitor, varied):
    visitor.space.smallest_group = 900
    assert "too few people to show" in arrive(visitor, varied, "segments").text
    assert "+2" not in visitor.text


def test_the_controls_change_the_plan_and_outlast_a_reload(visitor, varied):
    enter(arrive(visitor, varied, "targeting"), "Cost", 1.0)
    assert "Targeting beats the best simple policy" in visitor.text
    enter(enter(visitor, "Limit", "Budget"), "Budget", 300.0)
    assert "to 300 of 2,000 people (15%), for a profit" in visitor.text
    assert "to 300 of 2,000 people (15%), at a cost of 300" in visitor.reload().open("targeting").text
    assert visitor.space.settings["targeting_terms"].budget == 300
    assert "Treat no one" in enter(visitor, "Cost", 50.0).text


def test_a_new_file_is_listed_as_python_would_list_it(visitor, varied):
    new = trial(400, seed=5).table[["x5", "x3", "x2", "x1"]].round(3)
    visitor.space.settings["targeting_file"] = Upload("next.csv", new.to_csv(sep=";", decimal=",").encode())
    enter(arrive(visitor, varied, "targeting"), "Cost", 1.0)
    treated = (varied.target(new, cost=1) == "treated").sum()
    assert f"to {treated} of 400 people" in visitor.app.header[0].value
    assert "differ from those studied" not in visitor.text
    assert "no x4" in view(visitor, "targeting", "Who is reached").text


def test_a_list_is_made_once_for_each_set_of_terms(visitor, varied, study, monkeypatch):
    made, listing = [], Decisions.listing
    monkeypatch.setattr(Decisions, "listing", lambda *given: made.append(given[2].costs) or listing(*given))
    visitor.space.settings["targeting_file"] = Upload("next.csv", study.table.to_csv().encode())
    view(arrive(visitor, varied, "targeting"), "targeting", "Who is reached")
    enter(enter(visitor, "Group by", "x2"), "Cost", 1.0).reload().open("targeting")
    assert made == [(0.0,), (1.0,)]


def test_new_people_unlike_the_studied_bring_a_warning(visitor, varied, study):
    unlike = study.table.assign(x2=study.table["x2"] + 2)
    visitor.space.settings["targeting_file"] = Upload("next.csv", unlike.to_csv().encode())
    assert "differ from those studied in “x2”" in arrive(visitor, varied, "targeting").text


def test_a_file_that_lacks_a_column_is_named_and_can_be_removed(visitor, varied):
    visitor.space.settings["targeting_file"] = Upload("next.csv", b"x1,x2,x5\n1,2,3\n4,5,6\n")
    assert "lacks 'x3'" in arrive(visitor, varied, "targeting").text
    assert "2,000 people" in visitor.click("Remove this file").text


def test_without_its_rows_an_analysis_still_has_segments_and_lists_a_file(visitor, varied, study):
    bare = ls.Analysis(replace(varied.result, rows=None), decided=replace(varied.decisions, rows=None))
    assert charts(arrive(visitor, bare, "segments")) == 2
    assert "without its rows" in view(visitor, "segments", "One person").text
    assert "Add a file of people" in visitor.open("targeting").text
    visitor.space.settings["targeting_file"] = Upload("next.csv", study.table[:50].to_csv().encode())
    assert "of 50 people" in enter(visitor, "Cost", 1.0).text
    assert "the profit cannot be measured" in visitor.text


@pytest.mark.parametrize("first", [0, 3])
def test_names_appear_as_typed(visitor, study, awkward_names, first):
    column, arm, outcome = awkward_names[first : first + 3]
    table = study.table.rename(columns={"x1": column, "outcome": outcome})
    table["arm"] = np.where(table["arm"] == "treated", arm, "control")
    analysis = analyze(replace(study, table=table), outcome=outcome, features=[column, "x2"])
    assert (
        f"“{arm}” works best where {column} is 0 or more".replace("\\", "")
        in arrive(visitor, analysis, "segments").text
    )
    assert f"Give “{arm}” to" in visitor.open("targeting").text


def test_a_pilot_can_act_on_the_earlier_studies_rows_under_a_clear_label(visitor, tmp_path):
    world = markets((0.0, 1.5), rows=1200, target_rows=60)
    sources = ls.fit_sources({name: one.table for name, one in world.sources.items()}, **world.target.roles)
    analysis = ls.analyze(world.target.table, **world.target.roles, method="transfer", sources=sources)
    visitor.space.settings["footing_1"] = "borrowed"
    assert "If it behaves like market 1" in arrive(visitor, analysis, "segments").text
    assert "works best where" in visitor.text
    for name in ("By a column", "By two columns", "One person"):
        assert charts(view(visitor, "segments", name)) == 2
    treated = (analysis.target(world.target.table, borrow=True) != world.target.roles["control"]).sum()
    assert f"{treated} of 60 people" in visitor.open("targeting").app.header[0].value
    assert "If it behaves like market 1" in visitor.text
    visitor.space.settings["footing_1"] = "own"
    assert visitor.reload().open("segments").space.settings["borrow"], "Only Targeting sets Share's footing."
    visitor.space.settings["footing_1"] = "borrowed"
    visitor.reload()

    analysis.save(tmp_path / "pilot.liftscope", rows=False)
    bare, new = ls.load(tmp_path / "pilot.liftscope"), world.unseen.table[:200]
    assert bare.target(new, borrow=True).equals(analysis.target(new, borrow=True))
    assert "works best where" in arrive(visitor, bare, "segments").text


@pytest.fixture(scope="module")
def unclear():
    """A study whose estimate is above zero by chance alone."""
    study = trial(600, size=0, seed=2)
    analysis = analyze(study)
    effect = analysis.result.findings[0].average.effect
    assert not effect.excludes_zero
    return analysis if effect.estimate > 0 else analyze(study, higher_is_better=False)


def test_without_a_clear_effect_no_page_tells_anyone_to_treat(visitor, unclear):
    assert "had no clear effect" in arrive(visitor, unclear, "segments").text
    assert "gaps between groups may be chance" in visitor.text
    assert "had no clear effect" in visitor.open("trust").text
    assert visitor.open("targeting").app.header[0].value.startswith("The data do not show that treating pays")
    assert "Give “" not in visitor.text
    visitor.space.settings["targeting_file"] = Upload("next.csv", trial(50).table.to_csv().encode())
    assert visitor.run().app.header[0].value.startswith("The data do not show that treating pays")


def test_treating_no_one_says_when_a_profit_is_still_possible_and_offers_no_empty_list(visitor, unclear):
    effect = unclear.result.findings[0].average.effect
    enter(arrive(visitor, unclear, "targeting"), "Cost", abs(effect.estimate) + effect.se)
    assert "cannot rule out a profit" in visitor.text
    assert not visitor.app.get("download_button")
    assert "cannot rule out" not in enter(visitor, "Cost", 50.0).text


def test_the_list_shows_days_without_a_time_and_gains_to_three_digits(visitor, study):
    table = study.table.assign(joined=pd.Timestamp("2018-03-10"), seen=pd.Timestamp("2018-03-10 09:30"))
    visitor.space.settings["targeting_file"] = Upload("next.csv", table.to_csv(index=False).encode())
    shown = arrive(visitor, analyze(study), "targeting").app.dataframe[-1]
    gains, formats = shown.value["expected_gain"], json.loads(shown.proto.columns)
    assert 1 < gains.max() < 10
    assert gains.equals(gains.round(2))
    assert formats["joined"]["type_config"]["type"] == "date"
    assert "seen" not in formats
