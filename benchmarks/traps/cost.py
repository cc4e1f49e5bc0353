"""What the search for flaws adds to the time from a file to a result."""

import argparse
import io
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import liftscope as ls
from liftscope.analysis import run
from liftscope.drafting.draft import Draft
from liftscope.screening.evidence import Evidence
from liftscope.screening.screen import screen
from liftscope.spec import AnalysisSpec
from liftscope.study.strata import find_strata
from liftscope.study.study import make_study

ROLES: dict[str, Any] = {"treatment": "arm", "control": 0, "outcome": "y", "features": None, "barred": None}


def export(rows: int) -> bytes:
    """An id, a date, 14 quantities, 9 counts and 5 columns of labels."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, 14)).round(3)).add_prefix("f")
    table = table.assign(**{f"n{at}": random.poisson(3 + 9 * at, rows) for at in range(9)})
    table = table.assign(**{f"c{at}": random.choice(list("abcdefg"[: 3 + at]), rows) for at in range(5)})
    table["id"] = np.char.add("C", random.permutation(rows).astype(str))
    table["day"] = pd.Timestamp("2026") + pd.to_timedelta(random.integers(300, size=rows), "D")
    table["arm"] = random.integers(2, size=rows)
    table["y"] = (table["f0"] + table["arm"] * (1 + table["f1"]) + random.normal(size=rows)).round(3)
    return table.to_csv(index=False).encode()


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def measure(data: bytes) -> tuple[float, float]:
    """The search, and the whole. Building the study's arrays is no part of the search."""
    table, roles = ls.read_table(io.BytesIO(data)), AnalysisSpec().with_arguments(**ROLES).roles
    study = screen(table, roles).study
    steps = (partial(screen, table, roles), partial(make_study, table, study.design.roles))
    screened, made = (np.median([seconds(step) for _ in range(5)]) for step in steps)
    search = float(screened - made)
    search += seconds(find_strata, study.design.encoding, study.table, study.arm, study.y)
    return search, seconds(ls.read_table, io.BytesIO(data)) + seconds(partial(ls.analyze, table, **ROLES))


def measure_dashboard(data: bytes) -> tuple[float, float]:
    """The same for the Data page's calls, which screen once to ask and again in the fit."""
    draft, start = Draft(), time.perf_counter()
    draft.add_files([draft.inputs.add_bytes("export.csv", data)])
    draft.design()
    run(draft.spec, draft.inputs)
    whole = time.perf_counter() - start
    table, roles = draft.facts.table, draft.spec.roles
    evidence = draft.facts.evidence(roles)
    twice = 2 * seconds(screen, table, roles, evidence) - 2 * seconds(make_study, table, roles)
    return seconds(Evidence, table, roles) + twice, whole


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.traps.cost", description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 1_000_000])
    measure(export(1_000))  # imports
    for rows in parser.parse_args().rows:
        for way, how in (("Python", measure), ("dashboard", measure_dashboard)):
            search, whole = how(export(rows))
            added = search / (whole - search)
            print(f"{rows:,} rows, {way}: {search:.2f} s of {whole:.1f} s, which adds {added:.1%}")


if __name__ == "__main__":
    main()
