"""AIPW scores of benefit and of redemption, from which any policy's profit is a weighted sum."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from liftscope.policy.allocation import RowPredictions
from liftscope.policy.prices import Prices, redeemed
from liftscope.result import Rows
from liftscope.study.sampling import subsample

MOST_LINES = 20_000
BLOCKS = 32
CELLS = 250  # of like predictions, in each block


@dataclass(frozen=True, eq=False, kw_only=True)
class ProfitScores:
    """A line for each studied row or, in a large study, for each pool of rows that the policy sees alike."""

    predictions: RowPredictions  # held out
    people: np.ndarray
    benefit: np.ndarray  # (lines, treated arms) doubly robust scores, summed over the line's people
    redemptions: np.ndarray  # the same for redeeming
    measured: np.ndarray  # the people whose scores those are
    cluster: np.ndarray | None

    @property
    def pooled(self) -> bool:
        return bool(self.people.max() > 1)

    def profits(self, prices: Prices) -> np.ndarray:
        """(lines, treated arms) scores for the profit from giving a line's people each arm."""
        charged = np.where(prices.on_redemption, self.redemptions, self.measured)
        return prices.value * self.benefit - charged * np.array(prices.costs)


def profit_scores(rows: Rows, predictions: RowPredictions, seed: int) -> ProfitScores:
    study, fitted = rows.study, predictions.redemption
    weights = np.column_stack([one.weights(one.index) for one in rows.comparisons])
    scores = ProfitScores(
        predictions=predictions,
        people=np.ones(len(study.y)),
        benefit=study.design.roles.sign * np.column_stack([one.effect.values for one in rows.comparisons]),
        redemptions=rows.supported * fitted + weights * (redeemed(study.design, study.y)[:, None] - fitted),
        measured=rows.supported.astype(float),
        cluster=study.cluster,
    )
    return scores if len(study.y) <= MOST_LINES else pool(scores, seed)


def pool(scores: ProfitScores, seed: int) -> ProfitScores:
    """Sum rows with like predictions, within random blocks of whole clusters; blocks give the interval."""
    seen, everyone = scores.predictions, np.arange(len(scores.people))
    # The effect matters to every choice, and the probability of redeeming only to some.
    parts = ((seen.benefit, 1.0), (seen.redemption, 0.4))
    place = np.hstack([weight * part / (part.std(axis=0).max() + 1e-9) for part, weight in parts])
    place = (place - place.mean(axis=0)).astype(np.float32)
    drawn = place[subsample(MOST_LINES, everyone, seed)]
    cells = DecisionTreeRegressor(max_leaf_nodes=CELLS, random_state=0).fit(drawn, drawn)
    unit = everyone if scores.cluster is None else scores.cluster
    block = (np.random.default_rng(seed).permutation(unit.max() + 1) % BLOCKS)[unit]
    support = pd.factorize(seen.supported @ 2.0 ** np.arange(seen.supported.shape[1]))[0]
    line, keys = pd.factorize((support * cells.tree_.node_count + cells.apply(place)) * BLOCKS + block)
    people = np.bincount(line).astype(float)

    def total(values: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(line, column) for column in values.T])

    def average(values: np.ndarray) -> np.ndarray:
        return (total(values) / people[:, None]).astype(np.float32)  # so that equal rows still tie

    expected = RowPredictions(average(seen.benefit), average(seen.redemption), total(seen.supported) > 0)
    return ProfitScores(
        predictions=expected,
        people=people,
        benefit=total(scores.benefit),
        redemptions=total(scores.redemptions),
        measured=total(scores.measured),
        cluster=keys % BLOCKS,
    )
