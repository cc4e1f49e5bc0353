"""What kind of pattern Auto found, in a line."""

from __future__ import annotations

from typing import TYPE_CHECKING

from liftscope.reporting.numbers import listed
from liftscope.reporting.subject import quoted

if TYPE_CHECKING:
    from liftscope.result import Result

LEAST_WEIGHT = 0.15


def pattern_sentence(result: Result, index: int) -> str:
    """For the treated arm at this place among the findings."""
    # The Start page must not wait for the learners.
    from liftscope.cate.auto import CHOSEN_BY_OWN_LOSS, PATTERNS

    tried, test, codes = (
        result.candidates[index],
        result.findings[index].heterogeneity,
        result.predictor.encoding.codes,
    )
    if not test.varies:
        return "Auto found no pattern that holds on rows that it had not seen."
    if codes:
        return (
            f"The pattern: the effect differs from one {listed([quoted(one.name) for one in codes])} to the "
            "next."
        )
    heaviest = tried.table[tried.table["candidate"].isin(list(PATTERNS))].nlargest(1, "weight")
    along = f" It varies most clearly with {quoted(test.column)}." if test.column else ""
    name, weight = heaviest["candidate"].item(), heaviest["weight"].item()
    if weight < LEAST_WEIGHT or not (tried.beats_constant or name in CHOSEN_BY_OWN_LOSS):
        return f"The effect varies, but too faintly to show what form that takes.{along}"
    return f"The pattern: the effect {PATTERNS[name]}.{along}"
