"""How often misleading tables get a right answer or a question, and clean ones a question."""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pandas as pd

from benchmarks.traps.verdicts import SETS, forms, verdict


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.traps", description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--draws", type=int, default=5, help="of each form")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--method", default="auto", help="the average is the same for all; `r` is quicker")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.draws)
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with ProcessPoolExecutor(options.jobs, mp_context=get_context("spawn")) as pool:
        for name in options.sets:
            jobs = [
                (kind, form, pool.submit(verdict, form, seed, options.method))
                for kind, form in forms(name)
                for seed in seeds
            ]
            lines = [(kind, form.__name__, job.result()) for kind, form, job in jobs]
            table = pd.DataFrame(lines, columns=["kind", "form", "verdict"])
            for (kind, form), own in table.groupby(["kind", "form"], sort=False)["verdict"]:
                print(
                    f"{kind}, {form}:", ", ".join(f"{one} {size}" for one, size in own.value_counts().items())
                )
            for clean, own in table["verdict"].str.split().str[0].groupby(table["kind"] == "clean"):
                shares = ", ".join(
                    f"{one} {share:.1%}" for one, share in own.value_counts(normalize=True).items()
                )
                print(
                    f"== {name}, {len(own)} {'clean' if clean else 'misleading'} tables: {shares}", flush=True
                )


if __name__ == "__main__":
    main()
