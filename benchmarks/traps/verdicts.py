"""The sets of forms, and how an answer to one is judged."""

from importlib import import_module

import numpy as np

import liftscope as ls
from benchmarks.traps.case import Form

SETS = {
    "first": ("misleading_columns", "misleading_rows", "misleading_decisions", "clean"),
    "second": ("second.misleading", "second.clean"),
    "last": ("last.misleading", "last.clean"),
    "unseen": ("unseen.misleading", "unseen.clean"),
}


def forms(name: str) -> list[tuple[str, Form]]:
    """Each form of a set with its kind, which is "clean" for a table without a flaw."""
    found = [import_module(f"benchmarks.traps.{module}").FORMS for module in SETS[name]]
    by_kind = [one if isinstance(one, dict) else {"clean": one} for one in found]
    return [(kind, form) for one in by_kind for kind, own in one.items() for form in own]


def verdict(form: Form, seed: int, method: str = "auto") -> str:
    """Right, wrong, refused, or the setting that was asked for. The features are the suggested ones."""
    case = form(np.random.default_rng(seed))
    try:
        analysis = ls.analyze(case.table, **case.roles, method=method, base="linear", seed=seed)
    except ls.Question as asked:
        return f"asks {asked.setting}"
    except ls.InputError:
        return "refused"
    found = analysis.average_effects.sort_index().iloc[0]
    right = case.holds(analysis) if case.holds else found.low <= case.truth <= found.high
    return "right" if right else "wrong"
