"""Analyse a study: print the findings, and write the effects, a summary, a report and a saved file."""

from __future__ import annotations

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from liftscope.cli.reading import (
    add_reading_arguments,
    combined_table,
    options_from_arguments,
    refuse_unknown_columns,
    with_step_flags,
)
from liftscope.cli.terminal import progress_bar
from liftscope.cli.terms import add_terms_arguments, with_term_flags
from liftscope.errors import InputError

if TYPE_CHECKING:
    from liftscope.analysis import Analysis
    from liftscope.spec import AnalysisSpec
    from liftscope.study.inputs import Inputs

_NEEDED = ("treatment", "control", "outcome", "features")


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
        default=SUPPRESS,
        dest="smallest",
        metavar="N",
        help="show no outcome for fewer people (default: 10)",
    )
    add("--among", metavar="FILE", help="list and plan for these people, not those studied")
    add_terms_arguments(parser)
    add_reading_arguments(parser)


def run(arguments: Namespace) -> None:
    _refuse_incomplete(arguments)
    from liftscope import analysis
    from liftscope.cli import results
    from liftscope.study.inputs import Inputs

    out, inputs = Path(arguments.out).expanduser(), Inputs()
    read = [
        arguments.file,
        arguments.like,
        arguments.join,
        arguments.among,
        *arguments.stack,
        *arguments.sources,
    ]
    with progress_bar() as progress:
        progress(0, "Reading the file")
        spec = _spec(arguments, analysis.load(arguments.like) if arguments.like else None, inputs)
        results.check_folder(out, read, targets=spec.terms is not None)
        found = analysis.run(spec, inputs, lambda done, stage: progress(0.9 * done, stage))
        found = found.with_terms(
            borrow=getattr(arguments, "borrow", None)
        )  # refused if there is nothing to borrow
        progress(0.9, "Writing the results")
        views, written = results.write(
            found, out, read, inputs.before_filtering(spec.table), rows=not arguments.without_rows
        )
    results.show(views, arguments.out, written, rows=not arguments.without_rows)


def _spec(arguments: Namespace, saved: Analysis | None, inputs: Inputs) -> AnalysisSpec:
    """The flags, over the saved analysis's spec if there is one."""
    from liftscope.io.provenance import record_of
    from liftscope.io.reading import rules_of
    from liftscope.persistence.saving import is_saved_file
    from liftscope.spec import AnalysisSpec, Roles, Settings
    from liftscope.study import reuse
    from liftscope.study.combine import part_names

    names = (*Roles.model_fields, *Settings.model_fields, "smallest")
    said = {name: getattr(arguments, name) for name in names if name in arguments}
    if arguments.sources or arguments.split_by:
        said.setdefault("method", "transfer")
    table = combined_table(arguments.file, arguments, inputs)
    if saved:
        record = saved.result.design.reading
        table = table.map_files(
            lambda file: reuse.read_like(file, record.get("name", ""), record.get("options", {}), record)
        )
    refuse_unknown_columns(table, arguments, inputs)
    table = with_step_flags(table, arguments, said.get("treatment") or (saved and saved.spec.roles.treatment))
    if saved:
        table = reuse.with_steps_of(saved.spec.table, table, inputs, split=not arguments.split_by)
    if arguments.split_by:
        table = table.then("split_table", column=arguments.split_by, target=arguments.target)
    spec = (
        saved.spec_for(table, inputs, **said)
        if saved
        else AnalysisSpec(table=table, earlier="split" if table.split else None).with_arguments(**said)
    )

    if files := [inputs.add_file(path) for path in arguments.sources]:
        if spec.settings.method != "transfer":
            raise InputError("--sources is for transfer. Leave out --method, or use --method transfer.")
        if not any(map(is_saved_file, arguments.sources)):
            options = options_from_arguments(arguments).replace(last_row=None)
            tables = [reuse.earlier_like(file.replace(options=options), table, inputs) for file in files]
            spec = spec.replace(earlier=dict(zip(part_names(arguments.sources), tables, strict=True)))
        elif len(files) == 1:
            spec = spec.replace(earlier=files[0])
        else:
            raise InputError("Give --sources either one file of fitted sources, or tables only.")
    if arguments.among:
        spec = spec.replace(
            among=inputs.add_file(arguments.among).replace(like=rules_of(record_of(inputs.table(table))))
        )
    return with_term_flags(spec, arguments)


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
