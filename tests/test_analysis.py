"""The public interface, on the mistakes that such tools are known to make."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import liftscope as ls
from liftscope.simulate import trial

METHODS = ["auto", "s", "t", "x", "r", "dr", "tarnet"]
QUICK = {"method": "r", "base": "linear"}


def fit(study, table=None, **options):
    return ls.analyze(study.table if table is None else table, **study.roles | QUICK | options)


@pytest.fixture(scope="module")
def regions():
    study = trial(1200, columns=2, effect="step", seed=3)
    region = np.where(study.table.x1 > 0, "north", "south")
    table = study.table.assign(region=region, age=40 + 10 * study.table.x2, income=study.table.x2.abs())
    return table, fit(study, table, features=["region", "age", "income"])


@pytest.mark.parametrize("arms", [("No email", "Email", "Post"), ("None", "Offer", "NA"), ("0", "5", "10")])
def test_renaming_arms_changes_no_figure(arms):
    study = trial(400, arms=3, effect="linear", seed=1)
    names = dict(zip(["control", "A", "B"], arms, strict=True))
    plain, renamed = fit(study), fit(study, study.table.replace({"arm": names}), control=arms[0])
    pd.testing.assert_frame_equal(plain.effects.rename(columns=names), renamed.effects)
    pd.testing.assert_frame_equal(plain.average_effects.rename(index=names), renamed.average_effects)
    assert set(renamed.propensities.columns) == set(arms)


def test_every_method_and_base_gives_one_average_effect():
    study = trial(400, confounding=0.2, effect="linear", seed=2)
    runs = [fit(study, method=method) for method in METHODS] + [fit(study, base="forest")]
    for run in runs[1:]:
        pd.testing.assert_frame_equal(run.average_effects, runs[0].average_effects)


@pytest.mark.parametrize("method", METHODS)
def test_the_same_seed_gives_the_same_result(method):
    study = trial(300, effect="step", seed=4)
    first, again = (fit(study, method=method, base="boosting", seed=7) for _ in range(2))
    pd.testing.assert_frame_equal(first.effects, again.effects, check_exact=True)


@pytest.mark.parametrize(
    "base",
    ["boosting", "forest", "linear", LogisticRegression(), RandomForestClassifier(20, min_samples_leaf=20)],
    ids=str,
)
@pytest.mark.parametrize("method", ["t", "x"])
def test_a_yes_no_outcome_is_a_probability_and_never_a_class(method, base):
    random = np.random.default_rng(0)
    bought = np.concatenate([np.arange(200) < 20, np.arange(200) < 40])
    table = pd.DataFrame(
        {"arm": np.repeat(["no", "yes"], 200), "bought": bought, "age": random.normal(size=400)}
    )
    analysis = ls.analyze(
        table, treatment="arm", control="no", outcome="bought", features=["age"], method=method, base=base
    )
    assert analysis.effects["yes"].mean() == pytest.approx(0.1, abs=0.025)
    assert analysis.average_effects.estimate["yes"] == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_every_learner_copes_with_blanks(method):
    study = trial(100, seed=5)
    table = study.table.copy()
    table.loc[:9, "x1"] = np.nan
    table.loc[[20, 21], "outcome"] = np.nan
    analysis = fit(study, table, method=method, base="boosting")
    assert analysis.effects["treated"].isna().to_numpy().nonzero()[0].tolist() == [20, 21]
    assert np.isfinite(analysis.predict(table.assign(x2=np.nan))).all(axis=None)
    assert analysis.average_effects.rows["treated"] == 98
    assert sum(one.rows for one in analysis.result.design.left_out) == 2


def test_a_label_scores_the_same_whatever_else_is_in_the_file(regions):
    table, analysis = regions
    south = table[table.region == "south"].head(20)
    mixed = pd.concat([south.assign(region="west"), south.assign(region=" SOUTH")])
    np.testing.assert_allclose(
        analysis.predict(mixed)[20:], analysis.predict(table).loc[south.index], atol=1e-6
    )
    assert analysis.predict(south)["treated"].mean() == pytest.approx(0, abs=0.3)


def test_columns_are_matched_by_name(regions):
    table, analysis = regions
    shuffled = table[["income", "region", "age"]].assign(extra=1)
    pd.testing.assert_frame_equal(analysis.predict(shuffled), analysis.predict(table))
    assert analysis.predict(table.head(0)).shape == (0, 1)
    with pytest.raises(ls.InputError, match="'income'"):
        analysis.predict(table.drop(columns="income"))


def test_results_are_on_the_tables_own_index():
    study = trial(200, seed=6)
    table = study.table.set_axis([f"row {n // 2}" for n in range(200)])
    analysis = fit(study, table)
    assert analysis.effects.index.equals(table.index)
    np.testing.assert_array_equal(analysis.effects, fit(study).effects)
    np.testing.assert_allclose(analysis.propensities.sum(axis=1), 1)


@settings(max_examples=6, derandomize=True, deadline=None)
@given(scale=st.sampled_from([1e-4, 0.5, 1e6]), shift=st.sampled_from([-30, 0, 1e4]), seed=st.integers(0, 99))
def test_effects_follow_the_outcomes_unit_and_ignore_the_features(scale, shift, seed):
    study = trial(300, effect="linear", seed=seed)
    table = study.table.assign(outcome=scale * (study.table.outcome + shift), x2=1e9 + 1e3 * study.table.x2)
    plain, rescaled = fit(study), fit(study, table)
    np.testing.assert_allclose(
        rescaled.average_effects.estimate / scale, plain.average_effects.estimate, atol=0.02
    )
    np.testing.assert_allclose(rescaled.effects / scale, plain.effects, atol=0.15)


def test_progress_rises_to_one_and_can_cancel():
    study, seen = trial(300, seed=7), []
    fit(study, method="auto", progress=lambda fraction, stage: seen.append(fraction))
    assert seen == sorted(seen)
    assert seen[-1] == pytest.approx(1)
    assert len(set(np.round(seen, 1))) > 7

    def cancel(fraction, stage):
        if fraction > 0.5:
            raise KeyError

    with pytest.raises(KeyError):
        fit(study, method="auto", progress=cancel)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"method": "q"}, "method 'q'"),
        ({"base": "net"}, "base 'net'"),
        ({"base": LogisticRegression()}, "classifier"),
        ({"alpha": -1}, "alpha"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_wrong_setting_is_named(options, named):
    with pytest.raises(ls.InputError, match=named):
        fit(trial(100), **options)


@pytest.mark.parametrize(
    ("name", "no", "yes", "better"),
    [("status", "Not churned", "Churned", False), ("churn", 0, 1, False), ("bought", "no", "yes", True)],
)
def test_whether_more_is_better_follows_the_value_that_counts(name, no, yes, better):
    study = trial(200, binary=True, seed=8)
    table = study.table.assign(**{name: study.table.outcome.map({0: no, 1: yes})})
    assert fit(study, table, outcome=name).result.design.roles.higher_is_better is better
