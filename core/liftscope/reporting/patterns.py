"""What kind of pattern Auto found, in a line."""

from __future__ import annotations

from typing import TYPE_CHECKING

from liftscope.reporting.numbers import listed
from liftscope.reporting.subject import quoted

if TYPE_CHECKING:
    from liftscope.result import Result


def pattern_sentence(result: Result, index: int) -> str:
    """For the treated arm at this place among the findings."""
    from liftscope.cate.auto import PATTERNS  # the Start page must not wait for the learners

    table, codes = result.candidates[index].table, result.predictor.encoding.codes
    if not result.findings[index].heterogeneity.varies:
        return "Auto found no pattern that holds on rows that it had not seen."
    varying = table[table["candidate"].isin(list(PATTERNS))]
    found = [PATTERNS[name] for name in varying.nlargest(1, "weight").query("weight > 0.15")["candidate"]]
    found += [f"differs from one {quoted(one.name)} to the next" for one in codes]
    return f"The pattern: the effect {listed(found or ['varies in no one simple way'])}."
