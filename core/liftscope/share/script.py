"""The Python that reproduces an analysis."""

from collections.abc import Mapping
from dataclasses import MISSING, fields
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from liftscope.data.roles import Roles
from liftscope.data.suggest import more_is_better
from liftscope.decisions.terms import Terms
from liftscope.evidence.result import Result
from liftscope.learners.bases import BASES
from liftscope.present.report_summary import split_of
from liftscope.share.reuse import PREPARING, ROLES, Record, settings_of

if TYPE_CHECKING:
    from liftscope.transfer.record import Transfer

_COMBINING = ("stack", "join")


def python_for(
    result: Result,
    transfer: "Transfer | None" = None,
    *,
    earlier: Mapping[str, Record] | None = None,
    terms: Terms | None = None,
    borrow: bool = False,
) -> str:
    """A script that repeats the analysis beside its files. `earlier` is how each source was read."""
    design, said = result.design, settings_of(result, transfer)
    usual = {field.name: field.default for field in fields(Roles) if field.default is not MISSING}
    usual |= {"higher_is_better": more_is_better(design.roles.outcome, design.success), "barred": []}
    usual |= {"base": "boosting", "alpha": 0.0, "recipe": "blend", "source": None}
    said = {name: value for name, value in said.items() if name not in usual or value != usual[name]}
    roles = [f"    {name}={_literal(said.pop(name))}," for name in ROLES if name in said]
    lines = [*_reading("table", design.reading), "", "roles = dict(", *roles, ")"]
    extra = ""
    if said.get("base", "boosting") not in BASES:
        lines.append(f"base = ...  # your {_literal(said.pop('base'))} estimator")
        extra = ", base=base"
    if transfer:
        extra, fit = (
            ", sources=sources",
            f"sources = ls.fit_sources(earlier, **roles, seed={_literal(said['seed'])})",
        )
        if split_of(design.reading) and not earlier:
            lines.append(fit)
        elif earlier:
            lines.append("earlier = {}")
            for name, record in earlier.items():
                lines += _reading(f"earlier[{name!r}]", record)
            lines.append(fit)
        else:
            lines.append("sources = ls.load_sources('sources.liftscope')  # the fitted sources, as saved")
    lines += [f"analysis = ls.analyze(table, **roles, {_arguments(said)}{extra})", "print(analysis)"]
    if terms:
        arms = design.treated_arms
        choice: dict[str, Any] = {"cost": dict(zip(arms, terms.costs, strict=True)), "value": terms.value}
        if any(terms.on_redemption):
            bases = ["redemption" if one else "person" for one in terms.on_redemption]
            choice["cost_per"] = dict(zip(arms, bases, strict=True))
        choice |= {"budget": terms.budget, "head_count": terms.head_count, "borrow": borrow or None}
        given = _arguments({name: value for name, value in choice.items() if value is not None})
        lines += ["", f"plan = analysis.plan({given})", "print(plan.targeted)"]
    return "\n".join(["import liftscope as ls", "", *lines, ""])


def _reading(variable: str, record: Record) -> list[str]:
    """The lines that leave the table in `variable`."""
    if not record:
        return [f"{variable} = ...  # your DataFrame"]
    steps = record["steps"]
    combined = max((at for at, step in enumerate(steps) if step["call"] in _COMBINING), default=-1)
    if combined < 0:
        lines = [f"{variable} = ls.read_table({_arguments(record['options'], _literal(record['name']))})"]
    else:
        parts = record["parts"]
        names = [f"{variable.partition('[')[0]}_{at}" for at in range(1, len(parts) + 1)]
        lines = [line for name, part in zip(names, parts, strict=True) for line in _reading(name, part)]
        given = dict(steps[combined]["arguments"])
        if steps[combined]["call"] == "stack":
            tables = ", ".join(
                f"{key!r}: {name}" for key, name in zip(given.pop("tables"), names, strict=True)
            )
            lines.append(f"{variable} = ls.stack({_arguments(given, '{' + tables + '}')})")
        else:
            del given["second"]
            lines.append(f"{variable} = ls.join({_arguments(given, *names)})")
    for step in steps[combined + 1 :]:
        if step["call"] in (*PREPARING, "split_table"):
            results = f"{variable}, earlier" if step["call"] == "split_table" else variable
            lines.append(f"{results} = ls.{step['call']}({_arguments(step['arguments'], variable)})")
    return lines


def _arguments(named: Mapping[str, Any], *first: str) -> str:
    """The record may come from a saved file, so nothing in it becomes code unchecked."""
    given = [f"{name}={_literal(value)}" for name, value in named.items() if name.isidentifier()]
    return ", ".join([*first, *given])


def _literal(value: Any) -> str:
    """A label that Python has no literal for is given as its text, by which it is matched anyway."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_literal(key)}: {_literal(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    value = value.item() if isinstance(value, np.generic) else value
    if pd.isna(value):
        return "None"
    return repr(value if isinstance(value, str | int | float) else str(value))
