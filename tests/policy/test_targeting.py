from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import liftscope as ls
from liftscope.policy.listing import who_is_reached
from liftscope.policy.prices import make_prices
from liftscope.policy.profit import make_plan
from liftscope.policy.profit_scores import pool
from liftscope.simulate import trial
from liftscope.spec import Terms


def plan_of(decisions, prices, **options):
    rows = decisions.rows
    return make_plan(decisions.policy, rows.scores, prices, people=len(rows.predictions.benefit), **options)


def gaining(table):
    return (table["tenure"] < 3) & (table["team"] == "Sales")


@pytest.fixture(scope="module")
def offers(quickly):
    study = trial(3000, arms=["0", "5", "10"], effect="linear")
    return quickly(replace(study, table=study.table.astype({"arm": int})), control=0)


def test_those_worth_their_cost_get_the_arm_under_the_table_s_own_labels(staff, course):
    chosen = course.target(staff[["sex", "pay", "team", "tenure"]], cost=20, value=10)
    assert chosen.index.equals(staff.index)
    assert set(chosen) == {"none", "course"}
    assert ((chosen == "course") == gaining(staff)).mean() > 0.98


def test_each_row_gets_its_most_profitable_arm(offers):
    new, cost = trial(500, seed=9).table, {5: 1.0, "10": 0.3}
    net = (offers.predict(new) - list(cost.values())).reindex(columns=[0, 5, 10], fill_value=0)
    assert offers.target(new, cost=cost).tolist() == net.idxmax(axis=1).tolist()


def test_a_budget_and_a_head_count_are_met(staff, course):
    assert (course.target(staff, cost=2, budget=401) == "course").sum() == 200
    chosen = course.target(staff, cost=2, head_count=300) == "course"
    assert chosen.sum() == 300
    assert gaining(staff)[chosen].all()
    assert course.plan(cost=2, head_count=300).targeted.treated == pytest.approx(300)


def test_the_plan_is_the_held_out_scores_of_those_listed(offers):
    terms = make_prices(offers.result.design, Terms(cost={5: 1.0, 10: 0.25}, budget=700))
    decisions, rows = offers.decisions, offers.result.rows
    arm = decisions.listing(decisions.rows.predictions, terms, rows.study.table.index)["arm"]
    by_hand = sum(
        (one.effect.values - cost)[arm == label].sum()
        for one, cost, label in zip(rows.comparisons, terms.costs, (5, 10), strict=True)
    )
    plan = plan_of(decisions, terms)
    assert plan.targeted.profit.estimate == pytest.approx(by_hand, rel=0.005)
    assert plan.targeted.spend == pytest.approx(700)
    assert plan.by_arm == pytest.approx(arm[arm > 0].value_counts().to_dict(), abs=1)


def test_the_curve_runs_from_no_one_to_everyone(course):
    plan = course.plan(cost=2)
    everyone = next(one for one in plan.simple if one.kind == "everyone")
    assert plan.curve.iloc[0].tolist() == [0] * 5
    assert plan.curve.iloc[-1][["treated", "profit"]].tolist() == pytest.approx(
        [4000, everyone.profit.estimate]
    )
    assert everyone.profit.estimate == pytest.approx(4000 * (course.average_effects["estimate"].iloc[0] - 2))
    assert plan.beats_simple
    assert plan.best_simple.kind == "no one"


def test_the_interval_covers_the_policy_s_true_profit(quickly):
    new, covered = trial(20_000, effect="step", seed=99), 0
    for seed in range(12):
        analysis = quickly(trial(500, effect="step", seed=seed))
        true = (new.effects["treated"] - 0.8)[analysis.target(new.table, cost=0.8) == "treated"].sum()
        profit = analysis.plan(cost=0.8, people=20_000).targeted.profit
        covered += profit.low <= true <= profit.high
    assert covered >= 11


def test_without_evidence_of_variation_all_are_treated_alike_and_nothing_is_claimed(quickly):
    study = trial(1000, seed=1)
    analysis = quickly(study)
    assert set(analysis.target(study.table, cost=0.5)) == {"treated"}
    assert set(analysis.target(study.table, cost=1.5)) == {"control"}
    plan = analysis.plan(cost=0.5, head_count=100)
    assert not plan.beats_simple
    assert plan.best_simple.kind == "random"
    assert plan.targeted.profit.estimate == pytest.approx(plan.best_simple.profit.estimate)


def test_when_less_is_better_the_same_people_are_chosen(staff, course, analyze_staff):
    turned = analyze_staff(staff.assign(output=-staff["output"]), higher_is_better=False)
    assert (turned.target(staff, cost=2) == course.target(staff, cost=2)).mean() > 0.99
    assert turned.plan(cost=2).targeted.profit.low > 0


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_a_coupon_is_not_wasted_on_those_who_would_buy_anyway(higher_is_better):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"loyal": random.integers(2, size=6000), "coupon": random.integers(2, size=6000)})
    good = random.random(6000) < 0.05 + 0.65 * table["loyal"] + 0.2 * table["coupon"]
    roles = {"treatment": "coupon", "control": 0, "outcome": "y", "features": ["loyal"], "randomized": True}
    table["y"] = (good == higher_is_better).astype(int)
    analysis = ls.analyze(table, **roles, method="r", base="linear", higher_is_better=higher_is_better)
    terms = {"cost": 4, "value": 10, "cost_per": "redemption"}
    assert analysis.target(table, **terms).tolist() == (1 - table["loyal"]).tolist()
    chosen = analysis.plan(**terms).targeted
    assert chosen.spend / chosen.treated == pytest.approx(4 * 0.25, abs=0.15)
    assert chosen.profit.low < chosen.treated * (10 * 0.2 - 4 * 0.25) < chosen.profit.high


