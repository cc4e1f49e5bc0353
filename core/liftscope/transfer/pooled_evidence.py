"""Pooled evidence: the target's effects if it is exchangeable with the closest earlier studies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from liftscope.assessment import assess
from liftscope.cate.fit import CateFit
from liftscope.diagnostics.randomization import has_constant_propensity, randomization_test
from liftscope.inference.score_tests import CLIP
from liftscope.io.names import match_column
from liftscope.nuisance.aipw import compare_arms, partial_out_constant
from liftscope.nuisance.fit import fit_nuisances
from liftscope.nuisance.scores import Estimate, Scores, two_sided_p
from liftscope.nuisance.support import fit_support_model
from liftscope.progress import Tracker
from liftscope.regressors.folds import Folds, make_folds
from liftscope.regressors.models import HeldOut
from liftscope.result import Result
from liftscope.study.encoding import Category, Encoding
from liftscope.study.strata import find_strata
from liftscope.study.study import Study
from liftscope.transfer.harmonize import column_kind, sample_rows
from liftscope.transfer.matching import InputMap
from liftscope.transfer.random_effects import new_study
from liftscope.transfer.sources import Sources

LOG_LIKELIHOOD_GAP = 2.0  # the most by which a close study may fit the target worse than the best
MOST_ROWS = 40_000
CONFLICT_LEVEL = 0.05
NORMAL_MARGIN = 1.96


@dataclass(frozen=True, eq=False, kw_only=True)
class PooledEvidence:
    studies: tuple[str, ...]  # the closest first
    expected: tuple[Estimate, ...]  # for each treated arm, the average effect in a new study like them
    averages: tuple[Estimate, ...]  # the same, once the target's own estimate is counted too
    p_value: float  # of the test that the target is exchangeable with them
    differs_in: str | None  # the column along which its effects depart most, if not in their average or size
    size: int  # the close studies' rows
    result: Result  # the target's model of the effects, measured on those rows, or a random part of them

    @property
    def contradicted(self) -> bool:
        return self.p_value < CONFLICT_LEVEL


def close_studies(losses: dict[str, np.ndarray], arms: int) -> tuple[str, ...]:
    """Those whose effects fit the target about as well as the best one's, from each row's R-loss."""
    totals = pd.Series({name: loss.sum() for name, loss in losses.items()}).sort_values(kind="stable")
    # Control rows count once for each treated arm.
    noise = 2 * (arms - 1) / arms * totals.iloc[0] / len(losses[totals.index[0]])
    return tuple(totals.index[totals - totals.iloc[0] <= 2 * LOG_LIKELIHOOD_GAP * noise])


def pooled_evidence(
    target: Result,
    sources: Sources,
    input_map: InputMap,
    close: Sequence[str],
    source_effects: dict[str, np.ndarray],
    track: Tracker,
) -> PooledEvidence:
    """A random-effects prediction of the target's ATE, and Bonferroni-combined z-tests of exchangeability.

    `source_effects` has every usable source's (rows, treated arms) effects for the target's rows.
    """
    own = target.with_rows("The second answer")
    study, number, folds, modelled = _pooled_study(own.study, sources, close, target.settings.seed)
    adjusted, seed = _with_study_column(study, number), target.settings.seed
    randomization, own_folds = randomization_test(adjusted), make_folds(study.arm, study.cluster, seed)
    nuisances = fit_nuisances(
        adjusted, own_folds, seed, track, use_shares=has_constant_propensity(randomization)
    )
    comparisons = [replace(one, study=study) for one in compare_arms(nuisances, fit_support_model(nuisances))]
    # The target's model is held out by the sources' folds.
    nuisances = replace(nuisances, study=study, task=replace(nuisances.task, folds=folds))
    encoding, model = target.predictor.encoding, target.predictor.model
    cate = CateFit(encoding, model, HeldOut(encoding(study.table), folds)(model))
    result = assess(nuisances, comparisons, target.support_model, randomization, cate, target.settings)

    expected, averages = [], []
    tests: list[tuple[float, str | None]] = []
    for at, (comparison, found) in enumerate(zip(comparisons, target.findings, strict=True)):
        covered, estimates = own.comparisons[at].covered, []
        for index, name in enumerate(close):
            rows = comparison.supported & (number == index)
            if rows.sum() > 1:
                # Transport the study's estimate to the target's covariates, by the study's network.
                measured = comparison.effect.where(rows).mean()
                move = source_effects[name][covered, at].mean() - modelled[rows, at].mean()
                estimates.append((measured.estimate + move, measured.se))
        all_averages = np.array([effects[covered, at].mean() for effects in source_effects.values()])
        means, errors = np.transpose(estimates)
        prior, effect = new_study(means, errors, all_averages), found.average.effect
        expected.append(prior.summary())
        averages.append(prior.given(effect.estimate, _implied_se(effect)).summary())
        gap = (effect.estimate - expected[-1].estimate) / np.hypot(_implied_se(effect), expected[-1].se)
        tests.append((float(two_sided_p(gap)), None))

    # One model is tested on both samples, so that its own misfit cancels.
    slopes, ses = np.array([_residual_slopes(one, sources, input_map, close) for one in (target, result)]).T
    gaps = np.nan_to_num((slopes[..., 0] - slopes[..., 1]) / np.hypot(ses[..., 0], ses[..., 1])).T
    for along_sources, *along_columns in two_sided_p(gaps).tolist():
        slot = study.design.encoding.slots[int(np.argmin(along_columns))]
        tests += [(along_sources, None), (min(along_columns) * len(along_columns), slot.feature.name)]
    p_value, column = min(tests, key=lambda test: test[0])
    return PooledEvidence(
        studies=tuple(close),
        expected=tuple(expected),
        averages=tuple(averages),
        p_value=min(p_value * len(tests), 1.0),
        differs_in=column,
        size=sum(sources.studies[name].size for name in close),
        result=result,
    )


def _residual_slopes(
    result: Result, sources: Sources, input_map: InputMap, close: Sequence[str]
) -> np.ndarray:
    """(treated arms, directions, slope or its standard error) of the target model's R-residual, regressed on
    the close studies' predicted effect and then on each column.
    """
    rows = result.with_rows("The second answer")
    study, heads = rows.study, sources.heads_for(result.design.arms)
    inputs = input_map(result.predictor.encoding(study.table.iloc[study.kept]))
    by_source = sources.network.held_out(inputs, rows.folds)[:, [heads[name] for name in close]]
    scores = by_source.mean(axis=1)

    def along(values: np.ndarray, treatment: np.ndarray, residual: np.ndarray) -> tuple[float, float]:
        variance = treatment * treatment
        centred = values - variance @ values / variance.sum()
        if variance @ (centred * centred) < 1e-9 * variance.sum():
            return 0.0, np.inf
        slope = Scores(centred * treatment * residual, centred * centred * variance, study.cluster).mean()
        return slope.estimate, _implied_se(slope)

    slopes = []
    for comparison, effects in zip(rows.comparisons, rows.effects.T, strict=True):
        treatment, outcome = comparison.residuals()
        residual = partial_out_constant(treatment, outcome - treatment * effects)
        directions = [scores[:, comparison.index] - scores[:, 0], *np.clip(study.x.T, -CLIP, CLIP)]
        slopes.append([along(values, treatment, residual) for values in directions])
    return np.array(slopes)


def _implied_se(found: Estimate) -> float:
    """The standard error implied by the t interval, which allows for few degrees of freedom."""
    return (found.high - found.low) / 2 / NORMAL_MARGIN


def _pooled_study(
    target: Study, sources: Sources, close: Sequence[str], seed: int
) -> tuple[Study, np.ndarray, Folds, np.ndarray]:
    """The close studies' rows under the target's columns and labels; and each row's study, fold, and effects
    by its own study's network.
    """
    rows, design = sources.rows, target.design
    assert rows is not None
    number = np.array([close.index(name) if name in close else -1 for name in sources.studies])[rows.study]
    arm = sources.arms_of_rows(design.arms)
    kept = np.flatnonzero((number >= 0) & (arm >= 0))
    kept = kept[sample_rows(number[kept] * len(design.arms) + arm[kept], MOST_ROWS, seed)]
    number, arm, y = number[kept], arm[kept], rows.y[kept]

    def column(name: str) -> pd.api.extensions.ExtensionArray:
        found, own = match_column(rows.features.columns, name), target.column(name)
        if found is not None and column_kind(rows.features[found]) == column_kind(own):
            return rows.features[found].array.take(kept)
        return own.array.take(np.random.default_rng(seed).integers(len(own), size=len(kept)))

    roles = design.roles.for_other_studies.model_copy(
        update={"id": None} | ({"cluster": None} if rows.cluster is None else {})
    )
    cluster = None if rows.cluster is None else pd.factorize(rows.cluster[kept])[0]
    table = pd.DataFrame({name: column(name) for name in roles.features})
    table[roles.treatment], table[roles.outcome] = pd.Categorical.from_codes(arm, list(design.arms)), y
    if roles.cluster is not None and roles.cluster not in table:
        table[roles.cluster] = cluster
    pooled = replace(
        design,
        roles=roles,
        arm_rows=tuple(np.bincount(arm).tolist()),
        clusters=None if cluster is None else int(cluster.max()) + 1,
        left_out=(),
        period=None,
    )
    x = design.encoding(table)
    kept_all, strata = np.arange(len(y)), find_strata(design.encoding, table, arm, y)
    study = Study(
        design=pooled, table=table, kept=kept_all, x=x, arm=arm, y=y, cluster=cluster, strata=strata
    )
    heads = sources.heads_for(design.arms)
    outcomes = sources.network.outcomes(rows, kept, np.array([heads[name] for name in close])[number], arm)
    return study, number, rows.folds[kept], outcomes[:, 1:] - outcomes[:, :1]


def _with_study_column(study: Study, number: np.ndarray) -> Study:
    """Adds study fixed effects, since studies differ in baseline and in propensity."""
    counts = np.bincount(number)
    levels = tuple(f"study {index + 1}" for index in range(len(counts)))
    feature = Category("the earlier study", levels, tuple(counts / len(number)), pooled=0)
    marks = number[:, None] == np.arange(feature.first_level, len(counts))
    design = replace(study.design, encoding=Encoding((*study.design.encoding.features, feature)))
    return replace(study, design=design, x=np.hstack([study.x, marks], dtype=np.float32))
