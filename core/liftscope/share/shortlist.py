"""The cut-off for a budget or a head count, found a batch at a time.

Only the steps that the limit could still buy are kept, so memory follows the limit and not the file.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from liftscope.decisions.allocation import ROUNDING, Cutoff, Gains, _tickets, find_steps
from liftscope.decisions.terms import Terms


@dataclass(frozen=True, eq=False)
class Shortlist:
    """Worthwhile steps, best first, up to and including the first that the limit cannot buy."""

    rate: np.ndarray
    load: np.ndarray
    ticket: np.ndarray
    cutoff: Cutoff

    @staticmethod
    def of(gains: Gains, terms: Terms, *, start: int = 0) -> "Shortlist":
        steps = find_steps(gains, terms)
        worthwhile = steps.rate > 0
        ticket = _tickets(start, len(worthwhile))[np.nonzero(worthwhile)[0]]
        return _best(steps.rate[worthwhile], steps.added(gains.loads(terms))[worthwhile], ticket, terms)


def merge(shortlists: Iterable[Shortlist], terms: Terms) -> Shortlist:
    """Of one or more, in any order."""
    held: list[Shortlist] = []
    for shortlist in shortlists:
        held.append(shortlist)
        # Waiting until the list has doubled keeps the sorting in proportion to the file.
        if sum(len(one.rate) for one in held) > 2 * len(held[0].rate):
            held = [_joined(held, terms)]
    return _joined(held, terms)


def _joined(parts: list[Shortlist], terms: Terms) -> Shortlist:
    rate, load, ticket = (
        np.concatenate([getattr(one, name) for one in parts]) for name in ("rate", "load", "ticket")
    )
    return _best(rate, load, ticket, terms)


def _best(rate: np.ndarray, load: np.ndarray, ticket: np.ndarray, terms: Terms) -> Shortlist:
    order, cutoff = np.lexsort((ticket, -rate)), Cutoff()
    beyond = np.cumsum(load[order]) > terms.limit * (1 + ROUNDING)
    if beyond.any():
        order = order[: beyond.argmax() + 1]
        cutoff = Cutoff(float(rate[order[-1]]), int(ticket[order[-1]]))
    return Shortlist(rate[order], load[order], ticket[order], cutoff)
