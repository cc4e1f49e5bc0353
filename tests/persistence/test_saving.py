import datetime
import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import sklearn
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal, assert_series_equal
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

import liftscope as ls
from liftscope.persistence import saving
from liftscope.persistence.documents import Reader, Writer
from liftscope.persistence.values import Packer, Unpacker
from liftscope.regressors.models import Constant, PerArm
from liftscope.simulate import trial

SMALL = trial(200, columns=2, effect="step", size=3, seed=2)


def round_trip(value, shape=""):
    files = {}
    packer = Packer(files.__setitem__, rows=True)
    writer = Writer(packer, rows=True)
    written, shared, parts = json.loads(json.dumps([writer.write(value, shape), writer.shared, packer.parts]))
    values = Unpacker(files.__getitem__, lambda _: None, packer.arrays)
    values.parts = parts
    return Reader(values, shared).read(written, shape)


def rewritten(file, name, change, packed=True):
    out = io.BytesIO()
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED * packed) as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return out


def test_a_reopened_analysis_has_the_same_figures_rows_and_report(analysis, people, tmp_path):
    analysis.save(tmp_path / "spring.liftscope")
    again = ls.load(tmp_path / "spring.liftscope")
    for name in ("average_effects", "heterogeneity", "effects", "propensities", "supported", "segments"):
        assert_frame_equal(getattr(again, name), getattr(analysis, name), check_exact=True)
    assert again.checks == analysis.checks
    assert np.array_equal(again.result.rows.study.x, analysis.result.rows.study.x)
    assert again.spec == analysis.spec
    assert_frame_equal(again.result.rows.study.table, analysis.result.rows.study.table)
    assert_frame_equal(again.predict(people), analysis.predict(people), check_exact=True)
    assert again.report(cost=1, budget=300) == analysis.report(cost=1, budget=300)
    assert [path.name for path in tmp_path.iterdir()] == ["spring.liftscope"]


@pytest.mark.parametrize(
    "options",
    [
        {"method": "auto"},
        {"method": "s", "base": "forest"},
        {"method": "dr", "base": "boosting"},
        {"method": "t", "base": RandomForestRegressor(3)},
        {"method": "r", "base": xgboost.XGBRegressor(n_estimators=3, n_jobs=1)},
    ],
)
def test_every_kind_of_model_predicts_the_same_after_reopening(options, saved):
    analysis = ls.analyze(SMALL.table, **SMALL.roles, **options)
    again = ls.load(saved(analysis, rows=False))
    assert_frame_equal(again.predict(SMALL.table), analysis.predict(SMALL.table), check_exact=True)


def test_a_file_without_rows_holds_none_and_still_predicts_targets_and_reports(analysis, people, saved):
    file = saved(analysis, rows=False)
    again = ls.load(file)
    terms = {"cost": 1, "budget": 200}
    assert_series_equal(again.target(people, **terms), analysis.target(people, **terms))
    assert again.report() == analysis.report()
    with pytest.raises(ls.InputError, match="saved without"):
        _ = again.effects
    with zipfile.ZipFile(file) as archive:
        assert json.loads(archive.read("liftscope.json"))["rows"] is False
        assert b"P000" not in archive.read("document.json")
        tables = [pd.read_parquet(archive.open(name)) for name in archive.namelist() if "tables/" in name]
        arrays = saving.safetensors.numpy.load(archive.read("arrays.safetensors")).values()
    assert max(max(one.shape) for one in (*tables, *arrays)) < len(people) / 4
    assert json.loads(zipfile.ZipFile(saved(analysis)).read("liftscope.json"))["rows"] is True


def test_transfer_and_its_sources_reopen_with_or_without_rows(saved):
    tables = {name: trial(150, columns=2, seed=seed).table for seed, name in enumerate(["north", "south"])}
    sources = ls.fit_sources(tables, **SMALL.roles)
    ls.save_sources(sources, file := io.BytesIO(), rows=False)
    opened = ls.load_sources(file)
    assert opened.rows is None
    assert_frame_equal(ls.affinity(opened, SMALL.table), ls.affinity(sources, SMALL.table))
    with pytest.raises(ls.InputError, match="holds fitted sources"):
        ls.load(file)
    analysis = ls.analyze(SMALL.table, **SMALL.roles, method="transfer", sources=sources)
    for rows in (True, False):
        again = ls.load(saved(analysis, rows=rows))
        assert_frame_equal(again.predict(SMALL.table), analysis.predict(SMALL.table))
        assert again.report() == analysis.report()
    assert again.transfer.sources.rows is None


def test_shared_parts_are_stored_once_and_stay_shared():
    model = Constant(np.arange(5.0)[:, None])
    for _ in range(40):  # as a tree, this would have a trillion leaves
        model = PerArm((model, model))
    again = round_trip(model, "model")
    assert again.models[0] is again.models[1]


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(10, 4, -2, name="n"),
        pd.Index(["007", "7", "7"], name="id"),
        pd.Index([1, "b", None]),
        pd.date_range("2025-01-01", periods=3, tz="Europe/Paris"),
        pd.CategoricalIndex([5, 0, 5], [0, 5, 10], ordered=True),
        pd.MultiIndex.from_tuples([(1, "a"), (1, "b"), (2, "a")], names=["team", None]),
    ],
)
def test_a_table_keeps_its_index_and_its_types(index):
    columns = {0: pd.Categorical([5, 0, None]), "0": [True, False, True], "cut": pd.cut([1, 2, 3], 2)}
    table = pd.DataFrame({**columns, "n": pd.array([1, None, 3]), "mixed": [1, "1", None]}, index)
    assert_frame_equal(round_trip(table), table, check_freq=False)


