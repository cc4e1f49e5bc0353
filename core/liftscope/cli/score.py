"""`liftscope score`."""

from argparse import Namespace
from pathlib import Path

from liftscope.api import load
from liftscope.cli.reading import options_from_arguments
from liftscope.cli.terminal import progress_bar, say, warn
from liftscope.cli.terms import with_term_flags
from liftscope.errors import InputError
from liftscope.io.atomic import refuse_overwriting
from liftscope.io.writers import format_of
from liftscope.reporting.numbers import count
from liftscope.reporting.targeting import spend, terms_sentence
from liftscope.reporting.views.segments import footing_note
from liftscope.scoring.folders import score_folder
from liftscope.scoring.scorer import score_file


def run(arguments: Namespace) -> None:

    source, out = Path(arguments.file).expanduser(), arguments.out
    options = options_from_arguments(arguments).given()
    if arguments.scheduler and not source.is_dir():
        raise InputError(f"--scheduler scores a folder of Parquet files, and '{source}' is not a folder.")
    refuse_overwriting([out], [arguments.saved, source])
    analysis = load(arguments.saved)
    spec = with_term_flags(analysis.spec, arguments)
    analysis = analysis.with_terms(terms=spec.terms, borrow=spec.borrow)
    scorer = analysis.scorer
    with progress_bar() as progress:
        if source.is_dir():
            found = score_folder(
                scorer, source, Path(out), scheduler=arguments.scheduler, progress=progress, **options
            )
        else:
            found = score_file(scorer, source, out, format_of(out), progress=progress, **options)

    say(*found.sentences)
    if spec.terms is not None:
        arms = "".join(f"; {arm}: {count(people)}" for arm, people in found.treated.most_common() if people)
        cost = spend(found.cost, analysis.prices)
        say(f"To treat: {count(found.treated.total())}{arms}. Expected cost: {cost}.")
        notes = [one.content for one in footing_note(analysis)]
        say(f"Given that {terms_sentence(scorer.design, analysis.prices)}", *notes)
    say(f"Wrote {out}")
    if found.drift.warning:
        warn(f"Warning: {found.drift.warning}", *(f"  {one.message}" for one in found.drift.differences))
