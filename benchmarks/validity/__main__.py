"""How often intervals, verdicts, segments and profits hold, over many simulated studies."""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.validity import claims

PARTS = ("coverage", "robustness", "alarms", "power")


def peer_power(python: str, name: str, seeds: range) -> float:
    tables = [claims.VARYING[name](seed=seed).table for seed in seeds]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "studies.npz"
        np.savez(
            path,
            x=[table.filter(regex=r"^x\d").to_numpy() for table in tables],
            arm=[(table.arm == "treated").to_numpy(int) for table in tables],
            y=[table.outcome.to_numpy() for table in tables],
        )
        script = Path(__file__).parents[1] / "peers" / "tester.py"
        printed = subprocess.check_output([python, "-W", "ignore", str(script), "power", str(path)])
    return float(np.mean(np.array(json.loads(printed)) < 0.05))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.validity", description=__doc__)
    parser.add_argument("--studies", type=int, default=200, help="for each line")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--peers", metavar="PYTHON", help="the peers' interpreter, for EconML's power")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.studies)
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

    with ProcessPoolExecutor(options.jobs, mp_context=get_context("spawn")) as pool:

        def line(title: str, claim: Callable[[int], dict[str, bool]]) -> None:
            shares = pd.DataFrame(pool.map(claim, seeds, chunksize=5)).mean()
            print(f"{title}:", ", ".join(f"{name} {share:.1%}" for name, share in shares.items()), flush=True)

        if "coverage" in options.parts:
            for name in claims.COVERAGE:
                line(f"Average effect, {name}", partial(claims.average_is_covered, name))
        if "robustness" in options.parts:
            line("Average effect", claims.doubly_robust)
            line("0 to 5 events", claims.rare_groups_and_profits)
        if "alarms" in options.parts:
            for name in claims.CONSTANT:
                methods = claims.METHODS if name in ("randomised", "confounded") else ("auto",)
                line(f"False alarms, {name}", partial(claims.false_alarms, name, methods=methods))
            line("False alarms, pilot", claims.false_alarm_of_transfer)
        if "power" in options.parts:
            for name in claims.VARYING:
                line(f"Auto on {name}", partial(claims.varying_effect, name))
                if options.peers:
                    print(
                        f"DRTester on {name}: varies {peer_power(options.peers, name, seeds):.1%}", flush=True
                    )


if __name__ == "__main__":
    main()
