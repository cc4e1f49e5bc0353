"""Honest subgroups: rules are found on half the rows and estimated on the rest (Athey and Imbens 2016)."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

from liftscope.diagnostics.findings import ArmFindings
from liftscope.inference.groups import group_effects
from liftscope.inference.heterogeneity import LEVEL
from liftscope.inference.score_tests import z_scores
from liftscope.nuisance.aipw import Comparison, partial_out_constant
from liftscope.nuisance.scores import Estimate
from liftscope.policy.barred import allowed_encoding
from liftscope.policy.clauses import Between, Clause, selects
from liftscope.policy.segment_tree import bin_column, grow
from liftscope.regressors.folds import make_folds
from liftscope.spec import Label
from liftscope.study.sampling import subsample, table_of
from liftscope.study.study import Study

SEARCH_ROWS = 100_000


@dataclass(frozen=True, kw_only=True)
class Segment:
    clauses: tuple[Clause, ...]
    rows: int  # studied rows that the rule names
    share: float
    unsupported: int  # of those; the effect does not speak for them
    measured_on: int  # rows of this arm and of control that had no part in finding the rule
    effect: Estimate  # the intervals of one arm's segments hold together

    @property
    def rule(self) -> str:
        return " and ".join(map(str, self.clauses))

    def selects(self, table: pd.DataFrame) -> np.ndarray:
        """Which rows of any table the rule names."""
        return selects(self.clauses, table)


@dataclass(frozen=True)
class Segmentation:
    """`unconfirmed`: the effect varies, but no rule on the allowed columns held on the other half."""

    arm: Label
    verdict: Literal["found", "no evidence", "unconfirmed"]
    segments: tuple[Segment, ...] = ()  # those who benefit most come first


def discovery_rows(study: Study, seed: int) -> np.ndarray:
    """The rows in which to search: half of each arm's clusters at random, or fewer in a very large study."""
    parts = int(np.clip(len(study.y) // SEARCH_ROWS, 2, 100))
    return make_folds(study.arm, study.cluster, seed + 1, parts).of_row == 0


def find_segments(comparison: Comparison, findings: ArmFindings, seed: int) -> Segmentation:
    if not findings.heterogeneity.varies:
        return Segmentation(findings.arm, "no evidence")
    study, searched = comparison.study, discovery_rows(comparison.study, seed)
    treatment, outcome = comparison.residuals()
    rules, found = _search(comparison, np.flatnonzero(searched & (treatment != 0)), seed)
    if not rules:
        return Segmentation(findings.arm, "unconfirmed")
    group = np.argmax([selects(rule, study.table)[study.kept] for rule in rules], axis=0)
    honest_group = np.where(searched, len(rules), group)
    measured = group_effects(comparison, honest_group, len(rules) + 1, simultaneous=True)[:-1]
    # Bonferroni over the arms.
    needed = -special.ndtri(LEVEL / len(study.design.treated_arms))
    agreement = calibration_z(found[group], treatment * ~searched, outcome, study.cluster)
    if agreement < needed or measured["estimate"].count() < 2:
        return Segmentation(findings.arm, "unconfirmed")
    segments = [
        Segment(
            clauses=tuple(_plainest(clause, study) for clause in rules[index]),
            rows=int(np.sum(group == index)),
            share=float(np.mean(group == index)),
            unsupported=int(np.sum((group == index) & ~comparison.supported)),
            measured_on=int(line["treated"] + line["control"]),
            effect=Estimate(*line[["estimate", "low", "high", "se"]].tolist()),
        )
        for index, line in measured.dropna().iterrows()
    ]
    segments.sort(key=lambda one: -study.design.roles.sign * one.effect.estimate)
    return Segmentation(findings.arm, "found", tuple(segments))


def calibration_z(
    expected: np.ndarray, treatment: np.ndarray, outcome: np.ndarray, cluster: np.ndarray | None
) -> float:
    """The score test of a zero slope of the effect on `expected`, from a Comparison's residuals."""
    variance = treatment * treatment
    if not variance.any():
        return 0.0
    residual = treatment * partial_out_constant(treatment, outcome)
    return float(z_scores(expected[:, None] / (expected.std() or 1), residual, variance, cluster)[0])


def _search(
    comparison: Comparison, rows: np.ndarray, seed: int
) -> tuple[list[tuple[Clause, ...]], np.ndarray]:
    """The rules, and each one's effect among the searched rows."""
    study, rows = comparison.study, subsample(SEARCH_ROWS, rows, seed)
    treatment, outcome = (one[rows] for one in comparison.residuals())
    weight = treatment * treatment
    if not weight.any():
        return [], np.empty(0)
    residual = treatment * partial_out_constant(treatment, outcome)
    terms = np.array([residual, weight, residual * residual, treatment > 0, treatment < 0])
    cluster = None if study.cluster is None else pd.factorize(study.cluster[rows])[0]
    table, features = table_of(study, rows), allowed_encoding(study.design).features
    leaves = grow([bin_column(one, table[one.name]) for one in features if one.width], terms, cluster)
    effects = [residual[leaf.rows].sum() / weight[leaf.rows].sum() for leaf in leaves]
    return [leaf.rule for leaf in leaves], np.array(effects)


def _plainest(clause: Clause, study: Study) -> Clause:
    """A range that holds one observed value becomes that value."""
    if not isinstance(clause, Between):
        return clause
    column = study.table[clause.feature.name]
    values = clause.feature.values(column)[replace(clause, blanks=False).holds(column)]
    return replace(clause, only=float(values[0])) if len(values) and not np.ptp(values) else clause
