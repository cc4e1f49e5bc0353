"""Root PEHE and processor time of Liftscope and its peers, each on one thread."""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from benchmarks.accuracy.cases import FAMILIES, PUBLIC, cases
from benchmarks.accuracy.runs import BENCHMARKS, OURS, PEERS, TOO_SLOW, load, run
from benchmarks.accuracy.tables import markdown

GROUPS = {"ours": tuple(OURS), "peers": tuple(PEERS), "none": ()}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder that holds ihdp/, acic2016/ and realcause/")
    parser.add_argument("--peers", metavar="PYTHON", help="the peers' interpreter; without it no peer runs")
    parser.add_argument("--draws", choices=["tune", "report"], default="report")
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=FAMILIES)
    parser.add_argument(
        "--methods",
        nargs="+",
        choices=[*GROUPS, *OURS, *PEERS],
        default=["ours", "peers"],
        help="what to run; the tables also show every result kept from before",
    )
    parser.add_argument("--again", action="store_true", help="run these methods even where a result is kept")
    parser.add_argument("--per-case", action="store_true", help="also print each case's errors")
    parser.add_argument("--jobs", type=int, default=1, help="cases to run at once")
    parser.add_argument("--results", type=Path, default=BENCHMARKS / "results", help="where results are kept")
    options = parser.parse_args()
    if options.data is None and set(options.families) & set(PUBLIC):
        parser.error("ihdp, acic, psid and cps need --data; or leave them out with --families")
    return options


def main() -> None:
    options = parse()
    folder = options.results / "accuracy" / options.draws
    chosen = dict.fromkeys(method for name in options.methods for method in GROUPS.get(name, [name]))
    methods = [method for method in chosen if options.peers or method in OURS]
    studies = list(cases(options.draws, options.families, options.data or "."))

    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    with ProcessPoolExecutor(options.jobs, mp_context=get_context("spawn")) as pool:
        jobs = []
        for case in studies:
            kept = {} if options.again else load(folder, case)
            due = [m for m in methods if m not in kept and (m, case.family) not in TOO_SLOW]
            if due:
                jobs.append(pool.submit(run, folder, case, due, options.peers))
        try:
            for job in tqdm(as_completed(jobs), total=len(jobs), unit="case", disable=None):
                job.result()
        finally:
            pool.shutdown(cancel_futures=True)

    results = [
        {"family": case.family, "case": case.name, **result}
        for case in studies
        for result in load(folder, case).values()
    ]
    every_case = pd.MultiIndex.from_tuples([(case.family, case.name) for case in studies])
    print(
        markdown(pd.DataFrame(results), every_case, per_case=options.per_case) if results else "No results."
    )


if __name__ == "__main__":
    main()
