"""Score a folder of Parquet files, here or on a Dask cluster whose workers see the same disk.

Each file is one task and writes its output atomically, so a retried task cannot lose or repeat rows.
"""

import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce
from itertools import accumulate, chain
from operator import add
from pathlib import Path
from typing import Any

from liftscope.errors import InputError
from liftscope.io.atomic import cannot_write, replacing
from liftscope.io.parquet_folder import folder_parts
from liftscope.io.writers import format_of, parquet_batches, write_tables
from liftscope.policy.shortlist import merge
from liftscope.progress import Progress, Tracker
from liftscope.scoring.scorer import NO_LIMIT, Scored, Scorer, shortlist_file, write_scores

CONNECT_SECONDS = 10
# Calls work(scorer, *task) for each task, and yields the answers as they come.
Runner = Callable[[Callable[..., Any], Sequence[tuple[Any, ...]]], Iterator[Any]]


def score_folder(
    scorer: Scorer,
    folder: Path,
    out: Path,
    *,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Scored:
    """`out` is one file if it has a suffix, or else a new folder with a file for each input."""
    folder, out = folder.expanduser().resolve(), out.expanduser().resolve()
    form = format_of(out) if out.suffix and not out.is_dir() else None
    if out.is_relative_to(folder):
        raise InputError(f"'{out}' is inside the folder being scored. Choose a place outside it.")
    if form is None and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"'{out}' exists already. Name a new folder, so that old and new scores do not mix.")
    files, sizes = zip(*folder_parts(folder), strict=True)
    tasks = [(file, options, start) for file, start in zip(files, accumulate(sizes, initial=0), strict=False)]
    draft, track = out.with_name(f".liftscope-{secrets.token_hex(6)}"), Tracker(progress)
    parts = [draft / file.path.relative_to(folder) for file in files]

    def tracked(answers: Iterator[Any], share: float, stage: str) -> Iterator[Any]:
        part = track.part(share, stage)
        for done, answer in enumerate(answers, 1):
            part(done / len(tasks))
            yield answer

    with _runner(scorer, scheduler) as run:
        try:
            _make_folders(draft, parts, out)
            cutoff = NO_LIMIT
            if scorer.targeting and scorer.limited:
                shortlists = tracked(run(shortlist_file, tasks), 0.4, "Sharing out the limit")
                cutoff = merge(shortlists, scorer.targeting[1]).cutoff
            writing = [
                (*task, part, "parquet", cutoff, None, form is None)
                for task, part in zip(tasks, parts, strict=True)
            ]
            found = reduce(add, tracked(run(write_scores, writing), 0.6 if scorer.limited else 1, "Scoring"))
            if form:
                with replacing(out) as stream:
                    notes = write_tables(chain.from_iterable(map(parquet_batches, parts)), stream, form)
                found = replace(found, notes=notes)
            else:
                for abandoned in draft.rglob(".liftscope-*.part"):
                    abandoned.unlink()
                if out.exists():
                    out.rmdir()
                draft.rename(out)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return found


def _make_folders(draft: Path, parts: Sequence[Path], out: Path) -> None:
    try:
        draft.mkdir()
        for part in parts:
            part.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise cannot_write(out, error) from error


@contextmanager
def _runner(scorer: Scorer, scheduler: str | None) -> Iterator[Runner]:
    if scheduler is None:
        yield lambda work, tasks: (work(scorer, *task) for task in tasks)
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("Scoring on a cluster needs Dask: pip install 'liftscope[dask]'.") from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at '{scheduler}'. Check the address, such as tcp://host:8786."
        ) from None
    with client:
        # Submitted and not scattered: Dask can recompute a task's result if its worker dies.
        yield partial(_on_cluster, client, client.submit(lambda same: same, scorer, pure=False))


def _on_cluster(
    client: Any, scorer: Any, work: Callable[..., Any], tasks: Sequence[tuple[Any, ...]]
) -> Iterator[Any]:
    from distributed import KilledWorker, as_completed

    futures = (client.submit(work, scorer, *task, pure=False) for task in tasks)
    try:
        for future in as_completed(futures, loop=client.loop):
            yield future.result()
            future.release()
    except KilledWorker:
        raise InputError("Several workers died on the same file. Give the workers more memory.") from None
