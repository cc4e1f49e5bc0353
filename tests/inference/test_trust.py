"""The placebo, the bound on hidden confounding, and one meaning of support."""

import causaldata
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from benchmarks.validity import designs

import liftscope as ls
from liftscope.diagnostics.sensitivity import bias_factor
from liftscope.reporting.views.targeting import targeting_view
from liftscope.reporting.views.trust import trust_view
from liftscope.simulate import trial

QUICK = {"method": "r", "base": "linear"}


def selected_on(hidden_weight):
    """Treatment follows a measured score, and perhaps an ability that last year's outcome also shows."""
    random = np.random.default_rng(0)
    score, ability, push, *noise = random.normal(size=(5, 4000))
    treated = 0.5 * score + hidden_weight * ability + push > 0
    table = pd.DataFrame({"score": score, "last": score + ability + noise[0], "t": treated})
    table["y"] = score + ability + treated + noise[1]
    return ls.analyze(table, treatment="t", control=False, outcome="y", features=["score", "last"], **QUICK)


def test_the_placebo_fails_under_hidden_confounding_and_passes_without():
    fair, unfair = (selected_on(weight).result.findings[0].placebo for weight in (0, 0.5))
    assert (fair.column, fair.passed, unfair.passed) == ("last", True, False)


def test_an_observational_study_never_passes_all_checks():
    analysis = selected_on(0)
    assert "No check can prove that" in trust_view(analysis).sentences()[0]
    assert "passes all" not in analysis.report()


def test_the_bound_is_reached_by_a_hidden_twin_of_the_measured_column():
    x, twin, push, noise = np.random.default_rng(1).normal(size=(4, 200_000))
    table = pd.DataFrame({"x": x, "d": 0.4 * (x + twin) + push})
    table["y"] = 0.7 * (x + twin) + noise
    short, first = smf.ols("y ~ d + x", table).fit(), smf.ols("d ~ x", table).fit()
    f2 = [model.tvalues["x"] ** 2 / model.df_resid for model in (first, short)]
    scale = short.bse["d"] * np.sqrt(short.df_resid)
    assert scale * bias_factor(*f2) == pytest.approx(short.params["d"], rel=0.04)


def test_the_reported_bound_is_the_bias_from_a_hidden_twin():
    x, twin, push, noise = np.random.default_rng(2).normal(size=(4, 20_000))
    table = pd.DataFrame({"x": x, "t": 0.3 * (x + twin) + push > 0, "y": x + twin + noise})
    found = ls.analyze(
        table, treatment="t", control=False, outcome="y", features=["x"], **QUICK
    ).result.findings[0]
    # The twin's covariance with the arm, 0.110, over the arm's variance given x, 0.238.
    assert found.sensitivity.bias == pytest.approx(0.463, rel=0.1)


def test_supported_means_one_thing_for_the_headline_the_list_and_new_rows():
    trainees = causaldata.nsw_mixtape.load_pandas().data.query("treat == 1")
    table = pd.concat([trainees, causaldata.cps_mixtape.load_pandas().data], ignore_index=True)
    analysis = ls.analyze(table, treatment="treat", control=0, outcome="re78", **QUICK).with_terms(cost=10)
    supported, scored = analysis.supported[1], analysis.score(table)
    assert analysis.spec.roles.barred and 0.02 < supported.mean() < 0.5
    assert analysis.average_effects["rows"].iloc[0] == supported[table.treat == 1].sum()
    assert (scored["status"] == "supported").equals(supported.rename("status"))
    for arm, cost in (
        (analysis.target(), analysis.listing["cost"]),
        (scored["recommended_arm"], scored["expected_cost"]),
    ):
        assert arm.any() and not arm[~supported].any()
        assert cost.sum() == 10 * arm.sum()


@pytest.mark.parametrize("labels", [3, 300])
def test_a_label_that_was_never_studied_is_marked_and_left_out_and_a_rare_one_is_not(labels):
    study = trial(1500)
    table = study.table.assign(shop=[f"S{row % labels}" for row in range(1500)])
    analysis = ls.analyze(table, **study.roles | {"features": ["x1", "shop"]}, **QUICK)
    scored = analysis.score(table.head(3).assign(shop=["S0", f"s{labels - 1}", "Elsewhere"]), cost=0.1)
    assert scored["status"].tolist() == ["supported", "supported", "unsupported"]
    assert scored["expected_cost"].tolist() == [0.1, 0.1, 0]


def test_an_arm_without_a_shown_benefit_is_given_to_nobody():
    study = trial(1500, arms=3, effect="none", seed=3)
    helped = study.table.assign(outcome=study.table.outcome + (study.table.arm == "A"))
    assert set(ls.analyze(study.table, **study.roles, **QUICK).target(cost=0)) == {"control"}
    assert set(ls.analyze(helped, **study.roles, **QUICK).target(cost={"A": 5, "B": 0})) == {"control"}


def test_the_bound_sees_a_column_that_is_adjusted_for_label_by_label():
    study = designs.many_labels(0)
    hidden = ls.analyze(study.table, **study.roles, **QUICK).result.findings[0].sensitivity
    assert hidden.strongest_column == "store" and hidden.bias > 0.5


def test_new_store_numbers_stores_without_an_arm_and_far_values_are_unsupported():
    study = designs.many_labels(0, labels=40)
    table = study.table.assign(
        store=2 * study.table.store, arm=study.table.arm.mask(study.table.store == 7, "control")
    )
    analysis = ls.analyze(table, **study.roles, **QUICK)
    assert not analysis.supported["treated"][table.store == 14].any()
    new = table.head(4).assign(store=[10, 11, 14, 10], x1=[0, 0, 0, 30])
    assert analysis.score(new)["status"].tolist() == ["supported", *["unsupported"] * 3]


def test_advice_says_what_it_rests_on():
    study = trial(1000, confounding=0.2)
    for features, opening in ((["x1", "x2"], "If nothing unmeasured"), ([], "Settle the problem")):
        analysis = ls.analyze(study.table, **study.roles | {"features": features}, **QUICK)
        assert targeting_view(analysis.with_terms(cost=0)).sentences()[0].startswith(opening)


def test_a_pair_of_labels_that_was_never_treated_is_named_and_left_out():
    study, row = trial(2400), np.arange(2400)
    table = study.table.assign(team=np.array(list("ABC"))[row % 3], hours=np.where(row % 4, "full", "part"))
    shut_out = (table.team == "B") & (table.hours == "part")
    table["arm"] = table.arm.mask(shut_out, "control")
    analysis = ls.analyze(table, treatment="arm", control="control", outcome="outcome", **QUICK)
    assert analysis.supported["treated"].equals((~shut_out).rename("treated"))
    assert analysis.result.findings[0].left_out == ("team is B and hours is part",)
