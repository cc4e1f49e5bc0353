"""No features, weights, known chances, many labels, rare events and the outcome's scale."""

import io

import numpy as np
import pandas as pd
import pytest
from benchmarks.validity import claims, designs
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.proportion import confint_proportions_2indep

import liftscope as ls
from liftscope.simulate import trial

METHODS = ["auto", "s", "t", "x", "r", "dr", "tarnet"]


def fit(study, table=None, **more):
    return ls.analyze(
        study.table if table is None else table, **study.roles | {"method": "r", "base": "linear"} | more
    )


def bare(arm, y, **more):
    table = pd.DataFrame({"arm": arm, "y": y, "w": more.pop("w", 1)})
    return ls.analyze(table, treatment="arm", control=0, outcome="y", features=[], randomized=True, **more)


@pytest.mark.parametrize("method", METHODS)
def test_without_features_the_answer_is_the_plain_difference_and_all_else_works(method):
    study = trial(300, arms=3)
    analysis = fit(study, features=[], method=method)
    means = study.table.groupby("arm", observed=True)["outcome"].mean()
    assert analysis.average_effects["estimate"]["A"] == pytest.approx(means["A"] - means["control"])
    analysis.save(file := io.BytesIO())
    scored = ls.load(file).score(study.table[["x1"]], cost=0.1, budget=1)
    assert (
        scored["A"].to_numpy() == pytest.approx(means["A"] - means["control"]) and scored["treat"].sum() == 10
    )
    assert "was not tested" in analysis.report(cost=0.1)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 1000))
def test_whole_weights_give_the_estimate_of_so_many_rows_and_an_honest_interval(seed):
    random = np.random.default_rng(seed)
    arm, y, w = np.arange(80) % 2, random.normal(size=80), random.integers(0, 5, 80)
    weighted = bare(arm, y, w=w * 1e4, weights="w").average_effects.iloc[0]
    expected = [np.average(y[arm == one], weights=w[arm == one]) for one in (0, 1)]
    assert weighted.estimate == pytest.approx(expected[1] - expected[0]) == weighted.plain
    terms = [(w * (y - expected[one]))[arm == one] / w[arm == one].sum() for one in (0, 1)]
    assert weighted.se == pytest.approx(np.linalg.norm(np.concatenate(terms)), rel=0.02)


@pytest.mark.parametrize("method", METHODS)
def test_every_learner_follows_the_weights(method):
    study = trial(2000, effect="none", seed=1)
    heavy = np.arange(2000) % 4 == 0
    table = study.table.assign(
        w=np.where(heavy, 30, 1), outcome=study.table.outcome + 2 * heavy * (study.table.arm == "treated")
    )
    analysis = fit(study, table, weights="w", method=method)
    assert analysis.average_effects["estimate"].iloc[0] == pytest.approx(1.82, abs=0.25)
    assert analysis.effects["treated"].mean() == pytest.approx(1.82, abs=0.45)
    assert analysis.plan(cost=0).targeted.profit.estimate == pytest.approx(3640, rel=0.15)


@pytest.mark.parametrize("method", ["auto", "t", "dr"])
def test_known_chances_replace_the_propensity_model(method):
    study = designs.known_chances(0)
    analysis = fit(study, method=method)
    found = analysis.average_effects.iloc[0]
    assert found.low < 1 < found.high < found.plain_low
    assert analysis.propensities["treated"].equals(study.table["chance"].rename("treated"))
    assert analysis.effects["treated"].mean() == pytest.approx(1, abs=0.5)


@pytest.mark.parametrize(
    ("change", "roles", "message"),
    [
        (lambda chance: chance * 100, {}, "Write 25% as 0.25"),
        (lambda chance: chance.mask(chance.index == 3), {}, "blank in 1 of"),
        (lambda chance: 1 - chance, {}, "differ from the known chances"),
        (lambda chance: chance, {"propensity": {"other": "chance"}}, "but the arms are"),
        (lambda chance: chance, {"shares": {"control": 1, "treated": 1}}, "not both"),
        (
            lambda chance: chance,
            {"propensity": None, "shares": {"treated": 1}},
            "no planned share for 'control'",
        ),
        (lambda chance: chance - 0.5, {"propensity": None, "weights": "chance"}, "zero or more"),
    ],
)
def test_wrong_chances_shares_and_weights_are_named(change, roles, message):
    study = designs.known_chances(0)
    with pytest.raises(ls.InputError, match=message):
        fit(study, study.table.assign(chance=change(study.table["chance"])), **roles)


def test_the_average_is_right_when_either_nuisance_model_is_and_not_when_neither_is():
    covered = pd.DataFrame(map(claims.doubly_robust, range(15))).sum()
    assert min(covered["outcome model wrong"], covered["propensity model wrong"]) >= 12
    assert covered["both wrong"] == 0


def test_a_store_number_is_adjusted_for_as_a_label_and_an_age_is_not():
    study = designs.many_labels(1)
    table = study.table.assign(x1=(40 + 10 * study.table.x1).round())
    analysis = fit(study, table, method="t")
    found = analysis.average_effects.iloc[0]
    assert analysis.result.design.by_label == ("store",)
    assert found.low < 1 < found.high < found.plain_low
    assert analysis.effects["treated"].mean() == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("events", [0, 1, 3])
def test_with_few_events_the_interval_holds_newcombes(events):
    arm = np.arange(6600) < 600
    y = np.isin(np.arange(6600), [*range(events), *range(600, 612)])
    found = bare(arm * 1, y * 1).average_effects.iloc[0]
    low, high = confint_proportions_2indep(events, 600, 12, 6000, method="newcomb")
    assert found.low <= low + 1e-9 and found.high >= high - 1e-9
    if not events:
        assert (found.low, found.high) == pytest.approx((low, high), rel=0.05)


def test_groups_and_profits_hold_with_few_events():
    assert pd.DataFrame(map(claims.rare_groups_and_profits, range(10))).sum().min() >= 9


@pytest.mark.parametrize("scale", [1e-9, 3, 1e15])
def test_an_outcome_on_any_scale_gives_the_same_answer_scaled(scale):
    study = trial(600, effect="step")
    usual, scaled = (
        fit(study, study.table.assign(outcome=study.table.outcome * one), method="auto") for one in (1, scale)
    )
    for part in (lambda one: one.effects, lambda one: one.average_effects[["estimate", "low", "high"]]):
        np.testing.assert_allclose(part(scaled) / scale, part(usual), atol=1e-2)
    assert scaled.segments["rule"].equals(usual.segments["rule"])
    assert scaled.target(cost=scale).equals(usual.target(cost=1))
