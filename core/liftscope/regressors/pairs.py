"""A Bayesian sum of shapes and of products of two shapes, such as "new, and in Sales".

As in `additive`, each term's posterior averages over every place where it might be. For a weak effect that
costs far less noise than a tree's one greedy choice.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from liftscope.regressors.additive import SHARE_SEEN, odds_of_absence, shapes_of, sweep
from liftscope.regressors.models import Batch, in_chunks
from liftscope.regressors.parallel import parallel_map
from liftscope.regressors.ramps import Ramps, ramps_for_size, ramps_within
from liftscope.regressors.task import Task

MOST_TERMS = 12
SWEEPS = 3
SIZES = np.array([0.05, 0.14, 0.5])  # a term's prior spread, in units of the noise
PAIR_CHANCE = 0.4
CHUNK = 2_048
SPREAD_ROWS = 8_000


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
    """(factors, ramps + 1) functions that run from 0 to 1, each one's prior chance, and its column."""
    blocks, columns = [], []
    chances: list[np.ndarray] = []
    for column in np.unique(ramps.columns):
        count = int(np.sum(ramps.columns == column))
        steps = np.eye(count)
        families = [(1.0, steps)]
        if count > 2:
            spans = np.array([steps[low] - steps[high] for high in range(count) for low in range(high - 1)])
            families = [(0.45, steps), (0.45, np.full((1, count), 1 / count)), (0.1, spans)]
        blocks.append(np.vstack([factors for _, factors in families]))
        chances.extend(np.full(len(factors), share / len(factors)) for share, factors in families)
        columns.append(np.full(len(blocks[-1]), column))
    rising = block_diag(*blocks)
    factors = np.block([[rising, np.zeros((len(rising), 1))], [-rising, np.ones((len(rising), 1))]])
    prior, column_of = (np.tile(np.concatenate(parts), 2) for parts in (chances, columns))
    return factors.astype(np.float32), prior, column_of


class _Terms:
    """Every shape and every pair of factors that a term can be, over one task's rows."""

    def __init__(self, task: Task, favour: np.ndarray) -> None:
        rows = len(task.y)
        self.fine = ramps_for_size(task.x, most=16, budget=3e4, widths=(100, 300))
        # The cost is rows times the coarse width squared, so only the likeliest columns pair up.
        width = np.clip(1.5e4 / rows**0.5, 50, 120)
        likely = np.sort(np.argsort(-favour, kind="stable")[: int(width / 2)])
        coarse = ramps_within(task.x[:, likely], most=8, total=width)
        self.coarse = replace(coarse, columns=likely[coarse.columns])

        shapes, shape_chance = shapes_of(self.fine, favour)
        self.shapes = shapes.astype(np.float32)
        self.factors, chance, column = _factors(self.coarse)
        chance *= favour[column]
        self.pairs = np.nonzero(column[:, None] < column)
        pair_chance = np.outer(chance, chance)[self.pairs]
        pair_chance *= PAIR_CHANCE / (pair_chance.sum() or 1)
        self.chance = np.concatenate([(1 - PAIR_CHANCE) * shape_chance, pair_chance]).astype(np.float32)
        self.unit = self._units(task)

    def sums(self, fine: np.ndarray, coarse: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Each term's sum of products with `values`."""
        products = self.factors @ (coarse.T @ (coarse * values[:, None])) @ self.factors.T
        return np.concatenate([self.shapes @ (values @ fine), products[self.pairs]])

    def combine(self, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slopes and the quadratic form that are the terms at these heights."""
        products = np.zeros((len(self.factors), len(self.factors)), dtype=np.float32)
        products[self.pairs] = heights[self.shapes.shape[0] :]
        return heights[: self.shapes.shape[0]] @ self.shapes, self.factors.T @ products @ self.factors

    def _units(self, task: Task) -> np.ndarray:
        """One over each term's spread, or zero where it hardly varies. No outcome enters it."""
        rows = np.random.default_rng(0).permutation(len(task.y))[:SPREAD_ROWS]
        weights = (task.weights[rows] / task.weights[rows].sum()).astype(np.float32)
        fine, coarse = _bases(self.fine, self.coarse, task.x[rows])
        squares = (coarse @ self.factors.T) ** 2
        singles = (self.shapes * (self.shapes @ ((fine.T * weights) @ fine))).sum(axis=1)
        doubles = ((squares.T * weights) @ squares)[self.pairs]
        spread = np.concatenate([singles, doubles]) - self.sums(fine, coarse, weights) ** 2
        least = np.concatenate([1e-4 * singles + 1e-9, np.full(len(doubles), 2e-3)])
        return np.where(spread > least, 1 / np.sqrt(np.maximum(spread, least)), 0).astype(np.float32)


def _fit_fold(task: Task, fold: int, dictionary: _Terms) -> tuple[np.ndarray, np.ndarray]:
    rows = task.folds.training(fold)
    weight = task.weights[rows].astype(np.float32)
    bases = _bases(dictionary.fine, dictionary.coarse, task.x[rows])
    total, target = weight.sum(), task.targets[rows, fold]
    mean = np.average(target, weights=weight)
    scale = np.sqrt(np.average((target - mean) ** 2, weights=weight)) or 1.0
    left = ((target - mean) / scale).astype(np.float32)
    shrunk = (SIZES**2 / (1 + SIZES**2 * total)).astype(np.float32)[:, None]
    base = (-0.5 * np.log1p(SIZES**2 * total) - np.log(len(SIZES))).astype(np.float32)[:, None]
    terms: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []  # slopes, form, value at each row

    def refit(index: int) -> float:
        nonlocal left
        deviation = np.float32(np.sqrt(SHARE_SEEN * weight @ (left * left) / len(left)) + 1e-6)
        if index < len(terms):
            left = left + terms[index][2]
        score = dictionary.sums(*bases, weight * left) * dictionary.unit / deviation
        log_odds = base + shrunk * (0.5 * score * score)
        top = max(log_odds.max(), 0)
        odds = np.exp(np.maximum(log_odds - top, -40)) * dictionary.chance
        present = odds.sum()
        everything = present + np.exp(-top) * odds_of_absence(index)
        heights = (odds * shrunk).sum(axis=0) * score * dictionary.unit * np.float32(deviation / everything)
        slopes, form = dictionary.combine(heights)
        value = _value(*bases, slopes, form)
        level = weight @ value / total
        form[-1, -1] -= level
        value -= level
        # Where the sample understated a rare term's spread, its height would overshoot.
        damping = np.clip(weight @ (value * left) / (weight @ (value * value) + np.float32(1e-30)), 0, 1)
        terms[index : index + 1] = [(damping * slopes, damping * form, damping * value)]
        left = left - terms[index][2]
        return float(present / everything)

    sweep(refit, terms, most=MOST_TERMS, sweeps=SWEEPS)
    slopes, form = (scale * np.sum([term[part] for term in terms], axis=0, dtype=float) for part in (0, 1))
    form[-1, -1] += mean
    task.track.part(1 / task.folds.count)(1)
    return slopes.astype(np.float32), form.astype(np.float32)


def fit_pairs(task: Task, favour: np.ndarray | None = None) -> Quadratic:
    """For a target on the identity scale. `favour` is in proportion to each column's prior chance."""
    dictionary = _Terms(task, np.ones(task.x.shape[1]) if favour is None else favour)
    fits = parallel_map(lambda fold: _fit_fold(task, fold, dictionary), range(task.folds.count))
    slopes, forms = zip(*fits, strict=True)
    return Quadratic(dictionary.fine, dictionary.coarse, np.array(slopes), np.array(forms))
