"""The views of a whole analysis, as a document and as data."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pydantic_core import to_json

from liftscope.reporting import report_summary
from liftscope.reporting.views.effects import effects_view
from liftscope.reporting.views.segments import segments_view
from liftscope.reporting.views.targeting import targeting_view
from liftscope.reporting.views.transfer import transfer_view
from liftscope.reporting.views.trust import trust_view
from liftscope.reporting.views.view import Block, View

if TYPE_CHECKING:
    from liftscope.analysis import Analysis


def all_views(analysis: "Analysis") -> list[View]:
    """In the order of the report."""
    result, views = analysis.result, (effects_view, transfer_view, segments_view, trust_view, targeting_view)
    design, split = result.design, analysis.spec.table.split
    about = {
        "arms": [{"arm": arm, "rows": rows} for arm, rows in zip(design.arms, design.arm_rows, strict=True)],
        "left_out": [asdict(one) for one in design.left_out],
        "reading": design.reading,
    }
    settings = analysis.spec.roles.model_dump() | analysis.spec.settings.model_dump()
    facts = report_summary.setting_facts(result, analysis.spec.smallest)
    return [
        *(view for make in views if (view := make(analysis)).blocks),
        View("Data", [Block("facts", report_summary.data_facts(design, split))], about),
        View("Settings", [Block("facts", facts)], {"settings": settings}),
        View("Method", [Block("text", note) for note in report_summary.method_notes(result)]),
    ]


def summary_json(analysis: "Analysis", views: Sequence[View]) -> str:
    """Each view's figures and sentences, and the spec. A figure that is blank or infinite is null."""
    summary: dict[str, Any] = {"finding": report_summary.finding(analysis.result)}
    summary |= {name: part for view in views for name, part in view.data.items()}
    summary |= {"views": {view.title: view.sentences() for view in views}, "spec": analysis.spec}
    return to_json(summary, indent=2, inf_nan_mode="null", fallback=_plain).decode() + "\n"


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return value.to_dict("records")
    return value.item() if isinstance(value, np.generic) else str(value)
