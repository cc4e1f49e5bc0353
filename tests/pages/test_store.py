import itertools
from types import SimpleNamespace

import numpy as np
import pandas as pd

from liftscope.drafting.draft import Draft
from liftscope.spec import AnalysisSpec
from ui.jobs import Job
from ui.store import Store, bytes_held
from ui.workspace import Run

MB = 2**20


def add_run(space, megabytes=0):
    settings = AnalysisSpec()
    analysis = SimpleNamespace(spec=settings, name="data", rows=np.zeros(megabytes * MB, np.uint8))
    space.add_run(Run(next(space.numbers), Draft(), analysis, space.terms))


def small_store(megabytes):
    return Store(most_bytes=megabytes * MB, idle_seconds=1000, clock=itertools.count().__next__)


def test_a_key_opens_only_its_owners_workspace():
    store = small_store(1)
    space = store.open(None, "first")
    assert store.open(space.key, "first") is space
    assert store.open(space.key, "second").key != space.key
    assert store.open(space.key).key != space.key


def test_an_idle_workspace_is_forgotten_unless_it_has_a_job():
    now = [0]
    store = Store(most_bytes=MB, idle_seconds=100, clock=lambda: now[0])
    idle, working, visited = (store.open(None) for _ in range(3))
    working.job = Job("fit")
    now[0] = 90
    store.open(visited.key)
    now[0] = 150
    store.trim()
    assert [store.open(space.key) is space for space in (idle, working, visited)] == [False, True, True]


def test_spare_runs_go_before_any_workspace_and_the_longest_unvisited_goes_first():
    store = small_store(5)
    old, new = store.open(None), store.open(None)
    for space in (old, old, new):
        add_run(space, 2)
    store.trim()
    assert [run.number for run in old.runs] == [2]
    assert "Run 1" in old.notices[0]
    new.draft.inputs.add_bytes("big.csv", bytes(6 * MB))
    store.trim()
    assert store.open(new.key) is new
    assert store.open(old.key) is not old


def test_shared_parts_are_counted_once():
    table = pd.DataFrame({"x": np.zeros(MB // 8), "name": "twelve bytes"})
    assert 3 * MB < bytes_held({"a": [table], "b": (table,)}) < 4 * MB


def test_shallow_copies_of_a_table_are_counted_once():
    table = pd.DataFrame({"x": np.zeros(MB), "name": ["someone"] * MB, "arm": pd.Categorical([0] * MB)})
    assert bytes_held([table, table.copy(deep=False)]) < 1.01 * bytes_held(table)
    assert bytes_held([table, table.assign(x=1.0)]) > 1.2 * bytes_held(table)
