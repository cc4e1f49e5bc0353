"""A Bayesian sum of a few simple shapes: lines, steps, bends and bumps of single columns.

Each term of the sum is one shape, and the posterior averages over which (the sum of single effects of Wang,
Sarkar, Carbonetto and Stephens, 2020). A weak step is thus found without paying for every place where it
might have been, and noise shrinks to nothing with no penalty to tune.
"""

from collections.abc import Callable, Sized

import numpy as np
from scipy import sparse

from liftscope.regressors.folds import FOLDS
from liftscope.regressors.linear import Linear, Sums, fit_linear
from liftscope.regressors.ramps import Ramps, fit_ramps, ramps_for_size
from liftscope.regressors.task import Task

MOST_TERMS = 40
SPARE_TERMS = 3  # kept beyond the last that found something, for what is too weak to be sure of
SWEEPS = 4
# A fold's fit sees this share of the rows, but the mean over folds sees all, so each shrinks a little less.
SHARE_SEEN = 1 - 1 / FOLDS
SIZES = np.array([0.025, 0.06, 0.15, 0.5, 3.0])  # a term's prior spread, in units of the noise


def odds_of_absence(index: int) -> float:
    """Each further term is less likely to be there."""
    return 1 + index / 2


def sweep(refit: Callable[[int], float], terms: Sized, *, most: int, sweeps: int) -> None:
    """Refit each term in turn, and add terms while they find something.

    `refit` fits one term, old or new, to what the others leave, and gives the chance that it is there.
    """
    for _ in range(sweeps):
        found = [refit(index) > 0.8 for index in range(len(terms))]
        while len(found) < most and found.count(False) < SPARE_TERMS:
            found.append(refit(len(found)) > 0.8)


def shapes_of(ramps: Ramps, favour: np.ndarray | None = None) -> tuple[sparse.csr_array, np.ndarray]:
    """(shapes, ramps) heights, and each shape's prior chance; a column's is in proportion to `favour`."""
    blocks, chances = [], []
    for column in np.unique(ramps.columns):
        widths = ramps.widths[ramps.columns == column].astype(float)
        count, belief = len(widths), 1 if favour is None else favour[column]
        if count == 1:
            blocks.append(np.ones((1, 1)))
            chances.append(np.full(1, belief))
            continue
        place = np.arange(count)
        middles = np.cumsum(widths) - widths / 2
        gaps = place - place[:, None]
        families = [
            (0.30, np.array([widths, np.ones(count)])),  # a line in the values, or in their ranks
            (0.30, np.eye(count)),  # steps
            (0.10, np.exp(-((gaps / (count / 5)) ** 2))),  # gentle steps
            (0.20, np.vstack([(gaps >= 0)[1:] * widths, (gaps < 0)[1:] * widths])),  # bends
            (0.10, (middles - middles[:, None]) * widths),  # bumps
        ]
        blocks.append(np.vstack([shapes for _, shapes in families]))
        chances.extend(np.full(len(shapes), belief * share / len(shapes)) for share, shapes in families)
    chance = np.concatenate(chances)
    return sparse.csr_array(sparse.block_diag(blocks)), chance / chance.sum()


def _patterns(outputs: int) -> tuple[np.ndarray, np.ndarray]:
    """Which arms a term may apply to (all, all but control, or any one), and the prior chance of each."""
    if outputs == 1:
        return np.ones((1, 1)), np.ones(1)
    alone = np.eye(outputs)
    patterns = np.vstack([np.ones(outputs), 1 - alone[0], alone])
    if outputs == 2:
        return patterns[:3], np.array([0.6, 0.35, 0.05])
    return patterns, np.concatenate([[0.6, 0.2, 0.05], np.full(outputs - 1, 0.15 / (outputs - 1))])


