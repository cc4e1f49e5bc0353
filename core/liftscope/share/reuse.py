"""An analysis's settings, for another file or another outcome, and as Python."""

from collections.abc import Mapping
from dataclasses import MISSING, fields
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from liftscope.data import prepare
from liftscope.data.files.source import FileLike, name_of
from liftscope.data.labels import label_key
from liftscope.data.names import match_column
from liftscope.data.reading import read_table
from liftscope.data.record import record_of
from liftscope.data.roles import Roles
from liftscope.data.suggest import more_is_better
from liftscope.decisions.terms import Terms
from liftscope.errors import InputError
from liftscope.evidence.result import Result
from liftscope.learners.bases import BASES
from liftscope.present.methods import WITH_A_BASE
from liftscope.present.report_summary import split_of
from liftscope.transfer.tables import split_table

if TYPE_CHECKING:
    from liftscope.transfer.record import Transfer

Record = Mapping[str, Any]  # a table's attrs["reading"]

ROLES = tuple(field.name for field in fields(Roles))
_OF_THE_OUTCOME = ("success", "higher_is_better", "unit", "blank_outcome")
_PREPARING = ("filter_rows", "cut_arms", "merge_arms", "drop_arms")
_COMBINING = ("stack", "join")


def settings_of(result: Result, transfer: "Transfer | None", **changes: Any) -> dict[str, Any]:
    """`analyze`'s arguments, less table and sources. Another outcome drops what was said of the old."""
    roles, settings = result.design.roles, result.settings
    said: dict[str, Any] = {name: getattr(roles, name) for name in ROLES}
    said |= {"method": settings.method, "seed": settings.seed}
    if settings.method in WITH_A_BASE:
        said["base"] = settings.base
    if settings.method in ("tarnet", "transfer"):
        said["alpha"] = settings.alpha
    if transfer and changes.get("method", "transfer") == "transfer":
        said |= {"recipe": transfer.recipe, "source": transfer.picked}
    outcome = label_key(changes.get("outcome", roles.outcome))
    if outcome != label_key(roles.outcome):
        said = {name: value for name, value in said.items() if name not in _OF_THE_OUTCOME}
    elif changes.get("success", roles.success) != roles.success:
        del said["higher_is_better"]
    for name in ("features", "barred"):
        said[name] = [column for column in said[name] if label_key(column) != outcome]
    return said | changes


def options_like(record: Record, source: FileLike) -> dict[str, Any]:
    """The studied file's reading options. Its sheet and its last row hold only for that very file."""
    own = () if name_of(source) == record.get("name") else ("sheet", "last_row")
    return {name: value for name, value in record.get("options", {}).items() if name not in own}


def prepared_like(record: Record, source: FileLike | pd.DataFrame) -> pd.DataFrame:
    """Read as the studied file was, with any of its filters and changes of arms that are still lacking."""
    if isinstance(source, pd.DataFrame):
        table = source
    else:
        table = read_table(source, like=record, **options_like(record, source))
    done = record_of(table)["steps"]
    for step in record.get("steps", ()):
        if step["call"] in _PREPARING and step not in done:
            table = getattr(prepare, step["call"])(table, **step["arguments"])
    return table


def split_like(record: Record, table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The target's rows and the other studies, if the studied file was split and this one can be."""
    split = split_of(record)
    column = match_column(table.columns, split["column"]) if split else None
    if split is None or column is None or table[column].nunique() < 2:
        return table, {}
    return split_table(table, **split)


def arguments_for(
    result: Result, transfer: "Transfer | None", data: FileLike | pd.DataFrame, /, **changes: Any
) -> dict[str, Any]:
    """All the arguments of `analyze` that repeat an analysis on other data."""
    record, said = result.design.reading, settings_of(result, transfer, **changes)
    if "base" not in changes and said.get("base", "boosting") not in BASES:
        raise InputError(f"This analysis stands on your own {said['base']}. Pass it again as base.")
    table, earlier = split_like(record, prepared_like(record, data))
    if said["method"] == "transfer" and said.get("sources") is None:
        if earlier:
            from liftscope.transfer.interface import fit_sources

            roles = {name: value for name, value in said.items() if name in ROLES}
            said["sources"] = fit_sources(earlier, **roles, seed=said["seed"])
        elif transfer and label_key(said["outcome"]) == label_key(result.design.roles.outcome):
            said["sources"] = transfer.sources
        else:
            raise InputError(f"The earlier studies were not fitted for '{said['outcome']}'. Give them again.")
    return {"table": table, **said}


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
    usual |= {"higher_is_better": more_is_better(design.roles.outcome, design.roles.success), "barred": []}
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
        parts = _parts(record, combined)
        names = [f"{variable.partition('[')[0]}_{at}" for at in range(1, len(parts) + 1)]
        lines = [line for name, part in zip(names, parts, strict=True) for line in _reading(name, part)]
        lines[-1] += "  # if you chose a sheet or other settings for this file alone, add them"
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
        if step["call"] in (*_PREPARING, "split_table"):
            results = f"{variable}, earlier" if step["call"] == "split_table" else variable
            lines.append(f"{results} = ls.{step['call']}({_arguments(step['arguments'], variable)})")
    return lines


def _parts(record: Record, at: int) -> list[Record]:
    """The records of the tables that a step combined. Only the first one's reading options were kept."""
    step, files, options = record["steps"][at], record["name"].split(" + "), record["options"]
    if step["call"] == "join":
        second = step["arguments"]["second"]
        first = " + ".join(name for name in files if name != second) or second
        shared = {
            name: options[name] for name in ("encoding", "decimal", "date_order", "blanks") if name in options
        }
        return [
            {"name": first, "options": options, "steps": record["steps"][:at]},
            {"name": second, "options": shared, "steps": []},
        ]
    keys = step["arguments"]["tables"]
    if len(files) == len(keys):
        return [{"name": name, "options": options, "steps": []} for name in files]
    return [{"name": files[0], "options": {**options, "sheet": key}, "steps": []} for key in keys]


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
