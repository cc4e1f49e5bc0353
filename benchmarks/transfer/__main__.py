"""python -m benchmarks.transfer --data FOLDER"""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.express as px
from threadpoolctl import threadpool_limits

from benchmarks.transfer import affinity, answers
from benchmarks.transfer.accuracy import Line, run_family
from benchmarks.transfer.families import Family, families
from liftscope.present.theme import PLOTLY_CONFIG

PARTS = ("families", "levels", "flipped", "pilots", "jtpa")
RESULTS = Path(__file__).parents[1] / "results"
WAYS = ["whole", "small", "auto", "untouched", "paper's recipe", "blend"]
PLOTTED = ["heat", "movement", "ihdp", "rkhs", "markets", "yes-no"]


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.3g}'.format)}", flush=True)


def over(seeds: range, run: Callable[[int], Iterable[Line]]) -> pd.DataFrame:
    return pd.DataFrame([line for seed in seeds for line in run(seed)])


def report_families(chosen: dict[str, Family], seeds: range) -> None:
    wholes: dict[int, float] = {}
    runs = {
        (name, seed): run_family(family, seed, wholes) for name, family in chosen.items() for seed in seeds
    }
    errors, pairs = (
        pd.concat({key: run[at] for key, run in runs.items()}, names=["family", "seed", None])
        for at in (0, 1)
    )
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

    points = pairs.reset_index().query("draw == 0 and family in @PLOTTED").astype({"seed": str})
    labels = {"distance": "CITA at 200 target rows", "error": "Source's true error"}
    figure = px.scatter(
        points, "distance", "error", color="seed", facet_col="family", facet_col_wrap=3, labels=labels,
        template="simple_white", facet_col_spacing=0.06,
    )  # fmt: skip
    figure.update_yaxes(matches=None, showticklabels=True)
    figure.for_each_annotation(lambda title: title.update(text=title.text.removeprefix("family=")))
    RESULTS.mkdir(exist_ok=True)
    figure.write_html(RESULTS / "transfer-affinity.html", config=PLOTLY_CONFIG)
    print(f"\nCITA against true error: {RESULTS / 'transfer-affinity.html'}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Transfer on the paper's families and on markets.")
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds ihdp/ and jtpa/")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--families", nargs="+", choices=list(families(Path())))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0, help="tune from 100, and report from 0")
    asked = parser.parse_args()
    seeds, every = range(asked.first_seed, asked.first_seed + asked.seeds), families(asked.data)
    if "families" in asked.parts:
        report_families({name: every[name] for name in asked.families or every}, seeds)
    if "levels" in asked.parts:
        table = over(seeds, affinity.levels_and_noise).groupby(["outcome", "rows"]).mean()
        show("Draws in which the same effects rank nearer than other effects", table)
    if "flipped" in asked.parts:
        table = over(seeds, lambda seed: affinity.flipped_labels(asked.data, seed))
        show("Flipped labels", table.groupby("chance").mean())
    if "pilots" in asked.parts:
        groups = over(seeds, answers.pilots).groupby("sources", sort=False)
        show("200-row pilots", groups.mean().assign(pilots=groups.size()))
    if "jtpa" in asked.parts:
        sites = pd.DataFrame(answers.jtpa(asked.data)).set_index("site")
        sites.loc["mean"] = sites[["outcomes", "effects", "untouched", "pooled"]].mean()
        show("JTPA: held-out squared error that transfer removes, against going alone unless named", sites)


if __name__ == "__main__":
    with threadpool_limits(1, user_api="blas"):
        main()
