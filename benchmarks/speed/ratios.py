"""Jobs that are timed against a peer, or against themselves done another way."""

import importlib
import json
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import liftscope as ls
from benchmarks.accuracy.cases import cases
from benchmarks.speed.library import name_of
from benchmarks.speed.measure import Clock, Line, in_fresh_process
from benchmarks.speed.studies import LIGHT_ROWS, Run, Shape
from liftscope.progress import Tracker
from liftscope.simulate import markets
from liftscope.spec import Roles
from liftscope.study.study import make_study

PEERS = Path(__file__).parents[1] / "peers"
ID_ROWS = (5_000, 50_000)


def _imported() -> Callable[..., "ls.Analysis"]:
    """`analyze`, with every import behind it done."""
    importlib.import_module("liftscope.cate.tarnet")
    return ls.analyze


def _peer(run: Run, script: str, *words: object, **arrays: np.ndarray) -> Any:
    study = run.folder / "study.npz"
    np.savez(study, **arrays)  # type: ignore[arg-type]
    words = (run.peers, PEERS / script, *words, study)
    return json.loads(subprocess.run(list(map(str, words)), check=True, stdout=subprocess.PIPE).stdout)


def _hillstrom(data: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    table = ls.read_table(data / "hillstrom" / "hillstrom.csv")
    features = list(table.columns.drop(["treatment", "visit", "conversion", "spend"]))
    return table, {"treatment": "treatment", "control": "No E-Mail", "outcome": "visit", "features": features}


def hillstrom_part(run: Run) -> Iterator[Line]:
    assert run.data
    yield from in_fresh_process(_on_hillstrom, run.data)
    if run.peers:
        table, roles = _hillstrom(run.data)
        study = make_study(table, Roles(**roles))
        x = pd.get_dummies(table[roles["features"]]).to_numpy(float)
        for job, name in (("defaults", "Peer at its defaults"), ("xgboost", "Peer with XGBoost")):
            seconds = _peer(run, "tester.py", job, x=x, arm=study.arm, y=study.y)
            yield {"job": name, "size": "Hillstrom", "seconds": seconds}


def _on_hillstrom(data: Path) -> list[Line]:
    clock, (table, roles), analyze = Clock("Hillstrom"), _hillstrom(data), _imported()
    for method in ("auto", "x"):
        with clock(name_of(method)):
            analyze(table, **roles, method=method, randomized=True)
    return clock.lines


def peers_part(run: Run) -> Iterator[Line]:
    for shape in run.plain:
        if shape.rows > LIGHT_ROWS:
            continue
        yield from in_fresh_process(_fit_and_score, shape)
        table = shape.table()
        x, arm = table[shape.roles["features"]].to_numpy(), (table["treatment"] != "control").to_numpy(int)
        timed = _peer(run, "timer.py", x=x, arm=arm, y=table["outcome"].to_numpy())
        yield from ({"job": job, "size": str(shape), "seconds": seconds} for job, seconds in timed.items())


def _fit_and_score(shape: Shape) -> list[Line]:
    clock, table, analyze = Clock(shape), shape.table(), _imported()
    for method in ("auto", "x"):
        with clock(f"Fit: Liftscope, {name_of(method)}, with its evidence"):
            analysis = analyze(table, **shape.roles, method=method)
        with clock(f"Score: Liftscope, {name_of(method)}"):
            analysis.predict(table)
    return [{name: line[name] for name in ("job", "size", "seconds")} for line in clock.lines]


def networks_part(run: Run) -> Iterator[Line]:
    if run.data:
        yield from in_fresh_process(_ten_networks, run.data)
    yield from in_fresh_process(_heatmap)


def _ten_networks(data: Path) -> list[Line]:
    """One network for each replication of IHDP, with the schedule of a study of that size."""
    from liftscope.regressors.network import fit_inputs, initial_weights
    from liftscope.regressors.network_training import Schedule, TrainingSet, default_penalty, train

    ten = list(cases("report", ["ihdp"], data))
    study = make_study(pd.concat([case.train for case in ten], ignore_index=True), Roles(**ten[0].roles))
    pools = np.split(np.arange(len(study.y)), np.cumsum([len(case.train) for case in ten])[:-1])
    inputs = fit_inputs(study.x, 0)
    rows = TrainingSet(
        inputs=inputs(study.x),
        columns=inputs.columns,
        arm=study.arm,
        y=study.y,
        binary=False,
        pools=pools,
        centres=np.array([study.y[pool].mean() for pool in pools]),
        scales=np.array([study.y[pool].std() for pool in pools]),
    )
    penalties = default_penalty(np.array([len(pool) for pool in pools]))
    start = initial_weights(len(pools), len(inputs.columns), 2, 0)

    def fit(some: slice) -> None:
        part = replace(rows, pools=pools[some], centres=rows.centres[some], scales=rows.scales[some])
        train(tuple(one[some] for one in start), part, Schedule(penalties=penalties[some]), 0, Tracker())

    fit(slice(1))  # so that neither side pays for PyTorch's first use
    clock = Clock("IHDP")
    with clock("Ten TARNets at once"):
        fit(slice(None))
    with clock("Ten TARNets in turn"):
        for first in range(len(pools)):
            fit(slice(first, first + 1))
    return clock.lines


def _heatmap() -> list[Line]:
    from liftscope.reporting.transfer_heatmap import affinity_chart

    clock, world, analyze = Clock("Nine studies of 4,000 rows and a pilot"), markets(), _imported()
    tables, roles = {name: one.table for name, one in world.sources.items()}, world.target.roles
    with clock("From tables to the affinity heatmap"):
        sources = ls.fit_sources(tables, **roles)
        transfer = analyze(world.target.table, **roles, method="transfer", sources=sources).transfer
        assert transfer is not None
        affinity_chart(transfer, "Pilot")
    return clock.lines


def ids_part(_: Run) -> Iterator[Line]:
    for rows in ID_ROWS:
        yield from in_fresh_process(_with_an_id, Shape(rows, columns=10))


def _with_an_id(shape: Shape) -> list[Line]:
    clock, table, analyze = Clock(shape), shape.table(), _imported()
    roles: dict[str, Any] = shape.roles | {"id": None, "features": [*shape.roles["features"], "id"]}
    with clock("Auto, with a unique text id among the features"):
        analysis = analyze(table, **roles)
    if len(analysis.result.design.encoding.slots_of(["id"])):
        raise RuntimeError("The id was encoded.")
    return clock.lines
