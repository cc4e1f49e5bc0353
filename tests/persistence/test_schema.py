import dataclasses
import importlib
import pkgutil

import pytest

import liftscope
from liftscope.nuisance.scores import Estimate
from liftscope.persistence.documents import Reader, Writer
from liftscope.persistence.schema import SHAPES, UNIONS, class_name, keys_of
from liftscope.persistence.values import Packer, Unpacker

NOT_STORED = {"study": {"x", "strata", "event_days", "panel"}, "sources": {"origin"}}


def class_of(shape):
    return pkgutil.resolve_name(class_name(shape))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_has_a_key_for_each_field_of_its_class(shape):
    kind = class_of(shape)
    names = set(getattr(kind, "model_fields", None) or (one.name for one in dataclasses.fields(kind)))
    assert {name for _, name, _ in keys_of(shape)} == names - NOT_STORED.get(shape, set())
    assert {held for _, _, held in keys_of(shape)} <= {"", *SHAPES, *UNIONS}


def test_every_model_can_be_saved():
    names = [one.name for one in pkgutil.walk_packages(liftscope.__path__, "liftscope.")]
    modules = [importlib.import_module(name) for name in names if not name.endswith("__main__")]
    found = {one for module in modules for one in vars(module).values() if isinstance(one, type)}
    models = {one for one in found if dataclasses.is_dataclass(one) and hasattr(one, "predict")}
    assert models - {liftscope.Analysis} == set(map(class_of, UNIONS["model"]))


def test_renaming_a_class_and_its_fields_leaves_the_file_as_it_was(monkeypatch):
    @dataclasses.dataclass
    class Interval:
        point: float
        lower: float
        upper: float
        standard_error: float

    def written(value):
        return Writer(Packer(print, rows=True), rows=True).write(value, "estimate")

    before = written(Estimate(1.0, 0.0, 2.0, 0.5))
    monkeypatch.setattr("liftscope.nuisance.scores.Interval", Interval, raising=False)
    monkeypatch.setitem(
        SHAPES,
        "estimate",
        "nuisance.scores.Interval estimate=point low=lower high=upper se=standard_error",
    )
    assert written(Interval(1.0, 0.0, 2.0, 0.5)) == before
    assert Reader(Unpacker(print, print, {}), []).read(before, "estimate") == Interval(1.0, 0.0, 2.0, 0.5)
