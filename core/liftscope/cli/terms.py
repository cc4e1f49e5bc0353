"""The options that say what treating costs and what it is worth."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from liftscope.errors import InputError

if TYPE_CHECKING:
    from liftscope.data.study import Design
    from liftscope.decisions.terms import Terms


def add_terms_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("whom to treat").add_argument
    add(
        "--cost", nargs="+", action="extend", metavar="[ARM=]AMOUNT", help="one for all arms, or one for each"
    )
    add(
        "--cost-per", nargs="+", action="extend", metavar="[ARM=]BASIS", help="person (default) or redemption"
    )
    add(
        "--value", type=float, metavar="AMOUNT", help="the worth of one unit of a better outcome (default: 1)"
    )
    add("--budget", type=float, metavar="AMOUNT", help="the most to spend")
    add("--head-count", type=int, metavar="N", help="the most people to treat")
    add("--currency", metavar="SIGN", help="for writing amounts, such as EUR")
    add(
        "--borrow",
        action="store_true",
        help="for a pilot: assume that it behaves like the close earlier studies",
    )


def wants_targeting(arguments: Namespace) -> bool:
    return any(
        getattr(arguments, name) is not None for name in ("cost", "cost_per", "value", "budget", "head_count")
    )


def terms_from_arguments(design: Design, arguments: Namespace) -> Terms | None:
    from liftscope.decisions.terms import make_terms

    said = {name: getattr(arguments, name) for name in ("value", "budget", "head_count")}
    said |= {"cost": _by_arm(arguments.cost, "--cost"), "cost_per": _by_arm(arguments.cost_per, "--cost-per")}
    given = {name: value for name, value in said.items() if value is not None}
    if arguments.budget is not None and arguments.cost is None:
        raise InputError("A budget needs --cost. To limit the number of people instead, use --head-count.")
    return (
        make_terms(design, **given, currency=arguments.currency or "") if wants_targeting(arguments) else None
    )


def _by_arm(words: list[str] | None, flag: str) -> Any:
    if words is None:
        return None
    if len(words) == 1 and "=" not in words[0]:
        return words[0]
    pairs = [word.rpartition("=") for word in words]
    if not all(arm for arm, _, _ in pairs):
        raise InputError(
            f"Give {flag} once for all arms, or for each arm by name, as in {flag} 'Voucher=...'."
        )
    return {arm: value.strip() for arm, _, value in pairs}
