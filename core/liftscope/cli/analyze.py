"""`liftscope analyze`: from flags to a spec, and its run."""

from argparse import Namespace
from pathlib import Path

from liftscope import analysis
from liftscope.analysis import Analysis
from liftscope.api import load
from liftscope.cli import results
from liftscope.cli.reading import (
    combined_table,
    options_from_arguments,
    refuse_unknown_columns,
    with_step_flags,
)
from liftscope.cli.terminal import progress_bar
from liftscope.cli.terms import by_arm, with_term_flags
from liftscope.errors import InputError
from liftscope.io.provenance import record_of
from liftscope.io.reading import rules_of
from liftscope.persistence.saving import is_saved_file
from liftscope.spec import AnalysisSpec, File, Roles, Settings
from liftscope.study import reuse
from liftscope.study.cells import before_filtering
from liftscope.study.combine import part_names
from liftscope.study.inputs import Inputs

_NEEDED = ("treatment", "outcome")


def run(arguments: Namespace) -> None:
    _refuse_incomplete(arguments)

    out, inputs = Path(arguments.out).expanduser(), Inputs()
    read = [
        *arguments.file,
        arguments.like,
        arguments.join,
        arguments.treated,
        arguments.events,
        arguments.among,
    ]
    read += [*arguments.stack, *arguments.sources]
    with progress_bar() as progress:
        progress(0, "Reading the file")
        spec = _spec(arguments, load(arguments.like) if arguments.like else None, inputs)
        results.check_folder(out, read, targets=spec.terms is not None)
        found = analysis.run(spec, inputs, lambda done, stage: progress(0.9 * done, stage))
        found = found.with_terms(borrow=getattr(arguments, "borrow", None))  # refused if nothing is close
        progress(0.9, "Writing the results")
        whole = None if found.spec.roles.time else before_filtering(spec.table, inputs)
        views, written = results.write(found, out, read, whole, rows=not arguments.without_rows)
    results.show(views, arguments.out, written, rows=not arguments.without_rows)


def _spec(arguments: Namespace, saved: Analysis | None, inputs: Inputs) -> AnalysisSpec:
    """The flags, over the saved analysis's spec if there is one."""

    names = (*Roles.model_fields, *Settings.model_fields, "smallest")
    said = {name: getattr(arguments, name) for name in names if name in arguments}
    said |= {
        name: by_arm(said[name], f"--{name}") for name in ("shares", "propensity", "timing") if name in said
    }
    if saved is None:
        said = {"features": None, "barred": None} | said
    if arguments.sources or arguments.split_by:
        said.setdefault("method", "transfer")
    table = combined_table(arguments.file[0], arguments, inputs)
    old, record = (saved.spec.table, saved.result.design.reading) if saved else (table, {})
    if saved and isinstance(table, File) and (len(arguments.file) > 1 or old.parts):
        files = [table, *(inputs.add_file(path) for path in arguments.file[1:])]
        table = reuse.on_files(old, record, files, inputs)
    elif len(arguments.file) > 1:
        raise InputError(
            "Several files take the places of a saved analysis's own, with --like. Otherwise name the others "
            "with --stack, --join, --treated or --events."
        )
    elif saved:
        table = reuse.all_read_like(table, old, record)
    refuse_unknown_columns(table, arguments, inputs)
    table = with_step_flags(
        table, arguments, inputs, said.get("treatment") or (saved and saved.spec.roles.treatment)
    )
    if saved:
        table = reuse.with_steps_of(old, table, inputs, split=not arguments.split_by)
    if arguments.split_by:
        table = table.then("split_table", column=arguments.split_by, target=arguments.target)
    if saved:
        spec = saved.spec_for(table, inputs, **said)
    else:
        spec = AnalysisSpec(table=table, earlier="split" if table.split else None).with_arguments(**said)

    if files := [inputs.add_file(path) for path in arguments.sources]:
        if spec.settings.method != "transfer":
            raise InputError("--sources is for transfer. Leave out --method, or use --method transfer.")
        if not any(map(is_saved_file, arguments.sources)):
            options = options_from_arguments(arguments).replace(last_row=None)
            read = (reuse.all_read_like(file.replace(options=options), old, record) for file in files)
            tables = [reuse.earlier_like(file, table, inputs) for one in read for file in one.files]
            spec = spec.replace(earlier=dict(zip(part_names(arguments.sources), tables, strict=True)))
        elif len(files) == 1:
            spec = spec.replace(earlier=files[0])
        else:
            raise InputError("Give --sources either one file of fitted sources, or tables only.")
    if arguments.among:
        rules = rules_of(record_of(inputs.table(table)))
        spec = spec.replace(among=inputs.add_file(arguments.among).replace(like=rules))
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
