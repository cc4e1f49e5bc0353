import io

import causaldata
import numpy as np
import pandas as pd
import pytest

import liftscope as ls
from liftscope.inference.groups import group_effects
from liftscope.inference.ranking import qini_curve, rank, ranked_groups
from liftscope.simulate import trial
from liftscope.study.bands import bands


def fit(study, table=None, **options):
    return ls.analyze(
        study.table if table is None else table, **study.roles | {"method": "r", "base": "linear"} | options
    )


def check(analysis, code):
    return next(one for one in analysis.checks if one.code == code)


def headline(analysis):
    return analysis.average_effects.iloc[0]


def test_adjustment_removes_the_bias_of_the_plain_difference():
    study = trial(4000, confounding=0.3, effect="linear", seed=1)
    analysis = fit(study)
    found, truth = headline(analysis), study.effects["treated"]
    assert found.low < truth.mean() < found.high < found.plain_low
    treated = study.table.arm == "treated"
    assert found.on_treated_low < truth[treated].mean() < found.on_treated_high
    assert found.total_low < truth[treated].sum() < found.total_high
    assert found.lift == pytest.approx(found.estimate / found.baseline)
    balance = analysis.result.findings[0].balance.set_index("title")
    assert abs(balance.after["x1"]) < 0.15 < 0.5 < balance.before["x1"]


def test_a_department_that_nobody_treated_is_named_and_left_out():
    study = trial(1500, seed=2)
    legal = (study.table.index % 12 == 0) & (study.table.arm == "control")
    table = study.table.assign(department=np.where(legal, "Legal", np.resize(["Sales", "IT", "HR"], 1500)))
    analysis = fit(study, table, features=["x1", "x2", "department"], randomized=False)
    assert "department is Legal" in check(analysis, "overlap").message
    assert (analysis.supported["treated"] == ~legal).all()
    assert headline(analysis).covers == "treated"
    assert headline(analysis).rows == (table.arm == "treated").sum()
    np.testing.assert_array_equal(
        analysis.result.support_model.supported(analysis.result.rows.study.x)[:, 0], ~legal
    )


def test_extreme_propensities_are_shown_as_they_are_and_the_trimmed_are_counted():
    analysis = fit(trial(3000, confounding=1, seed=3))
    found, propensity = analysis.result.findings[0], analysis.propensities["treated"]
    assert propensity.min() < 0.001 < 0.999 < propensity.max()
    assert found.overlap[["treated", "control"]].sum(axis=None) == 3000
    assert (
        found.unsupported == (~analysis.supported["treated"]).sum() == 3000 - headline(analysis).rows > 1000
    )
    assert check(analysis, "overlap").severity == "problem"
    assert f"{found.unsupported:,} of 3,000" in check(analysis, "overlap").message


@pytest.mark.parametrize("declared", [True, False])
def test_a_trial_with_one_in_a_hundred_treated_loses_no_rows(declared):
    analysis = fit(trial(10_000, shares=[0.99, 0.01], seed=4), randomized=declared)
    assert (headline(analysis).covers, headline(analysis).rows) == ("everyone", 10_000)


def test_strata_treated_at_very_different_rates_lose_no_rows_and_are_adjusted_for():
    random = np.random.default_rng(5)
    senior = random.random(4000) < 0.5
    treated = random.random(4000) < np.where(senior, 0.95, 0.5)
    table = pd.DataFrame(
        {"senior": senior, "t": treated, "y": 3 * senior + treated + random.normal(size=4000)}
    )
    analysis = ls.analyze(
        table, treatment="t", control=False, outcome="y", features=["senior"], randomized=True, method="s"
    )
    assert "rates differ by 'senior'" in check(analysis, "randomisation").message
    assert headline(analysis).rows == 4000
    assert headline(analysis).low < 1 < headline(analysis).high < headline(analysis).plain_low


def test_noise_columns_leave_a_small_trial_near_its_plain_difference():
    study = trial(200, columns=30, seed=6)
    noise = np.random.default_rng(0).normal(size=200) + (study.table.arm == "treated")
    found = headline(fit(study, study.table.assign(outcome=noise), randomized=False))
    assert abs(found.estimate - found.plain) < 0.4 * found.se


