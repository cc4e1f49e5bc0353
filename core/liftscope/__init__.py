"""See who responds to a campaign or a training, and how sure you can be."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from liftscope.errors import InputError

if TYPE_CHECKING:
    from liftscope.analysis import Analysis, analyze
    from liftscope.data.reading import read_table
    from liftscope.transfer.interface import affinity, fit_sources
    from liftscope.transfer.tables import split_table

# Imported on first use, so that the dashboard and the command open without the models' libraries.
_HOMES = {
    "affinity": "transfer.interface",
    "fit_sources": "transfer.interface",
    "split_table": "transfer.tables",
    "Analysis": "analysis",
    "analyze": "analysis",
    "read_table": "data.reading",
}

__all__ = ["Analysis", "InputError", "affinity", "analyze", "fit_sources", "read_table", "split_table"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'liftscope' has no attribute '{name}'")
    return getattr(import_module(f"liftscope.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
