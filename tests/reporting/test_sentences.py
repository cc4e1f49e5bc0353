from dataclasses import replace

import numpy as np
import pytest

import liftscope as ls
from liftscope.reporting import effect_sentences as effects
from liftscope.reporting import trust_sentences as trust
from liftscope.reporting.effect_charts import distribution_chart
from liftscope.reporting.trust_charts import groups_chart, overlap_chart, qini_chart
from liftscope.simulate import trial


def first_arm(study, table=None, **roles):
    table = study.table if table is None else table
    result = ls.analyze(table, **study.roles | roles, method="t", base="linear").result
    return result.design, result.findings[0]


@pytest.mark.parametrize(
    ("size", "higher_is_better", "verb", "judgement"),
    [
        (1, True, "raised", None),
        (1, False, "raised", "worse"),
        (-1, True, "lowered", "worse"),
        (-1, False, "lowered", "better"),
    ],
)
def test_words_and_curves_follow_which_way_is_better(size, higher_is_better, verb, judgement):
    design, found = first_arm(trial(600, effect="linear", size=size), higher_is_better=higher_is_better)
    headline = effects.headline(design, found)
    assert headline.startswith(f"“treated” {verb} “outcome” by ")
    assert [word for word in ("better", "worse") if word in headline] == ([judgement] if judgement else [])
    assert ("right" if higher_is_better else "left") in distribution_chart(design, found).note
    curve = qini_chart(design, found).table.iloc[1:-1]
    assert (curve["Model's order"] > curve["Random order"]).all()
    assert (curve["Band from"] < curve["Band to"]).all()


def test_no_effect_and_no_spread_are_said_plainly():
    design, found = first_arm(trial(400, effect="none"))
    assert "had no clear effect" in effects.headline(design, found)
    assert "no evidence" in effects.verdict(design, found)
    assert f"a gap of {found.heterogeneity.detectable:.2f}" in effects.verdict_detail(design, found)
    assert "safer figure is the average" in effects.person_sentence(design, found, 0.5, smallest=10)


def test_bare_labels_are_named_with_their_column_and_rates_are_in_points():
    study = trial(1500, binary=True, arms=["0", "1"], size=0.2)
    table = study.table.assign(outcome=np.where(study.table["outcome"] == 1, "Left", "Stayed"))
    design, found = first_arm(study, table, success="Left", higher_is_better=False)
    points = f"{100 * found.average.effect.estimate:.1f} percentage points"
    assert effects.headline(design, found).startswith(
        f"“arm = 1” raised “outcome = Left” by {points}, a change for"
    )


def test_a_head_start_is_given_as_the_reason_for_the_plain_difference():
    study = trial(1500, confounding=0.4)
    sentence = trust.adjustment_sentence(*first_arm(study))
    assert "would have done better" in sentence
    assert "“x1”" in sentence
    assert "would have done worse" in trust.adjustment_sentence(*first_arm(study, higher_is_better=False))
    assert "They agree" in trust.adjustment_sentence(*first_arm(trial(1500)))


def test_those_left_out_are_named_and_marked():
    study = trial(900)
    table = study.table.assign(team=np.resize(["Sales", "Support", "Legal"], 900))
    table.loc[table["team"] == "Legal", "arm"] = "control"
    design, found = first_arm(study, table, features=["x1", "x2", "team"], randomized=False)
    assert "cannot speak for 300 rows" in effects.coverage(design, found)
    assert "Legal" in trust.overlap_sentence(design, found)
    assert distribution_chart(design, found).table["Unsupported"].sum() == 300


def test_both_arms_fill_the_overlap_chart_at_a_hundred_to_one():
    chart = overlap_chart(*first_arm(trial(10_100, shares=[100, 1], confounding=0.2)))
    treated, control = (np.abs(trace.y).max() for trace in chart.figure.data)
    assert 1 / 3 < treated / control < 3


def test_no_outcome_is_shown_for_a_group_under_the_smallest():
    design, found = first_arm(trial(200, effect="linear"))
    assert groups_chart(design, found, smallest=40).table["Effect"].notna().all()
    hidden = groups_chart(design, found, smallest=41)
    assert hidden.table["Effect"].isna().all()
    assert len(hidden.figure.data[0].y) == 0
    for smallest in (10, 25, 70, 150):
        shares = qini_chart(design, found, smallest=smallest).table["Share treated (%)"]
        assert (np.diff(shares) / 100 * 200 >= smallest).all()
    few_controls = replace(design, arm_rows=(9, 191))
    assert [figure.value == "–" for figure in effects.key_figures(few_controls, found)] == [0, 1, 1, 0]
