import itertools

import numpy as np
import pandas as pd

from _jobs import Job
from _store import Store, bytes_held
from _workspace import MOST_RUNS, Earlier, Memory, Run, Upload, Workspace

MB = 2**20


def add_run(space, megabytes=0, method="x"):
    result = np.zeros(megabytes * MB, np.uint8)
    space.add_run(Run(next(space.numbers), "run", "data", result, {"method": method}, space.inputs(method)))
    return space.run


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
    new.set_uploads([Upload("big.csv", bytes(6 * MB))])
    store.trim()
    assert store.open(new.key) is new
    assert store.open(old.key) is not old


def test_shared_parts_are_counted_once():
    table = pd.DataFrame({"x": np.zeros(MB // 8), "name": "twelve bytes"})
    assert 3 * MB < bytes_held({"a": [table], "b": (table,)}) < 4 * MB


def test_only_the_latest_runs_and_answers_are_kept():
    space, remember, computed = Workspace("key"), Memory(2), []
    for _ in range(MOST_RUNS + 3):
        add_run(space)
    assert [run.number for run in space.runs] == list(range(4, MOST_RUNS + 4))
    for key in "abacab":
        remember(key, lambda key=key: computed.append(key))
    assert computed == list("abcb")


def test_a_run_is_out_of_date_exactly_while_its_inputs_differ():
    space, table = Workspace("key"), pd.DataFrame({"x": [1, 2, 3]})
    space.set_table(table, "data")
    space.roles, space.earlier = "roles", Earlier()
    alone, borrowed = add_run(space), add_run(space, method="transfer")

    space.set_table(table.copy(), "the same data, read again")
    assert not space.is_out_of_date(alone)
    assert not space.is_out_of_date(borrowed)
    space.earlier = Earlier()
    assert (space.is_out_of_date(alone), space.is_out_of_date(borrowed)) == (False, True)
    space.roles = "other roles"
    assert space.is_out_of_date(alone)
    space.roles = "roles"
    assert not space.is_out_of_date(alone)
    space.set_table(table.assign(x=[1, 2, 4]), "data")
    space.roles = "roles"
    assert space.is_out_of_date(alone)
