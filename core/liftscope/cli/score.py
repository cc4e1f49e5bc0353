"""Give new people their effects from a saved analysis and, with costs, say whom to treat."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from liftscope.cli.reading import add_reading_arguments, options_from_arguments
from liftscope.cli.terminal import progress_bar, say, warn
from liftscope.cli.terms import add_terms_arguments, terms_from_arguments
from liftscope.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("saved", metavar="SAVED", help="a saved analysis (.liftscope)")
    add("file", metavar="FILE", help="the new people: a file of any length, or a folder of Parquet files")
    add("--out", required=True, help="a .csv, .xlsx or .parquet file; for a folder, also a new folder")
    add("--scheduler", metavar="ADDRESS", help="score the folder on this Dask cluster")
    add_terms_arguments(parser)
    add_reading_arguments(parser, preparing=False)


def run(arguments: Namespace) -> None:
    from liftscope.analysis import load
    from liftscope.present.numbers import count
    from liftscope.present.targeting import borrowed_note, money
    from liftscope.share.folders import score_folder
    from liftscope.share.scoring import score_file
    from liftscope.share.spreadsheets import format_of
    from liftscope.share.writing import refuse_overwriting

    source, out, options = Path(arguments.file).expanduser(), arguments.out, options_from_arguments(arguments)
    if arguments.scheduler and not source.is_dir():
        raise InputError(f"--scheduler scores a folder of Parquet files, and '{source}' is not a folder.")
    refuse_overwriting([out], [arguments.saved, source])
    analysis = load(arguments.saved)
    design = analysis.result.design
    terms = terms_from_arguments(design, arguments)
    scorer = analysis.scorer(terms, borrow=arguments.borrow)
    with progress_bar() as progress:
        if source.is_dir():
            found = score_folder(
                scorer, source, Path(out), scheduler=arguments.scheduler, progress=progress, **options
            )
        else:
            found = score_file(scorer, source, out, format_of(out), progress=progress, **options)

    say(*found.sentences)
    if terms:
        arms = "".join(f"; {arm}: {count(people)}" for arm, people in found.treated.most_common() if people)
        say(f"To treat: {count(found.treated.total())}{arms}. Expected cost: {money(found.cost, terms)}.")
        if arguments.borrow and analysis.transfer and analysis.transfer.alike:
            say(borrowed_note(analysis.transfer.alike.studies))
    say(f"Wrote {out}")
    if found.drift.warning:
        warn(f"Warning: {found.drift.warning}", *(f"  {one.message}" for one in found.drift.differences))
