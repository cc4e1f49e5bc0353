import io
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import liftscope as ls
from liftscope.policy.decisions import Decisions
from liftscope.reporting.views.targeting import targeting_view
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
    return visitor.arrive(analysis, page)


def enter(visitor, label, value):
    return visitor.set(label, str(value))


def priced(visitor, analysis):
    return enter(arrive(visitor, analysis, "targeting"), "Value", 1)


def among(visitor, data):
    return visitor.drop("Choose among", "next.csv", data)


@pytest.mark.parametrize("page", ["segments", "targeting"])
def test_opened_too_early_the_page_says_what_is_missing(visitor, page):
    assert "no data yet" in visitor.open(page).text


def test_segments_leads_with_the_rule_and_each_view_has_its_chart(visitor, varied):
    assert "works best where x1 is 0 or more" in arrive(visitor, varied, "segments").text
    assert "differs mainly with “x1”" in visitor.text
    for name in ("By a column", "By two columns", "One person"):
        assert visitor.tab("segments", name).charts == 2
    assert "“x1” raises it most" in visitor.text or "“x1” lowers it most" in visitor.text


def test_a_constant_effect_has_no_segments_and_targeting_claims_nothing(visitor):
    assert "No segments" in arrive(visitor, analyze(trial(1000, seed=1)), "segments").text
    assert (
        "Targeting does not beat the best simple policy" in enter(visitor.open("targeting"), "Cost", 0).text
    )


def test_a_larger_smallest_group_hides_the_segments(visitor, varied):
    assert "too few people to show" in enter(arrive(visitor, varied, "segments"), "Smallest group", 900).text
    assert "+2" not in visitor.text


def test_the_controls_change_the_plan_and_outlast_a_reload(visitor, varied):
    enter(priced(visitor, varied), "Cost", 1.0)
    assert "Targeting beats the best simple policy" in visitor.text
    enter(enter(visitor, "Limit", "budget"), "Budget", 300.0)
    assert "to 300 of 2,000 people (15%), for a profit" in visitor.text
    assert "to 300 of 2,000 people (15%), at a cost of 300" in visitor.reload().open("targeting").text
    assert visitor.space.run.analysis.spec.terms.budget == 300
    assert "Treat no one" in enter(visitor, "Cost", 50.0).text


def test_a_new_file_is_listed_as_python_would_list_it_and_the_report_has_that_plan(visitor, varied):
    new = trial(400, seed=5).table[["x5", "x3", "x2", "x1"]].round(3)
    among(enter(priced(visitor, varied), "Cost", 1.0), new.to_csv(sep=";", decimal=",").encode())
    treated = (varied.target(new, cost=1) == "treated").sum()
    assert f"to {treated} of 400 people" in visitor.app.header[0].value
    assert visitor.app.header[0].value in visitor.space.run.analysis.report()
    assert "differ from those studied" not in visitor.text
    assert "no x4" in visitor.tab("targeting", "Who is reached").text


def test_a_decimal_comma_is_read_and_a_doubtful_amount_is_refused(visitor, varied):
    assert enter(priced(visitor, varied), "Cost", "0,5").space.run.analysis.prices.costs == (0.5,)
    for typed, message in (
        ("1,500", "can be read in two ways"),
        ("-2", "zero or more"),
        ("few", "not a number"),
    ):
        assert message in enter(visitor, "Cost", typed).app.error[0].value
        assert not visitor.click("Download the list as CSV").app.get("download_button")
    assert enter(visitor, "Cost", "1").click("Download the list as CSV").app.get("download_button")


def test_a_list_that_uses_up_its_budget_costs_no_more_and_its_counts_add_up(visitor):
    analysis = analyze(trial(3000, arms=3, effect="linear")).with_terms(
        cost={"A": 0.7, "B": 1.1}, value=3, budget=1236
    )
    chosen = analysis.target().value_counts()
    words = f"{chosen['A'] + chosen['B']:,} of 3,000 people"
    assert words in arrive(visitor, analysis, "targeting").app.header[0].value
    assert visitor.text.count(f"{chosen['A']:,} with “A” and {chosen['B']:,} with “B”") == 2
    assert 1234 < float(re.search(r"at a cost of ([\d,]+(\.\d+)?)", visitor.text)[1].replace(",", "")) <= 1236


def test_groups_on_effects_say_why_a_segment_has_another_figure(visitor, varied):
    assert "measured only on the rows that had no part" in arrive(visitor, varied, "effects").text


def test_barring_a_column_withholds_the_list_until_a_refit(visitor, varied):
    enter(priced(visitor, varied), "Cost", 1).open("data").set("Barred from", ["x1", "x4"])
    assert "you have changed the barred columns" in visitor.open("targeting").text
    assert all(one.disabled for one in visitor.app.button if one.label.startswith("Download"))
    visitor.open("data").click("Confirm and analyse").wait().open("targeting")
    assert "The ranking does not use “x1” and “x4”" in visitor.text


