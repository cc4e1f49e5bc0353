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
    from liftscope.cate.auto import PATTERNS  # the Start page must not wait for the learners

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
    if not tried.beats_constant or heaviest["weight"].item() < LEAST_WEIGHT:
        return f"The effect varies, but too faintly to show what form that takes.{along}"
    return f"The pattern: the effect {PATTERNS[heaviest['candidate'].item()]}.{along}"
