"""From a spec's `earlier` to fitted sources, and back."""

from dataclasses import replace
from typing import TYPE_CHECKING

from liftscope.errors import InputError
from liftscope.persistence import saving
from liftscope.progress import Tracker
from liftscope.spec import SOURCES_FILE, AnalysisSpec, File
from liftscope.study.inputs import Inputs
from liftscope.study.split import split_table

if TYPE_CHECKING:
    from liftscope.transfer.sources import Sources


def sources_for(spec: AnalysisSpec, inputs: Inputs, track: Tracker) -> tuple["Sources", AnalysisSpec]:
    """The fitted earlier studies, and the spec with their tables as they were read."""
    from liftscope.transfer.earlier import fit_sources

    earlier = spec.earlier

    def make() -> "Sources":
        if isinstance(earlier, File):
            return saving.load_sources(inputs.open(earlier))
        if isinstance(earlier, dict):
            tables = {name: inputs.table(table) for name, table in earlier.items()}
        elif earlier == "split" and spec.table.split:
            whole = inputs.table(spec.table.through_split.before_last_step)
            tables = split_table(whole, **spec.table.split)[1]
        else:
            raise InputError("Transfer needs earlier studies to borrow from.", "sources")
        return fit_sources(tables, **dict(spec.roles), seed=spec.settings.seed, progress=track.relay)

    sources = inputs.once("sources", spec.sources_key, make)
    track(1)
    if sources.origin and earlier != "split":
        spec = spec.replace(earlier=sources.origin.earlier)
    return sources, spec


def use_sources(spec: AnalysisSpec, sources: "Sources", inputs: Inputs) -> AnalysisSpec:
    """The spec with sources that are fitted already. It names their tables if it could fit the same ones."""
    origin = sources.origin or AnalysisSpec()
    spec = spec.replace(earlier=origin.earlier)
    if origin.earlier is None or spec.sources_key != origin.sources_key:
        spec = spec.replace(earlier=File(name=SOURCES_FILE))
    inputs.made["sources", spec.sources_key] = replace(sources, origin=spec)
    return spec