@pytest.mark.parametrize(
    "label",
    [0, 2.5, True, "5", None, pd.Timestamp("2025-01-31"), datetime.date(2025, 1, 31), pd.Interval(0, 5)],
)
def test_a_label_keeps_its_type(label):
    again = round_trip(label)
    assert (again, type(again)) == (label, type(label))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
        lambda inner: (
            st.lists(inner).map(tuple)
            | st.tuples(inner, inner)
            | st.dictionaries(st.sampled_from(["part", "tuple", "float", 5]), inner)
        ),
        max_leaves=8,
    )
)
def test_plain_values_come_back_as_they_were(value):
    assert repr(round_trip(value)) == repr(value)


class Homemade(Ridge):
    pass


@pytest.mark.parametrize(
    ("base", "rows", "message"),
    [(Homemade(), True, "never runs code"), (KNeighborsRegressor(), False, "from the rows themselves")],
)
def test_what_could_not_be_reopened_or_would_leak_is_refused_and_the_old_file_stays(
    base, rows, message, tmp_path
):
    path = tmp_path / "old.liftscope"
    path.write_bytes(b"old")
    with pytest.raises(ls.InputError, match=message):
        ls.analyze(SMALL.table, **SMALL.roles, method="t", base=base).save(path, rows=rows)
    assert [one.read_bytes() for one in tmp_path.iterdir()] == [b"old"]


def test_a_file_cannot_ask_for_a_class_that_is_not_listed(analysis, saved):
    file = rewritten(
        saved(analysis), "document.json", lambda data: data.replace(b'"type": "linear"', b'"type": "roles"')
    )
    with pytest.raises(ls.InputError, match="damaged"):
        ls.load(file)


def test_damaged_newer_and_foreign_files_are_refused_by_cause(analysis, saved, tmp_path, monkeypatch):
    data = saved(analysis).getvalue()
    flipped = bytearray(data)
    flipped[len(data) // 2] ^= 1
    newer = rewritten(io.BytesIO(data), "liftscope.json", lambda text: text.replace(b": 2,", b": 3,"))
    for file, cause in [
        (io.BytesIO(data[:-500]), "cut short"),
        (io.BytesIO(flipped), "damaged"),
        (newer, "newer Liftscope"),
        (io.BytesIO(b"id,arm\n1,a\n"), "not a file that Liftscope saved"),
        (io.BytesIO(), "not a file that Liftscope saved"),
        (tmp_path / "absent.liftscope", "cannot be opened"),
    ]:
        with pytest.raises(ls.InputError, match=cause):
            ls.load(file)
    monkeypatch.setattr(saving, "MOST_BYTES", 1000)
    with pytest.raises(ls.InputError, match="unpacks to more"):
        ls.load(io.BytesIO(data))


def test_saving_where_there_is_no_folder_is_refused(analysis, tmp_path):
    with pytest.raises(ls.InputError, match="cannot be written"):
        analysis.save(tmp_path / "absent" / "a.liftscope")


def test_the_terms_the_floor_the_people_and_columns_without_a_role_are_saved(analysis, people, roles, saved):
    table = people.assign(email=people["id"] + "@example.com", tags=[["a"]] * len(people))
    fitted = ls.analyze(table, **roles, method="t", base="linear", blank_outcome="unknown")
    fitted = fitted.with_terms(cost={"A": 1, "B": 2}, value=3, budget=90, smallest=25, among=people[:200])
    again = ls.load(saved(fitted))
    assert again.spec == fitted.spec
    assert again.result.rows.study.table["email"].equals(table["email"])
    assert_series_equal(again.target(), fitted.target())
    assert again.report() == fitted.report()
    bare = ls.load(saved(fitted, rows=False))
    assert (bare.spec.terms, bare.spec.smallest, bare.among) == (fitted.spec.terms, 25, None)


@pytest.mark.parametrize(("attribute", "opens"), [(b"coef_", False), (b"n_iter_", True)])
def test_an_estimator_of_another_version_opens_or_names_the_version(attribute, opens, saved):
    def as_of_another_version(schema):
        return schema.replace(sklearn.__version__.encode(), b"0.9.1").replace(b'"%b"' % attribute, b'"gone_"')

    file = saved(ls.analyze(SMALL.table, **SMALL.roles, method="s", base=Ridge()))
    for name in [name for name in zipfile.ZipFile(file).namelist() if name.endswith(".skops")]:
        file = rewritten(
            file,
            name,
            lambda data: rewritten(
                io.BytesIO(data), "schema.json", as_of_another_version, packed=False
            ).getvalue(),
        )
    if opens:
        assert ls.load(file).predict(SMALL.table).notna().all(axis=None)
    else:
        with pytest.raises(ls.InputError, match=r"Install scikit-learn 0\.9\.1"):
            ls.load(file)
