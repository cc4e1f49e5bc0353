"""AIPW scores of benefit and of redemption, from which any policy's profit is a weighted sum."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from liftscope.nuisance.rare_events import POWERS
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
    counts: np.ndarray  # of rows
    people: np.ndarray  # the sum of their weights
    benefit: np.ndarray  # (lines, treated arms) doubly robust scores, summed over the line's people
    redemptions: np.ndarray  # the same for redeeming
    measured: np.ndarray  # the people whose scores those are
    cluster: np.ndarray | None
    events: np.ndarray | None  # (2, 3, lines, treated arms) event_terms of the benefit

    @property
    def pooled(self) -> bool:
        return bool(self.counts.max() > 1)

    def profits(self, prices: Prices) -> np.ndarray:
        """(lines, treated arms) scores for the profit from giving a line's people each arm."""
        charged = np.where(prices.on_redemption, self.redemptions, self.measured)
        return prices.value * self.benefit - charged * np.array(prices.costs)

    def events_of(self, factors: np.ndarray) -> np.ndarray | None:
        """The event_terms of each line's benefits, summed over the arms with these factors."""
        if self.events is None:
            return None
        sides = [(self.events, factors)] + [(self.events[::-1], -factors)] * bool(factors.min() < 0)
        powers = ((events, np.maximum(side, 0) ** POWERS[:, None, None]) for events, side in sides)
        return np.sum([np.einsum("stla,tla->stl", *pair) for pair in powers], axis=0)


def profit_scores(rows: Rows, predictions: RowPredictions, seed: int) -> ProfitScores:
    study, fitted = rows.study, predictions.redemption
    weights = np.column_stack([one.weights(one.index) for one in rows.comparisons])
    measured = rows.supported * study.weights[:, None]
    events = [one.effect.events for one in rows.comparisons if one.effect.events is not None]
    # Where less is better, the two sides change places.
    terms = np.stack(events, axis=-1)[:: study.design.roles.sign] if events else None
    scores = ProfitScores(
        predictions=predictions,
        counts=np.ones(len(study.y)),
        people=study.weights,
        events=terms,
        benefit=study.design.roles.sign * np.column_stack([one.effect.values for one in rows.comparisons]),
        redemptions=measured * fitted + weights * (redeemed(study.design, study.y)[:, None] - fitted),
        measured=measured,
        cluster=study.cluster,
    )
    return scores if len(study.y) <= MOST_LINES else pool(scores, seed)


def pool(scores: ProfitScores, seed: int) -> ProfitScores:
    """Sum rows with like predictions, within random blocks of whole clusters; blocks give the interval."""
    seen, everyone = scores.predictions, np.arange(len(scores.people))
    # The effect matters to every choice, and the probability of redeeming only to some.
    parts = ((seen.benefit, 1.0), (seen.redemption, 0.4))
    place = np.hstack(
        [weight * part / (part.std(axis=0).max() + 1e-9 * np.abs(part).max() or 1) for part, weight in parts]
    )
    place = (place - place.mean(axis=0)).astype(np.float32)
    drawn = place[subsample(MOST_LINES, everyone, seed)]
    cells = DecisionTreeRegressor(max_leaf_nodes=CELLS, random_state=0).fit(drawn, drawn)
    unit = everyone if scores.cluster is None else scores.cluster
    block = (np.random.default_rng(seed).permutation(unit.max() + 1) % BLOCKS)[unit]
    support = pd.factorize(seen.supported @ 2.0 ** np.arange(seen.supported.shape[1]))[0]
    line, keys = pd.factorize((support * cells.tree_.node_count + cells.apply(place)) * BLOCKS + block)
    counts, events = np.bincount(line).astype(float), scores.events

    def total(values: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(line, column) for column in values.T])

    def average(values: np.ndarray) -> np.ndarray:
        return (total(values) / counts[:, None]).astype(np.float32)  # so that equal rows still tie

    expected = RowPredictions(average(seen.benefit), average(seen.redemption), total(seen.supported) > 0)
    return ProfitScores(
        predictions=expected,
        counts=counts,
        people=np.bincount(line, scores.people),
        events=None if events is None else np.array([list(map(total, side)) for side in events]),
        benefit=total(scores.benefit),
        redemptions=total(scores.redemptions),
        measured=total(scores.measured),
        cluster=keys % BLOCKS,
    )