class _SumOfShapes:
    """The solver. It keeps its terms from one Newton step to the next."""

    def __init__(self, ramps: Ramps, *, known_noise: bool) -> None:
        self.known_noise = known_noise
        self.shapes, self.shape_chance = shapes_of(ramps)
        self.terms: list[np.ndarray] = []
        self.prior: np.ndarray | None = None

    def _lengths(self, gram: np.ndarray) -> np.ndarray:
        return (self.shapes * (self.shapes @ gram)).sum(axis=1)

    def _prior(self, sums: Sums, held: Sums) -> np.ndarray:
        """(sizes, folds, 1, shapes) variances of a shape's height; zero for one that hardly varies."""
        # Over held-out rows too: a shape that only they reach must not be scaled up to the others' spread.
        lengths = np.array([self._lengths(gram) for gram in (sums.bb + held.bb).sum(axis=1)])
        weight = (sums.weight + held.weight).sum(axis=1)[:, None]
        rows = (sums.rows + held.rows).sum(axis=1)[:, None]
        usable = lengths / weight > 1e-5 * abs(self.shapes).sum(axis=1) ** 2
        return SIZES[:, None, None, None] ** 2 / np.where(usable, lengths / rows, np.inf)[:, None]

    def __call__(self, sums: Sums, held: Sums) -> np.ndarray:
        folds, outputs, width = sums.bz.shape
        patterns, pattern_chance = _patterns(outputs)
        shapes, gram = self.shapes, sums.bb.astype(np.float32)
        lengths = np.array([[self._lengths(one) for one in fold] for fold in sums.bb])
        precision = np.maximum(patterns @ lengths, 0)  # (folds, patterns, shapes)
        # It is set once: where a column tells yes from no, the weights shrink at every Newton step.
        prior = self.prior = self._prior(sums, held) if self.prior is None else self.prior
        shrunk = (prior / (1 + prior * precision)).astype(np.float32)  # (sizes, folds, patterns, shapes)
        log_chance = np.log(np.outer(pattern_chance, self.shape_chance) / len(SIZES))
        base = (log_chance - 0.5 * np.log1p(prior * precision)).astype(np.float32)

        def through_gram(slopes: np.ndarray) -> np.ndarray:
            return (gram @ slopes[..., None].astype(np.float32))[..., 0]

        explained = [through_gram(term) for term in self.terms]
        left = sums.bz - sum(explained)

        def noise() -> np.ndarray:
            if self.known_noise:
                return np.ones(folds)
            total = sums.zz.sum(axis=1)
            residual = total - (sum(self.terms) * (sums.bz + left)).sum(axis=(1, 2))
            freedom = np.maximum(sums.rows.sum(axis=1) - outputs, 1)
            return np.maximum(residual, 1e-6 * total + 1e-300) / freedom

        def refit(index: int) -> float:
            nonlocal left
            if index == len(self.terms):
                self.terms.append(np.zeros_like(sums.bz))
                explained.append(np.zeros_like(sums.bz))
            deviation = np.sqrt(SHARE_SEEN * noise())[:, None, None]
            left = left + explained[index]
            score = patterns @ (shapes @ left.reshape(-1, width).T).T.reshape(folds, outputs, -1)
            score = (score / deviation).astype(np.float32)
            log_odds = base + shrunk * (0.5 * score**2)
            top = np.maximum(log_odds.max(axis=(0, 2, 3)), 0)
            odds = np.exp(np.maximum(log_odds - top[:, None, None], -40))
            present = odds.sum(axis=(0, 2, 3))
            total = present + np.exp(-top) * odds_of_absence(index)
            heights = (odds * shrunk).sum(axis=0) * score * deviation / total[:, None, None]
            by_output = (patterns.T @ heights).reshape(folds * outputs, -1)
            self.terms[index] = (transposed @ by_output.T).T.reshape(folds, outputs, width)
            explained[index] = through_gram(self.terms[index])
            left = left - explained[index]
            return float(np.mean(present / total))

        transposed = shapes.T.tocsr()
        sweep(refit, self.terms, most=MOST_TERMS, sweeps=SWEEPS)
        return np.sum(self.terms, axis=0)


def fit_additive(task: Task, *, output: np.ndarray | None = None) -> Linear:
    """With `output` as each row's arm, one model of all arms whose terms are shared or an arm's own."""
    ramps = ramps_for_size(task.x, most=20, budget=5e4, widths=(130, 500))
    return fit_linear(task, ramps, _SumOfShapes(ramps, known_noise=task.binary), output=output)


def fit_multiplicative(task: Task) -> Linear:
    """Columns that each multiply an outcome whose mean is above zero."""
    ramps = fit_ramps(task.x, 1)
    return fit_linear(task, ramps, _SumOfShapes(ramps, known_noise=False), link="log")
