"""Additive regression by SuSiE, the sum of single effects (Wang, Sarkar, Carbonetto and Stephens 2020).

f(x) = sum_l b_l s_l(x), where each s_l is one line, step, hinge or bump of one column. The posterior averages
over which, so a weak effect is found without a greedy choice, and there is no penalty to tune.
"""

from collections.abc import Callable, Sized

import numpy as np
from scipy import sparse

from liftscope.regressors.folds import FOLDS
from liftscope.regressors.linear import Linear, Sums, fit_linear
from liftscope.regressors.ramps import Ramps, fit_ramps, ramps_for_size
from liftscope.regressors.task import Task

MOST_TERMS = 40
SPARE_TERMS = 3  # null effects to keep, which absorb weak signals
SWEEPS = 4
# Predictions average over the folds' fits and so use all rows: scale the noise down to shrink less.
TRAINING_SHARE = 1 - 1 / FOLDS
PRIOR_SDS = np.array([0.025, 0.06, 0.15, 0.5, 3.0])  # prior standard deviations, over the noise's


def null_odds(index: int) -> float:
    """Prior odds that this single effect is zero."""
    return 1 + index / 2


def ibss(refit: Callable[[int], float], terms: Sized, *, most: int, sweeps: int) -> None:
    """Iterative Bayesian stepwise selection, adding single effects until SPARE_TERMS of them are null.

    `refit` fits one effect to the others' residual and returns its posterior inclusion probability.
    """
    for _ in range(sweeps):
        found = [refit(index) > 0.8 for index in range(len(terms))]
        while len(found) < most and found.count(False) < SPARE_TERMS:
            found.append(refit(len(found)) > 0.8)


def shapes_of(ramps: Ramps, column_prior: np.ndarray | None = None) -> tuple[sparse.csr_array, np.ndarray]:
    """(shapes, ramps) coefficients and each shape's prior; a column's is proportional to `column_prior`."""
    blocks, priors = [], []
    for column in np.unique(ramps.columns):
        widths = ramps.widths[ramps.columns == column].astype(float)
        count, mass = len(widths), 1 if column_prior is None else column_prior[column]
        if count == 1:
            blocks.append(np.ones((1, 1)))
            priors.append(np.full(1, mass))
            continue
        place = np.arange(count)
        middles = np.cumsum(widths) - widths / 2
        gaps = place - place[:, None]
        families = [
            (0.30, np.array([widths, np.ones(count)])),  # a line in the values, or in their ranks
            (0.30, np.eye(count)),  # steps
            (0.10, np.exp(-((gaps / (count / 5)) ** 2))),  # smooth steps
            (0.20, np.vstack([(gaps >= 0)[1:] * widths, (gaps < 0)[1:] * widths])),  # hinges
            (0.10, (middles - middles[:, None]) * widths),  # bumps
        ]
        blocks.append(np.vstack([shapes for _, shapes in families]))
        priors.extend(np.full(len(shapes), mass * share / len(shapes)) for share, shapes in families)
    prior = np.concatenate(priors)
    return sparse.csr_array(sparse.block_diag(blocks)), prior / prior.sum()


def _patterns(outputs: int) -> tuple[np.ndarray, np.ndarray]:
    """The sets of arms that a term may apply to (all, all treated, or one), and the prior of each."""
    if outputs == 1:
        return np.ones((1, 1)), np.ones(1)
    alone = np.eye(outputs)
    patterns = np.vstack([np.ones(outputs), 1 - alone[0], alone])
    if outputs == 2:
        return patterns[:3], np.array([0.6, 0.35, 0.05])
    return patterns, np.concatenate([[0.6, 0.2, 0.05], np.full(outputs - 1, 0.15 / (outputs - 1))])


