"""One draw of each form of the benchmark of misleading and clean tables."""

import numpy as np
import pandas as pd
import pytest
from benchmarks.traps.verdicts import SETS, forms

import liftscope as ls
from liftscope.screening.screen import screen
from liftscope.spec import AnalysisSpec

FORMS = [one for name in SETS for one in forms(name)]


def cases(keep):
    return pytest.mark.parametrize(
        "form", [pytest.param(form, id=form.__name__) for kind, form in FORMS if keep(kind)]
    )


def screened(table, roles):
    """The question, or what was made of the table, with columns by their places."""
    place = list(table.columns).index
    try:
        study = screen(table, AnalysisSpec().with_arguments(**roles, features=None).roles).study
    except ls.Question as asked:
        return asked.setting, list(map(place, asked.columns))
    roles = study.design.roles
    return None, list(map(place, roles.features)), study.design.clusters, len(study.strata), study.x.tobytes()


@cases(lambda kind: kind != "clean")
def test_a_misleading_table_gets_a_question_or_an_answer_near_the_truth(form):
    case = form(np.random.default_rng(1))
    try:
        analysis = ls.analyze(case.table, **case.roles, method="r", base="linear")
    except ls.Question as asked:
        assert len(asked.answers) > 1
        return
    found = analysis.average_effects.sort_index().iloc[0]
    # Three standard errors, since among so many tables a 95% interval should sometimes miss.
    assert case.holds(analysis) if case.holds else abs(found.estimate - case.truth) < 3 * found.se


@cases(lambda kind: kind == "clean")
def test_a_clean_table_gets_no_question(form):
    case = form(np.random.default_rng(1))
    assert screened(case.table, case.roles)[0] is None


@cases(lambda kind: "names" not in kind)
def test_renaming_the_columns_changes_no_study_and_no_question(form):
    case = form(np.random.default_rng(2))
    names = {name: f"v{place}" for place, name in enumerate(case.table.columns, 1)}
    roles = case.roles | {
        role: names[case.roles[role]]
        for role in ("treatment", "outcome", "weights", "id", "cluster")
        if role in case.roles
    }
    if "propensity" in roles:
        roles["propensity"] = {arm: names[name] for arm, name in roles["propensity"].items()}
    assert screened(case.table.rename(columns=names), roles) == screened(case.table, case.roles)


@pytest.mark.parametrize("name", ["store_code", "zip", "customer_id", "hire_date"])
@pytest.mark.parametrize("values", [4, 40, 900])
def test_the_name_of_whole_numbers_changes_no_study(name, values):
    rng = np.random.default_rng(0)
    digits = 45_000 + np.arange(900) % values
    table = pd.DataFrame({"v1": digits, "arm": rng.integers(0, 2, 900), "y": rng.normal(size=900)})
    roles = {"treatment": "arm", "control": 0, "outcome": "y"}
    assert screened(table.rename(columns={"v1": name}), roles) == screened(table, roles)