def test_copying_each_row_does_not_narrow_a_clustered_interval():
    study = trial(200, clusters=20, seed=7)
    once, copied = fit(study), fit(study, study.table.loc[study.table.index.repeat(10)])
    assert headline(copied).se > 0.9 * headline(once).se
    rows = copied.result.rows
    assert (pd.Series(rows.folds.of_row).groupby(rows.study.cluster).nunique() == 1).all()


def test_confounding_by_a_column_of_many_labels_is_adjusted_for():
    random = np.random.default_rng(8)
    shop = random.integers(400, size=20_000)
    quality = random.normal(size=400)[shop]
    treated = random.logistic(size=20_000) < 0.7 * quality
    table = pd.DataFrame(
        {"shop": [f"s{n}" for n in shop], "t": treated, "y": quality + random.normal(size=20_000)}
    )
    found = headline(
        ls.analyze(
            table, treatment="t", control=False, outcome="y", features=["shop"], method="s", base="linear"
        )
    )
    assert abs(found.estimate) < 0.06 < 0.5 < found.plain


@pytest.fixture(scope="module")
def two_groups():
    def make(low):
        study = trial(4000, effect="none", seed=9)
        effect = np.where(study.table.x3 > 0, 1.0, low)
        table = study.table.assign(outcome=study.table.outcome + effect * (study.table.arm == "treated"))
        return fit(study, table.sort_values("outcome")).result.rows, effect[table.outcome.argsort()]

    return make


def test_a_constant_score_gains_nothing_over_random_however_rows_are_sorted(two_groups):
    rows, _ = two_groups(-1)
    curve = qini_curve(rows.comparisons[0], rank(np.ones(4000), rows.supported[:, 0], rows.folds))
    np.testing.assert_allclose(curve.gain, curve.random, atol=1e-6)
    study = trial(300, seed=1)
    backwards = fit(study, study.table.sort_values("outcome", ascending=False)).result.rows
    curve = qini_curve(
        backwards.comparisons[0], rank(np.ones(300), backwards.supported[:, 0], backwards.folds)
    )
    np.testing.assert_allclose(curve.gain, curve.random, atol=1e-6)


@pytest.mark.parametrize("low", [-3, -1])
def test_a_good_ranking_stays_above_random_in_the_outcomes_units(two_groups, low):
    rows, truth = two_groups(low)
    curve = qini_curve(rows.comparisons[0], rank(truth, rows.supported[:, 0], rows.folds)).set_index("share")
    assert (curve.gain > curve.random).iloc[1:-1].all()
    assert curve.gain[0.5] == pytest.approx(2000, abs=300)
    assert curve.gain[1.0] == pytest.approx(truth.sum(), abs=400)


def test_three_controls_give_fewer_groups_and_no_blank():
    study = trial(60, seed=10)
    table = pd.concat(
        [study.table[study.table.arm == arm].head(rows) for arm, rows in (("control", 3), ("treated", 27))]
    )
    analysis = fit(study, table)
    rows = analysis.result.rows
    groups = ranked_groups(
        rows.comparisons[0],
        rows.effects[:, 0],
        rank(rows.effects[:, 0], rows.supported[:, 0], rows.folds),
        10,
    )
    assert 1 <= len(groups) < 10
    assert not groups.isna().any(axis=None)
    assert not analysis.result.findings[0].qini.isna().any(axis=None)
    assert check(analysis, "arm_size").severity == "problem"


def test_small_groups_show_no_outcome():
    study = trial(400, seed=11)
    table = study.table.assign(team=np.where(study.table.index < 9, "tiny", "large"))
    codes, names = bands(table["team"], 8)
    groups = group_effects(fit(study, table).result.rows.comparisons[0], codes, len(names))
    assert groups.set_axis(names).estimate.isna().to_dict() == {"large": False, "tiny": True}


