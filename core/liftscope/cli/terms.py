"""The options that say what treating costs and what it is worth."""

from argparse import Namespace
from typing import Any

from liftscope.cli.terminal import flag_for
from liftscope.errors import InputError
from liftscope.spec import AnalysisSpec


def with_term_flags(spec: AnalysisSpec, arguments: Namespace) -> AnalysisSpec:
    """`--cost` starts the terms afresh, and the other flags amend those that were saved."""
    names = ("cost", "cost_per", "value", "budget", "head_count", "currency", "borrow")
    said = {name: getattr(arguments, name) for name in names if name in arguments}
    said |= {name: by_arm(said[name], flag_for(name)) for name in ("cost", "cost_per") if name in said}
    if "cost" in said:
        spec = spec.replace(terms=None)
    elif "budget" in said and not (spec.terms and spec.terms.cost):
        raise InputError("A budget needs --cost. To limit the number of people instead, use --head-count.")
    if spec.terms is None and said.keys() <= {"currency", "borrow"}:
        said.pop("currency", None)
    return spec.with_arguments(**said)


def by_arm(words: list[str], flag: str) -> Any:
    if len(words) == 1 and "=" not in words[0]:
        return words[0]
    pairs = [word.rpartition("=") for word in words]
    if not all(arm for arm, _, _ in pairs):
        raise InputError(
            f"Give {flag} once for all arms, or for each arm by name, as in {flag} 'Voucher=...'."
        )
    return {arm: value.strip() for arm, _, value in pairs}
