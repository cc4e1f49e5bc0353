"""Analyse a study: print the findings, and write the effects, a summary, a report and a saved file."""

from __future__ import annotations

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from liftscope.cli.reading import add_reading_arguments, table_from_arguments
from liftscope.cli.terminal import progress_bar
from liftscope.cli.terms import add_terms_arguments, terms_from_arguments, wants_targeting
from liftscope.errors import InputError
from liftscope.privacy import SMALLEST_GROUP
from liftscope.progress import Tracker

if TYPE_CHECKING:
    import pandas as pd

    from liftscope.analysis import Analysis

_NEEDED = ("treatment", "control", "outcome", "features")
_METHOD = ("method", "base", "alpha", "seed", "recipe", "source")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="CSV, text, Excel or Parquet, with a row for each person"
    )
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder to write to")
    parser.add_argument("--like", metavar="SAVED", help="start from the settings of this saved analysis")

    # What is not given stays absent, so that `analyze` or the saved analysis supplies it.
    add = partial(
        parser.add_argument_group("roles (the first four are required)").add_argument, default=SUPPRESS
    )
    add("--treatment", metavar="COLUMN", help="who got what")
    add("--control", metavar="ARM", help="the arm to compare the others with")
    add("--outcome", metavar="COLUMN", help="what happened afterwards")
    add("--features", nargs="+", action="extend", metavar="COLUMN", help="what was known before treatment")
    add("--randomized", "--randomised", action=BooleanOptionalAction, help="arms were assigned at random")
    add("--cluster", metavar="COLUMN", help="the groups that were assigned as wholes: team, store, household")
    add("--id", metavar="COLUMN", help="names each row in the exports")
    add("--success", metavar="VALUE", help="the value of a yes/no outcome that counts")
    add("--higher-is-better", action="store_true", help="more of the outcome is better")
    add(
        "--lower-is-better",
        dest="higher_is_better",
        action="store_false",
        help="less is better, as with churn",
    )
    add("--unit", metavar="TEXT", help="the outcome's unit, such as EUR or hours")
    add(
        "--barred",
        nargs="+",
        action="extend",
        metavar="COLUMN",
        help="adjust for these, but never target by them",
    )
    add("--blank-outcome", choices=("zero", "unknown"), help="what a blank outcome means")
    add("--blank-treatment", choices=("control", "unknown"), help="what a blank treatment means")

    add = partial(parser.add_argument_group("method").add_argument, default=SUPPRESS)
    add("--method", metavar="NAME", help="auto (default), s, t, x, r, dr, tarnet or transfer")
    add("--base", choices=("boosting", "forest", "linear"), help="the base learner of s, t, x, r and dr")
    add("--alpha", type=float, help="the weight of TARNet's balance penalty")
    add("--seed", type=int, metavar="N", help="the same seed gives the same result (default: 0)")

    add = partial(parser.add_argument_group("transfer from earlier studies").add_argument, default=SUPPRESS)
    add(
        "--sources",
        nargs="+",
        default=[],
        metavar="FILE",
        help="a table for each study, or saved fitted sources",
    )
    add("--split-by", default=None, metavar="COLUMN", help="the column of FILE that names each row's study")
    add("--target", default=None, metavar="VALUE", help="the study to analyse; the others are the sources")
    add(
        "--recipe", choices=("blend", "closest"), help="blend the sources (default), or fine-tune the closest"
    )
    add("--source", metavar="NAME", help="borrow from this study only")

    add = partial(parser.add_argument_group("what is written").add_argument)
    add("--without-rows", action="store_true", help="keep every row of data out of the saved files")
    add(
        "--smallest-group",
        type=int,
        default=SMALLEST_GROUP,
        metavar="N",
        help="show no outcome for fewer people (default: %(default)s)",
    )
    add_terms_arguments(parser)
    add_reading_arguments(parser)


