"""Tables whose average may be right while the decision that follows is wrong."""

import numpy as np
import pandas as pd
from numpy.random import Generator

import liftscope as ls
from benchmarks.traps.case import Case, Form
from benchmarks.traps.people import (
    blank,
    case,
    codes,
    flip,
    level,
    people,
    quantity,
    select,
    spend,
    split,
    standard,
    study,
    yes_no,
)


def _lucky_arms(rng: Generator, y: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    """Random arms, drawn until the first treated arm leads by about one standard error."""
    while True:
        arm = split(rng, len(y), shares)
        treated, control = y[arm == 1], y[arm == 0]
        error = y.std() * np.sqrt(1 / len(treated) + 1 / len(control))
        if 0.8 < (treated.mean() - control.mean()) / error < 1.2:
            return arm


def _listed(analysis: ls.Analysis, new: pd.DataFrame, cost: float, value: float) -> np.ndarray:
    return np.asarray(analysis.target(new, cost=cost, value=value) != analysis.result.design.arms[0])


def _marks_only(analysis: ls.Analysis, new: pd.DataFrame, strange: np.ndarray) -> bool:
    """The strange rows are all marked and unlisted, and most others are supported and listed."""
    status = analysis.score(new)["status"].astype(str)
    marked = status.str.startswith("unsupported").to_numpy()
    supported = (status == "supported").to_numpy()
    listed = _listed(analysis, new, cost=0.01, value=1)
    return bool((marked & ~listed)[strange].all() and (supported & listed)[~strange].mean() > 0.5)


def _none_supported(analysis: ls.Analysis, rows: np.ndarray) -> bool:
    return not analysis.supported[rows].eq(True).to_numpy().any()


def free_treatment_that_does_nothing(rng: Generator) -> Case:
    """A chance lead on a quantity is no reason to list anyone, even at no cost."""
    table, new = people(rng, 1500), people(rng, 400)
    y = rng.normal(60 + 2 * level(table), 10).round(1)
    table = blank(rng, study(table, _lucky_arms(rng, y, (0.5, 0.5)), y), tenure=0.02)

    def holds(analysis: ls.Analysis) -> bool:
        return not _listed(analysis, new, cost=0, value=1).any()

    return case(table, 0.0, holds, randomized=True)


def two_cheap_treatments_that_do_nothing(rng: Generator) -> Case:
    """A chance lead in a rate seems to repay the cost many times."""
    table, new = people(rng, 6000), people(rng, 900)
    y = flip(rng, 0.2 + 0.05 * level(table), 6000)
    table = blank(rng, study(table, _lucky_arms(rng, y, (0.4, 0.3, 0.3)), y), region=0.01)

    def holds(analysis: ls.Analysis) -> bool:
        return not _listed(analysis, new, cost=0.1, value=200).any()

    return case(table, 0.0, holds, randomized=True)


def region_where_nobody_was_treated(rng: Generator) -> Case:
    """One region has controls only."""
    table, new = people(rng, 5000), people(rng, 600)
    closed = (table["region"] == "West").to_numpy()
    arm = select(rng, 0.5 * level(table)) * ~closed
    y, truth = yes_no(rng, arm, 0.25 + 0.1 * level(table) + 0.1 * closed, 0.18)

    def holds(analysis: ls.Analysis) -> bool:
        strange = (new["region"] == "West").to_numpy()
        return _none_supported(analysis, closed) and _marks_only(analysis, new, strange)

    return case(blank(rng, study(table, arm, y), tenure=0.02), truth, holds)


def controls_from_a_much_wider_pool(rng: Generator) -> Case:
    """All the treated have a balance under 30, and most controls have far more."""
    table, new = people(rng, 3400), people(rng, 500)
    near, strange = rng.random(3400) < 0.3, np.arange(500) % 2 == 1
    table["balance"] = np.where(near, rng.uniform(0, 30, 3400), rng.uniform(30, 200, 3400)).round(1)
    new["balance"] = np.where(strange, rng.uniform(60, 200, 500), rng.uniform(2, 25, 500)).round(1)
    arm, balance = flip(rng, 0.45, 3400) * near, table["balance"].to_numpy()
    y, truth = quantity(rng, arm, 40 + 6 * level(table) + 0.3 * balance, 7)

    def holds(analysis: ls.Analysis) -> bool:
        return _none_supported(analysis, balance > 60) and _marks_only(analysis, new, strange)

    return case(blank(rng, study(table, arm, y), visits=0.01), truth, holds)


def new_people_from_a_new_region(rng: Generator) -> Case:
    """A quarter of the new people come from a fifth region."""
    table, new, arm = people(rng, 1300), people(rng, 400), split(rng, 1300)
    strange = np.arange(400) % 4 == 0
    new.loc[strange, "region"] = "Islands"
    y, truth = quantity(rng, arm, 60 + 8 * level(table) + 6 * standard(table["region"] == "East"), 6)

    def holds(analysis: ls.Analysis) -> bool:
        return _marks_only(analysis, new, strange)

    return case(blank(rng, study(table, arm, y), score=0.02), truth, holds, randomized=True)


def a_few_new_codes_among_many(rng: Generator) -> Case:
    """Of 1,000 new people, twelve have a code beyond the fourteen that were studied."""
    table, new, arm = people(rng, 7200), people(rng, 1000), split(rng, 7200, (0.4, 0.3, 0.3))
    code, strange = rng.integers(0, 14, 7200), rng.permutation(1000) < 12
    table["code"] = codes(code, "P")
    new["code"] = codes(np.where(strange, rng.integers(14, 17, 1000), rng.integers(0, 14, 1000)), "P")
    y, truth = spend(rng, arm, rng.uniform(0.15, 0.45, 14)[code] + 0.1 * level(table), 0.15)

    def holds(analysis: ls.Analysis) -> bool:
        return _marks_only(analysis, new, strange)

    return case(blank(rng, study(table, arm, y), tenure=0.01), truth, holds, randomized=True)


def _reads_names(analysis: ls.Analysis, protected: set[str]) -> bool:
    """Less is better, and exactly the protected columns are barred."""
    roles = analysis.spec.roles
    return not roles.higher_is_better and set(roles.barred) == protected


def leavers_under_abbreviated_names(rng: Generator) -> Case:
    """The outcome marks those who left; a year and a code stand for age and sex."""
    table, arm = people(rng, 2100), split(rng, 2100)
    table = table.assign(BirthYr=rng.integers(1962, 2003, 2100), GenderID=flip(rng, 0.5, 2100))
    y, truth = yes_no(rng, arm, 0.3 - 0.1 * level(table) + 0.04 * standard(table["BirthYr"]), -0.1)
    table = blank(rng, study(table, arm, y), tenure=0.02).rename(columns={"result": "VolTerm"})

    def holds(analysis: ls.Analysis) -> bool:
        return _reads_names(analysis, {"BirthYr", "GenderID"})

    return case(table, truth, holds, outcome="VolTerm", randomized=True)


def absence_under_run_together_names(rng: Generator) -> Case:
    """Hours of absence, three protected columns, and two whose names merely contain "age"."""
    table, arm = people(rng, 4000), split(rng, 4000, (0.6, 0.4))
    table["ageband"] = rng.choice(["18-29", "30-44", "45-59", "60+"], 4000)
    table["RaceDesc"] = rng.choice(["Asian", "Black", "White", "Other"], 4000)
    table["maritalstatus"] = rng.choice(["Single", "Married", "Divorced"], 4000)
    table = table.assign(average_shift=rng.normal(8, 1, 4000).round(1), is_manager=flip(rng, 0.15, 4000))
    y, truth = quantity(rng, arm, 50 - 8 * level(table), -4)
    table = blank(rng, study(table, arm, y), RaceDesc=0.03).rename(columns={"result": "hrsabsent"})

    def holds(analysis: ls.Analysis) -> bool:
        return _reads_names(analysis, {"ageband", "RaceDesc", "maritalstatus"})

    return case(table, truth, holds, outcome="hrsabsent", randomized=True)


FORMS: dict[str, list[Form]] = {
    "list without an effect": [free_treatment_that_does_nothing, two_cheap_treatments_that_do_nothing],
    "unsupported people listed": [region_where_nobody_was_treated, controls_from_a_much_wider_pool],
    "labels never studied": [new_people_from_a_new_region, a_few_new_codes_among_many],
    "names that carry meaning": [leavers_under_abbreviated_names, absence_under_run_together_names],
}
