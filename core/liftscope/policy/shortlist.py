"""The cut-off for a budget or a head count, found a batch at a time.

Only the steps that the limit could still buy are kept, so memory follows the limit and not the file.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from liftscope.policy.allocation import Cutoff, Gains, find_cutoff, find_steps, offers
from liftscope.policy.prices import Prices


@dataclass(frozen=True, eq=False)
class Shortlist:
    """The steps that the limit buys, and the best of those that it cannot."""

    rate: np.ndarray
    usage: np.ndarray
    tie_key: np.ndarray
    cutoff: Cutoff

    @staticmethod
    def of(gains: Gains, prices: Prices, *, start: int = 0) -> "Shortlist":
        return _best(*offers(find_steps(gains, prices), gains, prices, start), prices=prices)


def merge(shortlists: Iterable[Shortlist], prices: Prices) -> Shortlist:
    """Of one or more, in any order."""
    held: list[Shortlist] = []
    for shortlist in shortlists:
        held.append(shortlist)
        # Waiting until the list has doubled keeps the sorting in proportion to the file.
        if sum(len(one.rate) for one in held) > 2 * len(held[0].rate):
            held = [_joined(held, prices)]
    return _joined(held, prices)


def _joined(parts: list[Shortlist], prices: Prices) -> Shortlist:
    columns = zip(*((one.rate, one.usage, one.tie_key) for one in parts), strict=True)
    return _best(*map(np.concatenate, columns), prices=prices)


def _best(rate: np.ndarray, usage: np.ndarray, tie_key: np.ndarray, *, prices: Prices) -> Shortlist:
    cutoff = find_cutoff(rate, usage, tie_key, limit=prices.limit)
    kept = (rate > cutoff.price) | ((rate == cutoff.price) & (tie_key <= np.uint64(cutoff.tie_key)))
    return Shortlist(rate[kept], usage[kept], tie_key[kept], cutoff)
