"""What `liftscope analyze` writes and prints."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

import pandas as pd

from liftscope.analysis import Analysis
from liftscope.cli.terminal import say, warn
from liftscope.errors import InputError
from liftscope.io.atomic import cannot_write, is_among, refuse_overwriting, replacing
from liftscope.io.writers import write_tables
from liftscope.persistence.saving import save_sources
from liftscope.reporting.report import render_report
from liftscope.reporting.views.targeting import shows_list
from liftscope.reporting.views.view import SENTENCES, Block, View
from liftscope.reporting.views.whole import all_views, summary_json
from liftscope.scoring.exports import scored_table, target_table
from liftscope.spec import SOURCES_FILE

FILES = ("effects.csv", "summary.json", "report.html", "analysis.liftscope")
TARGETS = "targets.csv"
Whole = tuple[pd.DataFrame, pd.DataFrame] | None  # the table before it was filtered, and its cells


def check_folder(out: Path, inputs: Sequence[object], *, targets: bool) -> None:
    """Before the fit, so that it is not wasted. The folder itself is made only once there is a result."""
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"'{out}' is not a folder that you can write to. Name another with --out.")
    refuse_overwriting([out / name for name in (*FILES, *[TARGETS] * targets)], inputs)


def write(
    analysis: Analysis, out: Path, inputs: Sequence[object], whole: Whole, *, rows: bool
) -> tuple[list[View], list[str]]:
    """No file is replaced until all are ready, so a refusal leaves an earlier run's files as they were."""
    listed = analysis.spec.terms is not None and shows_list(analysis)
    views, outdated = all_views(analysis), not listed and _wrote_targets(out)
    report, summary = render_report(analysis, views), summary_json(analysis, views)
    written: list[str] = []
    with ExitStack() as stack:

        def file(name: str) -> IO[bytes]:
            written.append(name)
            return stack.enter_context(replacing(out / name))

        try:
            out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise cannot_write(out, error) from error
        table, cells = whole or (None, analysis.cells)
        notes = write_tables(
            [scored_table(analysis.result, cells, columns=False, whole=table)], file("effects.csv"), "csv"
        )
        file("summary.json").write(summary.encode())
        file("report.html").write(report.encode())
        analysis.save(file("analysis.liftscope"), rows=rows)
        if listed:
            chosen = target_table(analysis.result.design, analysis.people_as_given, analysis.listing)
            notes += write_tables([chosen], file(TARGETS), "csv")
        if analysis.transfer and not is_among(out / SOURCES_FILE, inputs):
            save_sources(analysis.transfer.sources, file(SOURCES_FILE), rows=rows)
        if outdated and not is_among(out / TARGETS, inputs):
            try:
                (out / TARGETS).unlink(missing_ok=True)
            except OSError as error:
                raise cannot_write(out / TARGETS, error) from error
    warn(*dict.fromkeys(notes))
    return views, written


def _wrote_targets(out: Path) -> bool:
    """Whether the folder's list is an earlier run's. A file of the user's own under that name stays."""
    with suppress(OSError), (out / TARGETS).open("rb") as stream:
        return b'"recommended_arm"' in stream.readline(1 << 20)
    return False


def show(views: Sequence[View], out: str, written: Sequence[str], *, rows: bool) -> None:
    """What each page leads with."""
    for view in views:
        lines = [line for block in view.printed if not block.tab for line in _lines(block)]
        if lines and view.title not in ("Settings", "Method"):
            say(view.title)
            say(*lines, indent="  ")
    say("", f"Wrote to {out}: {', '.join(written)}")
    if rows:
        say("The saved analysis holds rows of your data; --without-rows leaves them out.")


def _lines(block: Block) -> list[str]:
    match block.kind:
        case "checks":
            doubts = [one for one in block.content if one.severity != "ok"]
            return [f"{one.severity.capitalize()}: {one.message} {one.next_step}" for one in doubts]
        case "figures":
            return [f"{one.label}: {one.value} ({one.interval})" for one in block.content if one.interval]
        case "facts":
            return [f"{name}: {text}" for name, text in block.content.items()]
    return [block.content] if block.kind in SENTENCES else []
