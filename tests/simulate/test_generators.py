from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression, LogisticRegression

from liftscope.simulate import campaign, market, markets, nie_wager, trial, workforce

RANDOMISED = {
    "nie-wager B": partial(nie_wager, "B"),
    **{f"campaign {shape}": partial(campaign, effect=shape) for shape in ("constant", "step", "smooth")},
    "three arms": partial(campaign, effect="mixed", arms=3, share=2 / 3),
    "spend": partial(campaign, outcome="spend"),
    "trial": partial(trial, arms=3, effect="linear"),
    "yes/no trial": partial(trial, effect="step", binary=True),
    "market": partial(market, distance=0.5),
    "yes/no market": partial(market, binary=True),
}
GENERATORS = RANDOMISED | {
    **{f"nie-wager {setup}": partial(nie_wager, setup) for setup in "ACD"},
    **{f"workforce {shape}": partial(workforce, effect=shape) for shape in ("step", "smooth", "mixed")},
    "clusters": partial(trial, clusters=20, confounding=0.5),
}


def difference(table, roles, arm):
    """The plain difference from control, and its standard error."""
    outcome = table.groupby(roles["treatment"])[roles["outcome"]]
    means, errors = outcome.mean(), outcome.sem()
    return means[arm] - means[roles["control"]], np.hypot(errors[arm], errors[roles["control"]])


@pytest.mark.parametrize("name", GENERATORS)
def test_the_seed_decides_a_study_and_its_parts_fit_together(name):
    study, same, other = (GENERATORS[name](500, seed=seed) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(study.table, same.table)
    assert not study.table.equals(other.table)
    assert set(study.table[study.roles["treatment"]]) == {study.roles["control"], *study.effects.columns}
    assert study.effects.index.equals(study.table.index)
    assert study.table[study.roles["features"]].notna().all(axis=None)
    assert study.roles["randomized"] == (name in RANDOMISED)


@pytest.mark.parametrize("name", RANDOMISED)
def test_stated_effects_are_what_a_large_experiment_measures(name):
    study = RANDOMISED[name](150_000)
    for arm, truth in study.effects.items():
        order = truth.sort_values().index
        for half in (order[:75_000], order[75_000:]):
            measured, error = difference(study.table.loc[half], study.roles, arm)
            assert measured == pytest.approx(truth[half].mean(), abs=4 * error)


@pytest.mark.parametrize(
    "generate",
    [
        partial(nie_wager, "C"),
        partial(workforce, effect="constant"),
        partial(campaign, effect="constant", arms=3),
        partial(trial, binary=True, base_rate=0.9, clusters=50),
        partial(trial, effect="none", confounding=1),
    ],
)
def test_a_constant_effect_is_the_same_for_every_row(generate):
    assert generate(20_000).effects.std().max() < 1e-12


def test_self_selection_flatters_the_course_until_it_is_adjusted_for():
    study = workforce(40_000, effect="constant")
    design = pd.get_dummies(study.table[study.roles["features"]]).assign(
        trained=study.table.training == "trained"
    )
    assert difference(study.table, study.roles, "trained")[0] > 0.9
    assert LinearRegression().fit(design, study.table.productivity).coef_[-1] == pytest.approx(0.5, abs=0.05)


def test_a_tenth_of_a_campaign_buy_and_their_spend_is_skewed():
    spend = campaign(outcome="spend").table.spend
    assert 0.08 < (spend > 0).mean() < 0.13
    assert spend[spend > 0].skew() > 2


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 30), min_size=2, max_size=4), st.floats(0, 1))
def test_arms_keep_their_shares_however_strong_the_confounding(shares, confounding):
    study = trial(20_000, arms=len(shares), shares=shares, confounding=confounding)
    counted = study.table.arm.value_counts(normalize=True)[["control", *study.effects.columns]]
    np.testing.assert_allclose(counted, np.divide(shares, sum(shares)), atol=0.015)


def test_full_confounding_leaves_half_the_rows_with_hardly_any_counterpart():
    table = trial(20_000, confounding=1).table
    features = table[["x1", "x2"]]
    propensity = LogisticRegression().fit(features, table.arm).predict_proba(features)
    assert (propensity.min(axis=1) < 0.05).mean() == pytest.approx(0.5, abs=0.05)


def test_the_control_arm_converts_at_the_base_rate():
    table = trial(100_000, binary=True, base_rate=0.02).table
    assert table.outcome[table.arm == "control"].mean() == pytest.approx(0.02, abs=0.002)


def test_a_cluster_shares_its_arm_and_a_shock():
    table = trial(20_000, clusters=200, effect="none").table
    features = table[["x1", "x2"]]
    residual = table.outcome - LinearRegression().fit(features, table.outcome).predict(features)
    assert (table.groupby("cluster").arm.nunique() == 1).all()
    assert residual.groupby(table.cluster).mean().var() == pytest.approx(0.5, abs=0.15)


def test_clusters_are_confounded_by_a_column_of_the_table():
    table = trial(5000, clusters=200, confounding=1).table
    assert table.x2.corr(table.arm == "treated") > 0.6


@pytest.mark.parametrize(("distance", "correlation"), [(0, 1), (0.5, 0.707), (1, 0), (2, -1)])
def test_distance_sets_how_far_two_markets_effects_agree(distance, correlation):
    target, source = (market(30_000, distance=d).effects.offer for d in (0, distance))
    assert target.corr(source) == pytest.approx(correlation, abs=0.03)


@pytest.mark.parametrize("binary", [False, True])
def test_another_baseline_or_noise_leaves_a_markets_effects_alone(binary):
    plain = market(2000, binary=binary)
    other = market(2000, binary=binary, level=3, noise=2, baseline_distance=1)
    pd.testing.assert_frame_equal(plain.effects, other.effects)
    assert other.table.outcome.mean() > plain.table.outcome.mean() + 0.1


def test_the_nearest_source_teaches_the_targets_effects_and_the_farthest_misleads():
    world = markets((0.1, 2), seed=3)
    numbers = [f"x{j}" for j in range(1, 9)]
    agreement = [
        np.corrcoef(
            LinearRegression().fit(s.table[numbers], s.effects.offer).predict(world.unseen.table[numbers]),
            world.unseen.effects.offer,
        )[0, 1]
        for s in world.sources.values()
    ]
    assert agreement[0] > 0.3
    assert agreement[1] < -0.3
