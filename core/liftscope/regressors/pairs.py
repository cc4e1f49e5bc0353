"""SuSiE, as in `additive`, with two-way interactions such as "new, and in Sales" among the single effects.

Averaging over all the candidate pairs has far less variance than a tree's greedy split.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from liftscope.regressors.additive import TRAINING_SHARE, ibss, null_odds, shapes_of
from liftscope.regressors.models import Batch, in_chunks
from liftscope.regressors.parallel import parallel_map
from liftscope.regressors.ramps import Ramps, ramps_for_size, ramps_within
from liftscope.regressors.task import Task

MOST_TERMS = 12
SWEEPS = 3
PRIOR_SDS = np.array([0.05, 0.14, 0.5])  # prior standard deviations, over the noise's
PAIR_PRIOR = 0.4
CHUNK = 2_048
VARIANCE_ROWS = 8_000


@dataclass(frozen=True, eq=False)
class Quadratic:
    """Linear in fine ramps, plus a quadratic form in coarse ones."""

    fine: Ramps
    coarse: Ramps
    slopes: np.ndarray  # (folds, fine)
    forms: np.ndarray  # (folds, coarse + 1, coarse + 1); the last entry multiplies a constant

    def predict(self, batch: Batch) -> np.ndarray:
        slopes, form = self.slopes[batch.fold], self.forms[batch.fold]
        values = in_chunks(lambda x: _value(*_bases(self.fine, self.coarse, x), slopes, form), batch.x, CHUNK)
        return values.astype(float)[:, None]


def _bases(fine: Ramps, coarse: Ramps, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return fine(x), np.hstack([coarse(x), np.ones((len(x), 1), dtype=x.dtype)])


def _value(fine: np.ndarray, coarse: np.ndarray, slopes: np.ndarray, form: np.ndarray) -> np.ndarray:
    return fine @ slopes + np.einsum("ij,ij->i", coarse @ form, coarse)


def _factors(ramps: Ramps) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(factors, ramps + 1) functions with values in [0, 1], each one's prior, and its column."""
    blocks, columns = [], []
    priors: list[np.ndarray] = []
    for column in np.unique(ramps.columns):
        count = int(np.sum(ramps.columns == column))
        steps = np.eye(count)
        families = [(1.0, steps)]
        if count > 2:
            spans = np.array([steps[low] - steps[high] for high in range(count) for low in range(high - 1)])
            families = [(0.45, steps), (0.45, np.full((1, count), 1 / count)), (0.1, spans)]
        blocks.append(np.vstack([factors for _, factors in families]))
        priors.extend(np.full(len(factors), share / len(factors)) for share, factors in families)
        columns.append(np.full(len(blocks[-1]), column))
    rising = block_diag(*blocks)
    factors = np.block([[rising, np.zeros((len(rising), 1))], [-rising, np.ones((len(rising), 1))]])
    prior, column_of = (np.tile(np.concatenate(parts), 2) for parts in (priors, columns))
    return factors.astype(np.float32), prior, column_of