class _Susie:
    """A Solver that is warm-started from the previous Newton step's terms."""

    def __init__(self, ramps: Ramps, *, known_noise: bool) -> None:
        self.known_noise = known_noise
        self.shapes, self.shape_prior = shapes_of(ramps)
        self.terms: list[np.ndarray] = []
        self.prior_variance: np.ndarray | None = None

    def _squared_norms(self, gram: np.ndarray) -> np.ndarray:
        return (self.shapes * (self.shapes @ gram)).sum(axis=1)

    def _prior_variances(self, sums: Sums, held: Sums) -> np.ndarray:
        """(sizes, folds, 1, shapes) prior variances of the coefficients; zero for a near-constant shape."""
        # Include held-out rows, or a shape that is nonzero only there would get a huge prior variance.
        norms = np.array([self._squared_norms(gram) for gram in (sums.bb + held.bb).sum(axis=1)])
        weight = (sums.weight + held.weight).sum(axis=1)[:, None]
        rows = (sums.rows + held.rows).sum(axis=1)[:, None]
        usable = norms / weight > 1e-5 * abs(self.shapes).sum(axis=1) ** 2
        return PRIOR_SDS[:, None, None, None] ** 2 / np.where(usable, norms / rows, np.inf)[:, None]

    def __call__(self, sums: Sums, held: Sums) -> np.ndarray:
        folds, outputs, width = sums.bz.shape
        patterns, pattern_prior = _patterns(outputs)
        shapes, gram = self.shapes, sums.bb.astype(np.float32)
        norms = np.array([[self._squared_norms(one) for one in fold] for fold in sums.bb])
        precision = np.maximum(patterns @ norms, 0)  # (folds, patterns, shapes)
        # Fixed at the first step: under separation the IRLS weights shrink at every step.
        if self.prior_variance is None:
            self.prior_variance = self._prior_variances(sums, held)
        prior_variance = self.prior_variance
        posterior_variance = (prior_variance / (1 + prior_variance * precision)).astype(np.float32)
        log_prior = np.log(np.outer(pattern_prior, self.shape_prior) / len(PRIOR_SDS))
        base = (log_prior - 0.5 * np.log1p(prior_variance * precision)).astype(np.float32)

        def through_gram(slopes: np.ndarray) -> np.ndarray:
            return (gram @ slopes[..., None].astype(np.float32))[..., 0]

        explained = [through_gram(term) for term in self.terms]
        residual = sums.bz - sum(explained)

        def noise() -> np.ndarray:
            if self.known_noise:
                return np.ones(folds)
            total = sums.zz.sum(axis=1)
            rss = total - (sum(self.terms) * (sums.bz + residual)).sum(axis=(1, 2))
            freedom = np.maximum(sums.rows.sum(axis=1) - outputs, 1)
            return np.maximum(rss, 1e-6 * total + 1e-300) / freedom

        def refit(index: int) -> float:
            nonlocal residual
            if index == len(self.terms):
                self.terms.append(np.zeros_like(sums.bz))
                explained.append(np.zeros_like(sums.bz))
            sigma = np.sqrt(TRAINING_SHARE * noise())[:, None, None]
            residual = residual + explained[index]
            score = patterns @ (shapes @ residual.reshape(-1, width).T).T.reshape(folds, outputs, -1)
            score = (score / sigma).astype(np.float32)
            log_odds = base + posterior_variance * (0.5 * score**2)
            top = np.maximum(log_odds.max(axis=(0, 2, 3)), 0)
            odds = np.exp(np.maximum(log_odds - top[:, None, None], -40))
            present = odds.sum(axis=(0, 2, 3))
            total = present + np.exp(-top) * null_odds(index)
            coefficients = (odds * posterior_variance).sum(axis=0) * score * sigma / total[:, None, None]
            by_output = (patterns.T @ coefficients).reshape(folds * outputs, -1)
            self.terms[index] = (transposed @ by_output.T).T.reshape(folds, outputs, width)
            explained[index] = through_gram(self.terms[index])
            residual = residual - explained[index]
            return float(np.mean(present / total))

        transposed = shapes.T.tocsr()
        ibss(refit, self.terms, most=MOST_TERMS, sweeps=SWEEPS)
        return np.sum(self.terms, axis=0)


def fit_additive(task: Task, *, output: np.ndarray | None = None) -> Linear:
    """With `output` as each row's arm, a joint model whose terms are shared or specific to an arm."""
    ramps = ramps_for_size(task.x, most=20, budget=5e4, widths=(130, 500))
    return fit_linear(task, ramps, _Susie(ramps, known_noise=task.binary), output=output)


def fit_multiplicative(task: Task) -> Linear:
    """A log-linear model, for an outcome with a positive mean."""
    ramps = fit_ramps(task.x, 1)
    return fit_linear(task, ramps, _Susie(ramps, known_noise=False), link="log")
