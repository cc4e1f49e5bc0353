"""The accuracy benchmark's results as Markdown."""

from collections.abc import Callable

import pandas as pd

from benchmarks.accuracy.cases import MIXED_UNITS
from benchmarks.accuracy.runs import OURS, PEERS, TOO_SLOW

TITLES = {method: f"Liftscope {method}" for method in OURS} | PEERS
NAMED = ("s", "t", "x", "r", "dr")


def markdown(results: pd.DataFrame, every_case: pd.MultiIndex, *, per_case: bool = False) -> str:
    """`results` has a row for each family, case and method, with its error and seconds."""

    def by_case(value: str) -> pd.DataFrame:
        wide = results.pivot(index=["family", "case"], columns="method", values=value)
        return wide.reindex(index=every_case, columns=list(TITLES))

    def by_family(value: str) -> pd.DataFrame:
        # A mean over some of the cases could not be compared with the others.
        figures = by_case(value)
        if value == "error":
            figures.loc[mixed] = relative.loc[mixed]
        return figures.groupby(level=0, sort=False).mean(skipna=False).T

    # Where cases differ in their units, each error is over that of the best peer for its design.
    errors, mixed = by_case("error"), every_case.get_level_values(0).isin(MIXED_UNITS)
    designs = [
        every_case.get_level_values(0),
        every_case.get_level_values(1).str.replace(r"-\d+$", "", regex=True),
    ]
    by_design = errors.groupby(designs, sort=False).transform("mean")
    relative = by_design.div(by_design[list(PEERS)].min(axis=1), axis=0)

    error = by_family("error")
    peers = error.loc[list(PEERS)].dropna(axis="columns", how="all")
    best = peers.min().mask(peers.columns.isin(MIXED_UNITS), 1.0)
    counterparts = error.loc[[f"econml-{method}" for method in NAMED]].set_axis(NAMED)
    winners = [f"- {family}: {PEERS[peer]}, {best[family]:.3g}" for family, peer in peers.idxmin().items()]
    sections = {
        "Root PEHE, mean over cases": _table(error, "{:#.3g}".format),
        "Processor seconds, mean over cases": _table(by_family("seconds"), "{:.1f}".format),
        "Best peer": "\n".join(winners),
        "Error as a ratio to the best peer's": _table(
            error.loc[list(OURS)] / best.reindex(error.columns), "{:.2f}x".format
        ),
        "Error as a ratio to the same learner in EconML, tuned": _table(
            error.loc[list(NAMED)] / counterparts, "{:.2f}x".format
        ),
    }
    for family in error.columns.intersection(MIXED_UNITS):
        ratios = relative.loc[family].groupby(lambda case: case.rsplit("-", 1)[0], sort=False).mean()
        sections[(f"Error as a ratio to the best peer's on each design: {family}")] = _table(
            ratios.T, "{:.2f}x".format
        )
    if per_case:
        for family in error.columns:
            sections[f"Root PEHE by case: {family}"] = _table(
                by_case("error").loc[family].T, "{:#.3g}".format
            )
    return "\n\n".join(f"### {title}\n\n{body}" for title, body in sections.items() if body)


def _table(figures: pd.DataFrame, show: Callable[[float], str]) -> str:
    def cell(method: str, column: str, figure: float) -> str:
        if pd.notna(figure):
            return show(figure)
        return "not run: too slow" if (method, column) in TOO_SLOW else "not run"

    rows = [
        [TITLES[method], *(cell(method, column, figure) for column, figure in row.items())]
        for method, row in figures.dropna(how="all").iterrows()
    ]
    header = [["Method", *figures.columns], ["---", *["---:"] * figures.shape[1]]]
    return "\n".join(f"| {' | '.join(row)} |" for row in header + rows) if rows else ""