class _Terms:
    """The candidate single effects: every shape and every product of two factors."""

    def __init__(self, task: Task, column_prior: np.ndarray) -> None:
        rows = len(task.y)
        self.fine = ramps_for_size(task.x, most=16, budget=3e4, widths=(100, 300))
        # The cost is rows * width^2, so only the columns with the largest priors interact.
        width = np.clip(1.5e4 / rows**0.5, 50, 120)
        likely = np.sort(np.argsort(-column_prior, kind="stable")[: int(width / 2)])
        coarse = ramps_within(task.x[:, likely], most=8, total=width)
        self.coarse = replace(coarse, columns=likely[coarse.columns])

        shapes, shape_prior = shapes_of(self.fine, column_prior)
        self.shapes = shapes.astype(np.float32)
        self.factors, prior, column = _factors(self.coarse)
        prior *= column_prior[column]
        self.pairs = np.nonzero(column[:, None] < column)
        pair_prior = np.outer(prior, prior)[self.pairs]
        pair_prior *= PAIR_PRIOR / (pair_prior.sum() or 1)
        self.prior = np.concatenate([(1 - PAIR_PRIOR) * shape_prior, pair_prior]).astype(np.float32)
        self.inverse_sd = self._inverse_sds(task)

    def sums(self, fine: np.ndarray, coarse: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Each term's inner product with `values`."""
        products = self.factors @ (coarse.T @ (coarse * values[:, None])) @ self.factors.T
        return np.concatenate([self.shapes @ (values @ fine), products[self.pairs]])

    def combine(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slopes and quadratic form of the terms' sum at these coefficients."""
        products = np.zeros((len(self.factors), len(self.factors)), dtype=np.float32)
        products[self.pairs] = coefficients[self.shapes.shape[0] :]
        return coefficients[: self.shapes.shape[0]] @ self.shapes, self.factors.T @ products @ self.factors

    def _inverse_sds(self, task: Task) -> np.ndarray:
        """One over each term's standard deviation, or zero if it is near constant. It ignores y."""
        rows = np.random.default_rng(0).permutation(len(task.y))[:VARIANCE_ROWS]
        weights = (task.weights[rows] / task.weights[rows].sum()).astype(np.float32)
        fine, coarse = _bases(self.fine, self.coarse, task.x[rows])
        squares = (coarse @ self.factors.T) ** 2
        singles = (self.shapes * (self.shapes @ ((fine.T * weights) @ fine))).sum(axis=1)
        doubles = ((squares.T * weights) @ squares)[self.pairs]
        variance = np.concatenate([singles, doubles]) - self.sums(fine, coarse, weights) ** 2
        least = np.concatenate([1e-4 * singles + 1e-9, np.full(len(doubles), 2e-3)])
        return np.where(variance > least, 1 / np.sqrt(np.maximum(variance, least)), 0).astype(np.float32)


def _fit_fold(task: Task, fold: int, dictionary: _Terms) -> tuple[np.ndarray, np.ndarray]:
    rows = task.folds.training(fold)
    weight = task.weights[rows].astype(np.float32)
    bases = _bases(dictionary.fine, dictionary.coarse, task.x[rows])
    total, target = weight.sum(), task.targets[rows, fold]
    mean = np.average(target, weights=weight)
    scale = np.sqrt(np.average((target - mean) ** 2, weights=weight)) or 1.0
    residual = ((target - mean) / scale).astype(np.float32)
    posterior_variance = (PRIOR_SDS**2 / (1 + PRIOR_SDS**2 * total)).astype(np.float32)[:, None]
    base = (-0.5 * np.log1p(PRIOR_SDS**2 * total) - np.log(len(PRIOR_SDS))).astype(np.float32)[:, None]
    terms: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []  # slopes, form, value at each row

    def refit(index: int) -> float:
        nonlocal residual
        sigma = np.float32(np.sqrt(TRAINING_SHARE * weight @ (residual * residual) / len(residual)) + 1e-6)
        if index < len(terms):
            residual = residual + terms[index][2]
        score = dictionary.sums(*bases, weight * residual) * dictionary.inverse_sd / sigma
        log_odds = base + posterior_variance * (0.5 * score * score)
        top = max(log_odds.max(), 0)
        odds = np.exp(np.maximum(log_odds - top, -40)) * dictionary.prior
        present = odds.sum()
        evidence = present + np.exp(-top) * null_odds(index)
        standardised = (odds * posterior_variance).sum(axis=0) * score
        coefficients = standardised * dictionary.inverse_sd * np.float32(sigma / evidence)
        slopes, form = dictionary.combine(coefficients)
        value = _value(*bases, slopes, form)
        level = weight @ value / total
        form[-1, -1] -= level
        value -= level
        # A line search, because the subsample can understate a rare term's variance.
        damping = np.clip(weight @ (value * residual) / (weight @ (value * value) + np.float32(1e-30)), 0, 1)
        terms[index : index + 1] = [(damping * slopes, damping * form, damping * value)]
        residual = residual - terms[index][2]
        return float(present / evidence)

    ibss(refit, terms, most=MOST_TERMS, sweeps=SWEEPS)
    slopes, form = (scale * np.sum([term[part] for term in terms], axis=0, dtype=float) for part in (0, 1))
    form[-1, -1] += mean
    task.track.part(1 / task.folds.count)(1)
    return slopes.astype(np.float32), form.astype(np.float32)


def fit_pairs(task: Task, column_prior: np.ndarray | None = None) -> Quadratic:
    """Identity link only. `column_prior` is proportional to each column's prior inclusion probability."""
    dictionary = _Terms(task, np.ones(task.x.shape[1]) if column_prior is None else column_prior)
    fits = parallel_map(lambda fold: _fit_fold(task, fold, dictionary), range(task.folds.count))
    slopes, forms = zip(*fits, strict=True)
    return Quadratic(dictionary.fine, dictionary.coarse, np.array(slopes), np.array(forms))
