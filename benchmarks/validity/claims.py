"""Each claim as a function of one simulated study. It gives a yes or no for each line of the table."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

import liftscope as ls
from benchmarks.validity import designs
from liftscope.assessment import assess
from liftscope.cate.fit import fit_cate
from liftscope.diagnostics.randomization import RandomizationTest, has_constant_propensity, randomization_test
from liftscope.inference.average import average_effect
from liftscope.inference.groups import group_effects
from liftscope.inference.ranking import rank
from liftscope.nuisance.aipw import Comparison, compare_arms
from liftscope.nuisance.fit import Nuisances, fit_nuisances
from liftscope.nuisance.scores import Estimate
from liftscope.nuisance.support import SupportModel, fit_support_model
from liftscope.progress import Tracker
from liftscope.regressors.bases import BASES
from liftscope.regressors.folds import make_folds
from liftscope.simulate import Simulated, trial
from liftscope.spec import AnalysisSpec, Roles, Settings
from liftscope.study.study import make_study

METHODS = ("auto", "s", "t", "x", "r", "dr", "tarnet")
Design = Callable[..., Simulated]

COVERAGE: dict[str, Design] = {
    "randomised": partial(trial, 1000, effect="step"),
    "confounded": partial(trial, 1000, effect="step", confounding=0.3),
    "clustered": partial(trial, 1000, clusters=40),
    "rare outcome": partial(trial, 3000, binary=True, base_rate=0.02),
    "200 rows": partial(trial, 200, effect="step"),
    "poor overlap": partial(trial, 1000, effect="step", confounding=1.0),
    "0 to 5 events": designs.few_events,
    "0 to 5 amounts": partial(designs.few_events, amounts=True),
    "weights": designs.weighted,
    "known chances": designs.known_chances,
    "no features": designs.no_features,
    "200 labels": designs.many_labels,
    "1,000 labels": partial(designs.many_labels, labels=1000, rows=6000, numbered=False),
}
CONSTANT: dict[str, Design] = {
    "randomised": partial(trial, 1000),
    "confounded": partial(trial, 1000, confounding=0.3),
    "yes/no, three arms": partial(trial, 2000, binary=True, arms=3),
    "clustered": partial(trial, 1000, clusters=40),
}
VARYING: dict[str, Design] = {
    "a weak step": partial(trial, 1000, effect="step", size=0.25),
    "a strong line": partial(trial, 1000, effect="linear", size=0.5),
}


def _product(seed: int) -> Simulated:
    """An effect that no one column gives away."""
    study = trial(1000, effect="none", seed=seed)
    effect = 0.6 * np.sign(study.table.x2 * study.table.x3)
    table = study.table.assign(outcome=study.table.outcome + effect * (study.table.arm == "treated"))
    return replace(study, table=table, effects=effect.to_frame("treated"))


VARYING["two columns together"] = _product


def _first_stage(
    study: Simulated, seed: int
) -> tuple[Nuisances, tuple[Comparison, ...], SupportModel, RandomizationTest | None]:
    made = make_study(study.table, Roles(**study.roles))
    test, folds = randomization_test(made), make_folds(made.arm, made.cluster, seed)
    nuisances = fit_nuisances(made, folds, seed, Tracker(), use_shares=has_constant_propensity(test))
    support = fit_support_model(nuisances)
    return nuisances, compare_arms(nuisances, support), support, test


def _fit(study: Simulated, methods: tuple[str, ...], seed: int) -> dict[str, ls.Analysis]:
    """What `analyze` does, with the first stage shared between methods."""
    stage = _first_stage(study, seed)
    fits: dict[str, ls.Analysis] = {}
    for settings in (Settings(seed=seed).replace(method=method) for method in methods):
        cate = fit_cate(stage[0], stage[1], settings, BASES["boosting"], Tracker())
        fits[settings.method] = ls.Analysis(AnalysisSpec(settings=settings), assess(*stage, cate, settings))
    return fits


def _covers(interval: Estimate, truth: float) -> bool:
    return bool(interval.low <= truth <= interval.high)


def average_is_covered(name: str, seed: int) -> dict[str, bool]:
    """The headline does not depend on the method, so none is fitted."""
    study = COVERAGE[name](seed=seed)
    nuisances, comparisons, *_ = _first_stage(study, seed)
    comparison, truth = comparisons[0], study.effects["treated"].to_numpy()
    average = average_effect(comparison, use_shares=nuisances.use_shares)
    return {"covered": _covers(average.effect, truth[comparison.covered].mean())}


def doubly_robust(seed: int) -> dict[str, bool]:
    """Coverage in a confounded study when a model is replaced by one that ignores the features."""
    comparison = _first_stage(trial(1000, confounding=0.25, seed=seed), seed)[1][0]
    arm, y = comparison.study.arm, comparison.study.y
    outcomes = np.tile(np.bincount(arm, y) / np.bincount(arm), (len(y), 1))
    propensities = np.tile(np.bincount(arm) / len(y), (len(y), 1))
    broken = {
        "outcome model wrong": replace(comparison, outcomes=outcomes),
        "propensity model wrong": replace(comparison, propensities=propensities),
        "both wrong": replace(comparison, outcomes=outcomes, propensities=propensities),
    }
    return {name: _covers(one.effect.mean(), 1.0) for name, one in broken.items()}


def rare_groups_and_profits(seed: int) -> dict[str, bool]:
    """With 0 to 5 events among the treated: a third of the rows, and the profit of treating everyone."""
    study = designs.few_events(seed)
    analysis, truth = _fit(study, ("r",), seed)["r"], study.effects["treated"].iloc[0]
    comparison = analysis.result.with_rows("The benchmark").comparisons[0]
    group = group_effects(comparison, np.arange(len(study.table)) % 3, 3).iloc[0]
    everyone = next(one for one in analysis.plan(cost=0.1, value=40).simple if one.kind == "everyone")
    return {
        "group covered": bool(group["low"] <= truth <= group["high"]),
        "profit covered": _covers(everyone.profit, everyone.treated * (40 * truth - 0.1)),
    }


def false_alarms(name: str, seed: int, methods: tuple[str, ...] = METHODS) -> dict[str, bool]:
    fits = _fit(CONSTANT[name](seed=seed), methods, seed)
    # The verdict is for each arm; a segment in any arm counts.
    lines = {method: fit.result.findings[0].heterogeneity.varies for method, fit in fits.items()}
    return lines | {"any segment": len(fits[methods[0]].segments) > 0}


@cache
def _sources() -> Any:
    """Earlier studies whose effects do vary, to tempt a pilot whose effect does not."""
    studies = {shape: trial(2000, effect=shape, seed=10**6) for shape in ("step", "linear", "constant")}
    return ls.fit_sources({name: one.table for name, one in studies.items()}, **studies["step"].roles)


def false_alarm_of_transfer(seed: int) -> dict[str, bool]:
    study = trial(300, seed=seed)
    analysis = ls.analyze(study.table, **study.roles, method="transfer", sources=_sources(), seed=seed)
    return {"transfer": analysis.result.findings[0].heterogeneity.varies}


def varying_effect(name: str, seed: int, method: str = "auto") -> dict[str, bool]:
    """Power, and the coverage of what is then said about groups and about profit."""
    study = VARYING[name](seed=seed)
    analysis = _fit(study, (method,), seed)[method]
    found, rows = analysis.result.findings[0], analysis.result.with_rows("The benchmark")
    truth = study.effects["treated"].to_numpy()

    best = found.groups.iloc[0]
    order = np.argsort(rank(rows.effects[:, 0], rows.supported[:, 0], rows.folds).middles)
    best_truth = truth[order[: int(best["rows"])]].mean()

    people = [VARYING[name](seed=10**6 + 20 * seed + part) for part in range(10)]
    new, effects = (pd.concat([getattr(one, part) for one in people]) for part in ("table", "effects"))
    cost = max(float(effects["treated"].mean()), 0.1)  # treating everyone breaks even at best
    chosen = analysis.target(new, cost=cost).to_numpy() == "treated"
    profit = analysis.plan(people=len(new), cost=cost).targeted.profit
    return {
        "varies": found.heterogeneity.varies,
        "best fifth covered": bool(best["low"] <= best_truth <= best["high"]),
        "profit covered": _covers(profit, float(((effects["treated"].to_numpy() - cost) * chosen).sum())),
    }
