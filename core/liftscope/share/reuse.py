"""An analysis's settings, for another file or another outcome."""

from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import pandas as pd

from liftscope.data import prepare
from liftscope.data.files.source import FileLike, name_of
from liftscope.data.labels import label_key
from liftscope.data.names import match_column
from liftscope.data.reading import read_table
from liftscope.data.record import record_of
from liftscope.data.roles import Roles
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
PREPARING = ("filter_rows", "cut_arms", "merge_arms", "drop_arms")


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
    options, same_name = dict(record.get("options", {})), name_of(source) == record.get("name")
    last_row = options.pop("last_row", None)
    if same_name and last_row:
        # Next month's export may have the same name, and more rows.
        raise InputError(
            f"'{record['name']}' was studied only as far as row {last_row:,}, and this one may end "
            "elsewhere. Rename it to read all of it, or give its last row (on the Data page, with "
            "--last-row, or with read_table's last_row)."
        )
    return {name: value for name, value in options.items() if same_name or name != "sheet"}


def prepared_like(record: Record, source: FileLike | pd.DataFrame) -> pd.DataFrame:
    """Read as the studied file was, with any of its filters and changes of arms that are still lacking."""
    if isinstance(source, pd.DataFrame):
        table = source
    else:
        table = read_table(source, like=record, **options_like(record, source))
    done = record_of(table)["steps"]
    for step in record.get("steps", ()):
        if step["call"] in PREPARING and step not in done:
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
