"""python -m benchmarks.transfer --data FOLDER"""

import argparse
import shutil
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.express as px
from threadpoolctl import threadpool_limits

from benchmarks.transfer import affinity, answers
from benchmarks.transfer.accuracy import Line, run_family
from benchmarks.transfer.families import Family, families
from liftscope.reporting.theme import PLOTLY_CONFIG

PARTS = ("families", "levels", "flipped", "pilots", "jtpa")
RESULTS = Path(__file__).parents[1] / "results" / "transfer"
WAYS = ["whole", "small", "auto", "untouched", "paper's recipe", "blend"]
PLOTTED = ["heat", "movement", "ihdp", "rkhs", "markets", "yes-no"]


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.3g}'.format)}", flush=True)


def kept(name: str, run: Callable[[], Iterable[Line]]) -> pd.DataFrame:
    """Each result is kept, so that a run can be stopped and taken up again."""
    file = RESULTS / f"{name}.parquet"
    if not file.exists():
        pd.DataFrame(list(run())).to_parquet(file)
    return pd.read_parquet(file)


def over(seeds: range, name: str, run: Callable[[int], Iterable[Line]]) -> pd.DataFrame:
    return pd.concat(kept(f"{name}-{seed}", partial(run, seed)).assign(seed=seed) for seed in seeds)


def report_families(chosen: dict[str, Family], seeds: range) -> None:
    wholes: dict[int, float] = {}
    runs = [
        over(seeds, name, partial(run_family, family, wholes)).assign(family=name)
        for name, family in chosen.items()
    ]
    lines = pd.concat(runs, ignore_index=True)
    errors, pairs = lines.dropna(subset="blend"), lines.dropna(subset="distance")
    errors = errors.astype({"of": int, "rows": int})
    pairs = pairs.astype(dict.fromkeys(["swapped", "harmful", "reversed"], bool))
    groups = errors.groupby(["family", "of", "rows"], sort=False)[WAYS]
    means = groups.mean()
    ratios = {f"blend / {way}": means["blend"] / means[way] for way in ("whole", "small", "auto")}
    show("Root PEHE", means.assign(**ratios))
    squared = groups.agg(lambda error: np.mean(error**2))[["whole", "blend"]].reset_index(["of", "rows"])
    paper = {name: family.paper for name, family in chosen.items() if family.paper}
    published = pd.DataFrame.from_dict(paper, "index", columns=["paper alone", "paper transfer"])
    show("PEHE, squared, beside the paper's", squared.join(published, how="inner"))

    def rank(chosen: pd.DataFrame, distance: str) -> pd.Series:
        draws = chosen.groupby(["family", "seed", "draw"])
        return (
            draws.apply(lambda one: one[distance].corr(one["error"], method="spearman"))
            .groupby("family")
            .mean()
        )

    ranks = {
        "rank correlation": rank(pairs, "distance"),
        "without reversed sources": rank(pairs[~pairs["reversed"]], "distance"),
        "as used": rank(pairs, "as used"),
    }
    table = pairs.groupby("family", sort=False).agg(
        pairs=("swapped", "size"), exchanged=("swapped", "mean"), harmfully=("harmful", "mean")
    )
    show("CITA at 200 target rows", table.assign(**ranks))

    points = pairs.query("draw == 0 and family in @PLOTTED").astype({"seed": str})
    labels = {"distance": "CITA at 200 target rows", "error": "Source's true error"}
    figure = px.scatter(
        points, "distance", "error", color="seed", facet_col="family", facet_col_wrap=3, labels=labels,
        template="simple_white", facet_col_spacing=0.06,
    )  # fmt: skip
    figure.update_yaxes(matches=None, showticklabels=True)
    figure.for_each_annotation(lambda title: title.update(text=title.text.removeprefix("family=")))
    figure.write_html(RESULTS / "affinity.html", config=PLOTLY_CONFIG)
    print(f"\nCITA against true error: {RESULTS / 'affinity.html'}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Transfer on the paper's families and on markets.")
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds ihdp/ and jtpa/")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--families", nargs="+", choices=list(families(Path())))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0, help="tune from 100, and report from 0")
    parser.add_argument("--again", action="store_true", help="forget the kept results")
    asked = parser.parse_args()
    if asked.again:
        shutil.rmtree(RESULTS, ignore_errors=True)
    RESULTS.mkdir(parents=True, exist_ok=True)
    seeds, every = range(asked.first_seed, asked.first_seed + asked.seeds), families(asked.data)
    if "families" in asked.parts:
        report_families({name: every[name] for name in asked.families or every}, seeds)
    if "levels" in asked.parts:
        table = (
            over(seeds, "levels", affinity.levels_and_noise)
            .drop(columns="seed")
            .groupby(["outcome", "rows"])
            .mean()
        )
        show("Draws in which the same effects rank nearer than other effects", table)
    if "flipped" in asked.parts:
        table = over(seeds, "flipped", partial(affinity.flipped_labels, asked.data)).drop(columns="seed")
        show("Flipped labels", table.groupby("chance").mean())
    if "pilots" in asked.parts:
        groups = over(seeds, "pilots", answers.pilots).drop(columns="seed").groupby("sources", sort=False)
        show("200-row pilots", groups.mean().assign(pilots=groups.size()))
    if "jtpa" in asked.parts:
        sites = kept("jtpa", partial(answers.jtpa, asked.data)).set_index("site")
        sites.loc["mean"] = sites[["outcomes", "effects", "untouched", "pooled"]].mean()
        show("JTPA: held-out squared error that transfer removes, against going alone unless named", sites)


if __name__ == "__main__":
    with threadpool_limits(1, user_api="blas"):
        main()
