"""Doubly robust policy evaluation (Dudík, Langford and Li 2011), against policies that need no model.

A policy pi's profit is sum_i sum_a pi(a | x_i) G_ia, where G are held-out AIPW scores of value less cost.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from liftscope.errors import InputError
from liftscope.inference.ranking import FOLD_DEPENDENCE, Ranking
from liftscope.nuisance.scores import LEVEL, Estimate, Scores
from liftscope.policy.allocation import Gains, find_steps
from liftscope.policy.policy import Policy
from liftscope.policy.prices import Prices
from liftscope.policy.profit_scores import ProfitScores
from liftscope.regressors.parallel import single_threaded_blas
from liftscope.spec import SMALLEST_GROUP, Label

Kind = Literal["targeted", "no one", "everyone", "random"]

POINTS = 20
NOTHING = Estimate(0.0, 0.0, 0.0, 0.0)
HIDDEN = Estimate(np.nan, np.nan, np.nan, np.nan)


@dataclass(frozen=True, kw_only=True)
class Option:
    """One way to choose whom to treat."""

    kind: Kind
    arm: Label = None  # the one arm of "everyone" and "random"
    treated: float
    spend: float
    profit: Estimate  # against treating no one; blank where it would rest on too few people
    allowed: bool = True  # within the budget or head count


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan:
    """Counts and money are for `people` who are like those studied."""

    prices: Prices
    people: int
    targeted: Option
    by_arm: dict[Label, float]  # people, for each treated arm
    simple: tuple[Option, ...]
    best_simple: Option  # of those allowed
    advantage: Estimate  # over it
    beats_simple: bool  # clearly, and every one of them
    varies: bool  # False where the policy has no evidence by which to tell people apart
    unsupported: float  # people for whom no arm is supported
    curve: pd.DataFrame  # treated, spend, profit, low, high: the best first, on to everyone
    pooled: bool  # see ProfitScores


class _Queue:
    """Every line's steps, best first. Tied steps are taken in equal fractions."""

    def __init__(self, scores: ProfitScores, gains: Gains, prices: Prices) -> None:
        self.steps = steps = find_steps(gains, prices)
        people = scores.people[:, None] * (steps.rate > -np.inf)
        rates, tie = np.unique(-steps.rate.ravel(), return_inverse=True)
        places = np.append(0, np.cumsum(np.bincount(tie, people.ravel())))
        usage = np.cumsum(np.bincount(tie, (people * steps.added(gains.usage(prices))).ravel()))
        self.places, self.usage, self.worthwhile = places, np.append(0, usage), places[np.sum(rates < 0)]
        tie = tie.reshape(people.shape)
        self.order = Ranking(places[tie], np.maximum(places[tie + 1], places[tie] + 1e-6))

    def stop(self, limit: float) -> float:
        """The place at which the limit is used up, or the next step would lose money."""
        within = np.searchsorted(self.usage, limit, side="right") - 1
        return min(float(np.interp(limit, self.usage[within:], self.places[within:])), float(self.worthwhile))

    def shares(self, place: float, arms: int) -> np.ndarray:
        """(lines, treated arms): the part of each line that has each arm by then."""
        taken = self.order.top(place)
        stopping = taken - np.pad(taken[:, 1:], ((0, 0), (0, 1)))
        cells = np.arange(len(taken))[:, None] * (arms + 1) + self.steps.arm
        shares = np.bincount(cells.ravel(), stopping.ravel(), len(taken) * (arms + 1))
        return shares.reshape(-1, arms + 1)[:, 1:]


class _Evaluator:
    """Evaluates (lines, treated arms) assignment probabilities, scaled to `people`."""

    def __init__(
        self, scores: ProfitScores, prices: Prices, people: int, smallest: int, learned: bool
    ) -> None:
        self.scores, self.people, self.smallest, self.learned = scores, people, smallest, learned
        self.gains, self.profits = scores.predictions.gains(prices), scores.profits(prices)
        self.weights, self.value = scores.people * people / scores.people.sum(), prices.value

    def total(self, values: np.ndarray) -> float:
        return float((self.weights @ values).sum())

    def profit(self, shares: np.ndarray, *, learned: bool) -> Estimate:
        scores = self.scores
        if (touched := scores.counts @ shares.any(axis=1)) < self.smallest:
            return HIDDEN if touched else NOTHING
        # Bonferroni, because the best arm is chosen on these same rows.
        level = LEVEL if learned else 1 - (1 - LEVEL) / shares.shape[1]
        profits = np.einsum("la,la->l", shares, self.profits)
        events = scores.events_of(self.value * shares)
        found = Scores(profits, scores.people, scores.cluster, events).mean(level).times(self.people)
        return found.widened(FOLD_DEPENDENCE) if learned else found

    def option(self, shares: np.ndarray, kind: Kind, arm: Label = None, *, allowed: bool = True) -> Option:
        treated, spend = self.total(shares), self.total(shares * self.gains.cost)
        profit = self.profit(shares, learned=self.learned and kind == "targeted")
        return Option(kind=kind, arm=arm, treated=treated, spend=spend, profit=profit, allowed=allowed)


