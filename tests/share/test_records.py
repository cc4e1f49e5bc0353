import dataclasses
import importlib
import pkgutil
import typing

import liftscope
from liftscope.analysis import Analysis
from liftscope.share.records import PER_ROW, RECORDS, record_class, record_name


def all_records():
    names = [one.name for one in pkgutil.walk_packages(liftscope.__path__, "liftscope.")]
    wanted = ("data", "learners", "neural", "evidence", "transfer", "decisions")
    modules = [importlib.import_module(name) for name in names if name.split(".")[1] in wanted]
    found = (one for module in modules for one in vars(module).values())
    return {one for one in found if isinstance(one, type) and dataclasses.is_dataclass(one)}


def test_every_model_and_every_record_that_an_analysis_can_hold_is_allowed():
    records = all_records()
    by_name = {one.__name__: one for one in records}
    reached, waiting = set(), [Analysis, *(one for one in records if hasattr(one, "predict"))]
    while waiting:
        kind = waiting.pop()
        if not dataclasses.is_dataclass(kind):
            waiting += typing.get_args(kind)
        elif kind not in reached:
            reached.add(kind)
            names = by_name | vars(importlib.import_module(kind.__module__))
            waiting += typing.get_type_hints(kind, names).values()
    missing = [f"{one.__module__}.{one.__name__}" for one in reached - {Analysis} if not record_name(one)]
    assert missing == [], "Add a line for each to liftscope/share/records.py."


def test_every_allowed_name_is_one_frozen_record():
    assert all(record_class(name).__dataclass_params__.frozen for name in RECORDS)
    assert [record_name(record_class(name)) for name in RECORDS] == list(RECORDS)
    assert set(RECORDS) >= PER_ROW
