"""What `liftscope analyze` writes and prints."""

import json
import math
import os
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from liftscope.analysis import Analysis
from liftscope.cli.terminal import say
from liftscope.decisions.terms import Terms
from liftscope.errors import InputError
from liftscope.present import effect_sentences, report_summary, segments, targeting, transfer_sentences
from liftscope.present.report import render_report
from liftscope.present.trust_sentences import checks_sentence
from liftscope.share.exports import scored_table, target_table
from liftscope.share.reuse import settings_of
from liftscope.share.saving import is_saved_file, save_sources
from liftscope.share.spreadsheets import write_tables
from liftscope.share.writing import cannot_write, refuse_overwriting, replacing

FILES = ("effects.csv", "summary.json", "report.html", "analysis.liftscope")
TARGETS, SOURCES = "targets.csv", "sources.liftscope"


def check_folder(out: Path, inputs: Sequence[object], *, targets: bool) -> None:
    """Before the fit, so that it is not wasted. The folder itself is made only once there is a result."""
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"'{out}' is not a folder that you can write to. Name another with --out.")
    refuse_overwriting([out / name for name in (*FILES, *[TARGETS] * targets)], inputs)


def write(
    analysis: Analysis, out: Path, arguments: Namespace, terms: Terms | None, whole: pd.DataFrame | None
) -> list[str]:
    """No file is replaced until all are ready, so a refusal leaves an earlier run's files as they were."""
    result, rows = analysis.result, not arguments.without_rows
    decisions = analysis.decisions.by(borrow=arguments.borrow)
    report = render_report(
        result,
        analysis.decisions,
        analysis.transfer,
        terms=terms,
        borrow=arguments.borrow if terms or arguments.borrow else None,
        smallest=arguments.smallest_group,
    )
    summary = json.dumps(_plain(_summary(analysis, arguments, terms)), indent=2, ensure_ascii=False) + "\n"
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise cannot_write(out, error) from error
    written: list[str] = []
    with ExitStack() as stack:

        def file(name: str) -> Any:
            written.append(name)
            return stack.enter_context(replacing(out / name))

        write_tables([scored_table(result, columns=False, whole=whole)], file("effects.csv"), "csv")
        file("summary.json").write(summary.encode())
        file("report.html").write(report.encode())
        analysis.save(file("analysis.liftscope"), rows=rows)
        if terms:
            table = result.with_rows("The list").study.table
            listing = decisions.listing(decisions.with_rows("The list").prospects, terms, table.index)
            write_tables([target_table(result.design, table, listing)], file(TARGETS), "csv")
        if analysis.transfer and not any(map(is_saved_file, arguments.sources)):
            save_sources(analysis.transfer.sources, file(SOURCES), rows=rows)
    return written


def show(analysis: Analysis, arguments: Namespace, terms: Terms | None, written: Sequence[str]) -> None:
    result, design, smallest = analysis.result, analysis.result.design, arguments.smallest_group
    decisions = analysis.decisions.by(borrow=arguments.borrow)
    for found, groups in zip(result.findings, analysis.decisions.segments, strict=True):
        say(effect_sentences.headline(design, found))
        figures = effect_sentences.key_figures(design, found, smallest=smallest)[1:]
        say(
            effect_sentences.coverage(design, found),
            *(f"{one.label}: {one.value} ({one.interval})" for one in figures if one.interval),
            effect_sentences.verdict(design, found),
            effect_sentences.verdict_detail(design, found),
            *[segments.segments_answer(design, groups, smallest=smallest)] * bool(groups.segments),
            indent="  ",
        )
        say("")
    if analysis.transfer:
        notes = [note.message for note in analysis.transfer.notes]
        say(
            *transfer_sentences.summary(result, analysis.transfer, report_summary.target_name(design)),
            *notes,
            "",
        )
    say(checks_sentence([check.severity for check in result.checks]))
    for check in result.checks:
        if check.severity != "ok":
            say(f"{check.severity.capitalize()}: {check.message} {check.next_step}", indent="  ")
    if terms:
        plan = decisions.plan(terms, smallest=smallest)
        say("", targeting.recommendation(design, plan), targeting.comparison(design, plan))
        if arguments.borrow and analysis.transfer and analysis.transfer.alike:
            say(targeting.borrowed_note(analysis.transfer.alike.studies))
    facts = report_summary.data_facts(design)
    told = ("Rows studied", "Left out", "Unreadable, so taken as blank", "Notes on the file")
    say("", *(f"{name}: {facts[name]}" for name in told if name in facts))
    say(f"Wrote to {arguments.out}: {', '.join(written)}")
    if not arguments.without_rows:
        say("The saved analysis holds rows of your data; --without-rows leaves them out.")


def _summary(analysis: Analysis, arguments: Namespace, terms: Terms | None) -> dict[str, Any]:
    result, design, smallest = analysis.result, analysis.result.design, arguments.smallest_group
    averages = analysis.average_effects
    # With the effect, these would give away a small arm's own average.
    small = np.minimum(design.arm_rows[0], design.arm_rows[1:]) < smallest
    averages.loc[small, averages.columns.str.startswith(("baseline", "lift"))] = np.nan
    shown = {
        one.rule for found in analysis.decisions.segments for one in segments.shown_segments(found, smallest)
    }
    summary = {
        "finding": report_summary.finding(result),
        "average_effects": averages.reset_index(),
        "heterogeneity": analysis.heterogeneity.reset_index(),
        "segments": analysis.segments[lambda table: table["rule"].isin(shown)],
        "checks": [asdict(check) for check in result.checks],
        "arms": [{"arm": arm, "rows": rows} for arm, rows in zip(design.arms, design.arm_rows, strict=True)],
        "left_out": [asdict(one) for one in design.left_out],
        "settings": settings_of(result, analysis.transfer),
        "reading": design.reading,
    }
    if analysis.transfer:
        summary["affinity"] = analysis.transfer.affinity.rename_axis("source").reset_index()
    if terms:
        plan = analysis.decisions.by(borrow=arguments.borrow).plan(terms, smallest=smallest)
        summary["targeting"] = {
            "terms": asdict(terms),
            **asdict(plan.targeted),
            "beats_simple": plan.beats_simple,
        }
    return summary


def _plain(value: Any) -> Any:
    """Strict JSON: a figure that is blank or infinite is null."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)