def test_people_with_several_rows_are_the_cluster_unless_she_says_otherwise():
    study = trial(100, seed=11)
    table = pd.concat([study.table.assign(person=[f"p{n}" for n in range(100)])] * 3)
    table["outcome"] += np.random.default_rng(0).normal(0, 0.1, 300)
    found, ignored = fit(study, table), fit(study, table, whole_groups="no")
    assert (found.spec.roles.cluster, ignored.spec.roles.cluster) == ("person", None)
    wide, narrow = (headline(one).plain_high - headline(one).plain_low for one in (found, ignored))
    assert wide == pytest.approx(3**0.5 * narrow, rel=0.05)


def test_unreadable_arms_that_were_taken_for_control_are_reported():
    arms = [*[0, 1] * 60, "pending"]
    text = "arm,x,y\n" + "".join(f"{arm},{n % 7},{n % 11}\n" for n, arm in enumerate(arms))
    roles = {
        "treatment": "arm",
        "control": 0,
        "outcome": "y",
        "features": ["x"],
        "blank_treatment": "control",
    }
    analysis = ls.analyze(ls.read_table(io.StringIO(text)), **roles, method="t", base="linear")
    assert "'arm' has 1" in check(analysis, "stray_values").message


def test_the_verdict_tells_a_constant_effect_from_a_varying_one():
    flat, varying = (
        fit(trial(2000, effect=effect, size=0.5, seed=12)).heterogeneity.iloc[0]
        for effect in ("constant", "step")
    )
    assert (flat.verdict, varying.verdict, varying.column) == ("no evidence", "varies", "x1")
    assert 0.25 < flat.detectable < 0.5


def test_the_ranking_follows_whether_more_is_better():
    study = trial(2000, effect="step", seed=13)
    more, less = (fit(study, higher_is_better=choice).result.findings[0] for choice in (True, False))
    assert more.groups.estimate.iloc[0] > 1.5 > 0.5 > less.groups.estimate.iloc[0]
    assert more.heterogeneity.ranking_confirmed
    assert less.heterogeneity.ranking_confirmed


def test_a_cause_as_strong_as_reported_would_erase_the_effect():
    random = np.random.default_rng(15)
    x, hidden, noise, push = random.normal(size=(4, 8000))
    table = pd.DataFrame({"x": x, "t": 0.63 * hidden + push > 0, "y": x + 0.5 * hidden + noise})
    analysis = ls.analyze(
        table, treatment="t", control=False, outcome="y", features=["x"], method="s", base="linear"
    )
    # The whole "effect" is the hidden cause, which explains 18% of the treatment and 17% of the rest.
    assert analysis.result.findings[0].sensitivity.robustness_value == pytest.approx(0.175, abs=0.025)


def test_columns_that_do_not_belong_raise_checks():
    study = trial(2000, binary=True, seed=16)
    table = study.table.assign(
        sent=(study.table.arm == "treated") * 1, spend=study.table.outcome * (1 + study.table.x2.abs())
    )
    analysis = fit(study, table, features=["x1", "sent", "spend"])
    problems = {one.code: one.message for one in analysis.checks if one.severity == "problem"}
    assert "'sent'" in problems["treatment_copy"]
    assert "'spend'" in problems["doubtful_column"]
    assert all(one.next_step for one in analysis.checks if one.severity != "ok")


def test_arms_that_never_meet_are_refused_with_the_rule():
    study = trial(600, seed=17)
    table = study.table.assign(arm=np.where(study.table.x2 > 0, "treated", "control"))
    with pytest.raises(ls.InputError, match=r"cannot be compared.*x2 is"):
        fit(study, table, randomized=False)


def test_lalondes_trainees_against_a_survey_cover_the_experiments_answer():
    trainees = causaldata.nsw_mixtape.load_pandas().data.query("treat == 1")
    table = pd.concat([trainees, causaldata.cps_mixtape.load_pandas().data])
    features = ["age", "educ", "black", "hisp", "marr", "nodegree", "re74", "re75"]
    found = headline(
        ls.analyze(
            table, treatment="treat", control=0, outcome="re78", features=features, method="s", base="linear"
        )
    )
    assert found.plain_high < 0 < found.low < 1794 < found.high
    assert found.covers == "treated" and found.rows >= 175
