"""Random sequences of uploads, edits, fits, opens and page changes, beside a record of the choices."""

import copy
import io
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import liftscope as ls
from liftscope.reporting.views.targeting import has_case
from liftscope.simulate import trial
from ui.session import PAGES

RESULT_PAGES = ("effects", "trust", "segments", "targeting", "share")
FEATURES = ("x1", "x2", "x3")


@cache
def table_of(seed):
    table = trial(120, columns=3, seed=seed).table.round(2).rename(columns={"outcome": "sales"})
    revenue = (table["x2"] + np.random.default_rng(seed + 9).normal(size=120)).round(2)
    return table.assign(id=[f"P{row}" for row in range(120)], revenue=revenue)


@dataclass
class Chosen:
    """What a fit depends on."""

    name: str
    seed: int
    joined: bool = False
    filtered: bool = False
    outcome: str = "sales"
    randomized: bool = False
    removed: frozenset = frozenset()
    barred: frozenset = frozenset()
    method: str = "t"

    @property
    def fit(self):
        return vars(self) | {"barred": self.barred - self.removed}


@dataclass
class Entered:
    """What it does not depend on."""

    cost: float | None = None
    values: dict = field(default_factory=dict)


class Session(RuleBasedStateMachine):
    def __init__(self, visitor):
        super().__init__()
        self.visitor, self.space, self.page = visitor, visitor.space, "data"
        self.chosen, self.fitted, self.entered, self.floor, self.saved = None, None, Entered(), 10, None

    def at(self, page):
        self.page = page
        return self.visitor.open(page)

    @property
    def current(self):
        return self.fitted is not None and self.fitted.fit == self.chosen.fit

    @property
    def has_files(self):
        return self.space.draft.inputs.has(self.space.draft.spec.table)

    @initialize()
    def begin(self):
        self.upload("spring", 0)
        self.fit()

    @rule(name=st.sampled_from(["spring", "autumn"]), seed=st.integers(0, 1))
    def upload(self, name, seed):
        again = self.chosen is not None and self.chosen.name == name
        files = {name: table_of(seed)} | (
            {"extra": table_of(0)[["id"]].assign(note="a")} if again and self.chosen.joined else {}
        )
        renamed = self.chosen is not None and not self.chosen.joined and self.has_files
        self.visitor.upload(**files)
        if again or renamed:
            self.chosen.name, self.chosen.seed = name, seed
        else:
            self.chosen, self.entered = Chosen(name, seed), Entered()
            self.at("data").set("Outcome", "sales").set("known before", list(FEATURES))
            self.visitor.set("Outcome", "revenue").set("known before", list(FEATURES)).set("Outcome", "sales")
            self.at("model").set("Method", "t").set("Built on", "linear")
        self.at("data")

    @precondition(lambda self: self.has_files and not self.chosen.joined)
    @rule()
    def add_a_file(self):
        data = table_of(0)[["id"]].assign(note="a").to_csv(index=False).encode()
        self.at("data").app.file_uploader[0].set_value([("extra.csv", data, "text/csv")])
        self.visitor.run()
        self.chosen.joined = True

    @precondition(lambda self: self.has_files)
    @rule()
    def filter_or_undo(self):
        if self.chosen.filtered:
            self.at("data").click("Undo")
        else:
            self.at("data").set("Filter the rows by", "x1").set("At least", "-1").click("Apply the filter")
        self.chosen.filtered ^= True

    @rule(outcome=st.sampled_from(["sales", "revenue"]))
    def set_outcome(self, outcome):
        self.at("data").set("Outcome", outcome)
        self.chosen.outcome = outcome

    @rule(randomized=st.booleans())
    def set_randomized(self, randomized):
        self.at("data").set("put in their groups", randomized)
        self.chosen.randomized = randomized

    @rule(name=st.sampled_from(FEATURES[1:]))
    def remove_or_restore_a_feature(self, name):
        features = set(self.at("data").control("known before").value) ^ {name}
        self.visitor.set("known before", sorted(features))
        self.chosen.removed ^= {name}

    @rule()
    def bar_or_unbar_a_feature(self):
        self.at("data").set("Barred from", sorted(set(self.visitor.control("Barred from").value) ^ {"x1"}))
        self.chosen.barred ^= {"x1"}

    @rule(method=st.sampled_from(["t", "s"]))
    def set_method(self, method):
        self.at("model").set("Method", method)
        self.chosen.method = method

    @rule()
    def fit(self):
        self.at("data").click("Confirm and analyse").wait()
        self.fitted, self.page = copy.copy(self.chosen), "effects"

    @precondition(lambda self: self.current and has_case(self.space.run.analysis))
    @rule(cost=st.sampled_from([0.5, 2.0]), value=st.sampled_from([1.0, 3.0]))
    def enter_terms(self, cost, value):
        self.at("targeting").set("Cost", str(cost)).set("Value", str(value))
        self.entered.cost, self.entered.values[self.chosen.outcome] = cost, value

    @rule(floor=st.sampled_from([10, 20]))
    def set_floor(self, floor):
        self.visitor.set("Smallest group", str(floor))
        self.floor = floor

    @precondition(lambda self: self.current)
    @rule()
    def save(self):
        self.space.run.analysis.save(file := io.BytesIO())
        value = self.entered.values.get(self.chosen.outcome)
        entered = Entered(self.entered.cost, {self.chosen.outcome: value}) if value else Entered()
        self.saved = file.getvalue(), copy.copy(self.chosen), entered, self.floor

    @precondition(lambda self: self.saved)
    @rule()
    def open_saved(self):
        self.at("start").drop("A saved analysis", "saved.liftscope", self.saved[0]).wait()
        self.chosen, self.fitted, self.entered = map(
            copy.deepcopy, (self.saved[1], self.saved[1], self.saved[2])
        )
        self.chosen.barred -= self.chosen.removed
        self.floor, self.page = max(self.floor, self.saved[3]), "effects"

    @rule(page=st.sampled_from(list(PAGES)), reload=st.booleans())
    def move(self, page, reload):
        if reload:
            self.visitor.reload()
        self.at(page)

    @invariant()
    def no_choice_is_lost(self):
        spec, chosen = self.space.draft.spec, self.chosen
        assert (spec.roles.outcome, spec.roles.randomized) == (chosen.outcome, chosen.randomized)
        assert spec.roles.features == tuple(name for name in FEATURES if name not in chosen.removed)
        assert set(spec.roles.barred) == chosen.barred - chosen.removed
        assert (spec.settings.method, spec.settings.base, spec.smallest) == (
            chosen.method,
            "linear",
            self.floor,
        )
        assert (len(spec.table.steps), len(spec.table.files)) == (chosen.filtered, 1 + chosen.joined)

    @invariant()
    def a_result_is_current_just_when_it_matches(self):
        visitor = self.visitor if self.page in RESULT_PAGES else self.at("share")
        assert ("Out of date" not in visitor.text) == self.current
        downloads = [one for one in visitor.app.button if one.label.startswith(("Download", "Save", "CSV"))]
        assert all(one.disabled != self.current for one in downloads)
        if self.current:
            analysis, value = self.space.run.analysis, self.entered.values.get(self.chosen.outcome)
            assert analysis.average_effects.equals(average_effects(self.chosen))
            assert (analysis.spec.terms and (analysis.prices.costs[0], analysis.prices.value)) == (
                value and (self.entered.cost, value)
            )
            assert analysis.spec.smallest == self.floor


def average_effects(chosen):
    table = table_of(chosen.seed)
    features = [name for name in FEATURES if name not in chosen.removed]
    roles = {
        "treatment": "arm",
        "control": "control",
        "outcome": chosen.outcome,
        "randomized": chosen.randomized,
    }
    rows = table[table["x1"] >= -1] if chosen.filtered else table
    return ls.analyze(rows, **roles, features=features, method="t", base="linear").average_effects


def test_no_result_passes_for_current_unless_it_matches_and_no_choice_is_lost(new_visitor):
    limits = settings(
        derandomize=True,
        max_examples=8,
        stateful_step_count=18,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        phases=["generate"],
    )
    run_state_machine_as_test(lambda: Session(new_visitor()), settings=limits)
