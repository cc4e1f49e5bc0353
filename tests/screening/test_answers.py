"""Each question names its columns, and its answer gives the right figure through every interface."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import liftscope as ls
from liftscope.cli import main
from liftscope.scoring.exports import scored_table
from liftscope.screening.screen import screen
from liftscope.simulate.samples import SAMPLES
from liftscope.spec import Roles

ROLES = {"treatment": "arm", "control": "no", "outcome": "y", "method": "r", "base": "linear"}
ROWS = 3000


def people(chance=0.5, seed=0):
    """The effect is 2."""
    random = np.random.default_rng(seed)
    treated, x = random.random(ROWS) < chance, random.normal(size=(2, ROWS)).round(3)
    y = 10 + 2 * x[0] + 2 * treated + random.normal(size=ROWS)
    return pd.DataFrame({"a": x[0], "b": x[1], "arm": np.where(treated, "yes", "no"), "y": y.round(3)})


def mediated():
    table = people()
    step = (2 * (table.arm == "yes") + np.random.default_rng(1).normal(size=ROWS)).round(3)
    return table.assign(c=step, y=table.y - 2 * (table.arm == "yes") + step)


def ramped():
    table = people(np.where(np.arange(ROWS) < 1500, 0.1, 0.5))
    table = table.assign(y=table.y - np.arange(ROWS) / 300, c=np.arange(ROWS) + 700)
    return table.sample(frac=1, random_state=0)


def crossed():
    table = people().assign(c=[f"P{row}" for row in range(ROWS)])
    return pd.concat([table, table[table.arm == "yes"].head(500).assign(arm="no")], ignore_index=True)


def attended():
    table, keen = people(), np.random.default_rng(1).random(ROWS) < 0.5
    came = (table.arm == "yes") & keen
    y = table.y - 2 * (table.arm == "yes") + 4 * came + 3 * keen
    return table.assign(c=table.arm, arm=np.where(came, "yes", "no"), y=y)


def blanked():
    table = people()
    return table.assign(y=table.y.mask((table.arm == "no") & (np.arange(ROWS) % 25 == 0)))


def asked(table, **more):
    with pytest.raises(ls.Question) as caught:
        ls.analyze(table, **ROLES | more)
    return caught.value


def near(analysis, truth=2):
    found = analysis.average_effects.iloc[0]
    return abs(found.estimate - truth) < 3 * found.se < 0.5


MENDED = [
    (mediated, "timing", {"c": "after"}),
    (ramped, "ramp_up", "periods"),
    (crossed, "both_arms", "drop"),
    (attended, "attendance", "offer"),
    (lambda: pd.concat([people()] * 3, ignore_index=True), "repeated_rows", "once"),
    (blanked, "blank_outcome", "unknown"),
]


@pytest.mark.parametrize(("make", "setting", "answer"), MENDED, ids=[one[1] for one in MENDED])
def test_an_answer_gives_the_truth_and_travels_with_the_spec(
    make, setting, answer, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    make().to_csv("t.csv", index=False)
    question = asked(table := ls.read_table("t.csv"), randomized=True)
    assert question.setting == setting and all("about" in words for words in question.answers.values())
    assert all(f"“{name}”" in question.message for name in question.columns)
    analysis = ls.analyze(table, **ROLES, randomized=True, **{setting: answer})
    assert near(analysis)

    analysis.save(file := io.BytesIO())
    exec(ls.load(file).python(), scope := {})
    assert_frame_equal(scope["analysis"].average_effects, analysis.average_effects)
    assert_frame_equal(scored_table(ls.load(file).result), scored_table(analysis.result), check_dtype=False)

    command = [
        "analyze",
        "t.csv",
        "--out",
        "o",
        "--randomized",
        *(f"--{name}={one}" for name, one in ROLES.items()),
    ]
    flag = ["--" + setting.replace("_", "-"), "c=after" if setting == "timing" else answer]
    assert main(command) == 2
    assert question.message in (said := capsys.readouterr().err) and " ".join(flag) in said
    assert main([*command, *flag]) == 0
    summary = json.loads((tmp_path / "o" / "summary.json").read_text())
    assert summary["average_effects"][0]["estimate"] == analysis.average_effects["estimate"].iloc[0]


def test_a_named_feature_is_used_and_its_doubt_stays_a_check():
    analysis = ls.analyze(mediated(), **ROLES, randomized=True, features=["a", "c"])
    assert near(analysis, 0)
    assert any(one.code == "doubtful_column" and "“c”" in one.message for one in analysis.checks)


def test_a_ramp_up_along_a_date_needs_no_question_and_is_told():
    table = ramped()
    table["c"] = (pd.Timestamp("2026-01-01") + pd.to_timedelta(table.c, "h")).dt.strftime(
        "%Y-%m-%d %H:%M:%S EST"
    )
    for features in (None, ["a"]):
        analysis = ls.analyze(table, **ROLES | {"method": "t"}, randomized=True, features=features)
        assert near(analysis) and analysis.effects["yes"].mean() == pytest.approx(2, abs=0.2)
        assert "compared within periods" in analysis.report()


@pytest.mark.parametrize("by", ["arm", "y", "a", ["arm", "y"]])
def test_a_sorted_file_is_no_ramp_up_even_with_ids_given_afterwards(by):
    table = people().sort_values(by).assign(c=np.arange(ROWS))
    assert ls.analyze(table, **ROLES).result.design.period is None


def test_a_copy_of_a_row_is_not_listed_again():
    analysis = ls.analyze(pd.concat([people()] * 2, ignore_index=True), **ROLES, repeated_rows="once")
    assert (analysis.target(cost=0) == "yes").tolist() == [True] * ROWS + [False] * ROWS


def test_units_that_are_followed_over_time_are_compared_before_and_after():
    store, month = np.divmod(np.arange(600), 6)
    treated = (store % 5 < 2) & (month > 2)
    y = store / 10 + month + 2 * treated + np.random.default_rng(0).normal(size=600)
    panel = pd.DataFrame({"a": store, "b": month, "arm": np.where(treated, "yes", "no"), "y": y})
    assert (asked(panel).setting, asked(panel).columns) == ("panel", ("a", "b"))
    found = ls.analyze(panel, **ROLES, panel="same").average_effects.iloc[0]
    change = y.reshape(100, 6)[:, 3:].mean(axis=1) - y[month == 2]
    assert found.estimate == pytest.approx(change[treated[5::6]].mean() - change[~treated[5::6]].mean())
    assert ls.analyze(panel, **ROLES, panel="separate").checks[0].code == "panel"


def test_the_planned_split_is_tested():
    table, plan = people(0.8), {"no": 20, "yes": 80}
    checks = {one.code: one.severity for one in ls.analyze(table, **ROLES, shares=plan).checks}
    assert checks["planned_split"] == "ok"
    lost = table[(table.arm == "yes") | (table.y < 11)]
    assert asked(lost, shares=plan).setting == "uneven_split"
    assert (
        ls.analyze(lost, **ROLES, shares=plan, uneven_split="keep", features=["a"]).checks[0].code
        == "planned_split"
    )


def test_each_later_column_is_asked_about_in_turn_and_again_on_a_new_table():
    table = mediated()
    table["d"] = (1.2 * table.y + np.random.default_rng(2).normal(0, 0.4, ROWS)).round(2)
    first = next(iter(asked(table, randomized=True).answers))
    second = next(iter(asked(table, randomized=True, timing=first).answers))
    assert second == {"d": "after", "c": "after"}
    clean = ls.analyze(people().assign(c=np.arange(ROWS) % 7), **ROLES, randomized=True)
    with pytest.raises(ls.Question, match="“c”"):
        clean.repeat(mediated())


def test_a_cluster_that_was_found_is_found_afresh_for_a_new_table():
    team = np.arange(ROWS) % 60
    table = people().assign(c=[f"T{one}" for one in team])
    analysis = ls.analyze(table.assign(arm=np.where(team % 2, "yes", "no")), **ROLES)
    again = analysis.repeat(table).spec.roles
    assert (analysis.spec.roles.cluster, again.cluster, again.features) == ("c", None, ("a", "b", "c"))


def test_outside_a_trial_a_pattern_that_could_be_a_confounder_is_asked_about():
    table, complaints = people(0.3), np.random.default_rng(3).poisson(0.3, ROWS)
    called = (complaints > 0) & (table.arm == "no")
    table = table.assign(
        c=complaints, arm=table.arm.mask(called, "yes"), y=table.y + 2 * called - 4 * complaints
    )
    assert asked(table).columns == ("c",)
    assert near(ls.analyze(table, **ROLES, timing={"c": "before"}))


def test_having_to_stay_shows_in_the_leaving_dates_alone():
    random = np.random.default_rng(4)
    days, course = random.exponential(600, ROWS), random.uniform(30, 270, ROWS)
    trained, left = (random.random(ROWS) < 0.6) & (days > course), days < 365
    dates = (pd.Timestamp("2025-01-01") + pd.to_timedelta(days.round(), "D")).where(left)
    assert (
        asked(people().assign(arm=np.where(trained, "yes", "no"), y=left, c=dates)).setting == "had_to_stay"
    )


def test_a_trial_that_differs_in_earlier_columns_is_asked_whether_rows_were_lost():
    table = people()
    lost = table[(table.arm == "no") | (table.y > 11)]
    assert asked(lost, randomized=True, timing={"a": "before"}).setting == "uneven_split"


def test_a_ramp_up_along_an_unused_week_is_seen():
    table = ramped()
    assert asked(table.assign(c=(table.c - 700) // 500), randomized=True, features=["a"]).setting == "ramp_up"


@pytest.mark.parametrize("answer", ["first", "drop"])
def test_someone_in_two_arms_is_listed_once(answer):
    assert (ls.analyze(crossed(), **ROLES, both_arms=answer).target(cost=0) == "yes").sum() == ROWS


def test_copies_are_seen_where_a_join_added_a_column_of_its_own():
    table = people().assign(c=np.arange(ROWS) % 7, y=lambda one: (one.y > 11) * 1).head(800)
    table = table.loc[table.index.repeat(4)].assign(d=list("PQRS") * 800)
    assert asked(table).setting == "repeated_rows"
    assert ls.analyze(table, **ROLES, repeated_rows="once").result.design.rows == 800


def test_a_large_effect_is_not_taken_for_having_had_to_stay():
    table = people(0.2)
    y = np.where(table.arm == "yes", 8 + table.b, np.exp(1 + table.a))
    assert ls.analyze(table.assign(y=y + np.random.default_rng(5).normal(size=ROWS) + 9), **ROLES).checks


def test_being_eligible_is_not_taken_for_an_offer():
    table = people()
    eligible = table.a + table.b + 5 * np.random.default_rng(5).normal(size=ROWS) > 0
    lost = (table.arm == "yes") & ~eligible
    assert near(
        ls.analyze(
            table.assign(c=eligible, arm=table.arm.mask(lost, "no"), y=table.y - 2 * lost + 3 * eligible),
            **ROLES,
        )
    )


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_the_samples_need_no_mending(sample):
    found = screen(ls.read_table(sample.path), Roles(**sample.roles)).study.design
    assert (found.period, found.clusters) == (None, None)


def test_a_column_that_came_later_need_not_be_in_the_next_table():
    assert near(ls.analyze(mediated(), **ROLES, randomized=True, timing={"c": "after"}).repeat(people()))


def by_store():
    table, store = people(), np.arange(ROWS) % 40
    level = np.random.default_rng(2).normal(size=40)[store]
    y = table.y - 2 * (table.arm == "yes") + 2 * (store % 2) + level
    return table.assign(store=[f"S{one}" for one in store], arm=np.where(store % 2, "yes", "no"), y=y)


def test_a_column_that_describes_the_clusters_does_not_hide_a_consequence():
    table = by_store()
    table = table.assign(
        manager="M" + table.store, c=2 * (table.arm == "yes") + table.y / 2 + people(seed=3).a
    )
    with pytest.raises(ls.Question) as asked:
        ls.analyze(table, **ROLES, randomized=True)
    assert asked.value.columns == ("c",)


def test_a_suggested_cluster_is_found_afresh_in_the_next_table():
    analysis = ls.analyze(by_store(), **ROLES)
    assert analysis.spec.roles.cluster == "store"
    for table in (people(), people().assign(store=by_store().store)):
        assert analysis.repeat(table, features=["a"]).spec.roles.cluster is None


def test_features_that_a_repeat_names_outrank_an_earlier_answer():
    analysis = ls.analyze(people(), **ROLES, timing={"a": "after", "b": "before"})
    assert analysis.repeat(people(), features=["a"]).spec.roles.features == ("a",)


def test_copies_earn_no_profit():
    table, terms = people(), {"cost": 1, "value": 1}
    doubled = ls.analyze(pd.concat([table, table], ignore_index=True), **ROLES, repeated_rows="once")
    assert doubled.plan(**terms).targeted == ls.analyze(table, **ROLES).plan(**terms).targeted


def test_the_distribution_of_effects_is_weighted_like_their_average():
    table = people()
    table = table.assign(y=table.y + 6 * (table.arm == "yes") * table.b.gt(1), w=np.where(table.b > 1, 20, 1))
    found = ls.analyze(
        table, **ROLES | {"base": "boosting"}, weights="w", features=["a", "b"]
    ).result.findings[0]
    bins = found.distribution
    middle = np.average((bins.low + bins.high) / 2, weights=bins.supported)
    assert middle == pytest.approx(found.average.effect.estimate, abs=0.7)
