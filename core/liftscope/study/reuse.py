"""One spec on other files, or for another outcome."""

from collections.abc import Mapping, Sequence
from typing import Any

from liftscope.errors import InputError
from liftscope.io.labels import label_key
from liftscope.io.names import match_column, quoted_list
from liftscope.io.provenance import Record, record_of, spec_of
from liftscope.io.reading import list_sheets, rules_of
from liftscope.io.source import name_of
from liftscope.spec import AnalysisSpec, Events, File, Join, Label, ReadOptions, Roles, TableSpec
from liftscope.study.inputs import Inputs

LAYOUT = ("sheet", "header_row", "last_row", "separator")  # says nothing of a file that is joined to it
_OF_THE_OUTCOME = ("success", "higher_is_better", "unit", "blank_outcome", "had_to_stay", "days", "pre_trend")


def amended(spec: AnalysisSpec, **arguments: Any) -> AnalysisSpec:
    """With these arguments. Another outcome drops what was said of the old one, the terms included."""
    roles, outcome = spec.roles, label_key(arguments.get("outcome", spec.roles.outcome))
    if outcome != label_key(roles.outcome):
        said = roles.model_dump(exclude=set(_OF_THE_OUTCOME))
        for name in ("features", "barred"):
            said[name] = [one for one in said[name] if label_key(one) != outcome]
        spec = spec.replace(roles=Roles(**said), terms=None)
    elif arguments.get("success", roles.success) != roles.success:
        spec = spec.with_arguments(higher_is_better=None)
    if arguments.get("features") is not None and roles.timing:
        # Naming the features outranks what was said of a column before.
        named = set(map(label_key, Roles(features=arguments["features"]).features))
        agrees = {
            name: when
            for name, when in roles.timing.items()
            if (label_key(name) in named) == (when == "before")
        }
        arguments = {"timing": agrees or None} | arguments
    return spec.with_arguments(**arguments)


def read_like(file: File, name: str, options: Mapping[str, Any], record: Record) -> File:
    """`file` with the study's rules, and those `options` of the studied file `name` that it lacks.

    A sheet and a last row hold only for that very file.
    """
    same_name, carried = name_of(file.name) == name, dict(options)
    if (last_row := carried.pop("last_row", None)) and same_name and not file.options.last_row:
        # Next month's export may have the same name, and more rows.
        raise InputError(
            f"'{name}' was studied only as far as row {last_row:,}, and this one may end elsewhere. "
            "Rename it to read all of it, or give its last row.",
            "last_row",
        )
    own = file.options.given()
    carried |= {"sheet": carried.get("sheet") if same_name else None} | own
    carried["read_as"] = options.get("read_as", {}) | own.get("read_as", {})
    return file.replace(options=ReadOptions(**carried), like=rules_of(record))


def all_read_like(table: TableSpec, old: TableSpec, record: Record) -> TableSpec:
    """Each file as `read_like` gives it. A joined file takes its layout from the one joined before."""
    if not isinstance(table, Join | Events):
        return table.map_files(
            lambda file: read_like(file, record.get("name", ""), record.get("options", {}), record)
        )
    was = old.second.files[0] if isinstance(old, Join | Events) and old.second.files else File(name="")
    options = {name: one for name, one in record.get("options", {}).items() if name not in LAYOUT}
    second = table.second.map_files(
        lambda file: read_like(file, was.name, options | was.options.given(), record)
    )
    return table.replace(first=all_read_like(table.first, old, record), second=second)


def on_files(old: TableSpec, record: Record, files: Sequence[File], inputs: Inputs) -> TableSpec:
    """`old` on a file in place of each of its own, in order; or on one that is already combined."""
    places = old.distinct_files
    if set(names := [name_of(file.name) for file in files]) == {name_of(name) for name, _ in places} and len(
        set(names)
    ) == len(places):
        files = [files[names.index(name_of(name))] for name, _ in places]
    if len(files) == 1 and (len(places) != 1 or isinstance(old, File) or not _has_sheets(files[0], inputs)):
        return with_steps_of(old, all_read_like(files[0], old, record), inputs)
    if len(files) != len(places):
        raise InputError(
            f"Give one file, or one in place of each of {quoted_list(name for name, _ in places)}."
        )

    def moved(file: File) -> File:
        new = files[places.index((file.name, file.digest))].replace(steps=file.steps)
        new = new.replace(options=new.options.replace(sheet=file.options.sheet))
        own = dict(record) | {"columns": record.get("rules of logs", {}) | record.get("columns", {})}
        return read_like(new, file.name, file.options.given(), own)

    return old.map_files(moved)


def _has_sheets(file: File, inputs: Inputs) -> bool:
    return len(list_sheets(inputs.open(file))) > 1


def with_steps_of(old: TableSpec, new: TableSpec, inputs: Inputs, *, split: bool = True) -> TableSpec:
    """`new` with those of the old steps that it lacks. A table that holds one study is not split."""
    done = spec_of(inputs.table(new))
    for step in old.all_steps:
        if step.call == "split_table":
            table = inputs.table(new)
            column = match_column(table.columns, step.arguments["column"])
            if not split or column is None or table[column].nunique() < 2:
                continue
        if step not in done.all_steps:
            new = new.then(step.call, **step.arguments)
    return new


def earlier_like(file: File, target: TableSpec, inputs: Inputs) -> File:
    """An earlier study, with the target's column rules and changes of arms. Filters do not carry over."""
    file = file.replace(like=rules_of(record_of(inputs.table(target))), steps=())
    for step in (step for step in target.all_steps if step.call.endswith("_arms")):
        table, given = inputs.table(file), dict(step.arguments)
        if (column := match_column(table.columns, given["column"])) is None:
            continue
        # It need not have every arm that the target has.
        held = {label_key(arm) for arm in table[column].dropna().unique()}
        if step.call == "drop_arms":
            given["arms"] = _among(given["arms"], held)
        elif step.call == "merge_arms":
            given["merges"] = {
                new: arms for new, old in given["merges"].items() if (arms := _among(old, held))
            }
        if all(given.values()):
            file = file.then(step.call, **given)
    return file


def _among(arms: list[Label], held: set[str]) -> list[Label]:
    return [arm for arm in arms if label_key(arm) in held]
