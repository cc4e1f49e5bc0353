"""See who responds to a campaign or a training, and how sure you can be."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from liftscope.analysis import Analysis
    from liftscope.api import analyze, load
    from liftscope.errors import InputError, Question
    from liftscope.io.reading import read_batches, read_file, read_table
    from liftscope.persistence.saving import load_sources, save_sources
    from liftscope.spec import AnalysisSpec
    from liftscope.study.combine import stack
    from liftscope.study.events import add_events
    from liftscope.study.joining import join
    from liftscope.study.one_row import one_row_each
    from liftscope.study.prepare import cut_arms, drop_arms, filter_rows, merge_arms
    from liftscope.study.split import split_table
    from liftscope.study.windows import happened_within
    from liftscope.transfer.earlier import affinity, fit_sources

# Imported on first use, so that the dashboard and the command open without the models' libraries.
_MODULES = {
    "analysis": "Analysis",
    "api": "analyze load",
    "errors": "InputError Question",
    "io.reading": "read_batches read_file read_table",
    "persistence.saving": "load_sources save_sources",
    "spec": "AnalysisSpec",
    "study.combine": "stack",
    "study.events": "add_events",
    "study.joining": "join",
    "study.one_row": "one_row_each",
    "study.windows": "happened_within",
    "study.prepare": "cut_arms drop_arms filter_rows merge_arms",
    "study.split": "split_table",
    "transfer.earlier": "affinity fit_sources",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'liftscope' has no attribute '{name}'")
    return getattr(import_module(f"liftscope.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
