"""Auto's candidates, compared by held-out R-loss."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from liftscope.cate.stacking import CandidateLosses
from liftscope.inference.ranking import FOLD_DEPENDENCE
from liftscope.nuisance.scores import Scores


@dataclass(frozen=True, eq=False)
class CandidateComparison:
    """`table` has a line for each `candidate`, best first, with its `weight` in the blend.

    `score` (with `low` and `high`) is the share of a constant effect's held-out loss that the candidate
    removes. `behind` marks those that are clearly worse than the best.
    """

    table: pd.DataFrame

    @property
    def beats_constant(self) -> bool:
        return bool((self.table["low"] > 0).any())

    @property
    def distinguishable(self) -> bool:
        """Whether the best candidate is clearly ahead of the next."""
        return bool(self.table["behind"].iloc[1])


def compare_candidates(candidates: CandidateLosses) -> CandidateComparison:
    """Each candidate's R-score, 1 - R-loss / R-loss of a constant effect, with a paired interval."""
    losses = candidates.losses / (candidates.losses[0].mean() or 1.0)
    best = losses[np.argmin(losses.sum(axis=1))]
    lines = []
    for name, weight, loss in zip(candidates.names, candidates.weights, losses, strict=True):
        gains = (losses[0] - loss, loss - best)
        score, gap = (Scores.of(gain, candidates.cluster).mean().widened(FOLD_DEPENDENCE) for gain in gains)
        lines.append((name, score.estimate, score.low, score.high, weight, gap.low > 0))
    table = pd.DataFrame(lines, columns=["candidate", "score", "low", "high", "weight", "behind"])
    return CandidateComparison(table.sort_values("score", ascending=False, kind="stable", ignore_index=True))
