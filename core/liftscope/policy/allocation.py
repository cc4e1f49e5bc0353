"""Allocation of arms under a budget or a head count: a multiple-choice knapsack.

Each row's steps run along the upper convex hull of its arms' (cost, gain). Taking all steps greedily by gain
per unit of the limit solves the linear relaxation (Sinha and Zoltners 1979), so is optimal within one step.
"""

from dataclasses import dataclass

import numpy as np

from liftscope.policy.prices import Prices

ROUNDING = 1e-9  # lets a budget of 100 buy a thousand treatments at 0.10


@dataclass(frozen=True, eq=False)
class Gains:
    """(rows, treated arms), against control."""

    net: np.ndarray  # expected value less cost; minus infinity where the arm is unsupported
    cost: np.ndarray  # expected

    def usage(self, prices: Prices) -> np.ndarray:
        """What each choice uses of the limit."""
        return self.cost if prices.counts_money else np.ones_like(self.cost)


@dataclass(frozen=True, eq=False)
class RowPredictions:
    """What a policy expects of each row whatever the terms, as (rows, treated arms)."""

    benefit: np.ndarray  # the effect, signed so that more is better
    redemption: np.ndarray  # the probability of redeeming
    supported: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "RowPredictions":
        return RowPredictions(self.benefit[rows], self.redemption[rows], self.supported[rows])

    def gains(self, prices: Prices) -> Gains:
        cost = np.where(prices.on_redemption, self.redemption, 1) * np.array(prices.costs)
        net = prices.value * self.benefit.astype(float) - cost
        return Gains(np.where(self.supported, net, -np.inf), cost)


@dataclass(frozen=True)
class Cutoff:
    """Steps are taken above `price`, the limit's shadow price, and at it if their key is below `tie_key`."""

    price: float = 0.0
    tie_key: int = 0


@dataclass(frozen=True, eq=False)
class Steps:
    """(rows, steps). A step that a row lacks leads to the arm before it, at a rate of minus infinity."""

    arm: np.ndarray  # where the step leads; 0 is control
    rate: np.ndarray  # never rises along a row

    def added(self, values: np.ndarray) -> np.ndarray:
        """What each step adds of (rows, treated arms) values, which are zero under control."""
        return np.diff(of_arm(values, self.arm), axis=1, prepend=0)


def of_arm(values: np.ndarray, arm: np.ndarray) -> np.ndarray:
    """For (rows, any) arms, the rows' (rows, treated arms) values; zero for control."""
    if values.shape[1] > 1:
        values = values.take(np.arange(0, values.size, values.shape[1])[:, None] + arm - 1)
    return np.where(arm > 0, values, 0)


def find_steps(gains: Gains, prices: Prices) -> Steps:
    """A row that gains from no arm has one step, at a loss, so that a curve can run on to everyone."""
    usage, arm = gains.usage(prices), np.zeros((len(gains.net), 1), dtype=np.int64)
    arms = []
    rates: list[np.ndarray] = []
    for step in range(gains.net.shape[1] if prices.counts_money else 1):
        more, dearer = (one - of_arm(one, arm) if step else one for one in (gains.net, usage))
        # The floor puts a free arm first, and the better of two free arms before the other.
        rate = more / np.maximum(dearer, ROUNDING * (max(prices.costs) if prices.counts_money else 1))
        if step:
            rate[more <= 0] = -np.inf
        # An arm at a time: NumPy is slow along a short axis.
        best = np.full(arm.shape, -np.inf)
        for number, offer in enumerate(np.hsplit(rate, rate.shape[1]), 1):
            arm, best = np.where(offer > best, number, arm), np.maximum(offer, best)
        arms.append(arm)
        rates.append(np.minimum(best, rates[-1]) if step else best)
    return Steps(np.hstack(arms), np.hstack(rates))


def _tie_keys(start: int, rows: int) -> np.ndarray:
    """A distinct key for each position in a file, by Fibonacci hashing, so that ties spread evenly."""
    return np.arange(start + 1, start + rows + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)


def offers(steps: Steps, gains: Gains, prices: Prices, start: int = 0) -> tuple[np.ndarray, ...]:
    """The rate, usage of the limit and tie-breaking key of each step that gains."""
    worthwhile = steps.rate > 0
    tie_key = _tie_keys(start, len(worthwhile))[np.nonzero(worthwhile)[0]]
    return steps.rate[worthwhile], steps.added(gains.usage(prices))[worthwhile], tie_key


def find_cutoff(rate: np.ndarray, usage: np.ndarray, tie_key: np.ndarray, *, limit: float) -> Cutoff:
    """The first of the `offers`, best first, that the limit cannot buy."""
    capacity = limit * (1 + ROUNDING)
    order = np.argsort(-rate)
    beyond = np.cumsum(usage[order]) > capacity
    if not beyond.any():
        return Cutoff()
    price = rate[order[beyond.argmax()]]
    tied = np.flatnonzero(rate == price)
    tied = tied[np.argsort(tie_key[tied])]
    spent = usage[rate > price].sum() + np.cumsum(usage[tied])
    return Cutoff(float(price), int(tie_key[tied[min(np.sum(spent <= capacity), len(tied) - 1)]]))


def choose(gains: Gains, prices: Prices, cutoff: Cutoff, *, start: int = 0) -> np.ndarray:
    """Each row's arm, with 0 for control. `start` counts the earlier rows that share the limit."""
    return _arms(find_steps(gains, prices), cutoff, start)


def _arms(steps: Steps, cutoff: Cutoff, start: int) -> np.ndarray:
    wins_tie = _tie_keys(start, len(steps.rate))[:, None] < np.uint64(cutoff.tie_key)
    taken = (steps.rate > cutoff.price) | ((steps.rate == cutoff.price) & wins_tie)
    return of_arm(steps.arm, taken.sum(axis=1, keepdims=True))[:, 0]


def allocate(gains: Gains, prices: Prices) -> np.ndarray:
    steps = find_steps(gains, prices)
    if prices.limit == np.inf:
        return _arms(steps, Cutoff(), 0)
    return _arms(steps, find_cutoff(*offers(steps, gains, prices), limit=prices.limit), 0)