def test_a_list_is_made_once_for_each_set_of_terms(visitor, varied, monkeypatch):
    made, listing = [], Decisions.listing
    monkeypatch.setattr(Decisions, "listing", lambda *given: made.append(given[2].costs) or listing(*given))
    enter(priced(visitor, varied), "Cost", 0.25).tab("targeting", "Who is reached")
    enter(enter(visitor, "Group by", "x2"), "Cost", 0.75).reload().open("targeting")
    assert made == [(0.25,), (0.75,)]


def test_new_people_unlike_the_studied_bring_a_warning(visitor, varied, study):
    unlike = study.table.assign(x2=study.table["x2"] + 2)
    assert (
        "differ from those studied in “x2”"
        in among(arrive(visitor, varied.with_terms(cost=1), "targeting"), unlike).text
    )


def test_a_file_that_lacks_a_column_is_refused_and_changes_nothing(visitor, varied):
    arrive(visitor, varied.with_terms(cost=1), "targeting")
    assert "lacks 'x3'" in among(visitor, b"x1,x2,x5\n1,2,3\n4,5,6\n").text
    assert "2,000 people" in visitor.run().text


def test_without_its_rows_an_analysis_still_has_segments_and_lists_a_file(visitor, varied, study):
    varied.save(file := io.BytesIO(), rows=False)
    assert arrive(visitor, ls.load(file), "segments").charts == 2
    assert "without its rows" in visitor.tab("segments", "One person").text
    assert "Add a file of people" in enter(visitor.open("targeting"), "Cost", 0).text
    assert "of 50 people" in among(visitor, study.table[:50]).text
    assert "the list cannot be measured" in visitor.text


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
    assert f"Give “{arm}” to" in enter(visitor.open("targeting"), "Cost", 0).text


def test_a_pilot_can_act_on_the_earlier_studies_rows_under_a_clear_label(visitor, tmp_path):
    world = markets((0.0, 1.5), rows=1200, target_rows=60)
    sources = ls.fit_sources({name: one.table for name, one in world.sources.items()}, **world.target.roles)
    analysis = ls.analyze(world.target.table, **world.target.roles, method="transfer", sources=sources)
    analysis = analysis.with_terms(cost=0)
    assert "measured on the rows of" in arrive(visitor, analysis, "segments").set("Measured on", True).text
    assert "works best where" in visitor.text
    for name in ("By a column", "By two columns", "One person"):
        assert visitor.tab("segments", name).charts == 2
    treated = (analysis.target(world.target.table, borrow=True) != world.target.roles["control"]).sum()
    assert f"{treated} of 60 people" in visitor.open("targeting").app.header[0].value
    assert "If it behaves like market 1" in visitor.text
    answer = visitor.open("segments").app.header[0].value
    assert answer in visitor.space.run.analysis.report()

    visitor.space.run.analysis.save(tmp_path / "pilot.liftscope", rows=False)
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
    for analysis in (unclear, unclear.with_terms(cost=0, value=5, among=trial(50).table)):
        assert "no case for treating anyone" in arrive(visitor, analysis, "targeting").app.header[0].value
        assert not any(one.label.startswith("Download") for one in visitor.app.button)
        assert "Give “" not in visitor.text + analysis.report()


def test_treating_no_one_says_when_a_profit_is_still_possible_and_offers_no_empty_list(visitor):
    analysis = analyze(trial(600, seed=2))
    effect = analysis.result.findings[0].average.effect
    assert (
        "cannot rule out a profit"
        in enter(priced(visitor, analysis), "Cost", round(effect.estimate + effect.se, 2)).text
    )
    assert not any(one.label.startswith("Download") for one in visitor.app.button)
    assert "cannot rule out" not in enter(visitor, "Cost", 50.0).text


def test_nothing_is_called_profit_until_the_outcome_has_a_value(visitor, varied):
    assert "for a gain in “outcome” of" in enter(arrive(visitor, varied, "targeting"), "Cost", 0).text
    assert "profit" not in visitor.text.lower() + " ".join(
        targeting_view(varied.with_terms(cost=1)).sentences()
    )
    assert "Enter the value" in enter(visitor, "Cost", 1).text
    assert "for a profit of" in enter(visitor, "Value", 2).text


def test_the_list_shows_days_without_a_time_and_gains_to_three_digits(visitor, study):
    table = study.table.assign(joined=pd.Timestamp("2018-03-10"), seen=pd.Timestamp("2018-03-10 09:30"))
    shown = among(arrive(visitor, analyze(study).with_terms(cost=0), "targeting"), table).app.dataframe[-1]
    gains, formats = shown.value["expected_gain"], json.loads(shown.proto.columns)
    assert 1 < gains.max() < 10
    assert gains.equals(gains.round(2))
    assert formats["joined"]["type_config"]["type"] == "date"
    assert "seen" not in formats
