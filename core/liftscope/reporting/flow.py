"""The files as a diagram, with the count at each step and where the other rows went."""

import textwrap
from collections import Counter
from collections.abc import Mapping
from itertools import count as numbers
from typing import Any

from liftscope.errors import InputError
from liftscope.io.provenance import record_of
from liftscope.reporting import theme
from liftscope.reporting.numbers import count, counted, number
from liftscope.reporting.subject import quoted
from liftscope.spec import Events, File, TableSpec
from liftscope.study.inputs import Inputs

_STEPS = {"stack": "Stacked", "join": "Joined by id", "events": "With their events", "frame": "The table"}


def event_lines(account: Mapping[str, Any]) -> list[str]:
    """Every event of a log is in one of these."""
    lines = []
    for what, (events, *sums) in account["lines"].items():
        amounts = ", ".join(
            f"{name} {number(one, decimals=2)}" for name, one in zip(account["columns"], sums, strict=True)
        )
        lines.append(f"{counted(int(events), 'event')} {what}" + f" ({amounts})" * bool(amounts))
    return lines


def events_sentence(account: Mapping[str, Any]) -> str:
    """Without amounts, which for a few events would be someone's own."""
    lines = event_lines({"columns": [], "lines": {what: one[:1] for what, one in account["lines"].items()}})
    return f"In {quoted(account['log'])}: {'; '.join(lines)}."


def flow_diagram(table: TableSpec, inputs: Inputs) -> str:
    """In Graphviz's language. A step that waits for an answer is shown without a count."""
    lines, ids = [], numbers()

    def add(spec: TableSpec) -> tuple[int, Counter[str]]:
        """Its node, and the rows left out so far."""
        parts, node = [add(part) for part in spec.parts], next(ids)
        title = _STEPS.get(spec.kind, "")
        if isinstance(spec, File):
            title = ": ".join(filter(None, (spec.name, spec.options.sheet)))
        try:
            made = inputs.table(spec)
        except InputError:
            said, left_out = ["Waiting for an answer"], Counter[str]()
        else:
            record = record_of(made)
            left_out = Counter(record["left_out"])
            own = left_out - sum((one for _, one in parts), Counter[str]())
            said = [counted(len(made), "row"), *(f"−{count(rows)}: {why}" for why, rows in own.items())]
            if isinstance(spec, Events):
                account = record["events"][-1]
                said += [f"{count(account['unknown'])} of them without a whole window"] * bool(
                    account["unknown"]
                )
                said += event_lines(account)
        lines.append(f'{node} [label="{_label([title, *said])}"]')
        lines.extend(f"{part} -> {node}" for part, _ in parts)
        return node, left_out

    add(table)
    ink = f'color="{theme.MUTED}"'
    style = f"node [shape=box style=rounded fontname=Helvetica fontsize=11 margin=0.12 {ink}]"
    return "\n".join(
        [
            "digraph {",
            "rankdir=LR bgcolor=transparent ranksep=0.3 nodesep=0.15",
            style,
            f"edge [{ink}]",
            *lines,
            "}",
        ]
    )


def _label(lines: list[str]) -> str:
    """Left-aligned, and with nothing of a user's that Graphviz would act on."""
    wrapped = (part for line in lines for part in textwrap.wrap(line, 58))
    return "".join(
        one.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + "\\l" for one in wrapped
    )
