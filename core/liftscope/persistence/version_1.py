"""Version 1 of the file format, rewritten as version 2.

Its `records.json` has a `root` and `parts`. A record is a part with a `name` and `fields`, and a tuple is
{"tuple": [...]}. Other values, and the files beside the JSON, are as in version 2.
"""

import hashlib
import json
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from liftscope.persistence.schema import SHARED, UNIONS
from liftscope.persistence.values import Unpacker
from liftscope.spec import (
    ANSWERS,
    SOURCES_FILE,
    TIME_ROLES,
    AnalysisSpec,
    File,
    Frame,
    Join,
    Roles,
    Settings,
    Stack,
    TableSpec,
)

RECORDS = "records.json"
Json = dict[str, Any]
_SHAPES = {
    "all arms": "each_arm",
    "basis": "representation",
    "crossed": "mix",
    "extended": "augment",
    "output": "select",
    "own": "first_columns",
    "per arm": "concatenate",
    "room": "variance",
    "tarnet": "network",
    "usual": "marginal",
}
_KEYS = {
    "alike": "pooled_evidence",
    "ledger": "scores",
    "prospects": "predictions",
    "reach": "support_model",
    "to_erase": "robustness_value",
    "to_doubt": "robustness_value_ci",
    "no_second_answer": "no_pooled_evidence",
    "tried": "candidates",
    "usual": "marginal",
}


# What version 1 lacks. Its placebo and its strongest column's share were other quantities, and are dropped.
_ADDED: dict[str, dict[str, Any]] = {
    "roles": dict.fromkeys(("weights", "shares", "propensity", *ANSWERS, *TIME_ROLES))
    | {"suggested": [], "unconfirmed": []},
    "design": {"by_label": [], "period": None, "timeline": None},
    "encoding": {"codes": []},
    "category": {"others": None},
    "study": {"weight": None, "excluded": {"dict": []}},
    "support": {"compared": None},
    "reach": {"labels": [], "chances": [], "ranges": None},
    "findings": {"placebo": None, "over_time": None},
    "sensitivity": {"bias": None},
}


def upgrade(records: Mapping[str, Any], holds: str, values: Unpacker) -> dict[str, Any]:
    """The version 2 document. `values` is given its parts, to read the labels that go into the spec."""
    parts, shared = records["parts"], []

    def convert(value: Any) -> Any:
        match value:
            case {"tuple": items} | [*items]:
                return list(map(convert, items))
            case {"part": place} if parts[place]["kind"] == "record":
                return record(place)
            case dict():
                return {key: convert(item) for key, item in value.items()}
        return value

    @cache
    def record(place: int) -> Any:
        shape = _SHAPES.get(parts[place]["name"], parts[place]["name"])
        found = {_KEYS.get(key, key): convert(item) for key, item in parts[place]["fields"].items()}
        found |= _ADDED.get(shape, {})
        if any(shape in members for members in UNIONS.values()):
            found["type"] = shape
        if shape == "gap":
            found["rows"] = [found["rows"]]
        if shape == "reach":
            found["limits"] = list(map(_limits, found["largest_loads"], found["gaps"]))
        if shape == "rows":
            first = found["comparisons"][0]
            found |= {key: first[key] for key in ("outcomes", "propensities")}
            found["supports"] = [one["support"] for one in found.pop("comparisons")]
        if shape not in SHARED and shape not in UNIONS["model"]:
            return found
        shared.append(found)
        return len(shared) - 1

    values.parts = [{} if part["kind"] == "record" else convert(part) for part in parts]
    root, document = convert(records["root"]), {"parts": values.parts, "shared": shared}
    if holds == "sources":
        return document | {"sources": root}
    root = dict(root["dict"])
    result, transfer = root["result"], root["transfer"] or {}
    # Both of a transfer's results share this object.
    result["settings"] |= {"recipe": transfer.get("recipe", "blend"), "source": transfer.get("picked")}
    design = shared[result["design"]]
    _complete(root["decided"], design)
    if result["rows"] and root["decided"]["rows"]:
        _leave_out_unsupported(root["decided"]["rows"], result["rows"], values)
    # Version 1 has no digests. One of the findings at least tells two studies apart.
    table = _table(
        values.unpack(design["reading"]), hashlib.sha256(json.dumps(result["findings"]).encode()).hexdigest()
    )
    design["reading"]["dict"] = [
        pair for pair in design["reading"]["dict"] if pair[0] not in ("steps", "parts")
    ]
    spec = AnalysisSpec(
        table=table,
        roles=Roles(**{role: values.unpack(value) for role, value in design["roles"].items()}),
        settings=Settings(**result["settings"]),
        earlier=("split" if table.split else File(name=SOURCES_FILE)) if transfer else None,
    )
    contents = {"result": result, "decisions": root["decided"], "transfer": root["transfer"], "among": None}
    return document | contents | {"cells": None, "among_cells": None} | {"spec": spec.model_dump(mode="json")}


def _limits(weight: Any, gaps: Any) -> Json:
    return {"weight": weight, "odds": {"float": "inf"}, "gaps": gaps}


def _complete(decisions: Json | None, design: Json) -> None:
    """Every arm counts as shown, so that the file gives the lists that it gave."""
    if decisions is None:
        return
    policy = decisions["policy"]
    policy |= {"shown": [True] * len(policy["varies"]), "study_encoding": design["encoding"], "needed": []}
    if rows := decisions["rows"]:
        rows["scores"] |= {"counts": rows["scores"]["people"], "events": None}
    _complete(decisions["borrowed"], design)


def _leave_out_unsupported(listed: Json, studied: Json, values: Unpacker) -> None:
    """Version 1 judged a list's support without the barred columns, so it could hold unsupported people."""
    on_table, on_lines = listed["predictions"], listed["scores"]["predictions"]
    supported = values.unpack(on_table["supported"]).copy()
    by_arm = np.column_stack([values.unpack(one["supported"]) for one in studied["supports"]])
    supported[values.unpack(studied["study"]["kept"])] &= by_arm
    measured = values.unpack(on_lines["supported"]) & (values.unpack(listed["scores"]["measured"]) > 0)
    on_table["supported"], on_lines["supported"] = values.add(supported), values.add(measured)


def _table(record: Mapping[str, Any], digest: str) -> TableSpec:
    """A combined table's record repeats its first part's steps before its own."""
    table: TableSpec
    steps = record.get("steps", ())
    last = max((at for at, step in enumerate(steps) if step["call"] in ("stack", "join")), default=-1)
    if last < 0:
        table = Frame(digest=digest)
        if record.get("name", "the table") != "the table":
            table = File(name=record["name"], digest=digest, options=record["options"])
    else:
        parts, given = [_table(part, digest) for part in record["parts"]], dict(steps[last]["arguments"])
        if steps[last]["call"] == "stack":
            table = Stack(tables=dict(zip(given["tables"], parts, strict=True)), column=given["column"])
        else:
            table = Join(first=parts[0], second=parts[1], on=given["on"]).replace(
                **given | {"second": parts[1]}
            )
    return table.replace(steps=steps[last + 1 :])
