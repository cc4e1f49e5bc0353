"""See who responds to a campaign or a training, and how sure you can be."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from liftscope.errors import InputError

if TYPE_CHECKING:
    from liftscope.analysis import Analysis, analyze, load
    from liftscope.data.combine import join, stack
    from liftscope.data.prepare import cut_arms, drop_arms, filter_rows, merge_arms
    from liftscope.data.reading import read_batches, read_file, read_table
    from liftscope.share.saving import load_sources, save_sources
    from liftscope.transfer.interface import affinity, fit_sources
    from liftscope.transfer.tables import split_table

# Imported on first use, so that the dashboard and the command open without the models' libraries.
_HOMES = {
    "Analysis": "analysis",
    "analyze": "analysis",
    "load": "analysis",
    "load_sources": "share.saving",
    "save_sources": "share.saving",
    "stack": "data.combine",
    "join": "data.combine",
    "filter_rows": "data.prepare",
    "cut_arms": "data.prepare",
    "merge_arms": "data.prepare",
    "drop_arms": "data.prepare",
    "read_table": "data.reading",
    "read_file": "data.reading",
    "read_batches": "data.reading",
    "affinity": "transfer.interface",
    "fit_sources": "transfer.interface",
    "split_table": "transfer.tables",
}

__all__ = [
    "Analysis",
    "InputError",
    "affinity",
    "analyze",
    "cut_arms",
    "drop_arms",
    "filter_rows",
    "fit_sources",
    "join",
    "load",
    "load_sources",
    "merge_arms",
    "read_batches",
    "read_file",
    "read_table",
    "save_sources",
    "split_table",
    "stack",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'liftscope' has no attribute '{name}'")
    return getattr(import_module(f"liftscope.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
