"""A shrunk term for each label of a study's strata, in the outcome and in the propensity.

Each is the best linear unbiased predictor, sum r / (sum w + 1 / variance) (Robinson 1991), from the
residuals r of other rows.
"""

import numpy as np
import pandas as pd

from liftscope.nuisance.outcomes import factual
from liftscope.regressors.folds import Folds
from liftscope.regressors.links import slope, to_mean, to_score
from liftscope.study.encoding import Category
from liftscope.study.strata import Strata
from liftscope.study.study import Study

# Shrinking the outcome's terms leaves confounding in proportion, so a confounder's are shrunk far less.
UNDERSMOOTHING = 50
MANY_LABELS = 30
CONFOUNDER_Z = 2.0
NEWTON_STEPS = 5
LEAST_PROPENSITY = 0.02  # to which a label's term may bring a row, unless the features give one near it


def confounding_strata(study: Study) -> list[Strata]:
    return [one for one in study.strata if dispersion_z(study, one.codes) > CONFOUNDER_Z]


def without_labels(study: Study) -> np.ndarray:
    """The matrix, blank in the confounding categories that have many labels. A model of those would leak
    each row's outcome into the other rows' residuals, and from there into its own label's term.
    """
    categories = {one.name for one in study.design.encoding.features if isinstance(one, Category)}
    names = categories & {name for name, codes in confounding_strata(study) if codes.max() >= MANY_LABELS}
    if not len(slots := study.design.encoding.slots_of(names)):
        return study.x
    x = study.x.copy()
    x[:, slots] = 0
    return x


def compared_within(study: Study, index: int) -> np.ndarray | None:
    """The rows whose labels have both this arm and control. The rest say nothing of the effect."""
    rows = None
    for _, codes in confounding_strata(study):
        both = np.all([np.bincount(codes, study.arm == arm) > 0 for arm in (0, index)], axis=0)[codes]
        rows = both if rows is None else rows & both
    return rows


def outcomes_by_label(study: Study, outcomes: np.ndarray) -> np.ndarray:
    """Held-out (rows, arms) outcomes with the labels' terms, each from the label's other rows or clusters."""
    weights, arms = study.weights, np.eye(outcomes.shape[1])[study.arm]
    for _, codes in study.strata:
        confounds = dispersion_z(study, codes) > CONFOUNDER_Z
        if confounds:
            # The models put the labels' part down to the arms. Comparing within labels takes it back.
            sizes = np.bincount(codes, weights)
            means = np.transpose([np.bincount(codes, weights * one) / sizes for one in arms.T[1:]])
            within, residual = arms[:, 1:] - means[codes], study.y - factual(outcomes, study.arm)
            ridge = 1e-6 * np.eye(within.shape[1])
            slopes = np.linalg.solve(within.T * weights @ within + ridge, within.T * weights @ residual)
            outcomes = outcomes + np.append(0, slopes) - arms[:, 1:].mean(axis=0) @ slopes
        residual = study.y - factual(outcomes, study.arm)
        sums, sizes = (_of_others(one, codes, study.cluster) for one in (weights * residual, weights))
        pairs = weights @ sizes
        if pairs > 1e-9 and (variance := (weights * residual) @ sums / pairs) > 0:
            noise = max(residual.var() - variance, 1e-6 * variance) / (UNDERSMOOTHING if confounds else 1)
            outcomes = outcomes + (sums / (sizes + noise / variance))[:, None]
    return outcomes


def _of_others(values: np.ndarray, codes: np.ndarray, cluster: np.ndarray | None) -> np.ndarray:
    """For each row, the sum over the rest of its label: without the row itself, or its cluster."""
    if cluster is None:
        return np.bincount(codes, values)[codes] - values
    cells = pd.factorize(codes * np.int64(len(codes)) + cluster)[0]
    return np.bincount(codes, values)[codes] - np.bincount(cells, values)[cells]


def pairs_by_label(study: Study, folds: Folds, pairs: np.ndarray) -> np.ndarray:
    """Held-out P(A = a | x, A in {0, a}) for each treated arm, with the labels' terms on the logit scale."""
    if not study.strata:
        return pairs
    scores = to_score(pairs, "logit")
    for _, codes in study.strata:
        for index, score in enumerate(scores.T, 1):
            weights = study.weights * np.isin(study.arm, (0, index))
            score += _logit_terms(score, study.arm == index, weights, codes, folds)
    low, high = (np.minimum(one / 10, LEAST_PROPENSITY) for one in (pairs, 1 - pairs))
    return np.clip(to_mean(scores, "logit"), low, 1 - high)


def dispersion_z(study: Study, codes: np.ndarray) -> float:
    """The score test that labels differ in their share treated: the largest z over the treated arms.

    It sums the products of residuals that share a label but not a cluster (Commenges and Jacqmin-Gadda 1997).
    """
    unit = np.arange(len(codes)) if study.cluster is None else codes * np.int64(len(codes)) + study.cluster
    if study.cluster is not None:
        _, first, unit = np.unique(unit, return_index=True, return_inverse=True)
        codes = codes[first]
    found = []
    for index in range(1, len(study.design.arms)):
        weights, treated = study.weights * np.isin(study.arm, (0, index)), study.arm == index
        residual = np.bincount(unit, weights * (treated - weights @ treated / weights.sum()))
        sums, squares, fourths = (np.bincount(codes, residual**power) for power in (1, 2, 4))
        variance = 2 * np.sum(squares**2 - fourths)
        found.append(np.sum(sums**2 - squares) / np.sqrt(variance) if variance > 1e-12 else 0.0)
    return float(max(found))


def _logit_terms(
    score: np.ndarray, treated: np.ndarray, weights: np.ndarray, codes: np.ndarray, folds: Folds
) -> np.ndarray:
    def derivatives(terms: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        mean = to_mean(score + terms, "logit")
        gradient, curvature = weights * (treated - mean), weights * slope(mean, "logit")
        return _by_fold(gradient, codes, folds), _by_fold(curvature, codes, folds)

    if (variance := _variance(*derivatives(0.0))) <= 0:
        return np.zeros(len(codes))
    terms = np.zeros((folds.count, codes.max() + 1))
    for fold, own in enumerate(terms):
        for _ in range(NEWTON_STEPS):
            gradient, curvature = (_in_other_folds(one)[:, fold] for one in derivatives(own[codes]))
            step = np.clip((gradient - own / variance) / (curvature + 1 / variance), -2, 2)
            own += step
            if np.abs(step).max() < 0.05:
                break
    return terms[folds.of_row, codes]


def _by_fold(values: np.ndarray, codes: np.ndarray, folds: Folds) -> np.ndarray:
    """(labels, folds) sums."""
    cells = codes * folds.count + folds.of_row
    return np.bincount(cells, values, (codes.max() + 1) * folds.count).reshape(-1, folds.count)


def _in_other_folds(sums: np.ndarray) -> np.ndarray:
    return sums.sum(axis=1, keepdims=True) - sums


def _variance(sums: np.ndarray, sizes: np.ndarray) -> float:
    """Of the labels' terms: a moment estimate from products across folds, which clusters do not inflate."""
    pairs = np.sum(sizes * _in_other_folds(sizes))
    return float(np.sum(sums * _in_other_folds(sums)) / pairs) if pairs > 1e-9 else 0.0
