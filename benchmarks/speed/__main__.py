"""Wall time and peak memory of every feature, through Python, the command and the page."""

import argparse
import json
import os
import sys
import time
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import dashboard, library, ratios
from benchmarks.speed.measure import Line
from benchmarks.speed.studies import Run, Shape
from benchmarks.speed.tables import markdown

PARTS = {
    "hillstrom": ratios.hillstrom_part,
    "networks": ratios.networks_part,
    "python": library.python_part,
    "page": dashboard.page_part,
    "start": dashboard.start_part,
    "command": library.command_part,
    "peers": ratios.peers_part,
    "ids": ratios.ids_part,
    "load": dashboard.load_part,
    "methods": library.methods_part,
}
METHODS = ("s", "t", "x", "r", "dr", "tarnet", "transfer")
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, help="the folder that holds hillstrom/ and ihdp/; without it they are left out")
    add("--peers", metavar="PYTHON", help="the peers' interpreter; without it no peer runs")
    add("--parts", nargs="*", choices=PARTS, default=list(PARTS), help="name none to print what is kept")
    add("--rows", nargs="+", type=int, help="of the tables of 30 columns; default 1000 100000 1000000")
    add("--wide", type=int, metavar="ROWS", help="of the table of 300 columns; default 20000")
    add("--categories", type=int, metavar="ROWS", help="of the table with 5,000 of them; default 100000")
    add("--methods", nargs="*", choices=METHODS, default=METHODS, help="to time besides Auto")
    add("--full", action="store_true", help="give the heavy tables every method, the command and the page")
    add("--analyses", type=int, default=50, help="to run on one server")
    add("--threads", type=int, help="for both sides; by default they have every core")
    add("--results", type=Path, default=Path(__file__).parents[1] / "results", help="where results are kept")
    return parser.parse_args()


def shapes_of(options: argparse.Namespace) -> tuple[Shape, ...]:
    """Once any size is named, only those named."""
    rows, wide, categories = named = options.rows, options.wide, options.categories
    if not any(named):
        rows, wide, categories = (1_000, 100_000, 1_000_000), 20_000, 100_000
    shapes = (*map(Shape, sorted(rows or ())), Shape(wide, columns=300), Shape(categories, categories=5_000))
    return tuple(shape for shape in shapes if shape.rows)


def kept_in(file: Path) -> list[Line]:
    return json.loads(file.read_text()) if file.exists() else []


def run_part(part: str, run: Run, file: Path) -> None:
    """Each line is kept as it comes, in place of an earlier one for that job and size."""
    lines = {(line["job"], line["size"]): line for line in kept_in(file)}
    for line in PARTS[part](run):
        lines[line["job"], line["size"]] = line
        file.write_text(json.dumps(list(lines.values()), indent=1))


def main() -> int:
    options = parse()
    for name in THREAD_LIMITS:
        os.environ.pop(name, None)
    if options.threads:
        os.environ.update(dict.fromkeys(THREAD_LIMITS, str(options.threads)))
    results, failed = options.results / "speed", []
    results.mkdir(parents=True, exist_ok=True)
    lacking = {"hillstrom": not options.data, "peers": not options.peers}
    with TemporaryDirectory() as folder:
        asked = {name: getattr(options, name) for name in ("data", "peers", "analyses", "full")}
        run = Run(shapes_of(options), tuple(options.methods), Path(folder), **asked)
        for part in (part for part in options.parts if not lacking.get(part)):
            start = time.perf_counter()
            try:
                run_part(part, run, results / f"{part}.json")
            except Exception:  # the other parts are still worth their minutes
                traceback.print_exc()
                failed.append(part)
            print(f"{part}: {time.perf_counter() - start:.0f} s", file=sys.stderr)
    print(markdown({part: kept_in(results / f"{part}.json") for part in PARTS}))
    if failed:
        print(f"\nThese parts failed, and their figures may be from an earlier run: {', '.join(failed)}.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
