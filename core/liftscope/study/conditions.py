"""Tree splits on the encoded matrix, described in terms of the original columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from liftscope.study.bands import roundest, spell
from liftscope.study.encoding import Category, Encoding, Quantity


@dataclass(frozen=True)
class Condition:
    """A column of the encoded matrix is above a threshold, or is not."""

    slot: int
    threshold: float
    above: bool

    def holds(self, x: np.ndarray) -> np.ndarray:
        return (x[:, self.slot] > self.threshold) == self.above

    def describe(self, encoding: Encoding, x: np.ndarray) -> str:
        """The condition in words, with the roundest threshold that selects the same rows of `x`."""
        slot = encoding.slots[self.slot]
        feature = slot.feature
        if isinstance(feature, Category) and feature.first_level and not self.above:
            return f"{feature.name} is {feature.levels[0] or 'blank'}"
        if slot.level is not None:
            return f"{feature.name} is {'' if self.above else 'not '}{slot.level or 'blank'}"
        assert isinstance(feature, Quantity)
        # A blank is imputed with the median, which is zero in the matrix.
        blanks = " (or blank)" if feature.blank_share and (self.threshold < 0) == self.above else ""
        if feature.flag:
            return f"{feature.name} is {int(self.above)}{blanks}"
        values = x[:, self.slot]
        over = values > self.threshold
        low = values.max(where=~over, initial=-np.inf) if not over.all() else self.threshold
        high = values.min(where=over, initial=np.inf) if over.any() else self.threshold
        low, high = (float(one) * feature.scale + feature.median for one in (low, high))
        slack = (high - low) / 100  # for float32 rounding
        edge = round(high) if feature.whole and high - low < 1.5 else roundest(low + slack, high + slack)
        if feature.kind == "date":
            day = spell(pd.Timestamp(0) + pd.Timedelta(days=edge))
            return f"{feature.name} is {'on or after' if self.above else 'before'} {day}{blanks}"
        side = f"{spell(edge)} or more" if self.above else f"under {spell(edge)}"
        return f"{feature.name} is {side}{blanks}"


def describe(conditions: Sequence[Condition], encoding: Encoding, x: np.ndarray) -> str:
    # Of two conditions on one side of one column, the later is the narrower.
    narrowest = {(one.slot, one.above): one for one in conditions}.values()
    return " and ".join(one.describe(encoding, x) for one in narrowest)


def leaves(
    tree: Any, node: int = 0, path: tuple[Condition, ...] = ()
) -> Iterator[tuple[int, tuple[Condition, ...]]]:
    """Each leaf of a scikit-learn `tree_`, with the conditions that lead to it."""
    if tree.children_left[node] < 0:
        yield node, path
        return
    for child, above in ((tree.children_left[node], False), (tree.children_right[node], True)):
        condition = Condition(int(tree.feature[node]), float(tree.threshold[node]), above)
        yield from leaves(tree, child, (*path, condition))
