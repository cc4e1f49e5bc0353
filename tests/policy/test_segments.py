import numpy as np
import pandas as pd
import pytest

from liftscope.policy.clauses import Among, Between, narrowed, selects
from liftscope.policy.drivers import explain
from liftscope.policy.grid import effect_grid, grid_bands
from liftscope.policy.segments import discovery_rows
from liftscope.simulate import trial
from liftscope.study.encoding import fit_encoding


def test_the_best_segment_is_the_true_rule_and_selects_just_whom_it_names(staff, course):
    best = course.decisions.segments[0].segments[0]
    assert set(best.rule.split(" and ")) == {"tenure is under 3", "team is Sales"}
    named = (staff["tenure"] < 3) & (staff["team"] == "Sales")
    assert np.array_equal(best.selects(staff), named)
    assert best.rows == named.sum()
    assert best.effect.low < 4 < best.effect.high


def test_segments_divide_everyone_once(staff, course):
    assert (sum(one.selects(staff) * 1 for one in course.decisions.segments[0].segments) == 1).all()


def test_a_segment_is_measured_only_on_rows_that_did_not_find_it(staff, course):
    rows, best = course.result.rows, course.decisions.segments[0].segments[0]
    measured = best.selects(staff) & ~discovery_rows(rows.study, 0)
    assert best.measured_on == measured.sum()
    assert best.effect.estimate == pytest.approx(rows.comparisons[0].effect.values[measured].mean())


def test_no_cluster_both_finds_and_measures(quickly):
    study = quickly(trial(600, clusters=30)).result.rows.study
    searched = discovery_rows(study, 0)
    assert not set(study.cluster[searched]) & set(study.cluster[~searched])


def test_when_less_is_better_the_largest_fall_comes_first(staff, analyze_staff):
    analysis = analyze_staff(staff.assign(output=-staff["output"]), higher_is_better=False, base="linear")
    assert analysis.segments["estimate"].iloc[0] == pytest.approx(-4, abs=0.5)


@pytest.mark.parametrize("arms", [2, 4])
def test_a_constant_effect_gets_no_segments(quickly, arms):
    analyses = [quickly(trial(600, arms=arms, seed=seed)) for seed in range(6)]
    assert sum(len(one.segments) for one in analyses) == 0
    assert sum(one.decisions.segments[0].verdict == "no evidence" for one in analyses) >= 5


def test_a_date_rule_names_a_round_day_and_says_where_blanks_go(staff, analyze_staff):
    joined = pd.Timestamp("2021-01-01") + pd.to_timedelta((2.95 - staff["tenure"]) * 365, unit="D").dt.round(
        "D"
    )
    table = staff.assign(joined=joined.mask(staff["pay"] > 1.8))[staff["team"] == "Sales"]
    rules = analyze_staff(table, features=["joined", "pay"], base="linear").segments["rule"].tolist()
    assert rules[0] == "joined is 1 Jan 2021 or later"
    assert all("joined is before 1 Jan 2021 (or blank)" in rule for rule in rules[1:])


def test_two_clauses_on_one_column_become_one_that_selects_the_same_rows():
    table = pd.DataFrame({"n": [1, 2, 3, 4, np.nan] * 6, "k": ["a", "b", "c", "d", None] * 6})
    n, k = fit_encoding(table).features
    cases = [
        (Between(n, 2, None, True), Between(n, None, 4, False), "n is from 2 to under 4"),
        (Among(k, (0,), True), Among(k, (4,), True), "k is not a or blank"),
        (Among(k, (0, 1, 2)), Among(k, (1,), True), "k is a or c"),
        (Among(k, (0,), True), Among(k, (0, 1, 2, 3)), "k is b, c or d"),
    ]
    for first, second, words in cases:
        rule = narrowed([first], second)
        assert [str(one) for one in rule] == [words]
        assert np.array_equal(selects(rule, table), selects([first], table) & selects([second], table))


def test_drivers_are_about_the_effect_and_not_the_outcome(course):
    drivers = course.drivers
    assert set(drivers["column"][drivers["confirmed"]]) == {"tenure", "team"}
    assert drivers["share"][:2].sum() > 0.9


def test_a_person_s_moves_add_up_to_their_held_out_effect(staff, course):
    row = int(np.argmax((staff["tenure"] < 2) & (staff["team"] == "Sales")))
    person = explain(course.result, row, 1)
    assert person.effect == pytest.approx(course.effects.iloc[row, 0], abs=1e-4)
    assert person.typical + person.moves["move"].sum() == pytest.approx(person.effect)
    assert set(person.moves["column"][:2]) == {"tenure", "team"}
    assert person.moves.set_index("column")["value"]["team"] == "Sales"


def test_the_grid_allows_for_its_cells_and_hides_small_ones(staff, course):
    comparison = course.result.rows.comparisons[0]
    sides = [grid_bands(comparison, staff[name]) for name in ("tenure", "team")]
    cells = effect_grid(comparison, *sides)
    assert ((cells["high"] - cells["estimate"]) / cells["se"]).min() > 2.9
    assert cells.loc[(0, 1), ["across", "estimate"]].tolist() == ["Sales", pytest.approx(4, abs=0.5)]
    few = effect_grid(comparison, *sides, smallest=200)
    assert few["estimate"].isna().tolist() == (cells["rows"] < 200).tolist()
    assert few["estimate"].isna().any()