@single_threaded_blas()
def make_plan(
    policy: Policy, scores: ProfitScores, prices: Prices, *, people: int, smallest: int = SMALLEST_GROUP
) -> Plan:
    """The limit in `prices` is shared by `people`."""
    if people < 1:
        raise InputError("A plan needs at least one person.")
    varies = any(policy.varies)
    learned = varies or any(prices.on_redemption)
    evaluator, arms = _Evaluator(scores, prices, people, smallest, learned), policy.arms[1:]
    queue, studied = _Queue(scores, evaluator.gains, prices), scores.people.sum()

    stop = queue.stop(prices.limit * studied / people)
    shares = queue.shares(stop, len(arms))
    targeted = evaluator.option(shares, "targeted")

    simple = _simple_options(evaluator, arms, prices, targeted.treated)
    rivals = [(one, evaluator.profit(shares - its, learned=learned)) for one, its in simple if one.allowed]
    best, advantage = max(rivals, key=lambda rival: np.nan_to_num(rival[0].profit.estimate, nan=-np.inf))

    # Neighbouring points differ by a whole group, so that no few people's outcomes can be read off.
    places = np.linspace(0, queue.places[-1], int(np.clip(queue.places[-1] // smallest, 1, POINTS)) + 1)
    places = places[np.abs(places - stop) >= smallest]
    points = [evaluator.option(queue.shares(at, len(arms)), "targeted") for at in places]
    points.insert(int(np.sum(places < stop)), targeted)
    curve = pd.DataFrame(
        [(one.treated, one.spend, one.profit.estimate, one.profit.low, one.profit.high) for one in points],
        columns=["treated", "spend", "profit", "low", "high"],
    )
    return Plan(
        prices=prices,
        people=people,
        targeted=targeted,
        by_arm=dict(zip(arms, (evaluator.weights @ shares).tolist(), strict=True)),
        simple=tuple(one for one, _ in simple),
        best_simple=best,
        advantage=advantage,
        beats_simple=learned and all(lead.low > 0 for _, lead in rivals),
        varies=varies,
        unsupported=evaluator.total(scores.predictions.supported.sum(axis=1) == 0),
        curve=curve.dropna().reset_index(drop=True),
        pooled=scores.pooled,
    )


def _simple_options(
    evaluator: _Evaluator, arms: tuple[Label, ...], prices: Prices, treated: float
) -> list[tuple[Option, np.ndarray]]:
    """No one; and for each arm everyone, and a random share: all that the limit allows, or else as many as
    the policy treats. Like the policy, they leave out the unsupported.
    """
    supported = evaluator.scores.predictions.supported
    options = [(evaluator.option(np.zeros(supported.shape), "no one"), np.zeros(supported.shape))]
    for index, arm in enumerate(arms):
        everyone = supported * np.eye(len(arms))[index]
        reached, usage = evaluator.total(everyone), evaluator.total(everyone * evaluator.gains.usage(prices))
        allowed = usage <= prices.limit * (1 + 1e-9)
        options.append((evaluator.option(everyone, "everyone", arm=arm, allowed=allowed), everyone))
        share = treated / max(reached, 1e-9) if allowed else prices.limit / usage
        if 0 < share < 1 - 1e-9:
            options.append((evaluator.option(share * everyone, "random", arm=arm), share * everyone))
    return options


def with_counts_of(plan: Plan, listing: pd.DataFrame) -> Plan:
    """With the list's whole people and their cost, where the scores gave shares of tied or pooled rows."""
    counts, old = listing["arm"].value_counts(), plan.targeted
    new = replace(old, treated=int(listing["treat"].sum()), spend=float(listing["cost"].sum()))
    curve = plan.curve.astype(float)
    curve.loc[curve["treated"] == old.treated, ["treated", "spend"]] = new.treated, new.spend
    by_arm: dict[Label, float] = {arm: int(counts.get(arm, 0)) for arm in plan.by_arm}
    return replace(plan, targeted=new, by_arm=by_arm, curve=curve)
