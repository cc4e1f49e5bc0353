"""Every feature through Python and through the command."""

import importlib
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

import liftscope as ls
from benchmarks.speed.measure import Clock, Line, command, in_fresh_process
from benchmarks.speed.studies import Run, Shape
from liftscope.reporting.methods import METHODS

EVIDENCE = ("randomization_test", "fit_nuisances", "compare_arms", "assess")  # steps of analysis.run
LIFTSCOPE = (sys.executable, "-m", "liftscope.cli")
SMALL = 10_000  # up to this many rows, every method is also timed through the command and the page


def name_of(method: str) -> str:
    return METHODS[method][0]


def python_part(run: Run) -> Iterator[Line]:
    for shape in run.shapes:
        run.csv(shape)
        yield from in_fresh_process(_features, run, shape)


def methods_part(run: Run) -> Iterator[Line]:
    for shape in run.shapes:
        run.csv(shape)
        yield from in_fresh_process(_methods, run, shape)


def _features(run: Run, shape: Shape) -> list[Line]:
    clock, saved = Clock(shape), run.path(shape, ".liftscope")
    terms: dict[str, Any] = {"cost": 0.5, "budget": shape.rows / 10}
    with clock("Import"):
        importlib.import_module("liftscope.analysis")
    with clock("Import PyTorch"):
        importlib.import_module("torch")
    with clock("Read a CSV file"):
        table = ls.read_table(run.csv(shape))
    spent: list[float] = []
    with ExitStack() as stack, clock("Auto"):
        module = importlib.import_module("liftscope.analysis")
        for name in EVIDENCE:
            stack.enter_context(patch.object(module, name, _counting(getattr(module, name), spent)))
        analysis = ls.analyze(table, **shape.roles)
    clock.add("Of which, the evidence", sum(spent))
    with clock("Segments, drivers and policy"):
        analysis.segments  # noqa: B018
    with clock("Profit of a policy"):
        analysis.plan(**terms)
    with clock("Predict"):
        analysis.predict(table)
    with clock("Target list"):
        analysis.target(table, **terms)
    with clock("Score"):
        analysis.score(table)
    with clock("Report"):
        analysis.report(**terms)
    with clock("Save"):
        analysis.save(saved)
    del analysis, table
    with clock("Open"):
        ls.load(saved)
    return clock.lines


def _counting(work: Callable[..., Any], spent: list[float]) -> Callable[..., Any]:
    def counted(*arguments: Any, **options: Any) -> Any:
        start = time.perf_counter()
        answer = work(*arguments, **options)
        spent.append(time.perf_counter() - start)
        return answer

    return counted


def _methods(run: Run, shape: Shape) -> list[Line]:
    importlib.import_module("liftscope.analysis")
    clock, table = Clock(shape), ls.read_table(run.csv(shape))
    of_each_kind = ("x", "tarnet", "transfer") if shape in run.plain else ("x",)
    for method in (one for one in run.methods if run.in_full(shape) or one in of_each_kind):
        if method in ("tarnet", "transfer"):
            importlib.import_module("torch")
        if method != "transfer":
            with clock(name_of(method)):
                ls.analyze(table, **shape.roles, method=method)
            continue
        pilot, earlier = ls.split_table(table, "site", "pilot")
        with clock("Fit the earlier studies"):
            sources = ls.fit_sources(earlier, **shape.roles)
        with clock("Affinity"):
            ls.affinity(sources, pilot)
        with clock(name_of(method)):
            ls.analyze(pilot, **shape.roles, method=method, sources=sources)
    return clock.lines


def command_part(run: Run) -> Iterator[Line]:
    yield command("liftscope --help", run.shapes[0], [*LIFTSCOPE, "--help"])
    for shape in run.shapes:
        roles, file = shape.roles, run.csv(shape)
        analyze = [*LIFTSCOPE, "analyze", file, "--features", *roles.pop("features")]
        analyze += [word for role, column in roles.items() for word in (f"--{role}", column)]
        methods = ["auto", *run.methods * (shape in run.plain and shape.rows <= SMALL)]
        saved = run.path(shape, ".liftscope")  # from the Python part, if that ran
        if run.in_full(shape) or not saved.exists():
            saved = run.path(shape, "_auto") / "analysis.liftscope"
        else:
            methods = []
        for method in methods:
            more = ["--split-by", "site", "--target", "pilot"] * (method == "transfer")
            words = [*analyze, "--method", method, *more, "--out", run.path(shape, f"_{method}")]
            yield command(f"analyze: {name_of(method)}", shape, words)
        score = [*LIFTSCOPE, "score", saved, file]
        terms = ["--cost", 0.5, "--budget", shape.rows / 10]
        yield command("score, within a budget", shape, [*score, *terms, "--out", run.path(shape, "_new.csv")])
