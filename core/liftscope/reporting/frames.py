"""The findings as the DataFrames that `Analysis` gives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from liftscope.policy.decisions import Decisions
from liftscope.result import Result


def average_effects(result: Result) -> pd.DataFrame:
    lines = []
    for found in result.findings:
        average, effect = found.average, found.average.effect
        line: dict[str, Any] = {"estimate": effect.estimate, "low": effect.low, "high": effect.high}
        line |= {"rows": average.rows, "se": effect.se, "covers": average.covers}
        for name in ("baseline", "lift", "total", "on_treated", "plain"):
            figure = getattr(average, name)
            for suffix, part in (("", "estimate"), ("_low", "low"), ("_high", "high")):
                line[name + suffix] = getattr(figure, part, np.nan)
        lines.append(line)
    return _by_arm(result, lines)


def heterogeneity(result: Result) -> pd.DataFrame:
    names = ("p_value", "verdict", "detectable", "column")
    return _by_arm(
        result, [{name: getattr(one.heterogeneity, name) for name in names} for one in result.findings]
    )


def segments(decisions: Decisions) -> pd.DataFrame:
    lines = [
        (found.arm, one.rule, one.rows, one.share, one.effect.estimate, one.effect.low, one.effect.high)
        for found in decisions.segments
        for one in found.segments
    ]
    return pd.DataFrame(lines, columns=["arm", "rule", "rows", "share", "estimate", "low", "high"])


def drivers(decisions: Decisions) -> pd.DataFrame:
    lines = [
        (arm, one.column, one.size, one.share, one.confirmed)
        for arm, own in zip(decisions.policy.arms[1:], decisions.drivers, strict=True)
        for one in own
    ]
    return pd.DataFrame(lines, columns=["arm", "column", "size", "share", "confirmed"])


def _by_arm(result: Result, lines: Sequence[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(lines, index=pd.Index(list(result.design.treated_arms), name="arm"))


def over_time(result: Result) -> pd.DataFrame:
    tables = {found.arm: found.over_time for found in result.findings if found.over_time is not None}
    return pd.concat(tables, names=["arm", None]).droplevel(1) if tables else pd.DataFrame()