def test_a_team_in_which_nobody_was_treated_is_never_treated(staff, analyze_staff):
    table = staff[(staff["team"] != "Legal") | (staff["course"] == "none")]
    table = table.assign(output=table["output"] + 3 * (table["course"] == "course"))
    analysis = analyze_staff(table, randomized=False, base="linear")
    assert (analysis.target(staff) == "course").tolist() == (staff["team"] != "Legal").tolist()
    assert analysis.plan().unsupported == pytest.approx((table["team"] == "Legal").sum())


def test_a_barred_column_has_no_influence_even_through_a_column_that_goes_with_it(staff, analyze_staff):
    woman = staff["sex"] == "F"
    table = staff.assign(
        output=staff["output"] + 3 * woman * (staff["course"] == "course"),
        part_time=(woman ^ (np.arange(len(staff)) % 4 == 0)).astype(int),
    )
    analysis = analyze_staff(table, features=["tenure", "team", "pay", "sex", "part_time"], barred=["sex"])
    chosen = analysis.target(table, cost=2.4)
    assert chosen.equals(analysis.target(table.drop(columns="sex"), cost=2.4))
    assert chosen.equals(analysis.target(table.assign(sex="M"), cost=2.4))
    assert ((chosen == "course") == gaining(table)).mean() > 0.95
    assert who_is_reached((chosen == "course").to_numpy(), table["sex"])["share"].diff().abs().max() < 0.04
    assert len(analysis.segments)
    assert not analysis.segments["rule"].str.contains("sex").any()


def test_support_means_the_same_for_a_barred_group_that_was_never_treated(staff, analyze_staff):
    table = staff[(staff["sex"] == "M") | (staff["course"] == "none")]
    analysis = analyze_staff(table, randomized=False, base="linear", barred=["sex"]).with_terms(cost=1)
    women = table["sex"] == "F"
    assert not analysis.supported["course"][women].any()
    assert set(analysis.target(table[women])) == set(analysis.target()[women]) == {"none"}
    assert analysis.plan().targeted.spend == analysis.listing["treat"].sum() > 0
    assert "depends on “sex”" in analysis.report()
    with pytest.raises(ls.InputError, match="lacks 'sex'"):
        analysis.target(table.drop(columns="sex"))


def test_with_every_column_barred_all_are_treated_alike(staff, analyze_staff):
    analysis = analyze_staff(staff, features=["team"], barred=["team"], base="linear")
    assert set(analysis.target(staff[["pay"]], cost=0.01)) == {"course"}
    assert analysis.segments.empty


def test_rows_without_an_outcome_are_still_on_the_list(staff, analyze_staff):
    table = staff.assign(output=staff["output"].mask(np.arange(len(staff)) % 50 == 0))
    analysis = analyze_staff(table, blank_outcome="unknown", base="linear")
    terms, decisions = make_prices(analysis.result.design, Terms(cost=1)), analysis.decisions
    listing = decisions.listing(decisions.rows.predictions, terms, table.index)
    assert listing["arm"][::50].equals(analysis.target(table[::50], cost=1))


def test_targeting_and_segments_work_from_a_file_saved_without_rows(staff, analyze_staff, tmp_path):
    course = analyze_staff(staff, barred=["sex"], base="linear")
    course.save(tmp_path / "course.liftscope", rows=False)
    bare = ls.load(tmp_path / "course.liftscope")
    assert bare.drivers.equals(course.drivers)
    assert bare.target(staff, cost=2, budget=500).equals(course.target(staff, cost=2, budget=500))
    assert bare.segments.equals(course.segments)
    with pytest.raises(ls.InputError, match="without them"):
        bare.plan()


def test_pooling_a_large_study_keeps_its_plan(quickly):
    analysis = quickly(trial(19_000, arms=3, effect="linear"))
    terms, decisions = (
        make_prices(analysis.result.design, Terms(cost={"A": 1, "B": 0.4}, budget=6000)),
        analysis.decisions,
    )
    scores = pool(decisions.rows.scores, 0)
    whole, pooled = plan_of(decisions, terms), make_plan(decisions.policy, scores, terms, people=19_000)
    assert (pooled.pooled, whole.pooled, scores.people.sum()) == (True, False, 19_000)
    assert pooled.targeted.profit.estimate == pytest.approx(whole.targeted.profit.estimate, rel=0.01)
    assert pooled.targeted.profit.se == pytest.approx(whole.targeted.profit.se, rel=0.3)


def test_no_profit_is_shown_for_a_handful_of_people(course):
    terms = make_prices(course.result.design, Terms(head_count=20))
    assert np.isfinite(plan_of(course.decisions, terms).targeted.profit.estimate)
    plan = plan_of(course.decisions, terms, smallest=500)
    assert np.isnan(plan.targeted.profit.estimate)
    assert plan.curve["treated"].diff().min() >= 500


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ({"cost": -1}, "cannot be under 0"),
        ({"cost": "dear"}, "'dear'"),
        ({"value": 0}, "above zero"),
        ({"budget": float("nan")}, "budget"),
        ({"budget": 1, "head_count": 1}, "not both"),
        ({"head_count": 1.5}, "whole number"),
        ({"cost": {5: 1}}, "no cost for '10'"),
        ({"cost": {5: 1, 10: 1, 15: 1}}, "'15'"),
        ({"cost": {0: 1, 5: 1, 10: 1}}, "is the control"),
        ({"cost_per": "click"}, "redemption"),
        ({"borrow": True}, "nothing to borrow"),
    ],
)
def test_terms_that_make_no_sense_are_refused(offers, terms, words):
    with pytest.raises(ls.InputError, match=words):
        offers.target(trial(20).table, **terms)