def run(arguments: Namespace) -> None:
    _refuse_incomplete(arguments)

    from liftscope.analysis import analyze, load
    from liftscope.cli import results
    from liftscope.share import reuse

    out = Path(arguments.out).expanduser()
    inputs = [arguments.file, arguments.like, arguments.join, *arguments.stack, *arguments.sources]
    results.check_folder(out, inputs, targets=wants_targeting(arguments))
    said = {name: value for name, value in vars(arguments).items() if name in (*reuse.ROLES, *_METHOD)}
    if arguments.sources or arguments.split_by:
        said.setdefault("method", "transfer")
    saved = load(arguments.like) if arguments.like else None
    if saved:
        said = reuse.settings_of(saved.result, saved.transfer, **said)
        _read_like(saved, arguments, said["treatment"])
    with progress_bar() as progress:
        track = Tracker(progress)
        track.part(0, "Reading the file")(0)
        table, earlier = _read(arguments.file, arguments, saved), None
        if arguments.split_by:
            from liftscope.transfer.tables import split_table

            table, earlier = split_table(table, arguments.split_by, arguments.target)
        if said.get("method") == "transfer" and (earlier or arguments.sources):
            fitting = track.part(0.5, "Fitting the earlier studies")
            said["sources"] = _sources(arguments, earlier, said, fitting)
        elif arguments.sources:
            raise InputError("--sources is for transfer. Leave out --method, or use --method transfer.")
        call = (
            reuse.arguments_for(saved.result, saved.transfer, table, **said)
            if saved
            else {"table": table, **said}
        )
        share = 0.5 if "sources" in said else 1
        analysis = analyze(
            **call, progress=lambda done, stage: progress(1 - share + 0.9 * share * done, stage)
        )
        progress(1 - 0.1 * share, "Writing the results")
        terms = terms_from_arguments(analysis.result.design, arguments)
        whole = _before_filtering(arguments, call["table"])
        written = results.write(analysis, out, arguments, terms, whole)
    results.show(analysis, arguments, terms, written)


def _refuse_incomplete(arguments: Namespace) -> None:
    if not arguments.like and (lacking := [f"--{name}" for name in _NEEDED if name not in arguments]):
        raise InputError(f"Give {', '.join(lacking)}. See 'liftscope analyze --help'.")
    if (arguments.split_by is None) != (arguments.target is None):
        raise InputError(
            "--split-by and --target go together: the column that names the studies, and one of them."
        )
    if arguments.split_by and arguments.sources:
        raise InputError("Take the earlier studies from --sources or from --split-by, not both.")
    transfer = getattr(arguments, "method", "") == "transfer"
    if transfer and not (arguments.sources or arguments.split_by or arguments.like):
        raise InputError(
            "Transfer needs earlier studies: --sources FILE..., or --split-by COLUMN --target VALUE."
        )
    if arguments.smallest_group < SMALLEST_GROUP:
        raise InputError(f"--smallest-group cannot be under {SMALLEST_GROUP} people.")


def _read_like(saved: Analysis, arguments: Namespace, treatment: str) -> None:
    """The saved analysis supplies the reading options that were not given."""
    from liftscope.share.reuse import options_like

    arguments.treatment = treatment
    record = saved.result.design.reading
    if arguments.last_row:
        record = {**record, "options": {**record.get("options", {}), "last_row": None}}
    for name, value in options_like(record, arguments.file).items():
        if name == "read_as":
            arguments.read_as = [*(f"{column}={rule}" for column, rule in value.items()), *arguments.read_as]
        elif getattr(arguments, name) in (None, []) or getattr(arguments, name) is False:
            setattr(arguments, name, value)


def _read(file: str, arguments: Namespace, saved: Analysis | None) -> pd.DataFrame:
    from liftscope.share.reuse import prepared_like

    table = table_from_arguments(file, arguments)
    return prepared_like(saved.result.design.reading, table) if saved else table


def _sources(arguments: Namespace, earlier: Any, said: dict[str, Any], track: Tracker) -> Any:
    from liftscope.data.combine import arm_name
    from liftscope.share.reuse import ROLES
    from liftscope.share.saving import is_saved_file, load_sources
    from liftscope.transfer.interface import fit_sources

    files = arguments.sources
    if any(map(is_saved_file, files)):
        if len(files) > 1:
            raise InputError("Give --sources either one file of fitted sources, or tables only.")
        return load_sources(files[0])
    if files:
        # What combines or filters the target's file says nothing of the earlier studies' files.
        own: dict[str, Any] = {"stack": [], "stack_sheets": None, "filter": [], "last_row": None}
        plain = Namespace(**vars(arguments) | own | dict.fromkeys(("join", "join_sheet", "on")))
        names = list(map(arm_name, files))
        names = names if len(set(names)) == len(names) else files
        earlier = {name: table_from_arguments(file, plain) for name, file in zip(names, files, strict=True)}
    roles = {name: value for name, value in said.items() if name in ROLES}
    return fit_sources(earlier, **roles, seed=said.get("seed", 0), progress=lambda done, _: track(done))


def _before_filtering(arguments: Namespace, table: pd.DataFrame) -> pd.DataFrame | None:
    """The file's rows, if filters removed some: effects.csv has a line for each."""
    from liftscope.data.record import record_of

    calls = {step["call"] for step in record_of(table)["steps"]}
    if arguments.split_by or "split_table" in calls or not calls & {"filter_rows", "drop_arms"}:
        return None
    unprepared: dict[str, Any] = {"filter": [], "cut": None, "merge_arms": [], "drop_arms": None}
    return table_from_arguments(arguments.file, Namespace(**vars(arguments) | unprepared))
